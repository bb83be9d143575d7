"""Integrators, walls, stages and placement, against exact results."""

import numpy as np
import pytest
from conftest import HAS_GPU, ROOT

BENCHMARKS = ROOT / "scenarios" / "benchmarks"

LIQUID = """
parameters: {n: 6, L: n*(4/0.8)^(1/3)}
box: {size: [L, L, L]}
time: {dt: 0.004, steps: 1000}
particles:
  types: {A: {}}
  create: [{crystal: fcc, repeat: [n, n, n], temperature: 2}]
  pairs:
    core: {types: [A, A], potential: lennard_jones, epsilon: 1, sigma: 1, cutoff: 2.5, shift: true}
observe:
  every: 50
  values: {E: (particles.kinetic_energy + particles.potential_energy)/particles.count, T: particles.temperature}
"""
GAS = """
box: {size: [10, 10, 10]}
time: {dt: 0.02, steps: 100}
particles:
  types: {A: {mass: 2}}
  create: [{random: 20, temperature: 1}]
"""
MELT = """
box: {size: [9, 9, 9]}
time: {dt: 0.005}
particles:
  types: {A: {}, B: {mass: 2}}
  create:
    - {type: A, chains: 30, length: 10, spacing: 1, min_distance: 0.7, bond: b, angle: a, dihedral: d, temperature: 1}
    - {type: B, random: 200, min_distance: 0.7, temperature: 1}
  pairs:
    aa: {types: [A, A], potential: wca, epsilon: 1, sigma: 0.7}
    ab: {types: [A, B], potential: dpd, a: 20, gamma: 2, temperature: 1, cutoff: 1.2}
  bonds: {b: {potential: harmonic, k: 100, r0: 1}}
  angles: {a: {potential: harmonic, k: 10, theta0: 100*deg}}
  dihedrals: {d: {potential: periodic, k: 0.2, n: 1, phi0: 0}}
  integrator: {method: langevin, temperature: 1, friction: 1}
stages: [{steps: 40}, {steps: 40}, {steps: 40}]
observe: {values: {U: particles.potential_energy}}
"""


@pytest.mark.parametrize("precision", ["single", "double"])
def test_energy_does_not_drift(sim, precision):
    table = sim.run(LIQUID, "time.steps=5000", f"compute.precision={precision}").table()
    assert table["T"][0] == pytest.approx(2, rel=1e-6)
    assert np.ptp(table["E"][5:]) < 1e-3
    assert abs(np.polyfit(table["time"][5:], table["E"][5:], 1)[0]) < 3e-5


def test_verlet_converges_at_second_order_with_level_velocities(sim):
    errors = []
    for dt in (0.02, 0.01):
        run = sim.run(
            GAS,
            f"time={{dt: {dt}, end: 2}}",
            "particles.create=[{positions: [[6, 5, 5]], velocities: [[0, 1, 0]]}]",
            "particles.forces.trap.force=[-8*(x - 5), -8*(y - 5), mass*t/10]",
        )
        exact = [5 + np.cos(4), 5 + np.sin(4) / 2, 5 + 8 / 60, -2 * np.sin(4), np.cos(4), 0.2]
        errors.append(abs(np.r_[run.particles("position")[-1, 0], run.particles("velocity")[-1, 0]] - exact).max())
    assert errors[1] < 2e-4
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.01)


