description: A sweep of short channel flows, each of which keeps its parabola; tools/survey.py sets how many
parameters: {n: 0, steps: 100, H: 16, U: 0.04, nu: 0.1*(1 + n/5000)}
box: {size: [32, H], periodic: [x]}
time: {dt: 1, steps: steps}
lattice:
  spacing: 1
  viscosity: nu
  acceleration: [8*nu*U/H^2, 0]
  initial: {velocity: [4*U*y*(H - y)/H^2, 0]}
observe:
  every: 100
  values: {flow: mean(ux over cells)}
output: {snapshots: false}
results:
  last_flow: {value: flow}
sweep: {parameters.n: [0, 1, 2]}
expect:
  - {value: flow, equals: 2/3*U, within_relative: 0.01}
