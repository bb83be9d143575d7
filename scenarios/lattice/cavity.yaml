description: Lid-driven cavity at Re 100, against Ghia, Ghia and Shin (1982)
parameters: {N: 128, Re: 100, tolerance: 0.01}
box: {size: [1, 1], periodic: []}
time: {end: 15}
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
  interval: 3
  save: [velocity, pressure, vorticity]
expect:
  - {value: mass, equals: 1, within: 1e-6}
  - {value: "probe(ux, 0.5, 0.0547)", equals: -0.03717, within: tolerance}
  - {value: "probe(ux, 0.5, 0.0625)", equals: -0.04192, within: tolerance}
  - {value: "probe(ux, 0.5, 0.0703)", equals: -0.04775, within: tolerance}
  - {value: "probe(ux, 0.5, 0.1016)", equals: -0.06434, within: tolerance}
  - {value: "probe(ux, 0.5, 0.1719)", equals: -0.10150, within: tolerance}
  - {value: "probe(ux, 0.5, 0.2813)", equals: -0.15662, within: tolerance}
  - {value: "probe(ux, 0.5, 0.4531)", equals: -0.21090, within: tolerance}
  - {value: "probe(ux, 0.5, 0.5000)", equals: -0.20581, within: tolerance}
  - {value: "probe(ux, 0.5, 0.6172)", equals: -0.13641, within: tolerance}
  - {value: "probe(ux, 0.5, 0.7344)", equals: 0.00332, within: tolerance}
  - {value: "probe(ux, 0.5, 0.8516)", equals: 0.23151, within: tolerance}
  - {value: "probe(ux, 0.5, 0.9531)", equals: 0.68717, within: tolerance}
  - {value: "probe(ux, 0.5, 0.9609)", equals: 0.73722, within: tolerance}
  - {value: "probe(ux, 0.5, 0.9688)", equals: 0.78871, within: tolerance}
  - {value: "probe(ux, 0.5, 0.9766)", equals: 0.84123, within: tolerance}
