description: An array of drops in another fluid keeps its volume and stays at rest
parameters: {n: 1e5, steps: 100, N: round(n^(1/3)), pitch: N/ceil(N/50), R: 0.3*pitch}
box: {size: [N, N, N]}
time: {dt: 1, steps: steps}
lattice:
  spacing: 1
  viscosity: 0.1
  two_phase:
    surface_tension: 0.005
    initial: (x % pitch - pitch/2)^2 + (y % pitch - pitch/2)^2 + (z % pitch - pitch/2)^2 < R^2
output: {snapshots: false}
expect:
  - {value: mean(phase > 0.5 over cells), equals: 4/3*pi*0.3^3, within_relative: 0.1}
  - {value: mean(phase over cells), equals: 4/3*pi*0.3^3, within_relative: 0.03}
  - {value: lattice.max_speed, between: [0, 0.002]}
