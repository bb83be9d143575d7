"""Events, and systems that go wrong."""

import numpy as np
import pytest
from conftest import ROOT
from ensemble_support import ADAPTIVE, FIXED, PAIR, events, frames, in_rebound, method, state_at, states, systems

# Two light bodies fly past each other, far from the star, in much less than a step: 0.001 apart at t = 0.525.
FLYBY = """\
time: {dt: 0.05, end: 1}
ensemble:
  bodies:
    star: {mass: 1e-6}
    b: {mass: 3e-18, position: [100, 0, 0], velocity: [0, 0, 1]}
    c: {mass: 1e-18, position: [100.001, -5.25, 0], velocity: [0, 10, 1]}
"""

PACKED = """\
time: {dt: 0.1, end: 300}
ensemble:
  systems: 200
  bodies:
    star: {mass: 1, radius: 0.01}
    b: {mass: 2e-3, radius: 0.003, a: 1, e: "uniform(0, 0.3)", inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    c: {mass: 1e-3, radius: 0.003, a: "uniform(1.1, 2.5)", e: "uniform(0, 0.3)", mean_anomaly: "uniform(0, 2*pi)"}
"""


def root(function, low, high):
    for _ in range(45):
        middle = (low + high) / 2
        low, high = (middle, high) if function(middle) > 0 else (low, middle)
    return low


@pytest.mark.parametrize("name", FIXED + ADAPTIVE)
def test_encounter_is_found_within_a_step(sim, name):
    run = sim.run(FLYBY, method(name), "ensemble.monitors={close_encounter: {hill_radii: 0.5}}")
    limit = 0.5 * 100.002 * (4e-18 / 3e-6) ** (1 / 3)
    entry = 0.525 - np.sqrt(limit**2 - 0.001**2) / 10
    found = events(run)
    assert [*found["monitor"], *found["body"], *found["other"]] == ["close_encounter", "b", "c"]
    assert found["time"][0] == pytest.approx(entry, abs=1e-8)
    assert (systems(run)["status"][0], systems(run)["time"][0]) == ("close_encounter", found["time"][0])
    assert np.linalg.norm(frames(run)[-1, 0, 1] - frames(run)[-1, 0, 2]) == pytest.approx(limit, rel=1e-4)
    if name in FIXED:
        assert found["value"][0] == pytest.approx(0.001, rel=1e-6)

    miss = sim.run(FLYBY, method(name), "ensemble.monitors={close_encounter: {hill_radii: 0.09}}")
    assert (systems(miss)["status"][0], events(miss)["time"].size) == ("done", 0)


@pytest.mark.parametrize("name", ["wisdom_holman", "hermite", "gauss_radau", "cash_karp"])
def test_merging_keeps_mass_momentum_and_volume(sim, name):
    radii = ["ensemble.bodies.b.radius=0.002", "ensemble.bodies.c.radius=0.001"]
    run = sim.run(FLYBY, method(name), *radii, "ensemble.monitors={collision: {action: merge}}")
    assert events(run)["time"] == pytest.approx([0.525 - np.sqrt(8e-6) / 10], abs=1e-8)
    assert systems(run)["status"][0] == "done"
    assert systems(run)["energy_error"][0] < 1e-9
    assert frames(run, "mass")[-1, 0] == pytest.approx([1e-6, 4e-18, 0], rel=1e-15, abs=0)
    assert frames(run, "radius")[-1, 0, 1] == pytest.approx(9e-9 ** (1 / 3))
    assert states(run)[-1, 0, 1] == pytest.approx([100.00025, 2.5 - 5.25 / 4, 1, 0, 2.5, 1], abs=1e-8)
    assert np.isnan(states(run)[-1, 0, 2]).all()


