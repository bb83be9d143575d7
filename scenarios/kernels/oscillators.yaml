description: Noisy oscillators reach equipartition, with T/2 of kinetic and T/2 of potential energy each
parameters: {k: 4, damping: 1, T: 0.5, noise: sqrt(2*damping*T)}
time: {dt: 0.005, end: 40}
objects:
  walkers: {count: 10000, fields: {q: "normal(0, 1)", p: 0}}
kernels:
  oscillate:
    over: walkers
    code: |
      let force = -k*q - damping*p
      p += force*dt + sqrt(dt)*normal(0, noise)
      q += p*dt
observe:
  interval: 0.5
  values:
    kinetic: mean(p^2/2 over walkers)
    potential: mean(k*q^2/2 over walkers)
    kurtosis: mean(p^4 over walkers)/mean(p^2 over walkers)^2
  tables:
    momenta: {histogram: p, min: -3, max: 3, bins: 60, from: 15}
results:
  mean_kinetic: {value: kinetic, reduce: mean, from: 15}
  mean_potential: {value: potential, reduce: mean, from: 15}
  mean_kurtosis: {value: kurtosis, reduce: mean, from: 15}
expect:
  - {value: mean_kinetic, equals: T/2, within_relative: 0.015}
  - {value: mean_potential, equals: T/2, within_relative: 0.015}
  - {value: mean_kurtosis, equals: 3, within: 0.04}
