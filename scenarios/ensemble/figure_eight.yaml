description: Three equal masses chase each other round a figure of eight (Chenciner and Montgomery 2000)
parameters: {x0: 0.97000436, y0: -0.24308753, vx0: 0.466203685, vy0: 0.43236573, period: 6.32591398}
time: {end: period}
ensemble:
  bodies:
    one: {mass: 1, position: [x0, y0, 0], velocity: [vx0, vy0, 0]}
    two: {mass: 1, position: [-x0, -y0, 0], velocity: [vx0, vy0, 0]}
    three: {mass: 1, position: [0, 0, 0], velocity: [-2*vx0, -2*vy0, 0]}
output: {interval: period/100}
expect:
  # The published start has eight digits.
  - {value: "max(hypot(one.x - x0, one.y - y0) over systems)", between: [0, 1e-7]}
  - {value: "max(hypot(three.x, three.y) over systems)", between: [0, 1e-7]}
  - {value: ensemble.energy_error, between: [0, 1e-14]}
