description: A Lennard-Jones liquid with a cutoff of 6, and so 760 neighbours a particle, keeps its energy
parameters: {n: 4000, steps: 50, m: round((n/4)^(1/3)), L: m*(4/0.84)^(1/3)}
box: {size: [L, L, L]}
time: {dt: 0.005, steps: steps}
particles:
  types: {A: {}}
  create: [{crystal: fcc, repeat: [m, m, m], temperature: 1.5}]
  pairs:
    core: {types: [A, A], potential: lennard_jones, epsilon: 1, sigma: 1, cutoff: 6, shift: true}
observe:
  every: 500
  values: {energy: (particles.kinetic_energy + particles.potential_energy)/particles.count}
output: {snapshots: false}
results:
  wander: {value: energy, reduce: std}
expect:
  - {value: wander, between: [0, 1e-3]}
