description: Steady flow past a cylinder in a channel at Re 20; case 2D-1 of Schäfer and Turek (1996)
parameters: {N: 20, D: 0.1, H: 0.41, U: 0.2, rho: 1.2, tolerance: 0.005}  # N cells across the cylinder
box: {size: [2.2, H], periodic: []}
time: {end: 12}
lattice:
  spacing: D/N
  viscosity: 1e-3
  density: rho
  max_speed: 1.5*U
  faces:
    x-: {type: inlet, velocity: [6*U*y*(H - y)/H^2, 0]}
    x+: {type: outlet}
  masks:
    cylinder: {type: wall, where: (x - 0.2)^2 + (y - 0.2)^2 < (D/2)^2}
observe:
  interval: 1
  values:
    drag: 2*cylinder.force_x/(rho*U^2*D)
    lift: 2*cylinder.force_y/(rho*U^2*D)
    pressure_drop: "(probe(pressure, 0.15, 0.2) - probe(pressure, 0.25, 0.2))/rho"
expect:
  - {value: drag, equals: 5.579535, within_relative: tolerance}
  - {value: lift, equals: 0.010619, within: 0.001}
