description: Two kinds of colloid settle above a wall in 2-D, to the heights of Boltzmann's law
parameters: {g: 1, kT: 1}
box: {size: [20, 30], periodic: [x]}
time: {dt: 0.02, end: 150}
particles:
  types:
    light: {mass: 0.5}
    heavy: {mass: 2}
  create:
    - {type: light, random: 1000, where: y < 4, temperature: kT}
    - {type: heavy, random: 1000, where: y < 4, temperature: kT}
  forces:
    gravity: {force: [0, -mass*g]}
  integrator: {method: langevin, temperature: kT, friction: mass}
results:
  light_height: {value: mean(y over light), reduce: mean, from: 40}
  heavy_height: {value: mean(y over heavy), reduce: mean, from: 40}
expect:
  - {value: light_height, equals: kT/(0.5*g), within_relative: 0.04}
  - {value: heavy_height, equals: kT/(2*g), within_relative: 0.02}
