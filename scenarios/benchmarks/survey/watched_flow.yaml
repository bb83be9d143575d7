description: A decaying shear wave, with a probe, a total and a mean of the user's own observed at every step
parameters: {n: 1e5, steps: 100, N: round(n^(1/3)), k: 2*pi*ceil(N/50)/N, U: 0.03, nu: 0.01}
box: {size: [N, N, N]}
time: {dt: 1, steps: steps}
lattice:
  spacing: 1
  viscosity: nu
  initial: {velocity: [U*sin(k*z), 0, 0]}
observe:
  every: 1
  values:
    crest: "probe(ux, 1, 1, pi/2/k)"
    energy: lattice.kinetic_energy
    square: mean(ux^2 over cells)
output: {snapshots: false}
results:
  decay: {value: -log(square), reduce: slope}
expect:
  - {value: decay, equals: 2*nu*k^2, within_relative: 0.02}
  - {value: crest, equals: U*exp(-nu*k^2*t), within: 0.01*U}
  - {value: energy, equals: square*N^3/2, within_relative: 1e-3}
