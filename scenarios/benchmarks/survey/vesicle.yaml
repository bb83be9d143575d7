description: One elastic membrane, immersed in a shear flow, keeps its volume
parameters: {n: 1e5, steps: 50, N: round(n^(1/3)), R: N/4, rate: 0.04/N}
box: {size: [N, N, N], origin: [-N/2, -N/2, -N/2], periodic: [x, z]}
time: {dt: 1, steps: steps}
lattice:
  spacing: 1
  viscosity: 0.125
  initial: {velocity: [rate*y, 0, 0]}
  faces:
    y-: {type: wall, velocity: [-rate*N/2, 0, 0]}
    y+: {type: wall, velocity: [rate*N/2, 0, 0]}
particles:
  types: {A: {}}
  create:
    - {sphere: {radius: R, subdivisions: round(log(1.3*R)/log(2))}, membrane: {shear: 0.005, area: 0.015, bend: 0.001, volume: 0.01}}
  coupling: {method: immersed_boundary}
output: {snapshots: false}
expect:
  - {value: sum(membrane_volume over particles), equals: 4/3*pi*R^3, within_relative: 0.01}
  - {value: mean(x*y over particles)/(rate*t*R^2/3), between: [0.2, 1.01]}
