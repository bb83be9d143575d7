"""Scalars in flows past the steps of masks and the corners of moving faces."""

import numpy as np
import pytest

# The source lifts the scalar to an even level of 1, away from the level that it is stored against.
STIRRED = """
parameters: {U: 0.05, Pe: 10}
box: {size: [48, 48], origin: [-24.2, -23.7], periodic: []}
time: {dt: 1, steps: 6000}
lattice:
  spacing: 1
  viscosity: 0.05
  scalars: {c: {diffusivity: U/Pe, source: (t < 10)/10}}
observe: {every: 500, values: {least: min(c over cells), most: max(c over cells), mean: mean(c over cells)}}
output: {snapshots: false}
"""
ROD = "lattice.masks={rod: {type: wall, where: x^2 + y^2 < 9.5^2, velocity: [-U*y/9.5, U*x/9.5]}}"
POLAR_ROD = (
    'lattice.masks={rod: {type: wall, where: x^2 + y^2 < 9.5^2, velocity: ["-U*y/hypot(x, y)", "U*x/hypot(x, y)"]}}'
)
LID = "lattice.faces={y+: {velocity: [U, 0]}}"


@pytest.mark.parametrize(
    ("stirrer", "peclet"),
    [(ROD, 10), (ROD, 1e4), (POLAR_ROD, 10), (LID, 10)],
    ids=["rod", "sharp rod", "polar rod", "lid"],
)
def test_an_even_level_stays_within_a_tenth_and_keeps_its_total(sim, stirrer, peclet):
    table = sim.run(STIRRED, stirrer, f"parameters.Pe={peclet}").table()
    np.testing.assert_allclose([table["least"][1:], table["most"][1:]], 1, atol=0.1)
    np.testing.assert_allclose(table["mean"][1:], 1, atol=1e-4)


def test_a_scalar_is_held_at_the_spinning_wall_that_insulates_another(sim):
    held = "lattice.scalars={c: {diffusivity: 0.1, values: {rod: 1}}, d: {diffusivity: 0.1}}"
    table = sim.run(STIRRED, ROD, held, "time.steps=40000").table()
    np.testing.assert_allclose([table["least"][-1], table["most"][-1]], 1, atol=0.01)


def test_a_mask_that_sucks_piles_up_what_it_holds_back(sim):
    run = sim.run("""
parameters: {V: 0.004, D: 0.04}
box: {size: [4, 20], periodic: [x]}
time: {dt: 1, steps: 30000}
lattice:
  spacing: 1
  viscosity: 0.1
  initial: {velocity: [0, V]}
  masks: {filter: {type: wall, where: y < 2 or y > 18, velocity: [0, V]}}
  scalars: {c: {diffusivity: D, initial: y > 10}}
""")
    profile = run.field("c")[-1, 0, 2:18, 0]
    np.testing.assert_allclose(np.diff(np.log(profile)), 0.004 / 0.04, rtol=0.01)
