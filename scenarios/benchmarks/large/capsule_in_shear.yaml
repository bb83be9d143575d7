description: A capsule's Taylor deformation in slow shear, against Barthes-Biesel's 25/12 times the capillary number
parameters: {R: 12, H: 7*R, W: 6*R, Ca: 0.02, Re: 0.1, nu: 0.125, rate: Re*nu/R^2, G: nu*rate*R/Ca}
box: {size: [W, H, W], origin: [-W/2, -H/2, -W/2], periodic: [x, z]}
time: {dt: 1, end: round(20*Ca/rate)}
compute: {precision: single}
lattice:
  spacing: 1
  viscosity: nu
  initial: {velocity: [rate*y, 0, 0]}
  faces:
    y-: {type: wall, velocity: [-rate*H/2, 0, 0]}
    y+: {type: wall, velocity: [rate*H/2, 0, 0]}
particles:
  types: {A: {}}
  create:
    - {sphere: {radius: R, subdivisions: 4}, membrane: {shear: G, area: 3*G}}  # neo-Hookean, at small strains
  coupling: {method: immersed_boundary}
observe:
  every: 200
  values:  # the radius is R*(1 + D*sin(theta)^2*cos(2*(phi - tilt))), and sin(theta)^4 averages 8/15
    along: mean((sqrt(x^2 + y^2 + z^2)/R - 1)*(x^2 - y^2)/(x^2 + y^2 + z^2) over particles)
    across: mean((sqrt(x^2 + y^2 + z^2)/R - 1)*2*x*y/(x^2 + y^2 + z^2) over particles)
    deformation: 15/4*sqrt(along^2 + across^2)
expect:
  - {value: deformation, equals: 25/12*Ca, within_relative: 0.1}
