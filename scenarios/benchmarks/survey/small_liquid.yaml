description: A few hundred Lennard-Jones particles keep their energy
parameters: {n: 500, steps: 1000, m: round(n/100), a: (4/0.8)^(1/3)}
box: {size: [5*a, 5*a, m*a]}
time: {dt: 0.004, steps: steps}
particles:
  types: {A: {}}
  create: [{crystal: fcc, repeat: [5, 5, m], temperature: 1.8}]
  pairs:
    core: {types: [A, A], potential: lennard_jones, epsilon: 1, sigma: 1, cutoff: 2.5, shift: true}
observe:
  every: 1000
  values: {energy: (particles.kinetic_energy + particles.potential_energy)/particles.count}
output: {snapshots: false}
results:
  wander: {value: energy, reduce: std}
expect:
  - {value: wander, between: [0, 3e-3]}
