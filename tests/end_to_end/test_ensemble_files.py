"""Tables and files in, `sim export` out, and input that is refused."""

import numpy as np
import pytest
from conftest import columns
from ensemble_support import PAIR, events, frames, in_rebound, method, states, systems

SWARM = """\
SwarmDataFile 2
3 2 1 2
7 1.5 0 9.6e-317
1 0.5 0 0 0 0 0.25 0.1 11
1e-3 1.5 0 0 0 1 0.25 0.01 12
0 0.5 3 0 -0.5 0 0.25 0 13
9 0 -1
5
1 0 0 0 0 0 0 0.1 0  1e-3 1 0 0 0 1 0 0 0  1e-3 0 3 0 -0.5 0 0 0 0
"""
FROM_FILE = "time: {end: 2}\nensemble: {file: systems.txt}\n"


def test_grid_table_and_repeats_multiply(cpu):
    cpu.write("Posterior samples\n\nM_B ; Omega ; omega ; chain\n0,001 ; 1 ; 2 ; one\n0,002 ; 3 ; 4 ; two\n", "fit.csv")
    run = cpu.run(
        PAIR,
        "time.end=0",
        "ensemble.systems=2",
        "ensemble.table=fit.csv",
        "ensemble.grid={a0: {from: 1, to: 100, count: 3, spacing: log}}",
        'ensemble.parameters={twice: 2*tilt, tilt: "rayleigh(0.01)"}',
        "ensemble.bodies.b={mass: m_b, a: a0, e: 0.1, inc: twice, node: Omega, arg_peri: omega}",
        "ensemble.bodies.c.a=2*b.a",
    )
    table = systems(run)
    assert list(table["b.mass"]) == 6 * [0.001] + 6 * [0.002]
    assert table["b.a"] == pytest.approx(2 * [1, 1, 10, 10, 100, 100])
    assert table["c.a"] == pytest.approx(2 * table["a0"])
    assert table["b.node"] == pytest.approx(table["b.arg_peri"] - 1)
    assert table["b.inc"] == pytest.approx(2 * table["tilt"])
    assert len(set(table["tilt"])) == 12


def test_swarm_text_keeps_its_frame_ids_clocks_and_attributes(cpu):
    cpu.write(SWARM, "systems.txt")
    run = cpu.run(FROM_FILE, "ensemble.monitors={distance: {max: 2, action: log}}")
    table = systems(run)
    assert [list(table[name]) for name in ("id", "status", "time")] == [[7, 9], ["done", "disabled"], [3.5, 0]]
    assert list(states(run)[0, 0, 0]) == [0.5, 0, 0, 0, 0, 0.25]
    assert frames(run)[-1, 0, :, 2] == pytest.approx(0.5)
    assert [events(run)[name][0] for name in ("system", "time", "body")] == [7, 1.5, "body2"]
    words = cpu.export(run, "--format", "swarm", "--time", "0").split()
    assert list(map(float, words[1:])) == list(map(float, SWARM.split()[1:]))


@pytest.mark.parametrize("form", ["csv", "swarm"])
def test_export_reads_back_exactly_even_after_a_merger(cpu, form):
    run = cpu.run(PAIR, "ensemble.bodies.b.radius=0.3*id", "ensemble.monitors={collision: {action: merge}}")
    assert 0 < np.sum(frames(run, "mass")[-1] == 0) < 22
    cpu.export(run, "--format", form, "--output", "systems.txt")
    again = cpu.run(FROM_FILE, method("wisdom_holman"), "time={steps: 0}")
    assert np.array_equal(states(again)[0], states(run)[-1], equal_nan=True)
    for name in ("mass", "radius", "system_time"):
        assert np.array_equal(frames(again, name)[0], frames(run, name)[-1])
    assert "exists" in cpu.command("export", run.folder, "--output", "systems.txt").stderr


