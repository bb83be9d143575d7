description: Steady flow past a cylinder in a square duct at Re 20; case 3D-1Z of Schäfer and Turek (1996)
parameters: {N: 30, D: 0.1, H: 0.41, U: 0.2, tolerance: 0.01}  # N cells across the cylinder
box: {size: [2.5, H, H], periodic: []}
time: {end: 10}
lattice:
  spacing: D/N
  viscosity: 1e-3
  max_speed: 9/4*U
  faces:
    x-: {type: inlet, velocity: [36*U*y*z*(H - y)*(H - z)/H^4, 0, 0]}
    x+: {type: outlet}
  masks:
    cylinder: {type: wall, where: (x - 0.5)^2 + (y - 0.2)^2 < (D/2)^2}
observe:
  interval: 1
  values:
    drag: 2*cylinder.force_x/(U^2*D*H)
    lift: 2*cylinder.force_y/(U^2*D*H)
output: {snapshots: false}
expect:
  - {value: drag, equals: 6.185333, within_relative: tolerance}
