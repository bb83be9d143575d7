"""Repeatability, clocks and stages."""

import numpy as np
import pytest
from conftest import ROOT
from ensemble_support import PAIR, by_rebound, events, frames, method, states, systems

# Chaotic, so that one bit soon shows, and with every kind of event.
UNRULY = """\
time: {dt: 0.05, end: 150}
ensemble:
  systems: 45
  bodies:
    star: {mass: 1, radius: 0.02}
    b: {mass: 9e-3, radius: 0.01, a: 1, e: "uniform(0, 0.3)", inc: 0.01, mean_anomaly: "uniform(0, 2*pi)"}
    c: {mass: 3e-3, radius: 0.01, a: "uniform(1.2, 2.2)", e: "uniform(0, 0.3)", mean_anomaly: "uniform(0, 2*pi)"}
  monitors:
    ejection: {distance: 5}
    distance: {max: 4, action: log}
    close_encounter: {hill_radii: 2, action: log}
    collision: {action: merge}
"""
METHODS = ["gauss_radau", "wisdom_holman", "hermite", "cash_karp"]


def outcome(run):
    return [(run.folder / name).read_bytes() for name in ("systems.csv", "events.csv")] + [states(run)[-1].tobytes()]


@pytest.mark.parametrize("name", METHODS)
def test_no_bit_depends_on_the_launch_or_the_output(sim, name):
    first = sim.run(UNRULY, method(name))
    assert {"close_encounter", "collision"} <= set(events(first)["monitor"])
    for sets, flags in [
        (["output.every=7", "observe.every=13"], []),
        ([], ["--cpu-threads", 1, "--blocks", 2, "--threads", 37]),
        (["ensemble.mapping=system"], []),
        (["ensemble.mapping=body", "ensemble.systems_per_block=13"], []),
        (["ensemble.mapping=pair", "ensemble.systems_per_block=5"], []),
        (["time={dt: 0.05}", "stages=[{steps: 1001}, {steps: 1999, set: {ensemble.mapping: pair}}]"], []),
    ]:
        assert outcome(sim.run(UNRULY, method(name), *sets, flags=flags)) == outcome(first), (sets, flags)


@pytest.mark.parametrize("name", METHODS)
def test_no_bit_depends_on_the_neighbours(sim, name):
    start = sim.run(UNRULY, method(name), "time.end=0")
    scenario = UNRULY[: UNRULY.index("  systems:")] + UNRULY[UNRULY.index("  monitors:") :]
    ends = []
    for file, chosen in (("all.csv", "0..44"), ("some.csv", "3,17..19,40")):
        sim.write(sim.command("export", start.folder, "--system", chosen).stdout, file)
        ends.append(states(sim.run(scenario, method(name), f"ensemble.file={file}"))[-1])
    assert ends[0][[3, 17, 18, 19, 40]].tobytes() == ends[1].tobytes()


@pytest.mark.parametrize(
    "sets",
    [
        [],
        [
            "ensemble.megno=true",
            "ensemble.forces={relativity: {c: 1000}, j2: {coefficient: 0.01}}",
            "ensemble.monitors={transit: {action: log}, crossing: {action: log}, wild: {when: c.inc > 0.1}}",
        ],
    ],
    ids=["plain", "everything"],
)
def test_no_bit_depends_on_the_size_of_the_ensemble(sim, sets):
    """The size picks the vectors' width on the CPU, and the mapping on a GPU."""
    sizes = (45, 300 if sim.backend == "cpu" else 20000)
    few, many = (sim.run(UNRULY, method("wisdom_holman"), *sets, f"ensemble.systems={n}") for n in sizes)
    assert outcome(many)[0].startswith(outcome(few)[0])


