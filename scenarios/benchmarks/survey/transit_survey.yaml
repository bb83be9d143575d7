description: Every transit of a relativistic pair is logged, by Hermite's method
parameters: {n: 100, steps: 4000}
time: {dt: 0.05, steps: steps}
ensemble:
  units: au_msun_day
  systems: n
  bodies:
    star: {mass: 1, radius: 0.00465}
    b: {mass: 1e-5, period: 10, e: 0.02, inc: 89.5*deg, transit_time: 3}
    c: {mass: "loguniform(3e-6, 1e-4)", period: "uniform(23, 27)", inc: 85*deg}
  integrator: {method: hermite}
  forces: {relativity: {}}
  monitors:
    transit: {action: log}
output: {snapshots: false}
expect:
  - {value: count(systems where transit and active), equals: n}
  - {value: ensemble.energy_error, between: [0, 1e-6]}
