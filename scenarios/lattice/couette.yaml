description: Shear between two plates that slide in different directions; the exact profile is a straight line
parameters: {N: 24, H: 3, U: 2, W: -0.5, nu: 0.8}
box: {size: [H/4, H, H/8], origin: [0, -H/2, 0], periodic: [x, z]}
time: {end: 1.5*H^2/nu}
lattice:
  spacing: H/N
  viscosity: nu
  density: 1.2
  max_speed: U
  faces:
    y+: {type: wall, velocity: [U, 0, 0]}
    y-: {type: wall, velocity: [0, 0, W]}
observe:
  interval: 1
  values:
    error: max(hypot(ux - U*(y/H + 1/2), uz - W*(1/2 - y/H)) over cells)/U
expect:
  - {value: error, between: [0, 1e-4]}
  - {value: mean(vorticity over cells), equals: "hypot(U, W)/H", within_relative: 1e-3}
  - {value: "probe(ux, H/8, H/2, H/16)", equals: U, within_relative: 1e-3}