def test_an_angle_has_boltzmanns_distribution(sim):
    run = sim.run(
        GAS,
        "time={dt: 0.01, steps: 8000}",
        "output.every=400",
        "particles.create=[{chains: 1000, length: 3, spacing: 1, bond: b, angle: a, temperature: 1.5}]",
        "particles.bonds.b={potential: harmonic, k: 300, r0: 1}",
        "particles.angles.a={potential: harmonic, k: 6, theta0: 100*deg}",
        "particles.integrator={method: langevin, temperature: 1.5, friction: 2}",
    )
    points = (run.particles("position") + 10 * run.particles("image"))[3:].reshape(-1, 3, 3)
    a, b = points[:, 0] - points[:, 1], points[:, 2] - points[:, 1]
    angles = np.sort(np.arctan2(np.linalg.norm(np.cross(a, b), axis=1), (a * b).sum(axis=1)))
    grid = np.linspace(0, np.pi, 4000)
    exact = np.cumsum(np.sin(grid) * np.exp(-3 * (grid - np.radians(100)) ** 2 / 1.5))
    distance = abs(np.interp(angles, grid, exact / exact[-1]) - np.arange(len(angles)) / len(angles)).max()
    assert distance < 1.63 / np.sqrt(len(angles))  # Kolmogorov's bound at 1%


@pytest.mark.parametrize("method", ["bussi", "nose_hoover"])
def test_thermostat_gives_canonical_fluctuations(sim, method):
    run = sim.run(
        GAS,
        "time={dt: 0.01, steps: 150000}",
        f"particles.integrator={{method: {method}, temperature: 1.5, tau: 0.2}}",
        "particles.pairs.soft={types: [A, A], potential: harmonic, k: 10, r0: 3, cutoff: 3}",
        "observe={every: 25, values: {T: particles.temperature}}",
    )
    temperature = run.table()["T"][50:]
    assert temperature.mean() == pytest.approx(1.5, rel=0.015)
    assert temperature.std() == pytest.approx(1.5 * np.sqrt(2 / 57), rel=0.05)


def test_barostat_gives_an_ideal_gas_its_distribution_of_volumes(sim):
    run = sim.run(
        GAS,
        "time={dt: 0.01, steps: 200000}",
        "particles.integrator={method: bussi, temperature: 1.5, tau: 0.1, pressure: 0.05, tau_pressure: 0.5}",
        "observe={every: 40, values: {V: particles.volume}}",
    )
    # With the centre of mass at rest, V is a gamma variable of shape N.
    volume = run.table()["V"][100:]
    assert volume.mean() == pytest.approx(20 * 1.5 / 0.05, rel=0.02)
    assert volume.std() == pytest.approx(np.sqrt(20) * 1.5 / 0.05, rel=0.06)
    assert np.linalg.det(run.particles("box/edges")[-1]) == pytest.approx(volume[-1])


def test_barostat_holds_a_liquid_at_its_pressure_and_a_later_stage_keeps_the_box(sim):
    run = sim.run(
        LIQUID,
        "time={dt: 0.004}",
        "stages=[{steps: 6000}, {steps: 200, set: {particles.integrator: {method: verlet}}}]",
        "particles.integrator={method: nose_hoover, temperature: 1.5, tau: 0.2, pressure: 8, tau_pressure: 1}",
        "observe.every=20",
        "observe.values.P=particles.pressure",
        "observe.values.V=particles.volume",
    )
    table = run.table()
    assert table["P"][100:300].mean() == pytest.approx(8, rel=0.01)
    assert table["V"][-1] == pytest.approx(table["V"][300], rel=1e-14)
    assert table["V"][-1] < 0.9 * table["V"][0]
    assert np.ptp(table["E"][300:]) < 1e-3


