"""Flows that the fastest collision or single precision gets wrong. The defaults must not."""

import numpy as np
import pytest

# In lattice units, so that the viscosity sets tau.
THROAT = """\
parameters: {tau: 0.51, nu: (tau - 0.5)/3}
box: {size: [32, 20]}
time: {dt: 1, steps: round(150/nu)}
lattice:
  spacing: 1
  viscosity: nu
  acceleration: [1e-3*nu^2, 0]
  masks:
    plate: {type: wall, where: abs(x - 16) < 3 and abs(y - 10) > 3}
observe: {values: {flux: lattice.superficial_velocity_x}}
"""

CREEP_UNDER_PRESSURE = """\
parameters: {H: 32, nu: 0.1, U: 1e-6}
box: {size: [H, 1], periodic: [y]}
time: {dt: 1, steps: 2e4}
lattice:
  spacing: 1
  viscosity: nu
  acceleration: [0, 8*nu*U/H^2]
  initial: {pressure: 0.01/3}
observe: {values: {flux: lattice.superficial_velocity_y}}
"""


@pytest.mark.parametrize(
    ("scenario", "sets"),
    [(THROAT, []), (THROAT, ["parameters.tau=0.6"]), (CREEP_UNDER_PRESSURE, [])],
    ids=["throat at tau 0.51", "throat at tau 0.6", "creep under pressure"],
)
def test_default_is_within_one_percent_of_trt_in_double(cpu, scenario, sets):
    careful = cpu.run(scenario, *sets, "lattice.collision=trt", "compute.precision=double").table()["flux"][-1]
    assert careful > 0
    assert cpu.run(scenario, *sets).table()["flux"][-1] == pytest.approx(careful, rel=0.01)


def test_a_body_force_does_not_compress_the_fluid_in_a_throat(cpu):
    sets = ["parameters.tau=0.875", "lattice.masks.plate.where=abs(x - 16) < 12 and abs(y - 10) > 2"]
    slow, fast = (cpu.run(THROAT, *sets, f"lattice.acceleration.0={g}").field("velocity")[-1] / g for g in (2e-5, 2e-3))
    in_throat = np.s_[0, 8:12, 8:24, 0]
    assert fast[in_throat] == pytest.approx(slow[in_throat], rel=0.002)


# Two tight layers in series.
AQUIFER = """\
parameters: {K: 1e-9, nu: 0.01, U: 0.01}
box: {size: [1, 0.125]}
time: {end: 10}
lattice:
  spacing: 1/16
  viscosity: nu
  max_speed: U
  acceleration: [5.5*U*nu/K, 0]
  masks:
    rock: {type: porous, permeability: "K*if(x < 0.5, 1, 0.1)", where: x > 0}
observe: {values: {flux: lattice.superficial_velocity_x/U}}
"""


def test_a_tight_porous_medium_follows_darcys_law(cpu):
    assert cpu.run(AQUIFER).table()["flux"][-1] == pytest.approx(1, rel=0.01)


REACTOR = """\
parameters: {a: 0, b: 0, w: 0}
box: {size: [1, 1]}
time: {end: 0.2}
lattice:
  spacing: 1/4
  flow: false
  scalars:
    A: {diffusivity: 0.02, source: a*(1 - A) + w*B}
    B: {diffusivity: 0.02, initial: x < 0.5, source: -b*B - w*A}
observe: {values: {A: mean(A over cells), B: mean(B over cells)}}
"""


def test_the_step_follows_sources_that_act_on_their_scalars(cpu):
    assert cpu.run(REACTOR, "parameters.a=15").table()["A"][-1] == pytest.approx(1 - np.exp(-3), rel=1e-3)
    assert cpu.run(REACTOR, "parameters.w=10").table()["A"][-1] == pytest.approx(np.sin(2) / 2, rel=5e-3)
    assert "cannot follow" in cpu.run(REACTOR, "parameters.a=15", "time.dt=0.1").stderr


def test_a_slow_source_is_not_lost_in_rounding(cpu):
    left = cpu.run(REACTOR, "parameters.b=1e-7", "time={dt: 0.3, steps: 1e5}").table()["B"][-1]
    assert 1 - 2 * left == pytest.approx(1 - np.exp(-3e-3), rel=0.01)
