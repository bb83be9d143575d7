description: Vortices shed by a cylinder in a channel at Re 100; case 2D-2 of Schäfer and Turek (1996)
parameters: {N: 20, D: 0.1, H: 0.41, U: 1, tolerance: 0.01}  # N cells across the cylinder
box: {size: [2.2, H], periodic: []}
time: {end: 7}
lattice:
  spacing: D/N
  viscosity: 1e-3
  max_speed: 1.5*U
  faces:
    x-: {type: inlet, velocity: [6*U*y*(H - y)/H^2, 0]}
    x+: {type: outlet}
  masks:
    cylinder: {type: wall, where: (x - 0.2)^2 + (y - 0.2)^2 < (D/2)^2}
observe:
  interval: 0.005
  values:
    drag: 2*cylinder.force_x/(U^2*D)
    lift: 2*cylinder.force_y/(U^2*D)
output:
  save: [velocity, pressure, vorticity, mask]
  streams:
    wake: {box: {origin: [0.1, 0], size: [1, H]}, interval: 0.25, save: [vorticity]}
    mean: {average: [velocity], from: 5.5}
results:
  peak_drag: {value: drag, reduce: max, from: 5.5}
  peak_lift: {value: lift, reduce: max, from: 5.5}
  frequency: {value: lift, reduce: frequency, from: 5.5}
expect:
  - {value: peak_drag, equals: 3.22739, within_relative: tolerance}
  - {value: peak_lift, equals: 0.98657, within: 30/N^2}
  - {value: frequency*D/U, between: [0.295, 0.305]}
