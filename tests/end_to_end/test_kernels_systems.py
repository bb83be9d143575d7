"""Users' kernels over an ensemble's systems."""

import h5py
import numpy as np
import pytest
from batch_support import assert_survives_checkpoint

KICKS = """\
time: {dt: 0.01, end: 4}
ensemble:
  systems: 3
  bodies:
    star: {mass: 1}
    b: {mass: 0, a: 1}
  monitors:
    eccentric: {when: b.e > 0.1, action: log}
kernels:
  halt:
    over: systems
    every: 100
    code: |
      if id == 1 and t < 1.5 { b.vx *= 1.1; b.vy *= 1.1 }
      if id == 2 and t > 1.5 { stop() }
observe: {tables: {ends: {histogram: time, min: 1, max: 5, bins: 2, from: 4}}}
output: {save: [a, e]}
"""


@pytest.mark.parametrize("method", ["gauss_radau", "wisdom_holman"])
def test_kernel_kicks_and_stops_systems(sim, method):
    run = sim.run(KICKS, f"ensemble.integrator.method={method}")
    with h5py.File(run.folder / "ensemble.h5") as file:
        assert file["a"][-1, :, 1] == pytest.approx([1, 1 / (2 - 1.21), 1], abs=1e-11)
        assert file["e"][-1, :, 1] == pytest.approx([0, 0.21, 0], abs=1e-11)
    systems, events = run.table("systems"), run.table("events")
    assert (systems["status"].tolist(), systems["time"].tolist()) == (["done", "done", "halt"], [4, 4, 2])
    assert run.table("ends")["count"].tolist() == [1, 2]
    assert systems["energy_error"].max() < 1e-12
    assert [events[name].tolist() for name in ("system", "time", "monitor")] == [[1], [1], ["eccentric"]]


JOSTLED = """\
parameters: {pole: -1}
time: {dt: 0.05}
ensemble:
  systems: 21
  bodies:
    star: {mass: 1}
    b: {mass: 0, a: 1 + id/50}
  monitors:
    eccentric: {when: b.e > 0.1, action: log}
    ejection: {distance: 8}
kernels:
  jostle:
    over: systems
    every: 2
    code: |
      b.vx += 0.01*normal(0, 1)*sin(t) + 0/(step + id/32 - pole)
      if id == 3 and step == 10 { b.x = 20 }
  shed:
    over: systems
    every: 3
    code: |
      if id % 5 == 0 { star.mass *= 0.999 }
      if step > 3*id + 20 { stop() }
stages: [{steps: 41}, {steps: 30, set: {time.dt: 0.03}}]
"""


def test_kernels_within_fixed_steps_do_what_they_do_between_adaptive_ones(sim):
    """Both methods follow a lone orbit exactly, and only the first runs the kernels in its own launches."""
    fixed = "ensemble.integrator.method=wisdom_holman"
    own, adaptive = sim.run(JOSTLED, fixed).table("systems"), sim.run(JOSTLED).table("systems")
    assert set(own["status"]) == {"done", "shed", "ejection"}
    assert list(own["status"]) == list(adaptive["status"])
    for name in ("time", "b.a", "b.e"):
        assert own[name] == pytest.approx(adaptive[name], abs=1e-10)
    assert own["energy_error"].max() < 1e-12
    np.testing.assert_equal(sim.run(JOSTLED, fixed, "observe.every=1").table("systems"), own)

    fault = sim.run(JOSTLED, fixed, "parameters.pole=12.5", status=3).stderr
    assert "at step 12, this kernel gives element 16 of 'systems' a value of 'b.vx'" in fault


def test_kernel_over_systems_needs_a_time_step(cpu):
    assert "needs a 'time.dt'" in cpu.run(KICKS, "time={end: 4}", status=2).stderr


def test_what_kernels_made_survives_a_checkpoint(sim):
    assert_survives_checkpoint(sim, KICKS, "time.end=1", "time.end=4", "observe.every=50")
