description: Two fluids side by side in a driven channel, each with its own viscosity and collision
parameters:
  N: 64
  thin: 0.05
  thick: 0.2
  g: 0.5
  # Where the speed peaks, from equal speed and stress at y = 1/2.
  peak: (thick + 3*thin)/(4*(thick + thin))
  U: g*peak^2/(2*thin)
box: {size: [0.125, 1], periodic: [x]}
time: {end: 12}
lattice:
  spacing: 1/N
  viscosity: thin
  collision: regularized
  max_speed: U
  acceleration: [g, 0]
  masks:
    syrup: {type: fluid, viscosity: thick, collision: trt, where: y > 0.5}
observe:
  interval: 1
  values:
    thin_error: max(abs(ux - g*y*(2*peak - y)/(2*thin)) over cells where y < 0.5)/U
    thick_error: max(abs(ux - g*(1 - y)*(1 + y - 2*peak)/(2*thick)) over syrup)/U
expect:
  - {value: thin_error, between: [0, 3e-3]}
  - {value: thick_error, between: [0, 3e-3]}
  - {value: count(syrup), equals: N^2/16}
