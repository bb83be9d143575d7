description: Two circular planets more than 2*sqrt(3) mutual Hill radii apart never meet (Gladman 1993)
parameters: {m: 1e-5, hill: (2*m/3)^(1/3), bound: 2*sqrt(3)}
time: {dt: 2*pi/50, end: 2*pi*2000}
ensemble:
  grid:
    apart: {from: 2, to: 4.5, count: 51}
  systems: 8
  bodies:
    star: {mass: 1}
    b: {mass: m, a: 1}
    c: {mass: m, a: (2 + apart*hill)/(2 - apart*hill), mean_anomaly: "uniform(pi/2, 3*pi/2)"}
  integrator: {method: wisdom_holman}
  monitors:
    close_encounter: {hill_radii: 1}
observe:
  values: {widest_to_meet: max(apart over systems where not active)}
expect:
  - {value: count(systems where apart > bound and not active), equals: 0}
  - {value: widest_to_meet, between: [0.85*bound, bound]}
