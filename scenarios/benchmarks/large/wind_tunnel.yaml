description: A sphere of a million triangles in a wind tunnel, with Smagorinsky's model and a force history
# tools/make_lattice_inputs.py writes sphere.stl.
parameters: {N: 512, Re: 1e5, U: 30, D: 0.2, rho: 1.2}
box: {size: [1, 1, 1], periodic: []}
time: {steps: 2000}
lattice:
  spacing: 1/N
  viscosity: U*D/Re
  density: rho
  max_speed: U
  smagorinsky: 0.12
  initial: {velocity: [U, 0, 0]}
  faces:
    x-: {type: inlet, velocity: [U, 0, 0]}
    x+: {type: outlet}
    y-: {type: slip}
    y+: {type: slip}
    z-: {type: slip}
    z+: {type: slip}
  masks:
    body: {type: wall, stl: sphere.stl, scale: D, translate: [0.3, 0.5, 0.5]}
observe:
  every: 100
  values:
    drag: body.force_x/(rho*U^2*pi*D^2/8)
    lift: body.force_z/(rho*U^2*pi*D^2/8)
output: {snapshots: false}
