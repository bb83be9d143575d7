description: A Lennard-Jones droplet that fills a thousandth of its box keeps its energy
parameters: {n: 4000, steps: 100, a: (4/0.85)^(1/3), R: (3*n/(4*pi*0.85))^(1/3), cells: round(16*R/a), L: cells*a}
box: {size: [L, L, L], origin: [-L/2, -L/2, -L/2]}
time: {dt: 0.005, steps: steps}
particles:
  types: {A: {}}
  create:
    - {crystal: fcc, repeat: [cells, cells, cells], where: x^2 + y^2 + z^2 < R^2, temperature: 1.2}
  pairs:
    core: {types: [A, A], potential: lennard_jones, epsilon: 1, sigma: 1, cutoff: 2.5, shift: true}
observe:
  every: 500
  values: {energy: (particles.kinetic_energy + particles.potential_energy)/particles.count}
output: {snapshots: false}
results:
  wander: {value: energy, reduce: std}
expect:
  - {value: wander, between: [0, 1e-3]}
  - {value: particles.count, equals: n, within_relative: 0.1}
