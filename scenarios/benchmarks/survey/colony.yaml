description: Cells pass a nutrient among themselves and all divide once, which keeps their mass and the nutrient
parameters: {n: 4000, m: round((n/2)^(1/3)), steps: 200}
box: {size: [1.1*m, 1.1*m, 1.1*m]}
time: {dt: 0.005, steps: steps}
particles:
  types: {cell: {}}
  create: [{crystal: sc, repeat: [m, m, m]}]
  fields: {due: "uniform(0, 0.9*steps*dt)"}
  pairs:
    contact: {types: [cell, cell], potential: overlapping_spheres, mu: 10, kc: 8, cutoff: 1.4}
  species:
    food: {initial: 2*(id % 2), fluxes: [{types: [cell, cell], kind: fick, k: 1, cutoff: 1.4}]}
  integrator: {method: brownian, temperature: 0.01, friction: 1}
kernels:
  split:
    over: cell
    every: 10
    code: if t > due { due = 1e9; divide() }
output: {snapshots: false}
expect:
  - {value: particles.count, equals: 2*m^3}
  - {value: sum(food over cell), equals: 2*floor(m^3/2), within_relative: 1e-9}
