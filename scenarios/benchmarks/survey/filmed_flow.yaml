description: A decaying shear wave, with snapshots, a slice and an average written as it goes
parameters: {n: 1e5, N: round(n^(1/3)), k: 2*pi*ceil(N/50)/N, U: 0.03, nu: 0.01, steps: 100}
box: {size: [N, N, N]}
time: {dt: 1, steps: steps}
lattice:
  spacing: 1
  viscosity: nu
  initial: {velocity: [U*sin(k*y), 0, 0]}
output:
  every: ceil(steps/2)
  streams:
    mid: {slice: {z: N/2}, every: ceil(steps/10), save: [velocity, vorticity]}
    mean: {average: [velocity], from: 0.9*steps}
expect:
  - {value: 2*mean(ux*sin(k*y) over cells)/U, equals: exp(-nu*k^2*t), within: 0.005}
