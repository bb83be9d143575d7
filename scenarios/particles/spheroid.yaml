description: A spheroid doubles once a cycle, and secretes a signal that diffuses through the medium and decays
parameters: {cycle: 4, cycles: 6, output: 1, lifetime: 5, check: 10}
box: {size: [16, 16, 16], origin: [-8, -8, -8]}
time: {dt: 0.01, end: cycle*cycles}
particles:
  types:
    cell: {radius: "0.5*2^(-uniform(0, 1)/3)"}
    medium: {fixed: true, radius: 0.1}
  create:
    - {type: cell, random: 8, where: x^2 + y^2 + z^2 < 1.5, min_distance: 0.7}
    - {type: medium, crystal: sc, repeat: [8, 8, 8]}
  pairs:
    contact: {types: [cell, cell], potential: overlapping_spheres, mu: 10, kc: 8, cutoff: 1.4}
  integrator: {method: brownian, friction: 1}
  species:
    signal:
      decay: 1/lifetime
      fluxes:
        - {types: [cell, medium], kind: secrete, k: 2, target: 0, cutoff: 2}
        - {types: [medium, medium], kind: fick, k: 2, cutoff: 2.5}
    # What the signal would come to if it stayed in the cells that made it.
    made: {decay: 1/lifetime}
kernels:
  grow:
    over: cell
    every: check
    code: |
      let growth = 2^(check*dt/cycle)
      mass *= growth
      radius *= growth^(1/3)
      signal += output*check*dt
      made += output*check*dt
      if radius > 0.5 { divide() }
observe:
  every: 100
  values:
    cells: count(cell)
    secreted: sum(signal over medium)/max(sum(made over particles), 1e-9)
    lost: sum(made - signal over particles)
output: {every: 100}
expect:
  - {value: cells, equals: 8*2^cycles, within: 0}
  - {value: lost, equals: 0, within: 1e-9}
  - {value: secreted, between: [0.7, 1]}
