description: Vicsek's flock aligns when the noise is low, and scatters when it is high
parameters: {speed: 0.03, noise: 0.5}
box: {size: [7, 7]}
time: {dt: 1}
particles:
  types: {bird: {}}
  create: [{type: bird, random: 300}]
  fields: {heading: "uniform(-pi, pi)"}
kernels:
  align:
    over: bird
    code: |
      let east = cos(heading)
      let north = sin(heading)
      for other in neighbours(1) {
        east += cos(other.heading)
        north += sin(other.heading)
      }
      heading = atan2(north, east) + uniform(-noise/2, noise/2)
      vx = speed*cos(heading)
      vy = speed*sin(heading)
stages:
  - {steps: 300, set: {parameters.noise: 2*pi}}
  - {steps: 1200, set: {parameters.noise: 0.5}}
observe:
  every: 10
  values:
    order: hypot(mean(cos(heading) over bird), mean(sin(heading) over bird))
results:
  scattered: {value: order*(t <= 300), reduce: max}
  aligned: {value: order, reduce: mean, from: 1200}
expect:
  # Random headings give about 1/sqrt(300). A perfect flock is blurred only by one step's noise.
  - {value: scattered, between: [0, 0.17]}
  - {value: aligned, between: [0.95, sin(noise/2)/(noise/2)]}
