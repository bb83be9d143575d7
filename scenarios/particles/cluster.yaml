description: FIRE finds the icosahedron of 13 Lennard-Jones atoms, whose energy is -44.326801 (Hoare and Pal 1971)
parameters: {a: 0.8}
box: {size: [12, 12, 12], origin: [-6, -6, -6], periodic: []}
time: {dt: 0.005}
particles:
  types: {Ar: {}}
  create:
    - positions: [[0, 0, 0], [0, 0.5, a], [0, -0.5, a], [0, 0.5, -a], [0, -0.6, -a], [0.5, a, 0], [-0.5, a, 0],
                  [0.5, -a, 0.1], [-0.5, -a, 0], [a, 0, 0.5], [a, 0, -0.5], [-a, 0.1, 0.5], [-a, 0, -0.5]]
  pairs:
    core: {types: [Ar, Ar], potential: lennard_jones, epsilon: 1, sigma: 1, cutoff: 6}
  integrator: {method: fire}
stages:
  - {steps: 5000, until: max(fx^2 + fy^2 + fz^2 over particles) < 1e-16, check_every: 20}
expect:
  - {value: particles.potential_energy, equals: -44.326801, within: 1e-6}
