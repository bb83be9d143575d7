description: Colloids ten times as wide as the solvent's particles, at a tenth of the volume, keep their energy
parameters: {n: 20000, steps: 100, m: round((n/2385)^(1/3)), pitch: 17, L: m*pitch}
box: {size: [L, L, L]}
time: {dt: 0.004, steps: steps}
particles:
  types: {big: {mass: 100, radius: 5}, small: {}}
  create:
    - {type: big, crystal: sc, repeat: [m, m, m], temperature: 1}
    - type: small
      crystal: fcc
      repeat: [9*m, 9*m, 9*m]
      where: (x % pitch - pitch/2)^2 + (y % pitch - pitch/2)^2 + (z % pitch - pitch/2)^2 > 5.9^2
      temperature: 1
  pairs:
    solvent: {types: [small, small], potential: wca, epsilon: 1, sigma: 1}
    mixed: {types: [big, small], potential: wca, epsilon: 1, sigma: 5.5}
    colloid: {types: [big, big], potential: wca, epsilon: 1, sigma: 10}
observe:
  every: 500
  values: {energy: (particles.kinetic_energy + particles.potential_energy)/particles.count}
output: {snapshots: false}
results:
  wander: {value: energy, reduce: std}
expect:
  - {value: wander, between: [0, 2e-3]}
