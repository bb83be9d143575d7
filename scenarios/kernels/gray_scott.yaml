description: A Gray-Scott reaction fills the box with spots and stripes, which grow from one seed
parameters: {Du: 0.16, Dv: 0.08, feed: 0.035, kill: 0.062}
box: {size: [64, 64]}
time: {dt: 1, steps: 6000}
lattice:
  spacing: 1
  flow: false
  fields:
    v: 0.25*(abs(x - 32) < 6 and abs(y - 32) < 6)*uniform(0.9, 1.1)
    u: 1 - 2*v
    peak: 0
kernels:
  react:
    over: cells
    code: |
      let spread_u = at(1, 0).u + at(-1, 0).u + at(0, 1).u + at(0, -1).u - 4*u
      let spread_v = at(1, 0).v + at(-1, 0).v + at(0, 1).v + at(0, -1).v - 4*v
      let reaction = u*v^2
      u += dt*(Du*spread_u - reaction + feed*(1 - u))
      v += dt*(Dv*spread_v + reaction - (feed + kill)*v)
  find_spots:
    over: cells
    every: 1000
    code: |
      peak = v > 0.2
      for i in -2..3 {
        for j in -2..3 {
          if at(i, j).v > v { peak = 0 }
        }
      }
observe:
  every: 1000
  values:
    spots: sum(peak over cells)
    imbalance: mean(feed*(1 - u) - (feed + kill)*v over cells)/mean(feed*(1 - u) over cells)
output: {every: 1000, save: [u, v]}
expect:
  - {value: spots, between: [12, 40]}
  # In a steady pattern, all that is fed is taken out again.
  - {value: imbalance, equals: 0, within: 0.01}
