description: Beads bond to their neighbours and let go again, with at most three bonds each
parameters: {n: 4000, steps: 200, m: round(n^(1/3))}
box: {size: [1.15*m, 1.15*m, 1.15*m]}
time: {dt: 0.005, steps: steps}
particles:
  types: {bead: {}}
  create: [{crystal: sc, repeat: [m, m, m], temperature: 1}]
  pairs:
    core: {types: [bead, bead], potential: wca, epsilon: 1, sigma: 1}
  bonds:
    link: {potential: harmonic, k: 50, r0: 1.1, half_life: 2, form: {types: [bead, bead], within: 1.25, rate: 5, max_per_particle: 3}}
  integrator: {method: langevin, temperature: 1, friction: 2}
output: {snapshots: false}
expect:
  - {value: count(link)/particles.count, between: [1, 1.5]}
