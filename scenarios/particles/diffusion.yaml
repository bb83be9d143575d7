description: Free particles with and without inertia both diffuse at kT/friction, as Einstein found
parameters: {kT: 1.5, gamma: 4, end: 40}
box: {size: [30, 30, 30]}
time: {dt: 0.05, end: end}
particles:
  types:
    inertial: {mass: 0.4}
    overdamped:
      integrator: {method: brownian, temperature: kT, friction: gamma}
  create:
    - {type: inertial, random: 10000, temperature: kT}
    - {type: overdamped, random: 10000}
  integrator: {method: langevin, temperature: kT, friction: gamma}
observe:
  interval: 2
  values: {spread: particles.msd}
results:
  diffusivity: {value: spread/6, reduce: slope, from: 2}
expect:
  - {value: diffusivity, equals: kT/gamma, within_relative: 0.02}
  - {value: mean(mass*vx^2 over inertial), equals: kT, within_relative: 0.05}
