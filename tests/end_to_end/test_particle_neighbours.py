"""No pair is missed, whatever the box and the sizes."""

import numpy as np
import pytest
from test_particle_forces import scenario


def soft_forces(positions, size, periodic, cutoff, on=slice(None)):
    gaps = positions[on, None] - positions[None]
    gaps -= periodic * size * np.round(gaps / size)
    r = np.linalg.norm(gaps, axis=2)
    r[r == 0] = np.inf
    return (gaps * ((r < cutoff) / r)[..., None]).sum(axis=1)


@pytest.mark.parametrize(
    ("size", "periodic", "where", "count"),
    [
        ([2, 2, 2], "xyz", "x > -1", 300),
        ([2.7, 3.3, 40], "xz", "x > -1", 900),
        ([60, 60, 60], "xyz", "min(x, 60 - x) + min(y, 60 - y) + min(z, 60 - z) < 4", 900),
        ([9, 2.1], "y", "x > -1", 500),
    ],
    ids=["two cutoffs wide", "a slab with walls", "a clump on the corners of an empty box", "2-D"],
)
def test_no_pair_is_ever_missed(sim, size, periodic, where, count):
    """The force has the same size up to the cutoff, so one pair too few would show."""
    pairs = {"push": {"types": ["A", "A"], "potential": "linear", "k": -1, "cutoff": 1}}
    create = [{"random": count, "where": where, "temperature": 30}]
    run = sim.run(
        scenario({"size": size, "periodic": list(periodic)}, create, 60, 0.004, pairs=pairs), "output.every=7"
    )
    is_periodic = np.array([axis in periodic for axis in "xyz"])
    for positions, forces in zip(run.particles("position"), run.particles("force"), strict=True):
        np.testing.assert_allclose(forces, soft_forces(positions, np.array([*size, 1][:3]), is_periodic, 1), atol=1e-9)


@pytest.mark.parametrize("periodic", ["xyz", "xz"])
def test_no_pair_is_missed_along_a_diagonal(sim, periodic):
    pairs = {"push": {"types": ["A", "A"], "potential": "linear", "k": -1, "cutoff": 1}}
    size, is_periodic = np.full(3, 400), np.array([axis in periodic for axis in "xyz"])
    create = [
        {"chains": 1, "length": 800, "spacing": 0.866, "start": [0.1] * 3, "direction": [1] * 3, "temperature": 30}
    ]
    run = sim.run(scenario({"size": size.tolist(), "periodic": list(periodic)}, create, 60, 0.004, pairs=pairs))
    expected = soft_forces(run.particles("position")[-1], size, is_periodic, 1)
    np.testing.assert_allclose(run.particles("force")[-1], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("size", "periodic", "count", "ranks"), [([2.4, 3.1, 3.6], "xyz", 4200, 1), ([2.2, 2.9, 5.2], "xz", 2300, 2)]
)
def test_no_pair_is_missed_among_hundreds_of_neighbours(sim, size, periodic, count, ranks):
    pairs = {"push": {"types": ["A", "A"], "potential": "linear", "k": -1, "cutoff": 1}}
    create = [{"random": count, "temperature": 30}]
    crowd = scenario({"size": size, "periodic": list(periodic)}, create, 11, 0.004, pairs=pairs)
    run = sim.run(crowd, "compute.precision=double", ranks=ranks)
    expected = soft_forces(run.particles("position")[-1], np.array(size), np.array([a in periodic for a in "xyz"]), 1)
    np.testing.assert_allclose(run.particles("force")[-1], expected, atol=1e-9)


