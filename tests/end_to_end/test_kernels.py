"""Users' kernels over the engines' own elements."""

import csv

import h5py
import numpy as np
import pytest
from test_objects import TWO_SETS

# No unit is 1. The box is periodic along x only.
CELLS = """\
box: {size: [3, 2], periodic: [x]}
time: {dt: 0.01, steps: 2}
lattice:
  spacing: 0.25
  viscosity: 0.3
  density: 2
  acceleration: [0, 3*T]
  initial: {velocity: [0.3*sin(2*y), 0.1*cos(2*pi*x/3)]}
  masks:
    post: {type: wall, where: (x - 1)^2 + (y - 1)^2 < 0.1}
    patch: {type: fluid, where: x > 2}
  scalars: {T: {diffusivity: 0.2, initial: y}}
  fields: {a: "uniform(0, 1)", beside: 0}
kernels:
  shift:
    over: cells
    code: |
      a = at(1, 0, 0).a - at(-2, 1).a
      beside = at(0, -1).solid
  force:
    over: patch
    every: 2
    code: ux = 0.5; pressure += 3; T = 7 + at(-1, 0).x
observe:
  every: 1
  values: {mass: lattice.mass}
  tables:
    across: {profile: ux, along: y, from: 0.02}
    cut: {line: [a, y^2], start: [0.125, 0.125], end: [0.125, 1.875], bins: 15, from: 0.02}
"""


def test_kernels_over_cells_see_the_old_state_and_set_the_new(sim):
    run = sim.run(CELLS)
    plain = sim.run(CELLS, "kernels.force.every=3")
    is_solid, in_patch = (run.field("mask")[0, 0] == number for number in (1, 2))
    a = run.field("a")[0, 0]
    for _ in range(2):
        above = np.vstack([a[1:], a[-1:]])
        a = np.where(is_solid, a, np.roll(a, -1, 1) - np.roll(above, 2, 1))
    assert (run.field("a")[-1, 0] == a).all()
    assert (run.field("beside")[-1, 0] == (np.roll(is_solid, 1, 0) & ~is_solid)).all()

    velocity = plain.field("velocity")[-1, 0]
    velocity[in_patch, 0] = 0.5
    x = (np.arange(12) + 0.5) / 4
    np.testing.assert_allclose(run.field("velocity")[-1, 0], velocity, atol=1e-12)
    np.testing.assert_allclose(run.field("pressure")[-1, 0], plain.field("pressure")[-1, 0] + 3 * in_patch, atol=1e-9)
    np.testing.assert_allclose(run.field("T")[-1, 0], np.where(in_patch, 6.75 + x, plain.field("T")[-1, 0]), atol=1e-12)
    sound_squared = (0.25 / 0.01) ** 2 / 3
    assert np.diff(run.table()["mass"]) == pytest.approx([0, 3 / sound_squared * in_patch.sum() / 16])

    assert run.table("across")["y"] == pytest.approx(x[:8])
    assert run.table("across")["ux"] == pytest.approx(np.ma.array(velocity[..., 0], mask=is_solid).mean(1).data)
    cut = run.table("cut")
    assert cut["distance"] == pytest.approx(np.linspace(0, 1.75, 15))
    assert cut["a"] == pytest.approx(np.interp(cut["y"], x[:8], a[:, 0]))


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("a = at(3, 0, 0).a", "past the halo"),
        ("for i in -2..4 { a += at(0, i).a }", "past the halo"),
        ("a = at(a, 0).a", "past the halo"),
        ("a = at(0, 0, 1).a", "the box is 2-D"),
        ("speed = 1", "'speed' is read-only"),
    ],
)
def test_bad_kernel_over_cells_is_refused(cpu, code, cause):
    assert cause in cpu.run(CELLS, f"kernels.shift.code={code}", status=2).stderr


