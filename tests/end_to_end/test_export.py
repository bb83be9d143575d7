"""sim export, for the lattice and particles."""

import json
import shutil
import subprocess

import h5py
import numpy as np
import pytest
from conftest import CAVITY
from PIL import Image

MELT = """\
box: {size: [8, 9, 10], origin: [-1, 0, 2]}
time: {dt: 0.002, steps: 50}
particles:
  types: {A: {mass: 2, charge: 0.5}, "=B x": {mass: 1}}
  create:
    - {type: A, chains: 4, length: 6, spacing: 1, min_distance: 0.95, bond: "1", angle: "1", temperature: 1}
    - {type: "=B x", random: 9, min_distance: 1, temperature: 2}
  bonds: {"1": {potential: harmonic, k: 50, r0: 1}}
  angles: {"1": {potential: cosine, k: 2}}
observe: {values: {bonded: particles.bond_energy + particles.angle_energy, kinetic: particles.kinetic_energy}}
output: {every: 25}
"""

# The speed is y, and the lower left is solid.
SHEAR = [
    "box.size=[2, 1]",
    "time.steps=0",
    "lattice.initial={velocity: [y, 0]}",
    "lattice.masks={step: {type: wall, where: x < 0.5 and y < 0.25}}",
]


def test_lattice_csv_has_every_digit_of_every_cell(cpu):
    run = cpu.run(CAVITY, "output.every=10")
    rows = np.genfromtxt(cpu.export(run, "--time", "all").splitlines(), delimiter=",", names=True).reshape(3, 16, 16)
    assert np.array_equal(rows["velocity_y"], run.field("velocity")[:, 0, :, :, 1])
    assert np.array_equal(rows["pressure"], run.field("pressure")[:, 0])
    assert np.array_equal(rows["y"][0, :, 0], (np.arange(16) + 0.5) / 16)
    line = cpu.export(run, "--slice", "x=0.26", "--field", "pressure").splitlines()
    assert line[0] == "time,x,y,z,pressure"
    assert np.array_equal(np.loadtxt(line[1:], delimiter=",")[:, 4], run.field("pressure")[-1, 0, :, 4])


