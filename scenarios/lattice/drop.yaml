description: A drop at rest in another fluid, against Laplace's law
parameters: {N: 96, L: 0.01, R: 0.3*L, sigma: 0.03, nu: 1e-4}
box: {size: [L, L], origin: [-L/2, -L/2]}
time: {end: 0.2}
lattice:
  spacing: L/N
  viscosity: nu
  density: 1000
  max_speed: 0.05
  two_phase: {surface_tension: sigma, initial: x^2 + y^2 < R^2}
observe:
  interval: 0.05
  values:
    area: mean(phase over cells)*L^2
    jump: "probe(pressure, 0, 0) - probe(pressure, L/2, L/2)"
    current: lattice.max_speed*1000*nu/sigma
expect:
  - {value: jump, equals: sigma/R, within_relative: 0.02}
  - {value: area, equals: pi*R^2, within_relative: 0.01}
  - {value: current, between: [0, 5e-3]}  # spurious, as a capillary number
