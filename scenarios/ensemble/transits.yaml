description: Transit times of a pair near the 2:1 resonance, for a range of masses. They are in events.csv
time: {dt: 0.25, end: 1500}
ensemble:
  units: au_msun_day
  systems: 64
  parameters: {earths: "loguniform(1, 30)"}
  bodies:
    star: {mass: 1, radius: 0.00465}
    b: {mass: 1e-5, period: 10, e: 0.02, inc: 89.5*deg, transit_time: 3}
    c: {mass: 3.003e-6*earths, period: 20.4, inc: 85*deg, transit_time: 8}
  integrator: {method: wisdom_holman}
  monitors:
    transit: {action: log}
    radial_velocity: {times: [100, 200.5, 310.25]}
expect:
  - {value: count(systems where transit and active), equals: 64}
  - {value: ensemble.energy_error, between: [0, 1e-5]}
