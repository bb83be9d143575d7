"""The lattice against exact solutions and an independent implementation."""

import itertools
import re

import numpy as np
import pytest
from conftest import CAVITY, ROOT, thorough

EXAMPLES = ROOT / "scenarios" / "lattice"
COLLISIONS = ["regularized", "bgk", "trt", "mrt", "cumulant"]


@pytest.mark.parametrize("collision", COLLISIONS)
def test_taylor_green_converges_at_second_order(sim, collision):
    settings = [f"lattice.collision={collision}", "compute.precision=double", "expect=[]"]
    runs = [sim.run(EXAMPLES / "taylor_green.yaml", f"parameters.N={n}", *settings) for n in (32, 64, 128)]
    errors = np.array([np.sqrt(np.mean(run.table()["error"][1:] ** 2)) for run in runs])
    assert np.log2(errors[:-1] / errors[1:]) == pytest.approx(2, abs=0.15)


DUCT = """
box: {size: [0.125, 1, 1], periodic: [x]}
time: {end: 1}
lattice: {spacing: 1/32, viscosity: 0.7, density: 3, max_speed: 1, acceleration: [5, 0, 0]}
observe: {values: {mean: lattice.superficial_velocity_x}}
"""


@pytest.mark.parametrize(
    ("stencil", "collision"),
    [
        *(("D3Q19", each) for each in COLLISIONS),
        ("D3Q27", "cumulant"),
        ("D3Q27", "trt"),
        *(thorough("D3Q27", each) for each in ("regularized", "bgk", "mrt")),
    ],
)
def test_square_duct_carries_the_flux_of_the_series_solution(sim, stencil, collision):
    odd = np.arange(1, 99, 2)
    exact = 5 / (12 * 0.7) * (1 - 192 / np.pi**5 * np.sum(np.tanh(odd * np.pi / 2) / odd**5))
    run = sim.run(DUCT, f"lattice.stencil={stencil}", f"lattice.collision={collision}")
    assert run.table()["mean"][-1] == pytest.approx(exact, rel=3e-3)


def textbook_bgk(velocity, solid, steps, tau, lid, acceleration):
    """D2Q9 in lattice units, periodic in x, with a wall below and a lid above. Arrays are [y, x]."""
    c = np.array(list(itertools.product([-1, 0, 1], repeat=2)))
    w = (4 / 9 / 4 ** np.sum(c**2, axis=1))[:, None, None]
    solid = np.pad(solid, ((1, 1), (0, 0)), constant_values=True)
    ca = (c @ acceleration)[:, None, None]

    def moments(f):
        return f.sum(0), np.einsum("iyx,ia->yxa", f, c) / f.sum(0)[..., None] + acceleration / 2

    def equilibrium_and_force(density, u):
        cu = np.einsum("ia,yxa->iyx", c, u)
        equilibrium = w * density * (1 + 3 * cu + 4.5 * cu**2 - 1.5 * np.sum(u**2, axis=-1))
        return equilibrium, w * density * (3 * (ca - u @ acceleration) + 9 * cu * ca)

    equilibrium, force = equilibrium_and_force(1, np.full((*solid.shape, 2), velocity))
    f = equilibrium - force / 2
    for _ in range(steps):
        equilibrium, force = equilibrium_and_force(*moments(f))
        sent = f + (equilibrium - f) / tau + (1 - 0.5 / tau) * force
        for i, (cx, cy) in enumerate(c):
            reflected = sent[8 - i].copy()
            reflected[-2] += 6 * w[i, 0, 0] * cx * lid * (cy == -1)
            f[i] = np.where(np.roll(solid, (cy, cx), (0, 1)), reflected, np.roll(sent[i], (cy, cx), (0, 1)))
        f[:, solid] = w[:, 0]
    return [values[1:-1] for values in moments(f)]