def test_each_type_has_its_own_integrator(sim):
    run = sim.run(
        """
box: {size: [10, 10, 10]}
time: {dt: 0.01, end: 10}
particles:
  types:
    pinned: {fixed: true}
    sinking: {radius: 2, integrator: {method: brownian, friction: 5*radius}}
    capped: {integrator: {max_move: 0.001}}
    hot: {integrator: {method: bussi, temperature: 3, tau: 0.1}}
    cold: {}
  create:
    - {type: pinned, positions: [[1, 1, 1]], velocities: [[1, 0, 0]]}
    - {type: sinking, positions: [[1, 1, 1]]}
    - {type: capped, positions: [[1, 1, 1]]}
    - {type: hot, random: 800, temperature: 1}
    - {type: cold, random: 800, temperature: 1}
  forces: {pull: {types: [pinned, sinking, capped], force: [30, 0, -40]}}
  integrator: {method: langevin, temperature: 0.5, friction: 2}
observe: {values: {hot: mean(vx^2 + vy^2 + vz^2 over hot)/3, cold: mean(vx^2 + vy^2 + vz^2 over cold)/3}}
"""
    )
    moved = (run.particles("position") + 10 * run.particles("image"))[-1, :3] - 1
    np.testing.assert_allclose(moved, [[0, 0, 0], [30, 0, -40], [0.6, 0, -0.8]], atol=1e-11)
    np.testing.assert_allclose(run.particles("velocity")[-1, :2], [[0, 0, 0], [3, 0, -4]])
    assert [run.table()[name][-1] for name in ("hot", "cold")] == pytest.approx([3, 0.5], rel=0.1)


def test_a_brownian_gas_has_the_temperature_and_pressure_of_its_bath(sim):
    run = sim.run(
        """
box: {size: [4, 5]}
time: {dt: 0.01, steps: 100}
particles:
  types: {flying: {mass: 3}, diffusing: {integrator: {method: brownian, friction: 2, temperature: 1 + t}}}
  create: [{type: flying, random: 10, velocity: [1, 1]}, {type: diffusing, random: 30}]
observe: {values: {T: particles.temperature, P: particles.pressure}}
"""
    )
    assert run.table()["P"] == pytest.approx((10 * 3 + 30 * np.array([1, 2])) / 20)
    assert run.table()["T"] == pytest.approx(run.table()["P"] * 20 / 40)


def test_brownian_particles_do_not_gather_where_friction_is_high(sim):
    run = sim.run("""
box: {size: [2*pi, 10]}
time: {dt: 0.01, end: 20}
particles:
  types: {A: {}}
  create: [{random: 1900}]
  integrator: {method: brownian, temperature: 2, friction: 2 + sin(x)}
observe: {every: 100, values: {lean: mean(sin(x) over A)}}
""")
    assert abs(run.table()["lean"][5:].mean()) < 0.03  # 0.25, if they were spread as the friction is


def test_two_thermostats_leave_no_momentum_out_of_the_freedoms(sim):
    run = sim.run("""
box: {size: [5, 5]}
time: {dt: 0.05, steps: 10000}
particles:
  types: {A: {}, B: {integrator: {method: bussi, temperature: 1, tau: 0.1}}}
  create: [{type: A, random: 2, temperature: 1}, {type: B, random: 2, temperature: 1}]
  pairs: {soft: {types: [A, B], energy: (2 - r)^2, cutoff: 2}}
  integrator: {method: bussi, temperature: 1, tau: 0.1}
observe: {every: 10, values: {K: particles.kinetic_energy}}
""")
    assert run.table()["K"].mean() == pytest.approx(4, rel=0.06)


def test_faces_reflect_bounce_back_and_repel(sim):
    run = sim.run(
        """
box: {size: [10, 4, 10], origin: [0, -2, 0], periodic: [x]}
time: {dt: 0.003, end: 3}
particles:
  types: {A: {}}
  create:
    - positions: [[1, 1, 5], [1, -1, 5], [1, 0, 2]]
      velocities: [[1, 1, 0.5], [1, -1, 0.5], [0, 0, -2]]
  faces:
    y-: {type: no_slip, velocity: [2, 0, 0]}
    z-: {type: potential, energy: 10*(1 - r)^2, cutoff: 1}
observe: {every: 20, values: {E: particles.potential_energy + sum(vz^2/2 over particles where id == 2)}}
"""
    )
    in_wall = np.pi / np.sqrt(20)
    np.testing.assert_allclose(run.particles("position")[-1, :2], [[4, 0, 6.5], [8, 0, 4.5]], atol=1e-10)
    np.testing.assert_allclose(run.particles("velocity")[-1, :2], [[1, -1, 0.5], [3, 1, -0.5]], atol=1e-12)
    assert run.particles("position")[-1, 2, 2] == pytest.approx(1 + 2 * (2.5 - in_wall), abs=1e-3)
    np.testing.assert_allclose(run.table()["E"], 2, atol=1e-3)


