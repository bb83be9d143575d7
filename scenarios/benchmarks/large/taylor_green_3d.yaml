description: The Taylor-Green vortex at Re 1600 breaking down, against the spectral result of the High-Order CFD Workshop
parameters: {N: 256, Re: 1600}
box: {size: [2*pi, 2*pi, 2*pi]}
time: {end: 9.2}
lattice:
  spacing: 2*pi/N
  viscosity: 1/Re
  max_speed: 1
  collision: cumulant
  initial:
    velocity: [sin(x)*cos(y)*cos(z), -cos(x)*sin(y)*cos(z), 0]
    pressure: (cos(2*x) + cos(2*y))*(cos(2*z) + 2)/16
observe:
  interval: 0.05
  values: {energy: lattice.kinetic_energy/(2*pi)^3}
output: {snapshots: false}
results:
  decay: {value: energy, reduce: slope, from: 8.75}  # across the peak, at t = 8.97
expect:
  - {value: -decay, equals: 0.0128575, within_relative: 0.03}
