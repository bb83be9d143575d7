description: Soft discs of many sizes in 2-D, with a pair energy of the user's own, keep their energy
parameters: {n: 4000, steps: 200, m: round(sqrt(n))}
box: {size: [m, m]}
time: {dt: 0.005, steps: steps}
particles:
  types: {disc: {radius: "uniform(0.35, 0.65)"}}
  create: [{crystal: sc, repeat: [m, m], temperature: 0.5}]
  pairs:
    contact: {types: [disc, disc], energy: "100*max(radius_i + radius_j - r, 0)^2", cutoff: 1.3}
observe:
  every: 500
  values: {energy: (particles.kinetic_energy + particles.potential_energy)/particles.count}
output: {snapshots: false}
results:
  wander: {value: energy, reduce: std}
expect:
  - {value: wander, between: [0, 2e-3]}
