"""Reductions, probes, results, expectations and stages."""

import numpy as np
import pytest
from conftest import CAVITY

UNTIMED = CAVITY.replace("time: {steps: 20}\n", "")


def test_reductions_and_statistics_match_the_snapshot(sim):
    run = sim.run("""
box: {size: [3, 2, 1], origin: [1, 0, 0]}
time: {dt: 0.002, steps: 9}
compute: {precision: double}
lattice:
  spacing: 1/20
  viscosity: 0.05
  density: 4
  initial: {velocity: [sin(pi*y), "normal(0, 0.1)", cos(2*pi*x/3)]}
  masks: {block: {type: wall, where: x < 1.5 and y < 1}}
output: {save: [velocity, density, mask, Pressure]}
observe:
  values:
    mass: lattice.mass
    energy: lattice.kinetic_energy
    top: lattice.max_speed
    flux: lattice.superficial_velocity_z
    porosity: lattice.porosity
    speed: mean(speed over cells)
    lowest: min(pressure over cells where x > 3)
    spread: mean((ux - mean(ux over cells))^2 over cells)
    forward: count(cells where ux > 0)
    solid: count(block)
    moment: sum(x*uy over cells)
    nothing: max(ux over cells where x > 9)
    invalid: max(sqrt(ux) over cells)
    endless: min(1/(x - x) over cells)
    bottomless: max(log(x - x) over cells where x > 3)
    point: probe(uz, 2.04, 0.525, 0)
""")
    u, density, pressure = (run.field(name)[-1] for name in ("velocity", "density", "pressure"))
    fluid = run.field("mask")[-1] == 0
    speed = np.linalg.norm(u, axis=-1)
    x = np.broadcast_to(1 + (np.arange(60) + 0.5) / 20, fluid.shape)
    expected = {
        "mass": density[fluid].sum() / 20**3,
        "energy": (density * speed**2)[fluid].sum() / 2 / 20**3,
        "top": speed.max(),
        "flux": u[..., 2].mean(),
        "porosity": 11 / 12,
        "speed": speed[fluid].mean(),
        "lowest": pressure[x > 3].min(),
        "spread": u[fluid, 0].var(),
        "forward": np.sum(u[..., 0] > 0),
        "solid": 4000,
        "moment": np.sum(x * u[..., 1]),
        "nothing": np.nan,
        "invalid": np.nan,
        "endless": np.inf,
        "bottomless": -np.inf,
        "point": np.mean(u[[0, -1], 10, 20:22, 2] @ [0.7, 0.3]),
    }
    assert {name: run.table()[name][-1] for name in expected} == pytest.approx(expected, rel=1e-10, nan_ok=True)


def test_each_cell_draws_for_itself_and_a_parameter_draws_once(sim):
    scenario = """
parameters: {drawn: "uniform(1, 2)"}
box: {size: [300, 300]}
time: {dt: 1, steps: 0}
lattice: {spacing: 1, viscosity: 0.1, initial: {velocity: ["normal(0.01, 0.002)", "uniform(0, 0.01)"]}}
observe:
  values:
    low: min(drawn + 0*x over cells)
    high: max(drawn + 0*x over cells)
    log: mean(log(loguniform(1, 100)) over cells)
    rayleigh: mean(rayleigh(2) over cells)
"""
    run = sim.run(scenario)
    ux, uy, _ = run.field("velocity").reshape(-1, 3).T
    assert (ux.mean(), ux.std(), uy.mean(), uy.std()) == pytest.approx((0.01, 0.002, 0.005, 0.01 / 12**0.5), rel=0.01)
    assert abs(np.corrcoef(ux, uy)[0, 1]) < 0.02
    table = run.table()
    assert 1 < table["low"][0] == table["high"][0] < 2
    assert (table["log"][0], table["rayleigh"][0]) == pytest.approx((np.log(10), (2 * np.pi) ** 0.5), rel=0.01)
    assert sim.run(scenario, "seed=2").table()["low"][0] != table["low"][0]


def test_the_end_is_reached_exactly_and_first_and_last_are_observed(cpu):
    run = cpu.run(CAVITY, "time={dt: 0.003, end: 0.1}", "observe.every=15", "output.interval=0.04")
    assert list(run.table()["step"]) == [0, 15, 30, 34]
    assert run.table()["time"][-1] == 0.1
    assert list(run.table("timing")["step"]) == [0, 15, 30, 34]
    assert len(run.field("velocity")) == 4


def test_results_reduce_the_observations_from_a_time_on(cpu):
    results = "results={a: {value: energy, reduce: mean, from: 10*dt}, b: {value: 3*t, reduce: slope}}"
    run = cpu.run(CAVITY, "observe.every=5", results, "expect=[{value: a/b, between: [0, 1]}]")
    assert run.record["results"] == pytest.approx({"a": run.table()["energy"][2:].mean(), "b": 3})


