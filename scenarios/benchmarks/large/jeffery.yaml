description: A stiff spheroid tumbles through half of Jeffery's orbit in a shear flow
parameters:
  b: 6
  ratio: 2
  a: ratio*b
  H: 6*a
  nu: 0.125
  rate: 0.0004
  period: 2*pi*(ratio + 1/ratio)/rate
box: {size: [H, H, 4*a], origin: [-H/2, -H/2, -2*a], periodic: [x, z]}
time: {dt: 1, end: round(period/2)}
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
    - {sphere: {radius: b, subdivisions: 3, stretch: [1, ratio, 1]}, membrane: {shear: 0.2, area: 0.2, bend: 0.2, volume: 0.1}}
  coupling: {method: immersed_boundary}
observe:
  every: 100
  values: {tilt: "atan2(2*mean(x*y over particles), mean(y^2 - x^2 over particles))/2"}  # from upright
expect:  # upright, it turns at rate*ratio^2/(ratio^2 + 1), so this is the share by which the period is off
  - {value: -tilt*(1 + 1/ratio^2)/(rate*t), equals: 0, within: 0.05}
