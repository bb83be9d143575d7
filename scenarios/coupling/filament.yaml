description: A flexible filament buckles as a shear flow compresses it, and straightens as the flow stretches it
parameters: {rate: 1, stiffness: 1e-4, beads: 33, gap: 1/(beads - 1), tilt: 168*deg}
box: {size: [3, 2], origin: [-1.5, -1], periodic: [x]}
time: {end: 9}
lattice:
  spacing: 1/24
  viscosity: 1
  max_speed: rate
  initial: {velocity: [rate*y, 0]}
  faces:
    y-: {type: wall, velocity: [-rate, 0]}
    y+: {type: wall, velocity: [rate, 0]}
particles:
  types: {bead: {}}
  create:
    - {chains: 1, length: beads, spacing: gap, start: [-cos(tilt)/2, -sin(tilt)/2], direction: [cos(tilt), sin(tilt)],
       bond: link, angle: joint}
  bonds:
    link: {potential: harmonic, k: 100/gap, r0: gap}
  angles:
    joint: {potential: cosine, k: stiffness/gap}
  coupling: {method: immersed_boundary}
observe:
  interval: 0.1
  values: {span: mean(end_to_end over chains), length: sum(r over bonds)}
output: {interval: 0.5}
results:
  least_span: {value: span, reduce: min}
  least_length: {value: length, reduce: min}
expect:
  - {value: least_span, between: [0, 0.8]}
  - {value: least_length, between: [0.98, 1]}
  - {value: span, between: [0.98, 1.02]}
