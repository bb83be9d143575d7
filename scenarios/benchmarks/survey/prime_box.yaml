description: A shear wave drifts and decays in a periodic box whose three sides are different primes
parameters:
  n: 1e5
  steps: 100
  i: round(sqrt(max(n^(1/3) - 40.75, 2.25)) - 0.5)  # i^2 + i + 41 is prime up to i = 39
  X: i^2 + i + 41
  Y: X - 2*i
  Z: X + 2*i + 2
  k: 2*pi*round(Z/50)/Z
  U: 0.03
  nu: 0.02
box: {size: [X, Y, Z]}
time: {dt: 1, steps: steps}
lattice:
  spacing: 1
  viscosity: nu
  initial: {velocity: [U*sin(k*z), 0, U]}
output: {snapshots: false}
expect:
  - {value: 2*mean(ux*sin(k*(z - U*t)) over cells)/U, equals: exp(-nu*k^2*t), within: 0.005}
