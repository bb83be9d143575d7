description: Stokes's second problem, a wall that swings in its own plane under a deep fluid
parameters: {N: 128, U: 0.3, f: 2, nu: 0.04, depth: sqrt(nu/(pi*f))}
box: {size: [1/16, 1], periodic: [x]}
time: {end: 4}
lattice:
  spacing: 1/N
  viscosity: nu
  max_speed: U
  initial: {velocity: [U*exp(-y/depth)*cos(y/depth), 0]}
  faces:
    y-: {type: wall, velocity: [U*cos(2*pi*f*t), 0]}
observe:
  interval: 0.01
  values:
    u: probe(ux, 0, depth)
    error: max(abs(ux - U*exp(-y/depth)*cos(2*pi*f*t - y/depth)) over cells)/U
results:
  worst: {value: error, reduce: max}
  swings: {value: u, reduce: frequency}
  amplitude: {value: sqrt(2)*u, reduce: std}
expect:
  - {value: worst, between: [0, 2e-4]}
  - {value: swings, equals: f, within_relative: 1e-3}
  - {value: amplitude, equals: U/exp(1), within_relative: 0.01}
