description: Lid-driven cavity at Re 1000, against Ghia, Ghia and Shin (1982)
parameters: {N: 128, Re: 1000, tolerance: 0.02}
box: {size: [1, 1], periodic: []}
time: {end: 60}
lattice:
  spacing: 1/N
  viscosity: 1/Re
  max_speed: 1
  faces:
    y+: {type: wall, velocity: [1, 0]}
observe:
  interval: 0.5
  values:
    energy: lattice.kinetic_energy
    mass: lattice.mass
output:
  interval: 10
  save: [velocity, pressure, vorticity]
expect:
  - {value: mass, equals: 1, within: 1e-6}
  - {value: "probe(ux, 0.5, 0.0547)", equals: -0.18109, within: tolerance}
  - {value: "probe(ux, 0.5, 0.0625)", equals: -0.20196, within: tolerance}
  - {value: "probe(ux, 0.5, 0.0703)", equals: -0.22220, within: tolerance}
  - {value: "probe(ux, 0.5, 0.1016)", equals: -0.29730, within: tolerance}
  - {value: "probe(ux, 0.5, 0.1719)", equals: -0.38289, within: tolerance}
  - {value: "probe(ux, 0.5, 0.2813)", equals: -0.27805, within: tolerance}
  - {value: "probe(ux, 0.5, 0.4531)", equals: -0.10648, within: tolerance}
  - {value: "probe(ux, 0.5, 0.5000)", equals: -0.06080, within: tolerance}
  - {value: "probe(ux, 0.5, 0.6172)", equals: 0.05702, within: tolerance}
  - {value: "probe(ux, 0.5, 0.7344)", equals: 0.18719, within: tolerance}
  - {value: "probe(ux, 0.5, 0.8516)", equals: 0.33304, within: tolerance}
  - {value: "probe(ux, 0.5, 0.9531)", equals: 0.46604, within: tolerance}
  - {value: "probe(ux, 0.5, 0.9609)", equals: 0.51117, within: tolerance}
  - {value: "probe(ux, 0.5, 0.9688)", equals: 0.57492, within: tolerance}
  - {value: "probe(ux, 0.5, 0.9766)", equals: 0.65928, within: tolerance}
