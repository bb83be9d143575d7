description: Water-like flow between plates, driven by a body force, in SI units; the exact profile is a parabola
parameters: {N: 32, H: 0.002, nu: 1e-6, rho: 998, g: 0.01, U: g*H^2/(8*nu)}
box: {size: [H/4, H], periodic: [x]}
lattice:
  spacing: H/N
  viscosity: nu
  density: rho
  max_speed: U
  acceleration: [g, 0]
stages:
  - {duration: 5*H^2/nu, until: change(mean_speed) < 1e-5, check_every: 500}
observe:
  every: 500
  values:
    mean_speed: lattice.superficial_velocity_x
    error: max(abs(ux - 4*U*y*(H - y)/H^2) over cells)/U
    shear_error: max(abs(shear_rate - g*abs(y - H/2)/nu) over cells)/(g*H/(2*nu))
expect:
  - {value: error, between: [0, 1e-4]}
  - {value: shear_error, between: [0, 1e-4]}
  - {value: mean_speed, equals: 2*U/3, within_relative: 2e-3}
  - {value: lattice.mass, equals: rho*H^2/4, within_relative: 1e-6}
  - {value: lattice.kinetic_energy, equals: rho*H^2/4*U^2*4/15, within_relative: 2e-3}
