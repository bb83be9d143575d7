description: A DPD fluid in a slit 8 wide is dragged by a sliding wall, and its profile is tabled
parameters: {n: 6000, steps: 300, H: 8, W: sqrt(n/(3*H)), U: 1}
box: {size: [W, W, H], periodic: [x, y]}
time: {dt: 0.02, steps: steps}
particles:
  types: {W: {}}
  create: [{random: n, temperature: 1, velocity: [U*z/H, 0, 0]}]
  pairs:
    fluid: {types: [W, W], potential: dpd, a: 25, gamma: 4.5, temperature: 1, cutoff: 1}
  faces:
    z-: {type: no_slip}
    z+: {type: no_slip, velocity: [U, 0, 0]}
observe:
  every: 100
  tables:
    flow: {profile: vx, along: z, bins: 16}
output: {snapshots: false}
expect:
  - {value: mean(vx over particles), equals: U/2, within: 0.06}
  - {value: mean(vy^2 over particles), equals: 1, within: 0.1}
