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