@pytest.mark.parametrize("name", ["wisdom_holman", "gauss_radau"])
def test_fall_into_the_star_is_timed_by_keplers_equation(sim, name):
    e, radius = 0.999, 0.01
    bodies = [f"ensemble.bodies.b={{mass: 0, a: 1, e: {e}, mean_anomaly: pi}}", "ensemble.bodies.c.mass=0"]
    run = sim.run(PAIR, method(name), *bodies, "time.dt=0.25", "ensemble.monitors={collision: {}}")
    anomaly = np.arccos((1 - radius) / e)
    assert systems(run)["time"] == pytest.approx(np.pi - anomaly + e * np.sin(anomaly), abs=1e-11)
    assert set(zip(events(run)["body"], events(run)["other"], strict=True)) == {("star", "b")}


@pytest.mark.parametrize("name", ["wisdom_holman", "hermite", "gauss_radau"])
def test_ejection_needs_an_unbound_body_and_distance_does_not(sim, name):
    bodies = ["ensemble.bodies.b={mass: 0, a: -1, e: 2}", "ensemble.bodies.c={mass: 0, a: 10, e: 0.9, node: 2}"]
    monitors = "ensemble.monitors={ejection: {distance: 9, action: log}, distance: {max: 12, action: log}}"
    run = sim.run(PAIR, method(name), *bodies, monitors, "ensemble.systems=1", "time={dt: 0.01, end: 100}")
    hyperbolic = [2 * np.sinh(h) - h for h in np.arccosh([5, 6.5])]
    eccentric = np.arccos(-0.2 / 0.9)
    found = events(run)
    assert list(zip(found["monitor"], found["body"], strict=True)) == [
        ("ejection", "b"),
        ("distance", "b"),
        ("distance", "c"),
    ]
    assert found["time"] == pytest.approx([*hyperbolic, 10**1.5 * (eccentric - 0.9 * np.sin(eccentric))], abs=1e-6)


def test_a_body_that_goes_out_and_back_within_a_step_has_passed_the_distance(sim):
    bodies = ["ensemble.bodies.b={mass: 0, a: 1, e: 0.5}", "ensemble.bodies.c={mass: 0, a: 0.9}"]
    run = sim.run(PAIR, method("wisdom_holman"), *bodies, "ensemble.monitors={distance: {max: 1.499}}", "time.dt=0.5")
    eccentric = np.arccos(-0.499 / 0.5)
    assert set(systems(run)["status"]) == {"distance"}
    assert events(run)["time"] == pytest.approx(eccentric - 0.5 * np.sin(eccentric), abs=1e-9)


@pytest.mark.parametrize("staged", [False, True])
def test_monitors_see_the_end_of_an_adaptive_run_or_stage_once(sim, staged):
    """On a hyperbola the steps grow so long that many systems pass a limit within the last one."""
    stages = "stages: [{duration: 50}, {duration: 50, set: {ensemble.integrator.tolerance: 1e-10}}]"
    run = sim.run(f"""
{stages if staged else "time: {end: 100}"}
ensemble:
  grid: {{v: {{from: 1.6, to: 1.9, count: 64}}}}
  bodies: {{star: {{mass: 1}}, b: {{mass: 1e-3, position: [1, 0, 0], velocity: [0, v, 0]}}}}
  monitors:
    ejection: {{distance: 50, action: log}}
    near: {{when: b.distance > 55, action: log}}
    far: {{when: b.distance > 100, action: log}}
observe: {{values: {{fired: count(systems where far)}}}}
""")
    distances = np.linalg.norm(frames(run)[-1, :, 1] - frames(run)[-1, :, 0], axis=-1)
    for monitor, limit in (("ejection", 50), ("near", 55), ("far", 100)):
        assert sorted(events(run, monitor)["system"]) == list(np.flatnonzero(distances > limit))
    assert 0 < run.table()["fired"][-1] == np.sum(distances > 100) < 64


def test_closing_checks_reach_the_last_observation_when_an_until_ends_the_run(sim):
    run = sim.run("""
stages: [{duration: 200, until: t > 99 and fired >= 0, check_every: 500}]
ensemble:
  grid: {v: {from: 1.6, to: 1.9, count: 64}}
  bodies: {star: {mass: 1}, b: {mass: 1e-3, position: [1, 0, 0], velocity: [0, v, 0]}}
  monitors: {far: {when: b.distance > 100, action: log}}
observe: {values: {fired: count(systems where far)}}
expect: [{value: fired - count(systems where b.distance > 100), equals: 0}]
""")
    assert run.table()["time"][-1] == 100
    assert 0 < run.table()["fired"][-1] == len(events(run)["system"]) < 64


