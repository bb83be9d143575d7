description: The persistence length of stiff chains that pass through each other, against the exact discrete result
parameters:
  stiffness: 4
  links: 19
  b: 1
  # The mean cosine between two links, and the squared end-to-end distance that follows.
  c: 1/tanh(stiffness) - 1/stiffness
  expected: links*b^2*((1 + c)/(1 - c) - 2*c*(1 - c^links)/(links*(1 - c)^2))
box: {size: [60, 60, 60]}
time: {dt: 0.01, end: 500}
particles:
  types: {bead: {mass: 1}}
  create:
    - {type: bead, chains: 200, length: links + 1, spacing: b, bond: backbone, angle: bend, temperature: 1}
  bonds:
    backbone: {potential: harmonic, k: 1000, r0: b}
  angles:
    bend: {potential: cosine, k: stiffness}
  integrator: {method: langevin, temperature: 1, friction: 0.2}
observe:
  interval: 1
  values:
    alignment: mean(-cos(theta) over angles)
    size: mean(end_to_end^2 over chains)
results:
  persistence_length: {value: -b/log(alignment), reduce: mean, from: 100}
  mean_size: {value: size, reduce: mean, from: 100}
expect:
  - {value: persistence_length, equals: -b/log(c), within_relative: 0.015}
  - {value: mean_size, equals: expected, within_relative: 0.03}
