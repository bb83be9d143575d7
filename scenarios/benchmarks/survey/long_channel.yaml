description: A channel of 30 by 30 cells, long in x, with an inlet, an outlet, walls and slip faces, by BGK
parameters: {n: 1e5, steps: 100, H: 30, L: round(n/H^2), U: 0.02, nu: 0.003, fall: 8*nu*U/H^2}
box: {size: [L, H, H], periodic: []}
time: {dt: 1, steps: steps}
lattice:
  spacing: 1
  viscosity: nu
  collision: bgk
  initial: {velocity: [4*U*y*(H - y)/H^2, 0, 0], pressure: fall*(L - x)}
  faces:
    x-: {type: inlet, velocity: [4*U*y*(H - y)/H^2, 0, 0]}
    x+: {type: outlet}
    z-: {type: slip}
    z+: {type: slip}
output: {snapshots: false}
expect:
  - {value: mean(ux over cells), equals: 2/3*U, within_relative: 0.01}