@pytest.mark.parametrize(("first", "times"), [(500, [0]), (1, [0.52])])
def test_a_new_stage_logs_only_the_encounters_that_are_new(sim, first, times):
    """The pair is 0.05 apart when the stage begins, and a Hill radius is 0.011."""
    monitors = "ensemble.monitors={distance: {min: 200, action: log}, close_encounter: {hill_radii: R, action: log}}"
    stages = "stages=[{steps: 52}, {steps: 1, set: {parameters.R: 1000}}]"
    run = sim.run(FLYBY, "time={dt: 0.01}", f"parameters.R={first}", monitors, stages)
    assert list(events(run, "distance")["time"]) == [0, 0]
    assert events(run, "close_encounter")["time"] == pytest.approx(times)


def test_screen_misses_no_encounter_that_rebound_has(sim):
    run = sim.run(PACKED, "ensemble.systems=24", "time.end=30", "ensemble.monitors={close_encounter: {hill_radii: 2}}")
    table = systems(run)
    assert set(table["status"]) == {"done", "close_encounter"}
    for system, (status, end) in enumerate(zip(table["status"], table["time"], strict=True)):
        simulation = in_rebound(run, system)
        gaps = []
        for time in np.linspace(0, end, 600):
            _, b, c = (x := state_at(simulation, time)[:, :3]) - x[0]
            gaps.append(np.linalg.norm(b - c) - 0.1 * (np.linalg.norm(b) + np.linalg.norm(c)))
        if end > 0:
            assert min(gaps[:-1]) > 0
            assert (abs(gaps[-1]) < 1e-7) == (status == "close_encounter")


def test_clearing_many_steps_by_whole_orbits_misses_nothing(sim):
    planet = 'mass: "loguniform(1e-6, 3e-3)", e: "uniform(0, 0.1)", inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"'
    bodies = f'{{star: {{mass: 1}}, b: {{a: 1, {planet}}}, c: {{a: "uniform(1.1, 1.8)", {planet}}}}}'
    sets = [method("wisdom_holman"), "ensemble.systems=2000", f"ensemble.bodies={bodies}"]
    watch = "close_encounter: {hill_radii: 3}"
    by_orbits = systems(sim.run(PACKED, *sets, f"ensemble.monitors={{{watch}}}"))
    # With transits to watch for, every step is screened along its straight line.
    by_lines = systems(sim.run(PACKED, *sets, f"ensemble.monitors={{{watch}, transit: {{action: log}}}}"))
    assert np.count_nonzero((by_lines["time"] > 20) & (by_lines["status"] == "close_encounter")) > 50
    np.testing.assert_array_equal(by_orbits["status"], by_lines["status"])
    np.testing.assert_array_equal(by_orbits["time"], by_lines["time"])


def test_pythagorean_problem_has_its_closest_pass_on_time(sim):
    run = sim.run(ROOT / "scenarios/ensemble/pythagorean.yaml")
    close = events(run, "distance")
    assert (close["time"][0], close["body"][0]) == (pytest.approx(15.82992, abs=1e-5), "four")
    assert list(events(run, "ejection")["body"]) == ["three"]


