description: A hot Lennard-Jones crystal melts and swells under a Nose-Hoover thermostat and a barostat
parameters: {n: 4000, steps: 500, m: round((n/4)^(1/3)), L: m*(4/0.85)^(1/3), T: 1.5, P: 2}
box: {size: [L, L, L]}
time: {dt: 0.005, steps: steps}
particles:
  types: {A: {}}
  create: [{crystal: fcc, repeat: [m, m, m], temperature: 2*T}]
  pairs:
    core: {types: [A, A], potential: lennard_jones, epsilon: 1, sigma: 1, cutoff: 2.5}
  integrator: {method: nose_hoover, temperature: T, tau: 0.1, pressure: P, tau_pressure: 0.5}
output: {snapshots: false}
expect:
  - {value: particles.temperature, equals: T, within: 0.15}
  - {value: particles.pressure, equals: P, within: 0.5}
  - {value: particles.count/particles.volume, between: [0.6, 0.75]}
