"""Eddy viscosity, rheology, porous masks, scalars and two phases, against exact solutions."""

import numpy as np
import pytest
from conftest import CAVITY
from test_lattice_boundaries import EXAMPLES, LARGE, last

CHANNEL = """
parameters: {h: 0.25, g: 0.3, nu: 0.01, dx: h/16}
box: {size: [2*dx, 2*h], origin: [0, -h], periodic: [x]}
time: {end: 30}
lattice: {spacing: dx, viscosity: nu, density: 900, max_speed: 1, acceleration: [g, 0]}
"""
H, G, NU = 0.25, 0.3, 0.01
Y = np.abs((np.arange(32) + 0.5) / 64 - H)


def profile_error(run, exact):
    return np.abs(run.field("velocity")[-1, 0, :, 0, 0] - exact).max() / exact.max()


@pytest.mark.parametrize("collision", ["auto", "trt"])
def test_smagorinsky_adds_its_eddy_viscosity(sim, collision):
    # (nu + l^2*rate)*rate = g*y, integrated from the wall.
    squared = (3 / 64) ** 2

    def integral(y):
        return ((NU**2 + 4 * squared * G * y) ** 1.5 / (6 * squared * G) - NU * y) / (2 * squared)

    run = sim.run(CHANNEL, "lattice.smagorinsky=3", f"lattice.collision={collision}")
    assert profile_error(run, integral(H) - integral(Y)) < 5e-3


def test_a_shear_thickening_fluid_has_its_exact_profile(sim):
    run = sim.run(CHANNEL, "lattice.viscosity=0.004*shear_rate^0.5")
    assert profile_error(run, 0.6 * (G / 0.004) ** (2 / 3) * (H ** (5 / 3) - Y ** (5 / 3))) < 5e-3


def test_a_bingham_fluid_has_its_plug(sim):
    run = sim.run(CHANNEL, "lattice.viscosity=nu + 0.1*g/shear_rate")
    assert profile_error(run, G / (2 * NU) * ((H - 0.1) ** 2 - np.maximum(Y - 0.1, 0) ** 2)) < 0.01


def test_a_porous_channel_has_brinkmans_profile(sim):
    run = sim.run(CHANNEL, "lattice.masks={foam: {type: porous, permeability: 0.01, where: y < 1}}", "time.end=10")
    assert profile_error(run, G * 0.01 / NU * (1 - np.cosh(Y / 0.1) / np.cosh(H / 0.1))) < 5e-3


def test_viscosity_may_depend_on_a_scalar(sim):
    heat = "lattice.scalars={T: {diffusivity: 0.01, initial: 300, values: {y-: 290, y+: 310}}}"
    lid = "lattice.faces={y+: {velocity: [1, 0]}}"
    run = sim.run(
        CHANNEL, heat, lid, "lattice.viscosity=nu*exp((300 - T)/20)", "lattice.acceleration.0=0", "time.end=40"
    )
    assert profile_error(run, np.expm1((np.arange(32) + 0.5) / 32) / np.expm1(1)) < 2e-3


PUFF = """
parameters: {N: 32, D: 0.004, k: 0.3, spread: 0.02 + 2*D*0.5}
box: {size: [2, 2], origin: [-1, -1]}
time: {end: 0.5}
lattice:
  spacing: 2/N
  flow: false
  initial: {velocity: [0.4, -0.3]}
  scalars:
    dye: {diffusivity: D, initial: exp(-(x^2 + y^2)/0.04), source: -k*dye}
    made: {diffusivity: 0.1, source: k*dye}
observe:
  values:
    error: max(abs(dye - 0.02/spread*exp(-k*t - ((x - 0.2)^2 + (y + 0.15)^2)/(2*spread))) over cells)
    total: mean(dye + made over cells)
"""


def test_a_scalar_is_carried_spread_and_converted_at_second_order(sim):
    coarse, fine = (sim.run(PUFF, f"parameters.N={n}").table() for n in (64, 128))
    assert fine["error"][-1] < 2e-3
    assert np.log2(coarse["error"][-1] / fine["error"][-1]) > 1.8
    assert fine["total"][-1] == pytest.approx(fine["total"][0], rel=1e-5)


def test_a_scalar_holds_its_value_on_curved_walls(sim):
    run = sim.run("""
parameters: {a: 0.15, b: 0.47}
box: {size: [1, 1], origin: [-0.5, -0.5]}
time: {end: 1}
lattice:
  spacing: 1/48
  flow: false
  masks:
    core: {type: wall, where: x^2 + y^2 < a^2}
    shell: {type: wall, where: x^2 + y^2 > b^2}
  scalars:
    T: {diffusivity: 0.2, values: {core: 3, shell: 1}}
    sealed: {diffusivity: 0.3, initial: x + 2}
observe:
  values:
    error: max(abs(T - 1 - 2*log(hypot(x, y)/b)/log(a/b)) over cells)
    kept: mean(sealed over cells)
""")
    assert last(run)["error"] < 0.01
    assert last(run)["kept"] == pytest.approx(2, rel=1e-6)