@pytest.mark.parametrize(("name", "error"), [("gauss_radau", 1e-9), ("wisdom_holman", 1e-5), ("hermite", 1e-5)])
def test_transits_and_radial_velocities_are_rebounds(sim, name, error):
    sim.write("Time;instrument\n0;A\n7,25;A\n20;B\n3,111;B\n", "times.csv")
    run = sim.run(
        PAIR,
        method(name),
        "ensemble.systems=3",
        "ensemble.bodies.b.inc=pi/2 - 0.005",
        "ensemble.monitors={transit: {action: log}, radial_velocity: {file: times.csv}}",
    )
    transits, samples = events(run, "transit"), events(run, "radial_velocity")
    assert set(transits["body"]) == {"b"}
    for system in range(3):
        simulation = in_rebound(run, system)

        def closing(time, simulation=simulation):
            b = np.diff(state_at(simulation, time), axis=0)[0]
            return -(b[0] * b[3] + b[1] * b[4]) if b[2] > 0 else np.nan

        grid = np.linspace(0, 20, 201)
        signs = [closing(time) for time in grid]
        times = [root(closing, *grid[i : i + 2]) for i in range(200) if signs[i] > 0 > signs[i + 1]]
        assert transits["time"][transits["system"] == system] == pytest.approx(times, abs=error)
        assert list(samples["time"][samples["system"] == system]) == [0, 3.111, 7.25, 20]
        velocities = [-state_at(simulation, time)[0, 5] for time in (0, 3.111, 7.25, 20)]
        assert samples["value"][samples["system"] == system] == pytest.approx(velocities, abs=1e-3 * error)


def test_no_event_is_dropped_when_the_buffer_fills(sim):
    """These are some twenty buffers full, and each transit falls on the end of a step."""
    run = sim.run(
        PAIR,
        method("wisdom_holman"),
        "time={dt: 0.25, end: 6000}",
        "ensemble.bodies.b={mass: 0, period: 1, e: 0.2, inc: pi/2, arg_peri: 1, transit_time: 0.5}",
        "ensemble.bodies.c.mass=0",
        "ensemble.monitors={transit: {action: log}}",
    )
    found = events(run)
    for system in range(11):
        assert found["time"][found["system"] == system] == pytest.approx(np.arange(6000) + 0.5, abs=1e-7)


@pytest.mark.parametrize("name", ["wisdom_holman", "gauss_radau"])
def test_crossings_and_formulas_fire_when_the_snapshots_say(sim, name):
    run = sim.run(
        PACKED,
        method(name),
        "ensemble.systems=30",
        "time={dt: 0.01, end: 30}",
        "ensemble.monitors={crossing: {action: log}, eccentric: {when: c.e > 0.25 and t > 1, action: log}}",
        "output={every: 1, save: [a, e]}",
        "observe.values={fired: count(systems where eccentric)}",
    )
    a, e, time = frames(run, "a"), frames(run, "e"), frames(run, "time")
    inner, outer = a * (1 - e), np.where(e < 1, a * (1 + e), np.inf)
    crossing = (inner[..., 1] <= outer[..., 2]) & (inner[..., 2] <= outer[..., 1])
    eccentric = (e[..., 2] > 0.25) & (time[:, None] > 1)
    for monitor, holds, bodies in (("crossing", crossing, ("b", "c")), ("eccentric", eccentric, ("c", ""))):
        found = events(run, monitor)
        rises, which = np.nonzero(np.diff(holds, axis=0, prepend=False) & holds)
        assert set(zip(found["body"], found["other"], strict=True)) == {bodies}
        if name in FIXED:
            assert np.array_equal(found["system"], which)
            assert found["time"] == pytest.approx(time[rises])
        else:
            # It looks after each of its own steps, which are longer.
            assert len(found["time"]) > 0.8 * len(rises) > 5
            for system, when in zip(found["system"], found["time"], strict=True):
                assert holds[np.abs(time - when) < 0.01, int(system)].any()
    assert run.table()["fired"][-1] == len(set(events(run, "eccentric")["system"]))


