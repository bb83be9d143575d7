description: A shear wave decays in a periodic box that is 5 cells thick along x
parameters: {n: 1e5, steps: 100, W: round(sqrt(n/5)), k: 2*pi*ceil(W/50)/W, U: 0.03, nu: 0.02}
box: {size: [5, W, W]}
time: {dt: 1, steps: steps}
lattice:
  spacing: 1
  viscosity: nu
  initial: {velocity: [0, U*sin(k*z), U]}
output: {snapshots: false}
expect:
  - {value: 2*mean(uy*sin(k*(z - U*t)) over cells)/U, equals: exp(-nu*k^2*t), within: 0.005}
