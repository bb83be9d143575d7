description: A map of chaos for a planet outside a giant, which sim report draws
time: {dt: 2*pi/40, end: 2*pi*500}
ensemble:
  grid:
    a0: {from: 1.2, to: 2.2, count: 48}
    e0: {from: 0, to: 0.3, count: 16}
  bodies:
    star: {mass: 1}
    b: {mass: 1e-3, a: 1, e: 0.05}
    c: {mass: 3e-4, a: a0, e: e0, arg_peri: 1, mean_anomaly: 2}
  integrator: {method: wisdom_holman}
  megno: true
  monitors:
    close_encounter: {hill_radii: 1}
    chaotic: {when: megno > 8}
output: {snapshots: false}
expect:
  # Motion is regular far out, and chaotic where first-order resonances overlap (Wisdom 1980).
  - {value: mean(megno over systems where a0 > 1.9 and e0 < 0.1), equals: 2, within: 0.05}
  - {value: mean(not active over systems where a0 < 1.25), between: [0.9, 1]}