def test_kernel_that_pushes_a_3d_flow_is_a_body_force(sim):
    channel = """\
box: {size: [1, 4, 1], periodic: [x, z]}
time: {dt: 0.1, steps: 800}
lattice: {spacing: 0.5, viscosity: 0.4, collision: trt, layout: sparse, fields: {pushes: 0}}
kernels: {push: {over: cells, code: uz += 0.01*dt; pushes += 1}}
output: {streams: {mean: {average: [pushes], from: 79.85}}}
"""
    run = sim.run(channel)
    y = (np.arange(8) + 0.5) / 2
    # The flow is seen just after each whole push, which is half a push ahead of its mean.
    assert run.field("velocity")[-1, 1, :, 1, 2] == pytest.approx(0.01 / 0.8 * y * (4 - y) + 0.0005, rel=1e-6)
    with h5py.File(run.folder / "mean.vtkhdf") as file:
        assert (file["VTKHDF/PointData/pushes"][-1] == 799.5).all()


SHEET = """\
parameters: {N: 29, pole: -1}
box: {size: [N, 5], periodic: [x]}
time: {dt: 1, steps: 3}
lattice: {spacing: 1, flow: false, fields: {u: "uniform(0, 1)", kept: x, drawn: 0, v: 0}}
kernels:
  blur:
    over: cells
    code: |
      let total = at(-2, 0).u + at(1, -2).u
      for i in -1..min(2, max(0, round(kept/8))) { total += at(2*i, i).u }
      u = total/4
      v += 1/(step*1000 + kept - pole)
  draw: {over: cells, code: "drawn = uniform(0, 1) + 0*at(1, 0).u"}
"""


def test_stencils_reach_through_faces_from_every_lane(sim):
    run = sim.run(SHEET)
    u, x = run.field("u")[0, 0], np.arange(29) + 0.5

    def at(field, right, up):
        return np.roll(field, -right, 1)[np.clip(np.arange(5) + up, 0, 4)]

    for _ in range(3):
        looped = sum(at(u, 2 * i, i) * (i < np.round(x / 8)) for i in (-1, 0, 1))
        u = (at(u, -2, 0) + at(u, 1, -2) + looped) / 4
    np.testing.assert_allclose(run.field("u")[-1, 0], u, rtol=1e-14)
    assert (run.field("kept")[-1, 0] == x).all()
    # A draw goes by the cell's number, whichever lane that falls in.
    drawn = run.field("drawn")[-1].ravel()
    assert (sim.run(SHEET, "parameters.N=32").field("drawn")[-1].ravel()[: drawn.size] == drawn).all()
    assert len(set(drawn)) == drawn.size

    fault = sim.run(SHEET, "parameters.pole=5011.5", "time.steps=900", status=3).stderr
    assert "at step 5, this kernel gives element 127 of 'cells' a value of 'v'" in fault


def test_solid_cells_have_no_flow_to_set(cpu):
    assert "'ux' is read-only" in cpu.run(CELLS, "kernels.force.over=post", status=2).stderr


FLUID = """\
parameters: {jump: 0}
box: {size: [8, 8, 8]}
time: {dt: 0.004, steps: 60}
particles:
  types: {A: {}, B: {mass: 2}}
  create:
    - {type: A, random: 100, min_distance: 1, temperature: 2}
    - {type: B, random: 50, min_distance: 1, temperature: 2}
  pairs:
    like: {types: [A, A], energy: 20*(radius_i + radius_j + 0.3 - r)^2, cutoff: 1.3}
    unlike: {types: [A, B], energy: 20*(1.3 - r)^2, cutoff: 1.3}
  fields: {tag: 2^30 + id, near: 0, pull: 0}
kernels:
  look:
    over: [A, B]
    every: 20
    code: |
      near = 0; pull = 0
      for other in neighbours(2.5) {
        if other.type == B { near += other.tag }
        pull += other.dx*other.mass/other.r
      }
      tag += 1
output: {every: 20, save: [velocity, force, tag, near, pull]}
"""


def gaps(positions):
    """From each particle to each other, by the shortest way."""
    gap = positions[None] - positions[:, None]
    gap -= 8 * np.round(gap / 8)
    return gap, np.linalg.norm(gap, axis=2) + 100 * np.eye(len(positions))


def test_neighbours_are_those_in_reach_as_they_were(sim):
    run = sim.run(FLUID)
    gap, r = gaps(run.particles("position")[-1])
    is_b = np.arange(150) >= 100
    assert (run.particles("near")[-1] == (r < 2.5) @ (is_b * (2**30 + np.arange(150) + 2))).all()
    np.testing.assert_allclose(run.particles("pull")[-1], ((r < 2.5) * gap[..., 0] / r) @ (1 + is_b), atol=1e-11)
    assert (run.particles("position") == sim.run(FLUID, "kernels.look.every=100").particles("position")).all()