def test_adaptive_systems_land_on_each_output_time(sim):
    plain = sim.run(PAIR, "time={end: 2*pi}")
    run = sim.run(PAIR, "time={end: 2*pi}", "output.interval=0.7")
    assert frames(run, "time") == pytest.approx([*np.arange(9) * 0.7, 2 * np.pi], abs=1e-13)
    assert np.ptp(frames(run, "system_time"), axis=1).max() == 0
    assert set(systems(run)["time"]) == {2 * np.pi}
    assert outcome(run) == outcome(plain)
    assert states(run)[3] == pytest.approx(by_rebound(sim.run(PAIR, "time={end: 2.1}")), abs=1e-13)


def test_observations_show_an_event_neither_early_nor_late(sim):
    """Far from the star, a step is many observations long."""
    run = sim.run(
        PAIR,
        'ensemble.bodies.b={mass: 0, a: "uniform(-2, -1)", e: 2}',
        "ensemble.bodies.c={mass: 0, a: 1000}",
        "ensemble.monitors={ejection: {distance: 50}}",
        "time={end: 70}",
        "observe={interval: 0.25, values: {active: ensemble.active, gone: count(systems where ejection)}}",
    )
    table = run.table()
    assert np.array_equal(table["gone"], np.searchsorted(events(run)["time"], table["time"]))
    assert np.array_equal(table["active"], 11 - table["gone"])
    assert table["gone"][-1] == 11


def test_stages_change_the_method_and_the_monitors(sim):
    stages = """\
stages:
  - {duration: 5}
  - {duration: 5, set: {ensemble.integrator.method: gauss_legendre}}
  - {duration: 10, set: {ensemble.integrator.method: gauss_radau, ensemble.monitors.distance: {max: 2.7, action: log}}}
"""
    run = sim.run(PAIR.replace(", end: 20", "") + stages)
    assert states(run)[-1] == pytest.approx(by_rebound(run), abs=1e-10)
    assert events(run)["time"].min() == 10


def test_until_ends_the_run_where_the_systems_are_shown(sim):
    stages = """\
  monitors: {distance: {max: 2.7}}
stages:
  - {steps: 10000, until: ensemble.active <= 5, check_every: 10}
"""
    run = sim.run(PAIR.replace(", end: 20", "") + stages)
    table, end = systems(run), run.record["time"]
    assert np.sort(events(run)["time"])[5] == pytest.approx(end - 0.1, abs=0.1)
    assert set(table["time"][table["status"] == "done"]) == {end}
    assert np.sum(table["status"] == "distance") == len(events(run)["time"])


def test_a_resumed_system_runs_the_round_of_kernels_that_it_still_owes(cpu):
    """Steps go 4,096 rounds at a time, from step 2. The second lot ends in more events than the buffer holds, so the
    last system waits there through several checkpoints. Its kernel then fails the run, and must do so again."""
    owed = 2 + 2 * 4096
    times = np.linspace(owed - 0.9, owed - 0.1, 1000) * 0.02
    cpu.write("time\n" + "\n".join(map(str, times)), "times.csv")
    sets = [
        method("wisdom_holman"),
        f"time={{dt: 0.02, steps: {owed}}}",
        "ensemble.systems=100",
        "ensemble.monitors={radial_velocity: {file: times.csv}}",
        f"kernels={{fail: {{over: systems, code: 'if step == {owed} and id == 99 {{ b.mass = -1 }}'}}}}",
        "output.checkpoint=0s",
    ]
    for _ in range(2):
        run = cpu.run(PAIR, *sets, output="out", flags=["--cpu-threads", 1], status=3)
    assert run.record["resumed_at"]
    assert f"at step {owed}" in run.stderr


def test_rate_counts_only_systems_that_run(sim):
    run = sim.run(PAIR, method("hermite"), "ensemble.monitors={distance: {max: 2.7}}")
    steps = systems(run)["steps"].sum()
    assert run.record["rate"]["ensemble"] * run.record["seconds"]["stepping"] == pytest.approx(steps)
    assert steps < 0.7 * 11 * 1000


def test_benchmark_runs_at_a_small_size(sim):
    run = sim.run(ROOT / "scenarios/benchmarks/planets.yaml", "ensemble.systems=100")
    assert set(systems(run)["status"]) == {"done"}
