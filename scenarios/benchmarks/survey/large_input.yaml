description: A liquid is read from a LAMMPS data file, and keeps its energy
# tools/survey_inputs.py writes large_input.data.
parameters: {n: 4000, steps: 10}
time: {dt: 0.002, steps: steps}
particles:
  create: [{file: large_input.data}]
  pairs:
    core: {types: ["1", "1"], potential: wca, epsilon: 1, sigma: 1}
observe:
  every: 500
  values: {energy: (particles.kinetic_energy + particles.potential_energy)/particles.count}
output: {snapshots: false}
results:
  wander: {value: energy, reduce: std}
expect:
  - {value: wander, between: [0, 1e-3]}
  - {value: particles.count, equals: round(n^(1/3))^3}
