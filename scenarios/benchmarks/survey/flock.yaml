description: A kernel over neighbours aligns birds in 3-D, so that each flies the way of those around it
parameters: {n: 4000, steps: 50, L: (n/2)^(1/3), speed: 0.03}
box: {size: [L, L, L]}
time: {dt: 1, steps: steps}
particles:
  types: {bird: {}}
  create: [{random: n, temperature: speed^2/3}]
  fields: {agreement: 0}
kernels:
  align:
    over: bird
    code: |
      let east = vx; let north = vy; let up = vz; let seen = 1
      for other in neighbours(1) {
        east += other.vx; north += other.vy; up += other.vz; seen += 1
      }
      let length = sqrt(east^2 + north^2 + up^2)
      agreement = length/(seen*speed)
      vx = speed*east/length; vy = speed*north/length; vz = speed*up/length
output: {snapshots: false}
expect:
  - {value: mean(agreement over bird), between: [0.9, 1.001]}
