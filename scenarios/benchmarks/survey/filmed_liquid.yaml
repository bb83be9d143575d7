description: A liquid under Bussi's thermostat, with its trajectory and its structure written as it goes
parameters: {n: 4000, m: round((n/4)^(1/3)), L: m*(4/0.7)^(1/3), steps: 200}
box: {size: [L, L, L]}
time: {dt: 0.005, steps: steps}
particles:
  types: {A: {}}
  create: [{crystal: fcc, repeat: [m, m, m], temperature: 1}]
  pairs:
    core: {types: [A, A], potential: wca, epsilon: 1, sigma: 1}
  integrator: {method: bussi, temperature: 1, tau: 0.05}
observe:
  every: ceil(steps/4)
  tables:
    structure: {rdf: [A, A], max: 3, bins: 100}
output: {every: ceil(steps/4)}
expect:
  - {value: particles.temperature, equals: 1, within: 0.08}
