description: A decaying Taylor-Green vortex, against the exact solution; the error falls as 1/N^2
parameters: {N: 64, U: 1, nu: 0.1, rho: 2}
box: {size: [2*pi, 2*pi]}
time: {dt: 0.1*(2*pi/N)^2/nu/4, end: 2}
lattice:
  spacing: 2*pi/N
  viscosity: nu
  density: rho
  initial:
    velocity: [U*sin(x)*cos(y), -U*cos(x)*sin(y)]
    pressure: rho*U^2/4*(cos(2*x) + cos(2*y))
observe:
  interval: 0.1
  values:
    amplitude: U*exp(-2*nu*t)
    energy: lattice.kinetic_energy
    error: sqrt(mean((ux - amplitude*sin(x)*cos(y))^2 + (uy + amplitude*cos(x)*sin(y))^2 over cells))/amplitude
results:
  decay_rate: {value: -log(energy), reduce: slope}
output: {save: [velocity, pressure, vorticity]}
expect:
  - {value: error, between: [0, 2/N^2]}
  - {value: decay_rate, equals: 4*nu, within_relative: 5/N^2}