@pytest.mark.parametrize(("periodic", "small", "length"), [("xyz", 1400, 23), ("x", 1400, 23), ("xyz", 17000, 90)])
def test_no_pair_is_missed_among_very_different_sizes(sim, periodic, small, length):
    size, cutoffs = np.array([length, 19, 17]), np.array([[1, 4.5], [4.5, 8]])
    pairs = {
        a + b: {"types": [a, b], "potential": "linear", "k": -1, "cutoff": cutoff}
        for a, b, cutoff in (("A", "A", 1), ("A", "B", 4.5), ("B", "B", 8))
    }
    create = [{"type": "A", "random": small, "temperature": 30}, {"type": "B", "random": 40, "temperature": 30}]
    text = scenario(
        {"size": size.tolist(), "periodic": list(periodic)}, create, 60, 0.004, {"A": {}, "B": {}}, pairs=pairs
    )
    run = sim.run(text, "output.every=15", "compute.precision=double")
    types, is_periodic = (np.arange(small + 40) >= small).astype(int), np.array([axis in periodic for axis in "xyz"])
    last = slice(-(3_000_000 // small), None)
    for positions, forces in zip(run.particles("position"), run.particles("force"), strict=True):
        expected = soft_forces(positions, size, is_periodic, cutoffs[types[last, None], types], last)
        np.testing.assert_allclose(forces[last], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("where", "holds"),
    [
        (
            "(x - 30)^2 + (y - 9)^2 + z^2 < 36 or abs(y - 2) < 1 and x > 80",
            lambda x, y, z: ((x - 30) ** 2 + (y - 9) ** 2 + z**2 < 36) | ((abs(y - 2) < 1) & (x > 80)),
        ),
        ("not sqrt(x - 20) < 100", lambda x, y, z: x < 20),
    ],
)
def test_a_crystal_keeps_just_the_sites_where_its_condition_holds(sim, where, holds):
    create = [{"crystal": "sc", "repeat": [90, 13, 11], "where": where}]
    positions = sim.run(scenario({"size": [90, 13, 11]}, create)).particles("position")[0]
    z, y, x = np.indices((11, 13, 90)).reshape(3, -1) + 0.5
    np.testing.assert_allclose(positions, np.column_stack([x, y, z])[holds(x, y, z)], atol=1e-6)


def test_a_speck_in_a_vast_box_finds_its_pairs(sim):
    positions = np.random.default_rng(2).uniform(-6, 6, (1500, 3))
    pairs = {"push": {"types": ["A", "A"], "potential": "linear", "k": -1, "cutoff": 1}}
    run = sim.run(scenario({"size": [1e5, 3e4, 777]}, [{"positions": positions.tolist()}], pairs=pairs))
    np.testing.assert_allclose(run.particles("force")[0], soft_forces(positions, 1, 0, 1), atol=1e-8)


@pytest.mark.parametrize(("extent", "periodic", "ranks"), [([1, 1, 400], "xyz", 1), ([0.5, 60, 60], "y", 2)])
def test_a_rod_or_a_sheet_in_a_vast_box_finds_its_pairs(sim, extent, periodic, ranks):
    size, is_periodic = np.full(3, 1e4), np.array([axis in periodic for axis in "xyz"])
    points = 100 * ~is_periodic + np.random.default_rng(3).uniform(-0.5, 0.5, (1200, 3)) * extent
    pairs = {"push": {"types": ["A", "A"], "potential": "linear", "k": -1, "cutoff": 1}}
    create = [{"positions": points.tolist(), "temperature": 30}]
    text = scenario({"size": size.tolist(), "periodic": list(periodic)}, create, 30, 0.004, pairs=pairs)
    run = sim.run(text, ranks=ranks)
    for positions, forces in zip(run.particles("position"), run.particles("force"), strict=True):
        np.testing.assert_allclose(forces, soft_forces(positions, size, is_periodic, 1), atol=1e-8)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_crowd_in_one_bin_finds_its_pairs(sim, ranks):
    positions = 5 + np.random.default_rng(4).uniform(0, 0.01, (700, 3))
    pairs = {"push": {"types": ["A", "A"], "potential": "linear", "k": -1, "cutoff": 1}}
    run = sim.run(scenario({"size": [21, 21, 21]}, [{"positions": positions.tolist()}], pairs=pairs), ranks=ranks)
    np.testing.assert_allclose(run.particles("force")[0], soft_forces(positions, 1, 0, 1), atol=1e-7)


def test_no_pair_is_missed_when_a_kernel_moves_particles_in_a_growing_box(sim):
    """The room that lists gain as the box grows is less for the shorter cutoff."""
    run = sim.run("""\
box: {size: [24, 24]}
time: {dt: 0.01, steps: 24}
particles:
  types: {S: {}, B: {}}
  create: [{type: S, random: 700, temperature: 0.01}, {type: B, random: 2}]
  pairs:
    near: {types: [S, S], energy: 1e-6*(1.1 - r)^2, cutoff: 1.1}
    far: {types: [B, B], energy: 1e-30*r, cutoff: 11}
  integrator: {method: bussi, temperature: 0.01, tau: 1, pressure: -0.01, tau_pressure: 0.2}
kernels: {shove: {over: S, every: 3, code: "x += 0.3*(1 - 2*(id % 2))"}}
observe: {every: 3, values: {energy: particles.pair_energy}}
output: {every: 3}
""")
    frames = zip(run.particles("position")[:, :700], run.particles("box/edges")[:, 0, 0], strict=True)
    for (points, side), energy in zip(frames, run.table()["energy"], strict=True):
        gaps = points[:, None] - points
        r = np.linalg.norm(gaps - side * np.round(gaps / side), axis=2)[np.triu_indices(700, 1)]
        assert 1e6 * energy == pytest.approx(np.sum(np.maximum(1.1 - r, 0) ** 2), rel=1e-10)
