"""Stages that change the time step."""

import h5py
import numpy as np
import pytest
from conftest import CAVITY

# The first stage ends early, at t = 0.05, so the others begin before they were planned to.
STAGES = """\
time: {dt: h}
parameters: {h: 0.01}
stages:
  - {steps: 100, until: t > 0.045, check_every: 1}
  - {duration: 0.15, set: {parameters.h: 0.003}}
  - {duration: 0.3, set: {time.dt: 0.02}}
output: {interval: 0.1}
"""
PUSHED = """\
box: {size: [4, 4]}
particles:
  types: {A: {mass: 2}, B: {}}
  create:
    - {type: A, positions: [[3.9, 1]], velocities: [[1, 0]]}
    - {type: B, positions: [[3.9, 2]], velocities: [[1, 0]]}
  forces:
    ramp: {force: [0, "if(type == A, 12*t, 0)"]}
    tether: {types: [B], force: [3.9 - x_unwrapped, 0]}
objects: {clocks: {count: 3, fields: {sum: 0, seen: 0}}}
kernels: {tick: {over: clocks, code: "sum += dt; seen = t"}}
observe:
  every: 5
  values:
    vy: max(vy over particles where type == A)
    swing: max(x_unwrapped over B) - 3.9
    sum: max(sum over clocks)
    seen: max(seen over clocks)
"""
ORBIT = """\
ensemble:
  bodies: {star: {mass: 1}, b: {mass: 0, a: 1}}
  integrator: {method: wisdom_holman}
observe: {every: 5, values: {y: max(b.y over systems), own: max(time over systems)}}
"""


def test_particles_and_objects_follow_each_stages_time_step(sim):
    run = sim.run(STAGES + PUSHED)
    table = run.table()
    time = table["time"]
    assert [stage["steps"] for stage in run.record["stages"]] == [5, 50, 15]
    assert time == pytest.approx(np.interp(table["step"], [0, 5, 55, 70], [0, 0.05, 0.2, 0.5]))
    assert table["sum"] == pytest.approx(time)
    assert table["seen"] == pytest.approx(time)
    assert table["vy"] == pytest.approx(3 * time**2, abs=1e-6)
    assert table["swing"] == pytest.approx(np.sin(time), abs=2e-5)
    with h5py.File(run.folder / "objects.h5") as file:
        assert file["time"][:] == pytest.approx([0, 0.101, 0.2, 0.3, 0.4, 0.5])


def test_an_ensemble_follows_them_and_is_extended(sim):
    whole = sim.run(STAGES + ORBIT)
    table = whole.table()
    assert table["time"][-1] == pytest.approx(0.5)
    assert table["own"] == pytest.approx(table["time"], rel=1e-14)
    assert table["y"] == pytest.approx(np.sin(table["time"]), abs=1e-12)

    sim.run(STAGES + ORBIT, "stages.2.duration=0.1", output="parts")
    parts = sim.run(STAGES + ORBIT, output="parts")
    assert parts.record["resumed_at"] == [60]
    assert sim.command("diff", whole.folder, parts.folder).returncode == 0


def test_a_flag_reaches_into_a_stages_set(cpu):
    done = cpu.command("check", cpu.write(STAGES + ORBIT), "--set", "stages.2.set.time.dt=0.05")
    assert "0.003 from stage 1; 0.05 from stage 2" in done.stdout


def test_a_lattice_keeps_its_time_step(cpu):
    stages = "stages=[{steps: 2}, {steps: 2, set: {time.dt: 0.002}}]"
    assert "fixed for the whole run of a lattice" in cpu.run(CAVITY, "time={dt: 0.001}", stages, status=2).stderr


def test_an_empty_map_that_switches_physics_on_is_another_scenario(cpu):
    sets = ["ensemble.units=au_msun_yr", "ensemble.bodies.b.a=100"]
    cpu.run(STAGES + ORBIT, *sets, output="same")
    again = cpu.run(STAGES + ORBIT, *sets, "ensemble.forces={relativity: {}}", output="same")
    assert "with relativity" in again.record["derived"]["integrator"]


def test_a_lattice_needs_no_time_step_to_be_observed(cpu):
    run = cpu.run(CAVITY.replace("  max_speed: 1\n", ""), "time.steps=0")
    assert run.table()["energy"] == [0]


def test_particles_need_no_time_step_to_be_observed(cpu):
    run = cpu.run(PUSHED, "time={steps: 0}", 'expect=[{value: "mod(ln(exp(5)), 3) + true", between: [2.9, .inf]}]')
    assert run.record["expectations"][0]["actual"] == pytest.approx(3)