def test_bgk_equals_a_textbook_code_in_units_that_are_not_one(sim):
    h, dt, density = 0.3, 0.02, 7
    run = sim.run(f"""
box: {{size: [{19 * h}, {11 * h}], origin: [-1, 2], periodic: [x]}}
time: {{dt: {dt}, steps: 60}}
compute: {{precision: double}}
lattice:
  spacing: {h}
  viscosity: 0.2
  density: {density}
  collision: bgk
  acceleration: [0.1, -0.2]
  faces: {{y+: {{velocity: [0.9, 0]}}}}
  masks: {{post: {{type: wall, where: (x - 1)^2 + (y - 3.5)^2 < 0.5, staircase: true}}}}
""")
    y, x = np.meshgrid(2 + (np.arange(11) + 0.5) * h, -1 + (np.arange(19) + 0.5) * h, indexing="ij")
    solid = (x - 1) ** 2 + (y - 3.5) ** 2 < 0.5
    rho, u = textbook_bgk(0.0, solid, 60, 0.5 + 0.6 * dt / h**2, 0.9 * dt / h, np.array([0.1, -0.2]) * dt**2 / h)
    assert np.array_equal(run.field("mask")[-1, 0], solid)
    assert np.abs(run.field("velocity")[-1, 0, ..., :2] - u * h / dt)[~solid].max() < 1e-12
    assert np.abs(run.field("pressure")[-1, 0] - (rho - 1) / 3 * density * (h / dt) ** 2)[~solid].max() < 1e-10


@pytest.mark.parametrize(
    ("precision", "staircase", "drift"),
    [("single", True, 2e-8), thorough("double", True, 1e-14), ("double", False, 1e-14)],
)
def test_mass_is_conserved_where_moving_walls_meet(sim, precision, staircase, drift):
    run = sim.run(
        """
box: {size: [1, 0.75, 0.5], periodic: []}
time: {steps: 2000}
lattice:
  spacing: 1/24
  viscosity: 0.01
  density: 5
  max_speed: 1
  collision: regularized
  stencil: D3Q27
  faces:
    x-: {velocity: [0, 0.7, 0.2]}
    y+: {velocity: [1, 0, -0.3]}
    z-: {velocity: [-0.4, 0.1, 0]}
  masks:
    ball: {type: wall, where: (x - 0.5)^2 + (y - 0.4)^2 + (z - 0.2)^2 < 0.02, velocity: [0.4 - y, x - 0.5, 0]}
observe: {every: 100, values: {mass: lattice.mass, summed: sum(density over cells)/24^3}}
""",
        f"compute.precision={precision}",
        f"lattice.masks.ball.staircase={staircase}",
    )
    mass = run.table()["mass"]
    assert mass[0] == pytest.approx(5 * np.sum(run.field("mask")[0] == 0) / 24**3, rel=1e-12)
    assert np.abs(mass / mass[0] - 1).max() < drift
    assert np.abs(run.table()["summed"] / mass[0] - 1).max() < max(drift, 1e-13)


def test_forces_and_viscosities_may_vary_in_space_and_time(sim):
    # With this viscosity and force, u = sin(t)*sin(y) solves the momentum equation.
    run = sim.run("""
box: {size: [2*pi/32, 2*pi]}
time: {end: 2}
lattice:
  spacing: 2*pi/64
  viscosity: 0.1*(2 + cos(y))
  max_speed: 1
  acceleration: [cos(t)*sin(y) + 0.2*sin(t)*sin(y)*(1 + cos(y)), 0]
observe: {values: {error: max(abs(ux - sin(t)*sin(y)) over cells)}}
""")
    assert run.table()["error"][-1] < 2e-3


def test_a_mask_has_its_own_force_and_later_masks_paint_over_earlier(sim):
    run = sim.run("""
box: {size: [0.25, 1]}
time: {steps: 50, dt: 1e-3}
lattice:
  spacing: 1/16
  viscosity: 0.1
  masks:
    pump: {type: fluid, acceleration: [2, 0], where: y < 0.5}
    idle: {type: fluid, where: y < 0.25}
observe: {values: {momentum: sum(density*ux over cells)/64, pump: count(pump), idle: count(idle)}}
""")
    last = {name: column[-1] for name, column in run.table().items()}
    assert (last["pump"], last["idle"]) == (16, 16)
    assert last["momentum"] == pytest.approx(2 * 0.05 / 4, rel=1e-5)