def test_export_selects_and_changes_frame_as_rebound_does(cpu):
    run = cpu.run(PAIR, "output.interval=5")
    table = columns(cpu.export(run, "--time", "5..10", "--system", "1,4..5", "--body", "c").splitlines())
    assert list(zip(table["time"], table["system"], strict=True)) == [(t, i) for t in (5, 10) for i in (1, 4, 5)]
    assert np.array_equal(table["vy"], states(run)[1:3, [1, 4, 5], 2, 4].ravel())

    star, _, c = (simulation := in_rebound(run, 2)).particles
    centre = simulation.com()
    centre.m -= c.m
    for frame, primary in (("star", star), ("barycentre", centre), ("jacobi", simulation.com(last=2))):
        flags = ["--time", "0", "--system", "2", "--body", "2", "--frame", frame]
        assert columns(cpu.export(run, *flags).splitlines())["x"] == pytest.approx([c.x - primary.x], abs=1e-14)
        ours, theirs = columns(cpu.export(run, *flags, "--elements").splitlines()), c.orbit(primary=primary)
        assert [ours[name][0] for name in ("a", "e", "inc")] == pytest.approx([theirs.a, theirs.e, theirs.inc])

    for flags, expected in (
        (["--time", "6"], "The nearest is 5"),
        (["--body", "d"], "no such body"),
        (["--format", "swarm", "--time", "all"], "one time"),
    ):
        done = cpu.command("export", run.folder, *flags)
        assert (done.returncode, expected in done.stderr, done.stdout) == (2, True, "")


def test_names_never_become_spreadsheet_formulas(cpu):
    cpu.write("name,mass,x,y,z,vx,vy,vz\n@star,1,0,0,0,0,0,0\n=1+1,0,3,0,0,0,0.5,0\n", "systems.txt")
    run = cpu.run(FROM_FILE, "ensemble.monitors={distance: {max: 2}}")
    assert "'=1+1.a" in systems(run)
    assert list(events(run)["body"]) == ["'=1+1"]
    assert list(columns(cpu.export(run).splitlines())["name"]) == ["'@star", "'=1+1"]


@pytest.mark.parametrize(
    ("sets", "expected"),
    [
        (["ensemble.bodies.b.e=1.2"], "a closed orbit has e < 1"),
        (["ensemble.bodies.b.e=0.5 - id/10"], "is -0.1 in system 6, but it cannot be negative"),
        (["ensemble.bodies.b.period=1"], "cannot be given with 'a'"),
        (["ensemble.bodies.b.position=[1, 0, 0]"], "cannot be given with a position"),
        (["ensemble.bodies.b={mass: 1}"], "needs a place"),
        (["ensemble.bodies.star.a=1"], "the first body is the star"),
        (["ensemble.bodies.star.mass=0"], "the star must have mass"),
        (["ensemble.bodies={star: {mass: 1}}"], "from 2 to 32 bodies"),
        (["ensemble.parameters={p: q, q: p}"], "depends on itself"),
        (["ensemble.monitors={ejecton: {distance: 1}}"], "Did you mean 'ejection'?"),
        (["ensemble.monitors={crossing: {distance: 1}}"], "belongs to the monitor 'ejection'"),
        (["ensemble.monitors={crossing: {action: merge}}"], "only for 'collision'"),
        (["ensemble.monitors={wild: {when: megno > 4}}"], "needs 'megno: true'"),
        (["ensemble.monitors={radial_velocity: {times: [21]}}"], "the run is from 0 to 20"),
        (["ensemble.monitors={collision: {}}", "ensemble.bodies.star.radius=0"], "no body has a radius"),
        (["ensemble.integrator={method: hermite, tolerance: 1e-9}"], "means nothing to hermite"),
        ([method("hermite"), "time={end: 1}"], "'time.dt' is missing"),
        (["time={steps: 100}"], "Give 'time.end' in its place"),
        (["ensemble.forces={relativity: {}}"], "'ensemble.forces.relativity.c' is missing"),
        (["ensemble.mapping=pair", "ensemble.systems_per_block=1000"], "can be at most 341"),
        (["compute.precision=single"], "always in double precision"),
        (["ensemble.systems=1e12"], "of memory"),
    ],
)
def test_bad_scenario_is_refused_before_any_work(cpu, sets, expected):
    run = cpu.run(PAIR, *sets, status=2)
    assert expected in run.stderr
    assert not run.folder.exists()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SWARM[:-4], "systems.txt:9: the file ends where"),
        (SWARM + "3\n", "systems.txt:10: the header promises 2 systems"),
        (SWARM.replace("1e-3 1.5", "1e-3 nan"), "systems.txt:5: expected a coordinate"),
        ("system,mass,x,y,z,vx,vy\n0,1,0,0,0,0,0\n", "there is no column 'vz'"),
        ("system,mass,x,y,z,vx,vy,vz,raduis\n0,1,0,0,0,0,0,0,1\n", "Did you mean 'radius'?"),
        ("system,mass,x,y,z,vx,vy,vz\n0,1,0,0,0,0,0,0\n0,-1,1,0,0,0,0,0\n", "systems.txt:3: a mass or a radius"),
    ],
)
def test_bad_file_is_refused_with_its_line(cpu, text, expected):
    cpu.write(text, "systems.txt")
    assert expected in cpu.run(FROM_FILE, status=2).stderr
