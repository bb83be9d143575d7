"""Users' kernels over a lattice's cells."""

import h5py
import numpy as np
import pytest
from batch_support import assert_survives_checkpoint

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


def test_what_kernels_made_survives_a_checkpoint(sim):
    assert_survives_checkpoint(sim, CELLS, "time.steps=3", "time.steps=6")


def test_mass_that_a_kernel_adds_is_not_taken_for_a_leak(sim):
    """Curved walls leak a little, and every 240 steps the box is given back what it has lost."""
    run = sim.run(CELLS, "time.steps=500", "kernels.force.code=pressure += 3*(step == 2)", "observe.every=250")
    is_fluid, in_patch = run.field("mask")[0] != 1, run.field("mask")[0] == 2
    assert run.field("pressure")[-1][is_fluid].sum() == pytest.approx(3 * in_patch.sum())
