description: 2-D flow from an inlet meets a cylinder, which feels drag and, by symmetry, no lift
parameters: {n: 1e5, steps: 200, H: 2*round(sqrt(n/12)), D: H/8, U: 0.04}
box: {size: [3*H, H], periodic: [y]}
time: {dt: 1, steps: steps}
lattice:
  spacing: 1
  viscosity: 0.02
  initial: {velocity: [U, 0]}
  faces:
    x-: {type: inlet, velocity: [U, 0]}
    x+: {type: outlet}
  masks:
    cylinder: {type: wall, where: (x - H)^2 + (y - H/2)^2 < D^2/4}
observe:
  every: 100
  values: {drag: 2*cylinder.force_x/(U^2*D), lift: 2*cylinder.force_y/(U^2*D)}
output: {snapshots: false}
results:
  mean_drag: {value: drag, reduce: mean}
expect:
  - {value: mean_drag, between: [0.5, 200]}
  - {value: lift, equals: 0, within: 0.01}