def test_png_stands_upright_with_solids_grey(cpu):
    run = cpu.run(CAVITY, *SHEAR)
    cpu.export(run, "--format", "PNG")
    assert sorted(path.name for path in (run.folder / "frames").iterdir()) == [
        "pressure_00000.png",
        "velocity_00000.png",
    ]
    pixels = np.asarray(Image.open(run.folder / "frames" / "velocity_00000.png")).astype(int)
    height, width, _ = pixels.shape
    assert width == 2 * height
    assert np.array_equal(
        np.argwhere((pixels == 150).all(axis=-1))[[0, -1]], [[height * 3 // 4, 0], [height - 1, width // 4 - 1]]
    )
    assert np.all(np.diff(pixels[:: height // 16, -1, 1]) < 0)
    assert "exists" in cpu.export(run, "--format", "png", status=2)


def test_png_shows_each_type_of_particle_in_its_place(cpu):
    groups = "particles.create=[{type: A, positions: [[2, 8]]}, {type: B, positions: [[7, 3]]}]"
    sets = ["box={size: [10, 10]}", "particles={types: {A: {radius: 1}, B: {radius: 2}}}", groups, "time.steps=0"]
    cpu.export(cpu.run(MELT, *sets), "--output", "one.png")
    red, _, blue = np.asarray(Image.open(cpu.folder / "one.png")).astype(int)[-17:15:-1, 16:-16].T
    for ball, centre, radius in ((blue > red, (2, 8), 1), (red > blue, (7, 3), 2)):
        assert np.argwhere(ball).mean(axis=0) / 64 == pytest.approx(centre, abs=0.05)
        assert ball.sum() / 64**2 == pytest.approx(np.pi * radius**2, rel=0.01)


@pytest.mark.parametrize("name", ["end.csv", "end.xyz", "end.data"])
def test_particles_read_back(cpu, name):
    run = cpu.run(MELT)
    cpu.export(run, "--output", name)
    terms = [] if name == "end.data" else ["particles.bonds={}", "particles.angles={}"]
    again = cpu.run(MELT, f"particles.create=[{{file: {name}}}]", "particles.types={}", *terms, "time.steps=0")
    assert again.particles("position")[0] == pytest.approx(run.particles("position")[-1], abs=1e-14)
    assert np.array_equal(again.particles("velocity")[0], run.particles("velocity")[-1])
    assert all(np.array_equal(again.particles(key), run.particles(key)) for key in ("species", "mass", "charge"))


@pytest.mark.skipif(not shutil.which("lmp"), reason="needs LAMMPS")
def test_lammps_finds_the_same_energies_in_the_data_file(cpu):
    run = cpu.run(MELT)
    cpu.export(run, "--format", "lammps", "--output", "end")
    script = """atom_style full\nread_data end\nbond_style harmonic\nbond_coeff 1 25 1\nangle_style cosine
        angle_coeff 1 2\ncomm_modify cutoff 3\nthermo_style custom pe ke\nthermo_modify norm no\nrun 0
        print "$(pe) $(ke)" file energies"""
    subprocess.run(["lmp", "-screen", "none"], input=script, cwd=cpu.folder, text=True, check=True)
    assert np.loadtxt(cpu.folder / "energies") == pytest.approx(
        [run.table()[key][-1] for key in ("bonded", "kinetic")], rel=1e-10
    )


def test_mdanalysis_reads_every_frame_of_the_xyz(cpu):
    run = cpu.run(MELT)
    cpu.export(run, "--time", "all", "--output", "all.xyz")
    universe = pytest.importorskip("MDAnalysis").Universe(cpu.folder / "all.xyz", to_guess=())
    assert np.array([frame.positions.copy() for frame in universe.trajectory]) == pytest.approx(
        run.particles("position"), abs=1e-5
    )


@pytest.mark.parametrize(
    ("scenario", "name"), [(CAVITY, "lattice.vtkhdf"), (MELT, "particles.h5md")], ids=["lattice", "particles"]
)
def test_one_hdf5_file_holds_the_whole_run(cpu, scenario, name):
    run = cpu.run(scenario, *(["parameters.N=330"] if scenario is CAVITY else []))
    cpu.export(run, "--format", "hdf5")
    with h5py.File(run.folder.with_suffix(".h5")) as bundle, h5py.File(run.folder / name) as original:
        paths = []
        original.visit(paths.append)
        for path in (path for path in paths if not path.startswith("flat" if scenario is CAVITY else "VTKHDF")):
            ours, theirs = bundle[name][path], original[path]
            np.testing.assert_equal(dict(ours.attrs), dict(theirs.attrs))
            if isinstance(theirs, h5py.Dataset):
                assert np.array_equal(ours, theirs)
                assert ours.compression == "gzip" or ours.size == 1
        np.testing.assert_equal({key: column[:] for key, column in bundle["observables.csv"].items()}, run.table())
        assert json.loads(bundle["run.json"][0]) == run.record


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--format", "xyz"], "snapshots of particles"),
        (["--field", "presure"], "'pressure'"),
        (["--slice", "x=7"], "from 0 to 1"),
        (["--slice", "0.5"], "z=0.5"),
        (["--time", "9"], "nearest is 0.0625"),
        (["--body", "b"], "for an ensemble"),
        (["--from", "mid"], "lattice"),
        (["--format", "hdf5", "--time", "0"], "whole run"),
        (["--output", "run.yaml", "--format", "csv"], "exists"),
        (["--output", "flow.vtk"], "give --format"),
    ],
)
def test_a_bad_request_is_refused(cpu, flags, expected):
    assert expected in cpu.export(cpu.run(), *flags, status=2)
    assert (cpu.folder / "run.yaml").read_text() == CAVITY