EDIT = "kernels.look.code=if id % 3 == 0 { x += jump*(id - 70); vy = jump; radius += jump/10; mass *= 1 + jump }"


def test_forces_and_lists_follow_a_kernels_changes(sim):
    run = sim.run(FLUID, EDIT, "time.steps=21", "parameters.jump=0.37")
    plain = sim.run(FLUID, EDIT, "time.steps=21")
    ids = np.arange(150)
    is_edited = ids % 3 == 0

    def unwrapped(of):
        return (of.particles("position") + 8 * of.particles("image"))[1]

    expected = unwrapped(plain)
    expected[:, 0] += is_edited * 0.37 * (ids - 70)
    np.testing.assert_allclose(unwrapped(run), expected, atol=1e-12)
    assert (run.particles("velocity")[1, is_edited, 1] == 0.37).all()

    radius = run.particles("radius")[1]
    assert radius == pytest.approx(0.5 + 0.037 * is_edited)
    for frame in (1, 2):
        gap, r = gaps(run.particles("position")[frame])
        count_of_b = (ids >= 100).astype(int) + (ids >= 100)[:, None]
        reach = np.where(count_of_b == 0, radius + radius[:, None] + 0.3, 1.3)
        push = 40 * (reach - r) * (r < 1.3) * (count_of_b < 2)
        np.testing.assert_allclose(run.particles("force")[frame], -(gap * (push / r)[..., None]).sum(1), atol=1e-9)
    kick = 0.002 * run.particles("force")[1:].sum(0) / run.particles("mass")[1][:, None]
    np.testing.assert_allclose(np.diff(run.particles("velocity")[1:], axis=0)[0], kick, atol=1e-12)

    often = sim.run(FLUID, EDIT, "time.steps=21", "parameters.jump=0.37", "output.every=1")
    assert (often.particles("velocity")[-1] == run.particles("velocity")[-1]).all()
    failed = sim.run(FLUID, EDIT, "parameters.jump=-2", status=3)
    assert "at step 20, this kernel gives element 147 of 'A' a value of 'mass' that is not" in failed.stderr


# Fixed particles at right angles, and a free one that a user's field pushes.
HINGES = """\
box: {size: [20, 20, 20]}
time: {dt: 0.1}
stages: [{steps: 2}, {steps: 2}, {steps: 1, set: {particles.angles.hinge.k: 100}}]
particles:
  types: {A: {fixed: true}, B: {}}
  create:
    - {type: A, positions: [[1, 1, 1], [2, 1, 1], [2, 2, 1], [2, 2, 2], [3, 2, 2]]}
    - {type: B, positions: [[9, 9, 9]]}
  angles:
    hinge: {potential: harmonic, k: 2, theta0: pi/2 + 1, members: [[0, 1, 2], [1, 2, 3]]}
    flat: {potential: cosine, k: 5, members: [[2, 3, 4]]}
  fields: {thrust: x - 8}
  forces: {engine: {types: [B], force: [thrust, 0, 0]}}
kernels:
  stiffen: {over: angles, code: "if id > 0 { k += id }"}
  throttle: {over: B, code: thrust += 1}
observe:
  every: 1
  values: {energy: particles.angle_energy, speed: max(vx over B)}
  tables:
    stiffness: {profile: k, over: hinge, along: id, min: 0, max: 2, bins: 2, from: 0.5}
    heights: {histogram: z, over: A, min: 0.5, max: 2.5, bins: 2}
"""


