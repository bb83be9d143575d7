description: A kernel over systems drags a planet inwards after every step, at a known rate
parameters: {n: 100, steps: 1000}
time: {dt: 0.1, steps: steps}
ensemble:
  systems: n
  parameters: {tau: "uniform(2e4, 4e4)"}
  bodies:
    star: {mass: 1}
    b: {mass: 1e-6, a: 1}
    c: {mass: 1e-6, a: 3}
  integrator: {method: wisdom_holman}
kernels:
  drag:
    over: systems
    code: |
      b.vx -= dt/(2*tau)*(b.vx - star.vx)
      b.vy -= dt/(2*tau)*(b.vy - star.vy)
output: {snapshots: false}
expect:
  - {value: max(abs(b.a/exp(-time/tau) - 1) over systems), between: [0, 1e-4]}