@pytest.mark.parametrize(
    ("name", "order", "dt"),
    [("wisdom_holman", 2, 0.04), ("hermite", 4, 0.04), ("gauss_legendre", 6, 0.04), ("verlet", 2, 0.01)],
)
def test_fixed_step_is_never_done_with_a_passage_that_it_got_wrong(sim, name, order, dt):
    """The outer planet is massless, so the energy shows nothing."""
    light = ["ensemble.bodies.c.mass=0", "ensemble.bodies.c.a=uniform(1, 1.6)", f"time={{dt: {dt}, end: 15}}"]
    run, exact = (sim.run(PACKED, method(each), *light) for each in (name, "gauss_radau"))
    table, is_done = systems(run), systems(run)["status"] == "done"
    assert set(table["status"]) == {"done", "unresolved"}
    assert is_done.sum() > 150
    finer = systems(sim.run(PACKED, method(name), *light, f"time.dt={dt / 2}"))
    coarse, fine = (np.abs(each["c.a"] / systems(exact)["c.a"] - 1)[is_done].max() for each in (table, finer))
    # What is left is the method's ordinary error, which falls with its order.
    assert np.log2(coarse / fine) == pytest.approx(order, abs=0.5)
    assert set(zip(events(run)["body"], events(run)["other"], strict=True)) == {("b", "c")}
    assert f"{np.sum(~is_done)} unresolved" in run.stdout


@pytest.mark.parametrize("name", ["wisdom_holman", "hermite"])
def test_fixed_step_is_never_done_with_a_pericentre_that_it_got_wrong(sim, name):
    comet = 'ensemble.bodies.b={mass: 0, a: 1, e: "uniform(0.5, 0.999)", mean_anomaly: "uniform(2, 4)"}'
    run, exact = (sim.run(PAIR, method(each), comet, "ensemble.systems=200") for each in (name, "gauss_radau"))
    is_done = systems(run)["status"] == "done"
    assert 100 < is_done.sum() < 200
    assert np.abs(systems(run)["b.a"] / systems(exact)["b.a"] - 1)[is_done].max() < 0.05


def test_bad_systems_stop_alone(sim):
    header = "system,mass,x,y,z,vx,vy,vz\n"

    def system(number, planet):
        return f"{number},1,0,0,0,0,0,0\n{number},1e-3,{planet}\n{number},1e-3,0,3,0,-0.57,0,0\n"

    good = system(0, "1,0,0,0,1,0")
    bad = {
        "not_finite": system(1, "0,0,0,0,0,0"),
        "step_collapse": "2,1,0,0,0,0,0,0\n2,1,1,0,0,0,0,0\n2,0,0,50,0,0.2,0,0\n",
        "step_budget": system(3, "1e-6,0,0,0,1000,0"),
    }
    sim.write(header + good, "good.csv")
    sim.write(header + good + "".join(bad.values()), "all.csv")
    scenario = "time: {end: 50}\nensemble: {file: all.csv}\nobserve: {values: {failed: ensemble.failed}}"
    run, alone = sim.run(scenario), sim.run(scenario, "ensemble.file=good.csv")
    assert list(systems(run)["status"]) == ["done", *bad]
    assert systems(run)["time"][2] == pytest.approx(np.pi / 4, abs=1e-9)
    assert np.array_equal(states(run)[-1, 0], states(alone)[-1, 0])
    assert np.isfinite(states(run)).all()
    assert "Systems: 1 done, 1 not_finite, 1 step_collapse, 1 step_budget" in run.stdout
    assert run.table()["failed"][-1] == 3


def test_formula_that_is_not_a_number_stops_one_system(sim):
    run = sim.run(PAIR, "ensemble.bodies.b.a=sqrt(id - 0.5)/9 + 1")
    assert list(systems(run)["status"]) == ["not_finite"] + 10 * ["done"]


def test_limits_stop_a_system(sim):
    loose = sim.run(PAIR, method("euler"), "time={dt: 0.02, end: 200}")
    assert "done" not in systems(loose)["status"]
    errors = systems(sim.run(PAIR, method("verlet"), "time.end=10"))["energy_error"]
    # Between two of them, since rounding would decide for a system that is right on the limit.
    limit = np.sort(errors)[5:7].mean()
    tight = sim.run(PAIR, method("verlet"), "time.end=10", f"ensemble.limits.energy_error={limit}")
    assert np.array_equal(systems(tight)["status"] == "energy_limit", errors > limit)
    short = systems(sim.run(PAIR, "ensemble.limits.steps=70"))
    assert (set(short["status"]), set(short["steps"])) == ({"step_budget"}, {70})
