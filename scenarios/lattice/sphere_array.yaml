description: Creeping flow through a simple cubic array of spheres, against Zick and Homsy (1982)
parameters:
  N: 24
  solid: 0.125  # the spheres' share of the volume
  K: 4.292      # the drag, over Stokes's for a lone sphere
  L: 2
  a: L*(3*solid/(4*pi))^(1/3)
  rho: 3
  nu: 0.5
  g: 1e-3
  U: g*L^3/(6*pi*nu*a*K)
box: {size: [L, L, L], origin: [-L/2, -L/2, -L/2]}
lattice:
  spacing: L/N
  viscosity: nu
  density: rho
  max_speed: 4*U/(1 - solid)
  acceleration: [g, 0, 0]
  masks:
    sphere: {type: wall, where: x^2 + y^2 + z^2 < a^2}
stages:
  - {duration: 3*L^2/nu, until: change(drag_factor) < 1e-5, check_every: 4*N}
observe:
  values:
    drag_factor: g*L^3/(6*pi*nu*a*lattice.superficial_velocity_x)
expect:
  - {value: drag_factor, equals: K, within_relative: 0.02}
  - {value: sphere.force_x, equals: g*lattice.mass, within_relative: 1e-3}
