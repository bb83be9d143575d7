description: A kernel over cells diffuses and reacts two fields, whose sum is a wave that only decays
parameters: {n: 1e5, steps: 100, N: round(sqrt(n)), k: 2*pi*ceil(N/100)/N, D: 0.1}
box: {size: [N, N]}
time: {dt: 1, steps: steps}
lattice:
  spacing: 1
  flow: false
  fields: {u: 1 + 0.5*sin(k*x), v: 0.25}
kernels:
  react:
    over: cells
    code: |
      let made = 0.05*u*v^2 - 0.01*v
      let spread_u = at(1, 0).u + at(-1, 0).u + at(0, 1).u + at(0, -1).u - 4*u
      let spread_v = at(1, 0).v + at(-1, 0).v + at(0, 1).v + at(0, -1).v - 4*v
      u += D*spread_u - made
      v += D*spread_v + made
output: {snapshots: false}
expect:
  - {value: 4*mean((u + v)*sin(k*x) over cells), equals: (1 - 2*D*(1 - cos(k)))^step, within: 1e-3}
  - {value: mean(v over cells), between: [0.26, 1.25]}
