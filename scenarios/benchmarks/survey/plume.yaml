description: Tracers, one to every 10 cells, ride a stream and secrete a scalar into it
parameters: {n: 1e5, steps: 50, N: round(n^(1/3)), U: 0.03, output: 1e-3}
box: {size: [N, N, N]}
time: {dt: 1, steps: steps}
lattice:
  spacing: 1
  viscosity: 0.05
  initial: {velocity: [U, 0, 0]}
  scalars:
    dye: {diffusivity: 0.05, secrete: {A: output}}
particles:
  types: {A: {}}
  create: [{random: round(N^3/10)}]
  coupling: {method: tracer}
output: {snapshots: false}
expect:
  - {value: sum(dye over cells), equals: output*t*particles.count, within_relative: 0.03}
  - {value: particles.msd, equals: (U*t)^2, within_relative: 0.03}
