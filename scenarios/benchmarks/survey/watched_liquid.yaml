description: A Morse liquid whose energy is observed at every step
parameters: {n: 4000, steps: 100, m: round((n/4)^(1/3)), L: m*1.6}
box: {size: [L, L, L]}
time: {dt: 0.005, steps: steps}
particles:
  types: {A: {}}
  create: [{crystal: fcc, repeat: [m, m, m], temperature: 2}]
  pairs:
    core: {types: [A, A], potential: morse, d: 1, a: 4, r0: 1.1, cutoff: 2.2, shift: true}
observe:
  every: 1
  values: {energy: (particles.kinetic_energy + particles.potential_energy)/particles.count}
output: {snapshots: false}
results:
  wander: {value: energy, reduce: std}
expect:
  - {value: wander, between: [0, 1e-3]}
