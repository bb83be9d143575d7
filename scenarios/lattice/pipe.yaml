description: Hagen-Poiseuille flow in a round pipe that a wall mask cuts out of the box
parameters: {N: 40, R: 0.45, nu: 0.1, g: 1, U: g*R^2/(4*nu)}
box: {size: [0.1, 1, 1], origin: [0, -0.5, -0.5]}
time: {end: 2*R^2/nu}
lattice:
  spacing: 1/N
  viscosity: nu
  max_speed: U
  acceleration: [g, 0, 0]
  masks:
    tube: {type: wall, where: y^2 + z^2 > R^2}
observe:
  interval: 0.5
  values: {flux: lattice.superficial_velocity_x}
expect:
  - {value: flux, equals: pi*R^2*U/2, within_relative: 0.002}
  - {value: lattice.porosity, equals: pi*R^2, within_relative: 0.01}
