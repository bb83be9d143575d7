description: A 2-D cavity at Re 400 keeps its mass as its lid spins it up
parameters: {n: 128^2, steps: 1000, N: round(sqrt(n))}
box: {size: [1, 1], periodic: []}
time: {steps: steps}
lattice:
  spacing: 1/N
  viscosity: 1/400
  max_speed: 1
  faces:
    y+: {type: wall, velocity: [1, 0]}
output: {snapshots: false}
expect:
  - {value: lattice.mass, equals: 1, within: 1e-5}
  - {value: lattice.kinetic_energy, between: [1e-5, 0.05]}
