description: The MEGNO of well-spaced planets tends to 2
parameters: {n: 100, steps: 5000}
time: {dt: 2*pi/30, steps: steps}
ensemble:
  grid: {a0: {from: 2.3, to: 3.3, count: n}}
  bodies:
    star: {mass: 1}
    b: {mass: 5e-4, a: 1, e: 0.05}
    c: {mass: 2e-4, a: a0, e: 0.05, arg_peri: 1, mean_anomaly: 2}
  integrator: {method: wisdom_holman}
  megno: true
output: {snapshots: false}
expect:
  - {value: mean(megno over systems), equals: 2, within: 0.2}
