description: Flow pushed through a porous plug between slip walls, against Darcy's law
parameters: {U: 0.02, K: 2e-5, nu: 1e-3, rho: 800, thickness: 0.2, H: 0.1}
box: {size: [1, H], periodic: []}
time: {end: 60}
lattice:
  spacing: 1/100
  viscosity: nu
  density: rho
  max_speed: U
  faces:
    x-: {type: inlet, velocity: [U, 0]}
    x+: {type: outlet}
    y-: {type: slip}
    y+: {type: slip}
  masks:
    filter: {type: porous, permeability: K, where: x > 0.4 and x < 0.4 + thickness}
observe:
  interval: 5
  values:
    drop: "probe(pressure, 0.2, H/2) - probe(pressure, 0.8, H/2)"
expect:
  - {value: drop, equals: rho*nu*U*thickness/K, within_relative: 1e-3}
  - {value: filter.force_x, equals: drop*H, within_relative: 1e-3}
  - {value: max(abs(ux - U) over cells), between: [0, 1e-3*U]}
