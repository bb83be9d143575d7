description: A drag of -v/(2*tau) shrinks an orbit as exp(-t/tau), until the planet reaches the disc's edge
parameters: {edge: 0.5}
time: {dt: 0.05, end: 1000}
ensemble:
  grid: {tau: {from: 1000, to: 3000, count: 5}}
  bodies:
    star: {mass: 1}
    b: {mass: 1e-6, a: 1}
  integrator: {method: wisdom_holman}
kernels:
  reached_edge:
    over: systems
    every: 5
    code: |
      let kept = exp(-5*dt/(2*tau))
      b.vx = star.vx + kept*(b.vx - star.vx)
      b.vy = star.vy + kept*(b.vy - star.vy)
      if b.a < edge { stop() }
observe:
  interval: 50
  values:
    miss: max(abs(b.a/exp(-time/tau) - 1) over systems)
    parked: count(systems where reached_edge)
expect:
  - {value: miss, between: [0, 1e-5]}
  - {value: parked, equals: 1}
  - {value: max(time over systems where reached_edge), equals: 1000*log(1/edge), within: 0.5}
