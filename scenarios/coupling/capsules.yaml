description: Two elastic capsules in a channel keep their volume, and drift from the walls towards its middle
parameters: {H: 20, radius: 3.5, U: 0.04, nu: 0.125, start: 4.5}
box: {size: [24, H, 12], origin: [0, -H/2, 0], periodic: [x, z]}
time: {dt: 1, steps: 2000}
lattice:
  spacing: 1
  viscosity: nu
  acceleration: [8*nu*U/H^2, 0, 0]
  initial: {velocity: [U*(1 - (2*y/H)^2), 0, 0]}
particles:
  types: {wall: {}}
  create:
    - sphere: {radius: radius, subdivisions: 2}
      copies: [[6, start, 6], [18, -start, 6]]
      membrane: {shear: 0.008, area: 0.024, bend: 0.002, volume: 0.05}
  coupling: {method: immersed_boundary}
observe:
  every: 100
  values:
    offset: mean(y over particles where chain == 0)
    mirrored: mean(y over particles where chain == 1)
    volume: sum(membrane_volume over particles where chain == 0)
output: {every: 200}
results:
  largest: {value: volume, reduce: max}
  smallest: {value: volume, reduce: min}
expect:
  - {value: offset, between: [0, start - 0.5]}
  - {value: offset + mirrored, equals: 0, within: 1e-6}
  - {value: smallest/largest, between: [0.99, 1]}
