"""Flows that the fastest collision or single precision gets wrong. The defaults must not."""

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
