description: A hundred systems of two giant planets keep their energy
parameters: {n: 100, steps: 10000}
time: {dt: 2*pi/40, steps: steps}
ensemble:
  systems: n
  bodies:
    star: {mass: 1}
    b: {mass: 1e-3, a: 1, e: "uniform(0, 0.05)", mean_anomaly: "uniform(0, 2*pi)"}
    c: {mass: 3e-4, a: "uniform(2.2, 2.8)", e: 0.05, inc: 0.02}
  integrator: {method: wisdom_holman}
output: {snapshots: false}
expect:
  - {value: ensemble.energy_error, between: [0, 1e-5]}
  - {value: ensemble.active, equals: n}