@pytest.mark.parametrize(
    ("expectation", "status"),
    [
        ("{value: step, equals: 21, within: 1}", 0),
        ("{value: step, equals: 22, within: 1}", 1),
        ("{value: -step, equals: -22, within_relative: 0.1}", 0),
        ("{value: -step, equals: -22, within_relative: 0.05}", 1),
        ("{value: energy, between: [1, 2]}", 1),
        ("{value: sqrt(-energy), between: [-1e300, 1e300]}", 1),
        ("{value: sqrt(-energy), equals: 0, within: 1e300}", 1),
    ],
)
def test_expectations_decide_the_exit_status(cpu, expectation, status):
    run = cpu.run(CAVITY, f"expect=[{expectation}]", flags=["--quiet"], status=status)
    assert [verdict["passed"] for verdict in run.record["expectations"]] == [status == 0]
    assert run.stdout == ""
    assert ("expectation failed" in run.stderr) == (status == 1)


def test_a_stage_re_evaluates_what_depends_on_its_settings(sim):
    stages = "stages=[{steps: 7, set: {parameters.U: 0}}, {steps: 20, set: {parameters.U: 1}}, {duration: 5*dt}]"
    staged = sim.run(UNTIMED, stages, "observe.values.since=stage_time/dt")
    assert list(staged.table()["step"]) == [0, 7, 27, 32]
    assert staged.table()["since"] == pytest.approx([0, 7, 20, 5])
    assert list(staged.table()["energy"][:3]) == [0, 0, sim.run(CAVITY).table()["energy"][-1]]


def test_until_ends_a_stage_at_the_first_check_that_holds(cpu):
    stages = "stages=[{steps: 1e9, until: change(energy) < 1e-3, check_every: 50}]"
    run = cpu.run(UNTIMED, stages, "observe.every=50", "output.every=20")
    energy, steps = run.table()["energy"], run.table()["step"]
    assert list(np.diff(energy) / energy[1:] < 1e-3) == [False] * (len(energy) - 2) + [True]
    assert len(run.field("velocity")) == np.ceil(steps[-1] / 20) + 1 > 32
    assert not list(run.folder.glob("*.part*"))


def test_an_until_is_also_checked_at_the_last_step_unless_it_has_a_change(cpu):
    assert cpu.run(UNTIMED, "stages=[{steps: 10, until: energy > 0}, {steps: 5}]").record["steps"] == 15
    assert "every 100" in cpu.run(UNTIMED, "stages=[{steps: 10, until: change(energy) < 2}]", status=1).stderr


def test_results_are_observed_however_many_steps_an_until_is_allowed(cpu):
    stages = "stages=[{steps: 1e9, until: step >= 200, check_every: 10}]"
    run = cpu.run(UNTIMED, stages, "results.peak={value: step*(200 - step), reduce: max}")
    assert run.record["results"]["peak"] == 100**2


def test_an_until_waits_for_a_value_that_has_yet_to_leave_zero(cpu):
    stages = "stages=[{steps: 95, until: change(late) < 1e-3, check_every: 10}]"
    assert cpu.run(UNTIMED, stages, 'observe.values.late="min(max(step - 25, 0), 20)"').record["steps"] == 60
    assert cpu.run(UNTIMED, stages, "observe.values.late=0").record["steps"] == 95
    assert "had not changed at all" in cpu.run(UNTIMED, stages, "observe.values.late=1").stderr


@pytest.mark.parametrize(("period", "is_seen"), [(97, True), (41, True), (17, False), (10.3, False), (5.02, False)])
def test_a_frequency_is_right_or_fails_at_the_default_cadence(cpu, period, is_seen):
    """The observations are ten steps apart."""
    result = f"results.f={{value: sin(2*pi*step/{period}), reduce: frequency}}"
    run = cpu.run(CAVITY, "time={dt: 0.005, steps: 1e4}", result, status=0 if is_seen else 1)
    assert len(run.table()["step"]) == 1001
    if is_seen:
        assert run.record["results"]["f"] == pytest.approx(1 / (0.005 * period), rel=1e-3)
    else:
        assert "f = nan" in run.stdout
        assert "observe.interval" in run.stderr


def test_an_until_that_is_never_met_fails_unless_it_is_optional(cpu):
    run = cpu.run(UNTIMED, "stages=[{steps: 10, until: energy < 0}]", status=1)
    assert run.record["status"] == "failed"
    assert cpu.run(UNTIMED, "stages=[{steps: 10, until: energy < 0, required: false}]").record["status"] == "done"
