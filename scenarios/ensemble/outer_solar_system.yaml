description: The outer Solar System for 200,000 days, against REBOUND's IAS15
time: {end: 200000}
ensemble:
  # Hairer, Lubich and Wanner, Geometric Numerical Integration, table 2.2: au, days and solar masses
  G: 2.95912208286e-4
  bodies:
    Sun: {mass: 1.00000597682}
    Jupiter:
      mass: 0.000954786104043
      position: [-3.5023653, -3.8169847, -1.5507963]
      velocity: [0.00565429, -0.00412490, -0.00190589]
    Saturn:
      mass: 0.000285583733151
      position: [9.0755314, -3.0458353, -1.6483708]
      velocity: [0.00168318, 0.00483525, 0.00192462]
    Uranus:
      mass: 0.0000437273164546
      position: [8.3101420, -16.2901086, -7.2521278]
      velocity: [0.00354178, 0.00137102, 0.00055029]
    Neptune:
      mass: 0.0000517759138449
      position: [11.4707666, -25.7294829, -10.8169456]
      velocity: [0.00288930, 0.00114527, 0.00039677]
    Pluto:
      mass: 1/1.3e8
      position: [-15.5387357, -25.2225594, -3.1902382]
      velocity: [0.00276725, -0.00170702, -0.00136504]
output: {interval: 1000}
expect:
  # Jupiter's place in the table's frame, less the barycentre's
  - {value: max(Jupiter.x over systems), equals: 2.611079570113 - 1.235310637075, within: 1e-10}
  - {value: max(Jupiter.y over systems), equals: -5.079525496788 + 0.493555280219, within: 1e-10}
  - {value: max(Jupiter.z over systems), equals: -2.244720677853 + 0.247592748177, within: 1e-10}
  - {value: ensemble.energy_error, between: [0, 1e-14]}
