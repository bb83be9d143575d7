description: The Lennard-Jones liquid's energy, against NIST's Standard Reference Simulation Website
parameters:
  T: 0.85
  rho: 0.86
  L: (500/rho)^(1/3)
  # NIST's figure adds what lies beyond the cutoff, for a uniform fluid.
  tail_energy: 8/3*pi*rho*(1/3/3^9 - 1/3^3)
box: {size: [L, L, L]}
time: {dt: 0.004}
particles:
  types: {Ar: {mass: 1}}
  create:
    - {type: Ar, crystal: fcc, repeat: [5, 5, 5], temperature: 3}
  pairs:
    core: {types: [Ar, Ar], potential: lennard_jones, epsilon: 1, sigma: 1, cutoff: 3}
  integrator: {method: bussi, temperature: 3, tau: 0.2}
stages:
  - {duration: 4}
  - {duration: 116, set: {particles.integrator.temperature: T}}
observe:
  every: 20
  values:
    u: particles.pair_energy/particles.count + tail_energy
  tables:
    structure: {rdf: [Ar, Ar], max: 4, bins: 200, from: 110}
results:
  energy: {value: u, reduce: mean, from: 14}
expect:
  - {value: energy, equals: -6.03003, within: 0.01}
