description: The permeability of a scanned rock of 20% porosity; fluid cell updates are a fifth of the rate
# tools/make_lattice_inputs.py writes rock.npy.
parameters: {N: 500, voxel: 2e-6, nu: 1e-6, g: 100}
box: {size: [N*voxel, N*voxel, N*voxel]}
time: {steps: 2000}
lattice:
  spacing: voxel
  viscosity: nu
  density: 1000
  max_speed: 0.01
  acceleration: [g, 0, 0]
  masks:
    rock: {type: wall, voxels: rock.npy}
observe:
  every: 500
  values: {permeability: nu*lattice.superficial_velocity_x/g}
output: {snapshots: false}
