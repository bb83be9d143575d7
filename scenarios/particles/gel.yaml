description: A strip of beads crosslinks into a gel, and tears in two when its ends are pulled
parameters: {pull: 0, linking: 2}
box: {size: [120, 10], origin: [-60, 0], periodic: [y]}
time: {dt: 0.005}
particles:
  types: {bead: {}}
  create: [{type: bead, random: 190, where: abs(x) < 12, min_distance: 0.8}]
  pairs:
    core: {types: [bead, bead], energy: 20*(1 - r)^2, cutoff: 1}
  exclude: bonds
  bonds:
    link:
      potential: harmonic
      k: 40
      r0: 1
      break_when: r > 1.6
      form: {types: [bead, bead], within: 1.3, rate: linking, max_per_particle: 4}
  fields: {grip: "if(abs(x) > 8, sign(x), 0)"}
  forces: {tension: {force: [pull*grip, 0]}}
  integrator: {method: langevin, temperature: 0.2, friction: 2}
stages:
  - {duration: 5}
  - {duration: 20, set: {parameters.pull: 5, parameters.linking: 0}}
observe:
  every: 100
  values:
    links: count(link)
    length: mean(x over bead where grip > 0) - mean(x over bead where grip < 0)
    longest: max(r over link)
output: {every: 100}
results:
  most_links: {value: links, reduce: max}
expect:
  # Over three links a bead on average, where two would only make strings.
  - {value: most_links, between: [285, 380]}
  - {value: links/most_links, between: [0.7, 0.99]}
  - {value: length, between: [50, 120]}
  - {value: longest, between: [1, 1.6]}
