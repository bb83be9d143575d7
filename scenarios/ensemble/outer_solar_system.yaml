description: The outer Solar System for 200,000 days, against REBOUND's IAS15
time: {end: 200000}
ensemble:
  G: 2.95912208286e-4
  file: outer_solar_system.csv
output: {interval: 1000}
expect:
  - {value: max(Jupiter.x over systems), equals: 2.611079570113, within: 1e-10}
  - {value: max(Jupiter.y over systems), equals: -5.079525496788, within: 1e-10}
  - {value: max(Jupiter.z over systems), equals: -2.244720677853, within: 1e-10}
  - {value: ensemble.energy_error, between: [0, 1e-14]}
