description: In 99 systems of each 100 a planet leaves within a few orbits, and the rest run on
parameters: {n: 1000, steps: 5000}
time: {dt: 2*pi/40, steps: steps}
ensemble:
  systems: n
  bodies:
    star: {mass: 1}
    b: {mass: 1e-4, a: 1, mean_anomaly: "uniform(0, 2*pi)"}
    c: {mass: 1e-4, pericentre: 2.5, e: "if(id % 100 == 37, 0.05, uniform(1.1, 2))"}
  integrator: {method: wisdom_holman}
  monitors:
    ejection: {distance: 20}
output: {snapshots: false}
expect:
  - {value: count(systems where ejection), equals: 0.99*n}
  - {value: ensemble.energy_error, between: [0, 1e-5]}
