description: Circular Couette flow between a spinning cylinder and a fixed one
parameters: {N: 96, a: 0.2, b: 0.48, omega: 2, nu: 0.05, k: omega*a^2/(b^2 - a^2)}
box: {size: [1, 1], origin: [-0.5, -0.5]}
time: {end: 2}
lattice:
  spacing: 1/N
  viscosity: nu
  max_speed: omega*a
  masks:
    rotor: {type: wall, where: x^2 + y^2 < a^2, velocity: [-omega*y, omega*x]}
    stator: {type: wall, where: x^2 + y^2 > b^2}
observe:
  interval: 0.25
  values:
    error: sqrt(mean(((x*uy - y*ux)/hypot(x, y) - k*(b^2/hypot(x, y) - hypot(x, y)))^2 over cells))/(omega*a)
expect:
  - {value: error, between: [0, 0.002]}
  - {value: rotor.torque_z, equals: -4*pi*nu*k*b^2, within_relative: 0.005}
  - {value: lattice.mass, equals: lattice.porosity, within_relative: 1e-6}