def test_fluid_under_gravity_settles_to_the_hydrostatic_pressure(sim):
    run = sim.run("""
box: {size: [0.125, 2], periodic: [x]}
time: {end: 20}
lattice: {spacing: 1/16, viscosity: 0.5, density: 1000, max_speed: 1, acceleration: [0, -9.8]}
observe: {values: {head: "probe(pressure, 0, 0) - probe(pressure, 0, 2)"}}
""")
    assert run.table()["head"][-1] == pytest.approx(1000 * 9.8 * 2, rel=1e-4)


SLIT = """
box: {size: [4, 16]}
time: {dt: 1, steps: 15000}
lattice:
  spacing: 1
  viscosity: 0.01/3
  acceleration: [1e-7, 0]
  masks: {rock: {type: wall, where: y > 6}}
observe: {values: {top: max(ux over cells)}}
"""


def test_auto_collision_gets_a_narrow_slit_right(sim):
    run = sim.run(SLIT)
    assert run.record["derived"]["collision"].startswith("trt")
    assert run.table()["top"][-1] == pytest.approx(1e-7 * 2.5 * 3.5 / (2 * 0.01 / 3), rel=1e-3)


@pytest.mark.parametrize(
    ("settings", "precision"),
    [
        ([], "single"),
        (["parameters.N=128", "lattice.viscosity=5e-4", "time.steps=1e6"], "double"),
        (["lattice={spacing: 1/N, viscosity: 0.01, max_speed: 1e-5, acceleration: [0, -1]}"], "double"),
    ],
)
def test_auto_precision_takes_double_where_single_would_stall(cpu, settings, precision):
    facts = cpu.command("check", cpu.write(CAVITY), *(f"--set={setting}" for setting in settings)).stdout
    assert re.search(rf"precision +{precision}", facts)


@pytest.mark.parametrize(
    ("setting", "dt"),
    [
        ("lattice.max_speed=2", 0.05 / 16 / 2),
        ("lattice.viscosity=1", 0.125 / 16**2),
        ("lattice.acceleration=[0, -50]", np.sqrt(0.01 / 3 / 50) / 16),
        ("stages=[{steps: 0}, {steps: 0, set: {lattice.viscosity: 2}}]", 0.125 / 16**2 / 2),
    ],
)
def test_max_speed_gives_the_largest_step_within_each_limit(cpu, setting, dt):
    scenario = CAVITY.replace("time: {steps: 20}\n", "") if "stages" in setting else CAVITY
    facts = cpu.command("check", cpu.write(scenario), "--set", setting).stdout
    assert float(re.search(r"dt +(\S+)", facts)[1]) == pytest.approx(dt, rel=1e-7)


def test_divergence_names_the_same_step_and_place_at_any_cadence(sim):
    unstable = ["lattice.collision=bgk", "lattice.viscosity=1e-7", "time={dt: 0.008, steps: 100000}"]
    runs = [
        sim.run(CAVITY, *unstable, extra, status=3)
        for extra in ("output.every=50", "lattice.steps_per_sweep=1", "output.every=7")
    ]
    messages = {run.stderr[run.stderr.index("error:") :] for run in runs}
    assert len(messages) == 1
    step = re.search(r"diverged at step (\d+) .* first at x = .*, y = .*\(cell \d+, \d+\).*spacing", messages.pop())[1]
    assert runs[0].record["status"] == "failed"
    velocity = runs[0].field("velocity")
    assert len(velocity) == (int(step) - 1) // 50 + 1
    assert np.isfinite(velocity).all()


def test_a_flow_that_outgrows_max_speed_is_not_a_good_run(sim):
    run = sim.run(CAVITY, "parameters.U=5", "time.steps=200", status=3)
    assert "Raise lattice.max_speed" in run.stderr
