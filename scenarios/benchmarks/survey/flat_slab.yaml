description: Flow between two plates that are 6 cells apart along z keeps its parabola
parameters: {n: 1e5, steps: 100, H: 6, W: round(sqrt(n/H)), U: 0.04, nu: 0.1}
box: {size: [W, W, H], periodic: [x, y]}
time: {dt: 1, steps: steps}
lattice:
  spacing: 1
  viscosity: nu
  acceleration: [8*nu*U/H^2, 0, 0]
  initial: {velocity: [4*U*z*(H - z)/H^2, 0, 0]}
output: {snapshots: false}
expect:
  - {value: mean(ux over cells), equals: U*(2/3 + 1/(3*H^2)), within_relative: 0.01}