def test_a_scalar_that_barely_diffuses_does_not_resonate_at_curved_walls(sim):
    run = sim.run("""
box: {size: [24, 24]}
time: {dt: 1, steps: 3000}
lattice:
  spacing: 1
  flow: false
  masks:
    rock: {type: wall, where: sin(x*pi/4 + 0.3) + sin(y*pi/6 + 0.1)*cos(x*pi/12) > 0.3}
  scalars: {T: {diffusivity: 1e-5, values: {rock: 1}}}
observe: {every: 100, values: {top: max(abs(T) over cells)}}
""")
    assert run.table()["top"].max() < 2


def test_a_scalar_comes_in_by_an_inlet_and_leaves_by_an_outlet(sim):
    run = sim.run("""
parameters: {U: 0.7, D: 0.01, k: 0.5, rate: (sqrt(U^2 + 4*k*D) - U)/(2*D)}
box: {size: [2, 0.04, 0.04], periodic: [y, z]}
time: {end: 8}
lattice:
  spacing: 0.02
  viscosity: 0.01
  density: 2
  max_speed: U
  faces:
    x-: {type: inlet, velocity: [U, 0, 0]}
    x+: {type: outlet}
  scalars:
    C: {diffusivity: D, source: -k*C, values: {x-: 5}}
    salt: {diffusivity: D, initial: 35}
observe: {values: {error: max(abs(C/5 - exp(-rate*x)) over cells), salt: max(abs(salt - 35) over cells)}}
""")
    assert last(run)["error"] < 5e-3
    assert last(run)["salt"] < 1e-4


def test_a_sharp_front_with_next_to_no_diffusion_stays_bounded(sim):
    dye = "lattice.scalars={dye: {diffusivity: 1e-6, values: {x-: y > 0.2}}}"
    dye_field = sim.run(EXAMPLES / "vortex_street.yaml", dye, "parameters.N=10", "expect=[]", "output={}").field("dye")[
        -1
    ]
    assert np.mean(np.abs(dye_field - 0.5) > 0.6) < 0.01
    assert dye_field.mean() == pytest.approx(0.5, abs=0.05)


def test_a_sphere_of_one_phase_obeys_laplaces_law(sim):
    settings = [
        "parameters={N: 40, L: 0.01, R: 0.3*L, sigma: 0.03, nu: 1e-4}",
        "box={size: [L, L, L], origin: [-L/2, -L/2, -L/2]}",
        "lattice.two_phase.initial=x^2 + y^2 + z^2 < R^2",
        "time.end=0.1",
        "expect=[]",
        'observe.values={jump: "probe(pressure, 0, 0, 0) - probe(pressure, L/2, L/2, L/2)"}',
    ]
    # The interface is five cells wide and the radius twelve, which adds a few percent.
    assert last(sim.run(EXAMPLES / "drop.yaml", *settings))["jump"] == pytest.approx(2 * 0.03 / 0.003, rel=0.08)


def test_a_moving_drop_keeps_its_shape(sim):
    crossing = [
        "lattice.initial={velocity: [L/0.05, L/0.1]}",
        "lattice.max_speed=0.25",
        "time.end=0.1",
        "parameters.N=64",
        "expect=[]",
    ]
    phase = sim.run(EXAMPLES / "drop.yaml", *crossing).field("phase")[:, 0]
    assert np.mean((phase[-1] > 0.5) != (phase[0] > 0.5)) < 0.01
    assert phase[-1].sum() == pytest.approx(phase[0].sum(), rel=1e-5)


def test_taylor_green_vortex_follows_the_spectral_result_while_it_is_resolved(sim):
    run = sim.run(
        LARGE / "taylor_green_3d.yaml",
        "parameters.N=96",
        "time.end=2.75",
        "observe.interval=2.75",
        "results={}",
        "expect=[]",
    )
    assert 0.125 - last(run)["energy"] == pytest.approx(0.125 - 0.12328842, rel=0.03)


def test_a_checkerboard_is_not_a_good_run(sim):
    run = sim.run(
        CAVITY, "parameters.N=32", "lattice.collision=bgk", "lattice.viscosity=1/600", "time.steps=1000", status=3
    )
    assert "checkerboard" in run.stderr


def test_a_flow_too_fast_for_a_given_step_is_not_a_good_run(sim):
    run = sim.run(CHANNEL, "time={dt: 0.005, end: 30}", status=3)
    assert "smaller time.dt" in run.stderr
