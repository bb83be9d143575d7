description: A shear-thinning fluid is driven along a porous bed, inside which it follows Darcy's law
parameters: {n: 1e5, steps: 100, N: round(n^(1/3)), nu: 0.1, K: 0.5, g: 1e-5}
box: {size: [N, N, N], periodic: [x, y]}
time: {dt: 1, steps: steps}
lattice:
  spacing: 1
  viscosity: nu*(1 + (1000*shear_rate)^2)^-0.25
  acceleration: [g, 0, 0]
  masks:
    bed: {type: porous, permeability: K, viscosity: nu, where: z < N/2}
output: {snapshots: false}
expect:
  - {value: "probe(ux, N/2, N/2, N/4)", equals: g*K/nu, within_relative: 0.01}