def test_coefficients_and_fields_act_at_once_and_outlast_a_stage(sim):
    run = sim.run(HINGES)
    assert run.table("stiffness")["k"].tolist() == [100, 101]
    assert run.table("heights")["count"].tolist() == [3, 2]
    found = run.table()
    steps = np.arange(5)
    assert found["energy"][:5] == pytest.approx(2 / 2 + (2 + steps) / 2 + 5 + 2 * steps)
    assert found["energy"][5] == pytest.approx(100 / 2 + 101 / 2 + 15)
    assert found["speed"] == pytest.approx(0.1 * np.cumsum(np.arange(6)))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("kernels.stiffen.code=theta0 = 1", "'theta0' is read-only. A kernel over 'angles' can assign: k."),
        ("kernels.stiffen.code=theta = 1", "'theta' is read-only"),
        ("kernels.stiffen.over=chains", "read-only"),
        ("kernels.throttle.code=for other in neighbours(11) { }", "half of a periodic box"),
        ("kernels.throttle.code=for other in neighbours(thrust) { }", "no bound"),
        ("kernels.throttle.code=for other in neighbours(1) { other.x = 1 }", "'other.x' is read-only"),
        ("kernels.throttle.code=divide(2)", "argument"),
        ("kernels.throttle.steps_per_sweep=1", "only for objects"),
        ("particles.fields.thrust=fx", "cannot start from a force"),
    ],
)
def test_bad_kernel_over_particles_is_refused(cpu, change, cause):
    assert cause in cpu.run(HINGES, change, status=2).stderr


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
    systems, events = (
        list(csv.DictReader((run.folder / f"{name}.csv").read_text().splitlines())) for name in ("systems", "events")
    )
    assert [(row["status"], float(row["time"])) for row in systems] == [("done", 4), ("done", 4), ("halt", 2)]
    assert run.table("ends")["count"].tolist() == [1, 2]
    assert max(float(row["energy_error"]) for row in systems) < 1e-12
    assert [(row["system"], float(row["time"]), row["monitor"]) for row in events] == [("1", 1, "eccentric")]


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
    run = sim.run(JOSTLED, fixed)

    def ends(of):
        return list(csv.DictReader((of.folder / "systems.csv").read_text().splitlines()))

    assert {row["status"] for row in ends(run)} == {"done", "shed", "ejection"}
    for own, adaptive in zip(ends(run), ends(sim.run(JOSTLED)), strict=True):
        assert own["status"] == adaptive["status"]
        for name in ("time", "b.a", "b.e"):
            assert float(own[name]) == pytest.approx(float(adaptive[name]), abs=1e-10)
        assert float(own["energy_error"]) < 1e-12
    assert ends(sim.run(JOSTLED, fixed, "observe.every=1")) == ends(run)

    fault = sim.run(JOSTLED, fixed, "parameters.pole=12.5", status=3).stderr
    assert "at step 12, this kernel gives element 16 of 'systems' a value of 'b.vx'" in fault


def test_kernel_over_systems_needs_a_time_step(cpu):
    assert "needs a 'time.dt'" in cpu.run(KICKS, "time={end: 4}", status=2).stderr


@pytest.mark.parametrize(
    ("scenario", "short", "whole", "sets"),
    [
        (TWO_SETS, "stages.1.steps=4", "stages.1.steps=13", []),
        (CELLS, "time.steps=3", "time.steps=6", []),
        (FLUID, "time.steps=20", "time.steps=60", []),
        (FLUID, "time.steps=20", "time.steps=60", [EDIT, "parameters.jump=0.37"]),
        (HINGES, "stages.2.steps=1", "stages.2.steps=3", []),
        (KICKS, "time.end=1", "time.end=4", ["observe.every=50"]),
    ],
    ids=["objects", "cells", "particles", "moved", "angles", "systems"],
)
def test_what_kernels_made_survives_a_checkpoint(sim, scenario, short, whole, sets):
    sim.run(scenario, short, *sets, output="resumed")
    resumed = sim.run(scenario, whole, *sets, output="resumed")
    assert resumed.record["resumed_at"]
    difference = sim.command("diff", resumed.folder, sim.run(scenario, whole, *sets).folder)
    assert difference.returncode == 0, difference.stdout + difference.stderr


def test_mass_that_a_kernel_adds_is_not_taken_for_a_leak(sim):
    """Curved walls leak a little, and every 240 steps the box is given back what it has lost."""
    run = sim.run(CELLS, "time.steps=500", "kernels.force.code=pressure += 3*(step == 2)", "observe.every=250")
    is_fluid, in_patch = run.field("mask")[0] != 1, run.field("mask")[0] == 2
    assert run.field("pressure")[-1][is_fluid].sum() == pytest.approx(3 * in_patch.sum())
