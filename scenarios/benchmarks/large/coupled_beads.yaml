description: A 256^3 fluid with a million beads in chains, coupled by friction; tools/coupling_overhead.py times it
parameters: {N: 256, beads: 1e6*(N/256)^3}
box: {size: [N, N, N]}
time: {dt: 0.005, steps: 1000}
compute: {precision: single}
lattice: {spacing: 1, viscosity: 3, density: 0.85, steps_per_sweep: 1}
particles:
  types: {A: {mass: 1}}
  create:
    - {type: A, chains: round(beads/25), length: 25, spacing: 0.97, min_distance: 0.95, bond: backbone, temperature: 1}
  pairs:
    core: {types: [A, A], potential: wca, epsilon: 1, sigma: 1}
  bonds:
    backbone: {potential: fene, k: 30, r_max: 1.5}
  coupling: {method: friction, friction: 5}
observe:
  values: {drift: (sum(density*ux over cells) + sum(mass*vx over particles))/particles.count}
output: {snapshots: false}
expect:
  - {value: drift, equals: 0, within: 1e-6}
