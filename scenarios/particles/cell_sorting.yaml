description: Two cell types that stick more to their own kind sort out of a mixture (Steinberg's differential adhesion)
parameters: {like: 1, unlike: 0.2}
box: {size: [24, 24]}
time: {dt: 0.004, steps: 30000}
particles:
  types: {A: {}, B: {}}
  create:
    - {type: A, random: 150, min_distance: 0.9}
    - {type: B, random: 150, min_distance: 0.9}
  pairs:
    aa: {types: [A, A], potential: morse, d: like, a: 2.5, r0: 1, cutoff: 2}
    bb: {types: [B, B], potential: morse, d: like, a: 2.5, r0: 1, cutoff: 2}
    ab: {types: [A, B], potential: morse, d: unlike, a: 2.5, r0: 1, cutoff: 2}
  integrator: {method: brownian, temperature: 0.5, friction: 1}
  fields: {contacts: 1, alike: 0.5}
kernels:
  count_contacts:
    over: particles
    every: 1000
    code: |
      contacts = 0; alike = 0
      for other in neighbours(1.3) {
        contacts += 1
        if other.type == type { alike += 1 }
      }
observe:
  every: 1000
  values: {sorted: sum(alike over particles)/sum(contacts over particles)}
output: {every: 1000}
expect:
  # A mixture has 0.5.
  - {value: sorted, between: [0.85, 1]}
