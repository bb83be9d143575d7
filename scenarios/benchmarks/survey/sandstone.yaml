description: Flow through a scanned pack of fine grains, of 35% porosity, until the rock bears the fluid's weight
# tools/survey_inputs.py writes sandstone.npy.
parameters: {n: 1e5, steps: 200, N: round(n^(1/3)), g: 1e-5}
box: {size: [N, N, N]}
time: {dt: 1, steps: steps}
lattice:
  spacing: 1
  viscosity: 0.125
  acceleration: [g, 0, 0]
  masks:
    rock: {type: wall, voxels: sandstone.npy}
output: {snapshots: false}
expect:
  - {value: lattice.porosity, equals: 0.35, within: 0.01}
  - {value: rock.force_x, equals: g*lattice.mass, within_relative: 0.1}
