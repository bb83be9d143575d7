"""A lattice's own formulas that read the flow."""

import numpy as np
import pytest

# A shear wave on a uniform stream, both slowed by a drag.
DRAGGED = """\
parameters: {nu: 0.02, k: 0.5, U: 0.3}
box: {size: [3, 0.125]}
time: {end: 2}
lattice:
  spacing: 1/32
  viscosity: nu
  density: 3
  max_speed: 2
  acceleration: [-k*ux, -k*uy]
  initial: {velocity: [1, U*sin(2*pi*x/3)]}
  scalars:
    way: {diffusivity: 0.01, source: ux}
    heat: {diffusivity: 0.01, source: nu*shear_rate^2}
observe:
  values: {u: mean(ux over cells), way: mean(way over cells), heat: mean(heat over cells)}
"""


def test_a_drag_and_sources_follow_the_flow(sim):
    table = sim.run(DRAGGED).table()
    assert table["u"] == pytest.approx([1, np.exp(-1)], rel=1e-5)
    assert table["way"][-1] == pytest.approx(2 * (1 - np.exp(-1)), rel=1e-3)
    viscous = 0.02 * (2 * np.pi / 3) ** 2
    energy_lost = 0.3**2 / 4 * (1 - np.exp(-4 * (0.5 + viscous)))
    assert table["heat"][-1] == pytest.approx(energy_lost * viscous / (0.5 + viscous), rel=0.01)


NOISY = """\
box: {size: [40, 25], periodic: [x]}
time: {dt: 1, steps: 9}
lattice:
  spacing: 1
  viscosity: 0.1
  faces: {y+: {velocity: ["uniform(0, 0.02)", 0]}}
  scalars: {c: {diffusivity: 0.05, source: "normal(1, 2)"}}
observe: {every: 9, values: {total: mean(c over cells)}}
"""


def test_each_cell_draws_anew_at_each_step(sim):
    first = sim.run(NOISY, "time.steps=1").field("c")[-1]
    # Streaming has shared each cell's draw with its four neighbours.
    assert 2 / np.sqrt(5) * 0.9 < first.std() < 2
    run = sim.run(NOISY)
    assert run.table()["total"][-1] == pytest.approx(9, abs=4 * 2 * np.sqrt(9 / 1000))
    assert run.table()["total"][-1] != pytest.approx(9 * first.mean(), abs=1e-3)
    top = run.field("velocity")[-1, 0, -1, :, 0]
    assert 0 < top.min() < 0.9 * top.max() < 0.02
    assert np.array_equal(run.field("velocity"), sim.run(NOISY, "lattice.steps_per_sweep=0").field("velocity"))
    assert "cannot be single" in sim.run(NOISY, "compute.precision=single", status=2).stderr
