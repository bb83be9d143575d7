description: A shear-thinning fluid in a driven channel, against the exact profile
parameters: {N: 32, n: 0.5, k: 0.02, g: 0.3, h: 0.25, U: n/(n + 1)*(g/k)^(1/n)*h^(1 + 1/n)}
box: {size: [h/4, 2*h], origin: [0, -h], periodic: [x]}
time: {end: 12*U/g}
lattice:
  spacing: 2*h/N
  viscosity: k*shear_rate^(n - 1)
  density: 900
  max_speed: U
  acceleration: [g, 0]
observe:
  interval: U/g
  values:
    error: max(abs(ux/U - 1 + abs(y/h)^(1 + 1/n)) over cells)
expect:
  - {value: error, between: [0, 0.01]}
