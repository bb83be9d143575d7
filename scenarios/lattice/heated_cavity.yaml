description: Natural convection in a square heated from the side, against de Vahl Davis (1983)
parameters:
  N: 48
  Ra: 1e4
  Nu: 2.243
  Pr: 0.71
  L: 0.5
  cold: 290
  hot: 300
  buoyancy: 0.03  # gravity times the thermal expansion
  U: sqrt(buoyancy*(hot - cold)*L)
  kappa: U*L/sqrt(Ra*Pr)
box: {size: [L, L], periodic: []}
lattice:
  spacing: L/N
  viscosity: Pr*kappa
  density: 1.2
  max_speed: 0.3*U
  acceleration: [0, buoyancy*(T - (hot + cold)/2)]
  scalars:
    T: {diffusivity: kappa, initial: hot - (hot - cold)*x/L, values: {x-: hot, x+: cold}}
time: {end: 40*(Ra/1e4)^0.25*L/U}
observe:
  interval: 5*L/U
  values:
    nusselt: 1 + mean(ux*(T - (hot + cold)/2) over cells)*L/(kappa*(hot - cold))
expect:
  - {value: nusselt, equals: Nu, within_relative: 0.01}
