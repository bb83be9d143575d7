"""Energies, forces and trajectories, against NIST and LAMMPS."""

import csv
import shutil
import subprocess

import numpy as np
import pytest
from conftest import ROOT
from test_particle_forces import scenario

REFERENCE = ROOT.parent / "shared" / "reference"


@pytest.mark.skipif(not REFERENCE.exists(), reason="NIST's configurations are not here")
def test_nist_energies_and_virials(sim):
    with (REFERENCE / "nist_lj_energies.csv").open() as file:
        for row in csv.DictReader(file):
            positions = np.loadtxt(REFERENCE / f"lj_sample_config_periodic{row['config']}.txt", skiprows=2)[:, 1:]
            side = float(row["L"])
            core = {"types": ["A", "A"], "potential": "lennard_jones", "epsilon": 1, "sigma": 1, "cutoff": row["rc"]}
            table = sim.run(
                scenario({"size": [side] * 3}, [{"positions": positions.tolist()}], pairs={"core": core})
            ).table()
            assert table["U"][0] == pytest.approx(float(row["Upair"]), rel=1e-10)
            assert 3 * side**3 * table["P"][0] == pytest.approx(float(row["Wpair"]), rel=1e-9)


LAMMPS_INPUT = """
units lj
atom_style full
read_data melt.data
pair_style lj/cut/coul/cut 2.5
pair_coeff 1 1 1 0.5
pair_coeff 1 2 0.7 0.45
pair_coeff 2 2 1.3 0.4
special_bonds lj/coul {weights}
bond_style harmonic
bond_coeff 1 50 0.9
angle_style harmonic
angle_coeff 1 5 110
dihedral_style charmm
dihedral_coeff 1 1.5 2 40 0
fix move all nve
timestep 0.001
comm_modify cutoff 5
run 50
variable energy equal pe*atoms
print "${{energy}} $(press:%.15g)" file totals
write_dump all custom forces id xu yu zu vx vy vz fx fy fz modify sort id format float %.15g
"""
LAMMPS_TWIN = """
time: {dt: 0.001, steps: 50}
particles:
  create: [{file: melt.data}]
  pairs:
    a: {types: [1, 1], potential: lennard_jones, epsilon: 1, sigma: 0.5, cutoff: 2.5}
    b: {types: [1, 2], potential: lennard_jones, epsilon: 0.7, sigma: 0.45, cutoff: 2.5}
    c: {types: [2, 2], potential: lennard_jones, epsilon: 1.3, sigma: 0.4, cutoff: 2.5}
    d: {types: [1, 1], potential: coulomb, cutoff: 2.5}
    e: {types: [2, 1], potential: coulomb, cutoff: 2.5}
    f: {types: [2, 2], potential: coulomb, cutoff: 2.5}
  bonds: {1: {potential: harmonic, k: 100, r0: 0.9}}
  angles: {1: {potential: harmonic, k: 10, theta0: 110*deg}}
  dihedrals: {1: {potential: periodic, k: 1.5, n: 2, phi0: 40*deg}}
observe: {values: {U: particles.potential_energy, P: particles.pressure}}
output: {save: [velocity, force]}
"""


def write_melt(path):
    """Chains of six that snake through a jiggled grid, with ids that are shuffled and have gaps."""
    random = np.random.default_rng(4)
    x, y, z = np.indices((6, 6, 6)).reshape(3, -1)[::-1]
    positions = np.c_[x, y, z] + random.uniform(-0.25, 0.25, (216, 3)) - 2.9
    ids = random.permutation(216) * 2 + 3
    lines = ["A melt", "", "216 atoms", "180 bonds", "144 angles", "108 dihedrals", "2 atom types"]
    lines += [f"1 {name} types" for name in ("bond", "angle", "dihedral")] + [f"-3 3 {a}lo {a}hi" for a in "xyz"]
    lines += ["", "Masses", "", "1 1.0", "2 2.5 # heavy", "", "Atoms # full", ""]
    images = np.floor(positions / 6 + 0.5).astype(int)
    for i in range(216):
        numbers = [ids[i], i // 6 + 1, i % 2 + 1, random.normal(), *(positions[i] - 6 * images[i]), *images[i]]
        lines.append(" ".join(map(str, numbers)))
    lines += ["", "Velocities", ""] + [" ".join(map(str, [i, *random.normal(size=3)])) for i in ids]
    for size, name in enumerate(["Bonds", "Angles", "Dihedrals"], 2):
        terms = [ids[i : i + size] for i in range(216) if i % 6 + size <= 6]
        lines += ["", name, ""] + [" ".join(map(str, [n + 1, 1, *term])) for n, term in enumerate(terms)]
    path.write_text("\n".join(lines) + "\n")


@pytest.mark.skipif(not shutil.which("lmp"), reason="LAMMPS is not installed")
@pytest.mark.parametrize(("exclude", "weights"), [("none", "1 1 1"), ("bonds", "0 1 1"), ("dihedrals", "0 0 0")])
def test_trajectory_and_forces_equal_those_of_lammps(sim, exclude, weights):
    write_melt(sim.folder / "melt.data")
    script = sim.write(LAMMPS_INPUT.format(weights=weights), "in.lammps")
    subprocess.run(["lmp", "-in", script], cwd=sim.folder, check=True, capture_output=True)
    theirs = np.loadtxt(sim.folder / "forces", skiprows=9)
    run = sim.run(LAMMPS_TWIN, f"particles.exclude={exclude}")
    unwrapped = run.particles("position")[-1] + 6 * run.particles("image")[-1]
    ours = np.c_[unwrapped, run.particles("velocity")[-1], run.particles("force")[-1]]
    np.testing.assert_allclose(ours, theirs[:, 1:], rtol=1e-8, atol=1e-8)
    np.testing.assert_allclose(
        [run.table()["U"][-1], run.table()["P"][-1]], np.loadtxt(sim.folder / "totals"), rtol=1e-8
    )
