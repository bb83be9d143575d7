description: The pressure of the Groot-Warren fluid, against P. Warren's figure of 23.69
box: {size: [10, 10, 10]}
time: {dt: 0.01, end: 50}
particles:
  types: {W: {mass: 1}}
  create:
    - {type: W, random: 3000, temperature: 1}
  pairs:
    fluid: {types: [W, W], potential: dpd, a: 25, gamma: 4.5, temperature: 1, cutoff: 1}
observe:
  every: 10
  values: {p: particles.pressure, T: particles.temperature}
results:
  mean_pressure: {value: p, reduce: mean, from: 10}
  mean_temperature: {value: T, reduce: mean, from: 10}
expect:
  - {value: mean_pressure, equals: 23.69, within: 0.04}
  - {value: mean_temperature, equals: 1, within: 0.015}
  - {value: mean(vx over particles), equals: 0, within: 1e-5}
