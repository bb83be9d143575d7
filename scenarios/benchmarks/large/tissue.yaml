description: A tissue grows from 1,000 cells to 5M in the first stage, and is fixed at that size in the second
# Compare the two stages' rates in run.json. n = 2 gives 8 colonies, and 40,000 cells.
parameters: {n: 10, cycle: 1200*dt, check: 40}
box: {size: [15*n, 15*n, 15*n]}
time: {dt: 0.01}
compute: {precision: single}
particles:
  types:
    cell: {radius: "0.5*2^(-uniform(0, 1)/3)"}
  create: [{type: cell, crystal: sc, repeat: [n, n, n]}]
  pairs:
    contact: {types: [cell, cell], energy: "10*max(radius_i + radius_j - r, 0)^2", cutoff: 1}
  integrator: {method: brownian, friction: 1}
kernels:
  grow:
    over: cell
    every: check
    code: |
      let growth = 2^(check*dt/cycle)
      mass *= growth
      radius *= growth^(1/3)
      if radius > 0.5 { divide() }
stages:
  - {steps: 20000, until: particles.count >= 5000*n^3, check_every: 40}
  - {steps: 1000, set: {parameters.check: 1e9}}
observe:
  every: 1000
  values: {cells: particles.count}
output: {snapshots: false}
expect:
  - {value: cells/n^3, between: [5000, 5300]}
