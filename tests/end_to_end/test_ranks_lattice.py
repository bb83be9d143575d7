"""A lattice that is split among ranks gives the bits that one process does."""

import re

import h5py
import numpy as np
import pytest
from batch_support import datasets
from conftest import CAVITY, thorough
from make_lattice_inputs import sphere, write_stl
from test_lattice_geometry import cuboid
from test_reproducibility import CASES, VARIED


def sized(*lengths):
    return [f"parameters.n{axis}={length}" for axis, length in zip("xyz", lengths, strict=False)]


def assert_same_flow(split, alone):
    files = sorted(path.name for path in alone.folder.glob("*.vtkhdf"))
    assert files
    for name in files:
        found, expected = datasets(split.folder / name), datasets(alone.folder / name)
        assert found.keys() == expected.keys()
        for key, values in expected.items():
            assert np.asarray(found[key]).tobytes() == np.asarray(values).tobytes(), (name, key)
    for name, column in alone.table().items():
        np.testing.assert_allclose(split.table()[name], column, rtol=1e-9, atol=1e-13, err_msg=name)


def compare(sim, scenario, *settings, ranks, blocks, **options):
    alone = sim.run(scenario, *settings, **options)
    split = sim.run(scenario, *settings, ranks=ranks, **options)
    assert f"{blocks}, one for each rank" in split.stdout
    assert_same_flow(split, alone)
    return split, alone


@pytest.mark.parametrize(
    ("case", "size", "ranks", "blocks", "settings"),
    [
        ("moments", (37, 19, 11), 3, "1 x 3 x 1", []),
        ("moments", (21, 41, 71), 4, "1 x 2 x 2", []),
        ("moments", (67, 65, 71), 4, "1 x 2 x 2", []),
        ("moments", (67, 65, 71), 4, "1 x 2 x 2", ["lattice.layout=zyxf"]),
        ("moments", (7, 103, 3), 2, "1 x 2 x 1", []),
        ("moments", (131, 5, 3), 3, "3 x 1 x 1", []),
        ("moments", (2, 3, 5), 4, "1 x 2 x 2", ["lattice.steps_per_sweep=3"]),
        ("moments", (1, 1, 5), 4, "1 x 1 x 4", ["lattice.steps_per_sweep=3", "lattice.masks.ball.where=y > 5"]),
        thorough("moments", (163, 21, 3), 4, "2 x 2 x 1", ["lattice.layout=zyxf"]),
        ("moments", (9, 7, 41), 2, "1 x 1 x 2", ["lattice.steps_per_sweep=0"]),
        ("moments", (9, 21, 37), 4, "1 x 2 x 2", ["lattice.layout=sparse"]),
        ("open", (37, 19, 21), 4, "1 x 2 x 2", []),
        ("open", (71, 11, 5), 3, "3 x 1 x 1", []),
        thorough("open", (71, 17, 5), 4, "2 x 2 x 1", ["lattice.layout=sparse"]),
        ("flat", (293, 39), 4, "2 x 2", []),
    ],
)
def test_no_bit_changes(sim, case, size, ranks, blocks, settings):
    split, alone = compare(sim, VARIED, *CASES[case], *sized(*size), *settings, ranks=ranks, blocks=blocks)
    for name in ("mass", "energy", "top"):
        assert split.table()[name].tobytes() == alone.table()[name].tobytes()
    assert alone.table()["energy"][-1] > 0


def test_the_mass_that_curved_walls_leak_is_given_back_alike(sim):
    compare(sim, VARIED, *sized(11, 19, 11), "time.steps=490", ranks=2, blocks="1 x 2 x 1")


FILES = """
box: {size: [14, 47, 41], periodic: [x, y]}
time: {dt: 1, steps: 9}
lattice:
  spacing: 1
  viscosity: 0.1
  collision: trt
  layout: fzyx
  acceleration: [1e-4, 2e-4, 3e-4]
  masks:
    ball: {type: wall, stl: ball.stl, scale: 11, translate: [7, 2, 19]}
    sheet: {type: wall, stl: sheet.stl, rotate: {axis: [1, 0.3, 0], angle: 0.9}, translate: [7, 24, 20]}
    rock: {type: wall, voxels: rock.npy, where: value > 0.97}
    sand: {type: wall, voxels: sand.h5}
observe: {values: {drag: sheet.force_z + ball.torque_x, porosity: lattice.porosity}}
"""


