description: Inner periods, and so adaptive steps, differ a thousandfold from system to system
parameters: {n: 100, steps: 5}
time: {dt: 1, steps: steps}
ensemble:
  systems: n
  parameters: {year: "loguniform(0.1, 100)"}
  bodies:
    star: {mass: 1}
    b: {mass: 1e-4, period: year, e: "uniform(0, 0.3)", mean_anomaly: "uniform(0, 2*pi)"}
    c: {mass: 1e-4, period: 7.3*year, e: 0.1, inc: 0.1}
output: {snapshots: false}
expect:
  - {value: ensemble.energy_error, between: [0, 1e-13]}
  - {value: ensemble.active, equals: n}
