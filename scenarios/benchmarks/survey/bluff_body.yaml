description: A flattened STL body in a stream, by the cumulant collision with Smagorinsky's model
# tools/survey_inputs.py writes bluff_body.stl.
parameters: {n: 1e5, steps: 100, H: round((n/2)^(1/3)), D: H/3, U: 0.05}
box: {size: [2*H, H, H], periodic: [y, z]}
time: {dt: 1, steps: steps}
lattice:
  spacing: 1
  viscosity: U*D/1e4
  collision: cumulant
  smagorinsky: 0.1
  initial: {velocity: [U, 0, 0]}
  faces:
    x-: {type: inlet, velocity: [U, 0, 0]}
    x+: {type: outlet}
  masks:
    body: {type: wall, stl: bluff_body.stl, scale: D, translate: [H/2, H/2, H/2]}
observe:
  every: 50
  values: {drag: body.force_x/(U^2*pi*D^2/8)}
output: {snapshots: false}
results:
  mean_drag: {value: drag, reduce: mean}
expect:
  - {value: (1 - lattice.porosity)*2*H^3, equals: pi/12*D^3, within_relative: 0.1}
  - {value: mean_drag, between: [0.05, 100]}
