"""Users' kernels over particles and their bonded terms."""

import numpy as np
import pytest
from batch_support import assert_survives_checkpoint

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


def test_draws_for_neighbours_are_independent_and_follow_no_order(sim):
    code = """kernels.look.code=|
      near = 0; pull = 0
      for i in 0..2 { for a in neighbours(1.5) { for b in neighbours(1.5) { near += 1; pull += normal(0, 1) } } }
      for other in neighbours(2) { tag += other.id*uniform(0, 1) }"""
    alone, split = (sim.run(FLUID, code, ranks=ranks) for ranks in (1, 3))
    np.testing.assert_allclose(split.particles("tag"), alone.particles("tag"), rtol=1e-12)
    near, pull = (alone.particles(name)[1:] for name in ("near", "pull"))
    assert np.mean(pull[near > 0] ** 2 / near[near > 0]) == pytest.approx(1, abs=0.2)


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


@pytest.mark.parametrize(
    "case",
    [
        (FLUID, "time.steps=20", "time.steps=60"),
        (FLUID, "time.steps=20", "time.steps=60", EDIT, "parameters.jump=0.37"),
        (HINGES, "stages.2.steps=1", "stages.2.steps=3"),
    ],
    ids=["particles", "moved", "angles"],
)
def test_what_kernels_made_survives_a_checkpoint(sim, case):
    assert_survives_checkpoint(sim, *case)