def test_a_rough_face_pushes_along_itself_too(sim):
    face = "particles.faces.z-={type: potential, energy: (1 - r)^2*(2 + sin(x)) + (1 - z)^3, cutoff: 1}"
    create = "particles.create=[{positions: [[1, 1, 0.5]]}]"
    run = sim.run(GAS, "box.periodic=[x, y]", face, create, "time.steps=0", "output.save=[force]")
    assert run.particles("force")[0, 0] == pytest.approx([-np.cos(1) / 4, 0, 2 + np.sin(1) + 0.75])


def test_a_ramp_may_cool_to_zero(sim):
    """The last step's time is a rounding past 0.7."""
    bath = "temperature: 1 - t/0.7"
    dpd = f"particles.pairs.core={{types: [A, A], potential: dpd, a: 1, gamma: 1, cutoff: 4, {bath}}}"
    langevin = f"particles.integrator={{method: langevin, friction: 1, {bath}}}"
    assert np.isfinite(sim.run(GAS, "time={dt: 0.01, steps: 70}", dpd, langevin).particles("velocity")).all()


def test_a_stage_changes_mass_and_forces_from_its_first_instant(sim):
    run = sim.run(
        GAS,
        "parameters={F: 2, m: 2}",
        "time={dt: 0.01}",
        "particles.types={A: {mass: m}, B: {mass: 7}}",
        "particles.create=[{type: A, positions: [[0, 0, 0]]}]",
        "particles.forces.pull.force=[F, 0, 0]",
        "stages=[{duration: 1}, {duration: 1, set: {parameters: {F: -12, m: 4}}}]",
        "observe.values.msd=particles.msd",
    )
    assert run.particles("velocity")[-1, 0, 0] == pytest.approx(-2)
    np.testing.assert_allclose(run.table()["msd"], [0, 0.25, 0.25], atol=1e-12)
    np.testing.assert_array_equal(run.particles("mass").ravel(), [2, 4])


@pytest.mark.parametrize("precision", ["single", "double"])
def test_no_bit_depends_on_launch_shape_or_cadence(sim, precision):
    base = [f"compute.precision={precision}"]
    expected = sim.run(MELT, *base).particles("position")[-1]
    apart = ["compute.angles={threads: 33, blocks: 2}", "compute.pairs.threads=64"]
    for sets, flags in [
        (["output.every=7", "observe.every=3"], ["--cpu-threads", "3"]),
        ([], ["--threads", "7", "--blocks", "3"]),
        (apart, []),
    ]:
        run = sim.run(MELT, *base, *sets, flags=flags)
        np.testing.assert_array_equal(run.particles("position")[-1], expected)
    assert run.record["stages"][0]["placement"]["angles"] == {"backend": sim.backend, "blocks": 2, "threads": 33}