def test_each_rank_reads_its_part_of_masks_from_files(sim):
    write_stl(sim.folder / "ball.stl", sphere(8))
    write_stl(sim.folder / "sheet.stl", cuboid((-5, -50, 0), (5, 50, 0.01)))
    draws = np.random.default_rng(1)
    np.save(sim.folder / "rock.npy", np.asfortranarray(draws.random((61, 17, 14))))
    with h5py.File(sim.folder / "sand.h5", "w") as file:
        file["sand"] = (draws.random((94, 58, 7)) > 0.98).astype(np.uint8)
    _, alone = compare(sim, FILES, ranks=4, blocks="1 x 2 x 2")
    assert set(np.unique(alone.field("mask"))) == {0, 1, 2, 3, 4}
    compare(sim, FILES, ranks=3, blocks="1 x 1 x 3")


def test_a_gap_that_spans_several_ranks_decides_the_collision(sim):
    slit = [
        "box={size: [2, 23], periodic: [x, y]}",
        "lattice={spacing: 1, viscosity: 0.01, masks: {slab: {type: wall, where: abs(y - 11.5) < 7.2}}}",
        "time={dt: 1, steps: 0}",
    ]
    split, alone = compare(sim, CAVITY, *slit, ranks=4, blocks="1 x 4")
    choices = [re.findall(r"(?:collision|precision) .*", run.stdout) for run in (split, alone)]
    assert choices[0] == choices[1]
    assert "in a gap of 8 cells" in split.stdout


BUSY = """
parameters: {last: 14}
box: {size: [83, 23], periodic: [y]}
time: {dt: 1}
stages:
  - {steps: 5}
  - {steps: last - 5, set: {lattice.viscosity: 0.2}}
lattice:
  spacing: 1
  viscosity: 0.1
  temperature: 1e-6
  two_phase: {surface_tension: 1e-3, initial: (x - 41)^2 + (y - 2)^2 < 50}
  initial: {velocity: [0.02*sin(2*pi*y/23), 0.01*cos(x/5)]}
  fields: {trace: "vorticity + uniform(0, 1e-3)"}
kernels:
  mix:
    over: cells
    every: 2
    code: |
      trace = (at(2, -2).trace + at(-2, 1).trace)/2 + at(-2, 2).vorticity
      ux += 1e-3*(at(1, -2).uy - ux) + normal(0, 1e-5)
output:
  save: [velocity, vorticity, phase, trace]
  streams:
    row: {slice: {y: 3}, every: 4, save: [velocity]}
    corner: {box: {origin: [30, 0], size: [30, 9]}, average: [velocity]}
observe:
  every: 7
  values:
    on_cuts: probe(vorticity, 41, 11) + probe(ux, 41.2, 0.1)
    traced: sum(trace over cells)
"""


def test_kernels_noise_phases_stages_streams_and_probes(sim):
    compare(sim, BUSY, ranks=4, blocks="2 x 2")


def test_a_checkpoint_resumes_on_other_ranks(sim):
    whole = sim.run(BUSY)
    for ranks in (4, 1, 3):
        sim.run(BUSY, output="parts", ranks=ranks, flags=["--walltime", "0s"], status=75)
    resumed = sim.run(BUSY, output="parts", ranks=2)
    assert len(resumed.record["resumed_at"]) == 3
    assert_same_flow(resumed, whole)


def test_each_rank_starts_from_its_part_of_an_earlier_run(sim):
    coarse = sim.run(CAVITY)
    compare(sim, CAVITY, "parameters.N=23", f"lattice.initial.from={coarse.folder}", ranks=3, blocks="1 x 3")


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        (["lattice.viscosity=1e-6", "time.dt=0.04", "time.steps=5000"], "the flow diverged at step"),
        (
            ["time.dt=0.002", "lattice.faces.y+.velocity.0=10*t", "lattice.viscosity=0.2", "time.steps=500"],
            "no longer incompressible",
        ),
    ],
)
def test_a_flow_that_fails_is_reported_alike(sim, settings, complaint):
    alone, split = (sim.run(CAVITY, *settings, ranks=ranks, status=3) for ranks in (1, 3))
    (line,) = (line for line in alone.stderr.splitlines() if complaint in line)
    assert split.stderr.count(line) == 1


def test_a_checkerboard_is_noticed(sim):
    rough = ["parameters.N=32", "lattice.collision=bgk", "lattice.viscosity=1/600", "time.steps=1000"]
    assert sim.run(CAVITY, *rough, ranks=3, status=3).stderr.count("checkerboard") == 1


def test_more_ranks_than_cells_are_refused(cpu):
    assert "use fewer ranks" in cpu.run(CAVITY, "parameters.N=2", ranks=3, status=2).stderr
