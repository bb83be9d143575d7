description: Beads in a fluctuating fluid, one to every 20 cells, come to its temperature
parameters: {n: 1e5, steps: 150, N: round(n^(1/3))}
box: {size: [N, N, N]}
time: {dt: 0.01, steps: steps}
lattice: {spacing: 1, viscosity: 3, density: 5}
particles:
  types: {A: {}}
  create: [{random: round(N^3/20), min_distance: 1}]
  pairs:
    core: {types: [A, A], potential: wca, epsilon: 1, sigma: 1}
  coupling: {method: friction, friction: 5, temperature: 1}
output: {snapshots: false}
expect:
  - {value: particles.temperature, equals: 1, within: 0.1}