@pytest.mark.skipif(not HAS_GPU, reason="there is no GPU")
def test_moving_parts_between_backends_changes_only_rounding(sim):
    other = "cpu" if sim.backend == "cuda" else "cuda"
    expected = sim.run(MELT, backend="cpu").particles("position")[-1]
    rest = ", ".join(f"compute.{part}.backend: {other}" for part in ("pairs", "bonds", "dihedrals"))
    run = sim.run(
        MELT,
        f"stages.1.set={{compute.angles.backend: {other}}}",
        f"stages.2.set={{compute.angles.backend: auto, {rest}}}",
    )
    assert [stage["placement"]["angles"]["backend"] for stage in run.record["stages"]] == [
        sim.backend,
        other,
        sim.backend,
    ]
    np.testing.assert_allclose(run.particles("position")[-1], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("sets", "precision"),
    [
        ([], "single"),
        (["particles.create.0.temperature=1e-9"], "double"),
        (["box.size.0=20000"], "double"),
        (["particles.integrator={method: brownian, friction: 1}"], "double"),
        (["particles.integrator={method: langevin, temperature: 1, friction: 0.1}"], "single"),
        (["particles.integrator={method: langevin, temperature: 1, friction: 1e-4}"], "double"),
        (["particles.forces.drive.force=[0.1, 0, 0]"], "single"),
        (["particles.forces.drive.force=[0.1, 1e-5*sin(x), 0]"], "double"),
        (["particles.fields.f=1", "particles.forces.drive.force=[f, x_unwrapped, 'normal(0, 1)']"], "single"),
        (["kernels.grow={over: A, code: radius += 1e-7}"], "double"),
        (["particles.fields.age=0", "kernels.grow={over: A, code: age += 1e-7}"], "single"),
        (["particles.pairs.core.epsilon=1.6e-21"], "double"),
    ],
)
def test_auto_precision_avoids_the_traps_of_fixed_point(cpu, sets, precision):
    flags = [part for assignment in ["parameters.n=10", *sets] for part in ("--set", assignment)]
    assert f"precision  {precision}" in cpu.command("check", cpu.write(LIQUID), *flags).stdout


def test_a_slow_drift_is_not_lost(sim):
    run = sim.run(
        GAS, "particles.create=[{random: 3000, velocity: [1e-8, 0, 0]}]", "observe.values.d=sqrt(particles.msd)"
    )
    assert run.table()["d"][-1] == pytest.approx(2e-8, rel=1e-6)


@pytest.mark.parametrize(
    ("sets", "words"),
    [
        (
            ["particles.bonds.link={potential: fene, k: 1, r_max: 1.5, members: [[0, 1], [2, 1]]}"],
            ["at step 2 ", "particles.bonds.link", "particles 2, 1", "overstretched"],
        ),
        (
            ["particles.pairs.core={types: [A, A], potential: lennard_jones, epsilon: 1, sigma: 1.7, cutoff: 4}"],
            ["at step 0 ", "particles.pairs.core", "particles 0, 1", "r = 0.5"],
        ),
        (
            ["box.periodic=[]", "particles.faces.y+={type: potential, energy: -r, cutoff: 1}"],
            ["particle 2 ", "face y+"],
        ),
        (
            ["particles.forces.f.force=[0, 0, 'if(id == 1, sqrt(0.05 - t), 0)']"],
            ["at step 3 ", "particle 1 ", "not a number"],
        ),
        (
            ["particles.integrator={method: langevin, temperature: 1, friction: 0.05 - t}"],
            ["at step 3 ", "velocity of particle", "friction"],
        ),
    ],
    ids=["fene", "overlap", "face", "force", "friction"],
)
def test_a_run_that_goes_wrong_names_the_step_the_ids_and_the_term(sim, sets, words):
    create = "particles.create=[{positions: [[1, 1, 1], [1.5, 1, 1], [1.5, 2, 1]], velocity: [0, 20*(id == 2), 0]}]"
    run = sim.run(GAS, create, *sets, status=3)
    assert [word for word in words if word not in run.stderr] == [], run.stderr
    assert run.record["status"] == "failed"


@pytest.mark.parametrize(
    ("name", "size"),
    [("lennard_jones", "parameters.n=10"), ("polymer_melt", "parameters.M=100"), ("dpd", "parameters.L=20")],
)
def test_benchmark_meets_its_expectations_at_a_small_size(sim, name, size):
    run = sim.run(BENCHMARKS / f"{name}.yaml", size)
    assert run.record["derived"]["precision"].startswith("single")
    assert len(run.record["expectations"]) == 2
