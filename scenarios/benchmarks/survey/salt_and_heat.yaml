description: A flow carries two scalars, one of them buoyant, whose waves decay at their own rates
parameters: {n: 1e5, steps: 100, N: round(n^(1/3)), k: 2*pi*ceil(N/50)/N, U: 0.03, fast: 0.02, slow: 0.005}
box: {size: [N, N, N]}
time: {dt: 1, steps: steps}
lattice:
  spacing: 1
  viscosity: 0.05
  acceleration: [0, 0, 1e-5*T]
  initial: {velocity: [U, U, 0]}
  scalars:
    T: {diffusivity: fast, initial: sin(k*x)}
    S: {diffusivity: slow, initial: 1 + sin(k*y)}
output: {snapshots: false}
expect:
  - {value: 2*mean(T*sin(k*(x - U*t)) over cells), equals: exp(-fast*k^2*t), within: 0.01}
  - {value: 2*mean(S*sin(k*(y - U*t)) over cells), equals: exp(-slow*k^2*t), within: 0.01}
