"""Objects, their kernels and their tables."""

import h5py
import numpy as np
import pytest
from batch_support import assert_survives_checkpoint
from conftest import CAVITY

COUNT = 1003
TWO_SETS = """\
parameters: {k: 4, n: 3}
time: {dt: 0.01}
stages: [{steps: 17}, {steps: 13, set: {parameters.k: 2}}]
objects:
  walkers: {count: 1003, fields: {q: "normal(0, 1)", p: q/2, tally: 2^40 + id, noise: 0, inner: 0}}
  few: {count: 5, fields: {p: 1, q: id}}
kernels:
  swing:
    over: [walkers, few]
    code: |
      let force = -k*q + stage_time  # ramps up
      p += force*dt
      q += p*dt
  count:
    over: walkers
    every: 4
    code: |
      if q > 0 { tally += step } else if p > 0 { tally -= 1 }
      for i in 0..min(id % 5, n) { tally += i }
  shake:
    over: walkers
    every: 6
    code: |
      noise += normal(0, 1)
      for i in 0..4 { inner += uniform(-1, 1) }
observe:
  every: 10
  tables:
    spread: {histogram: q, where: id % 2 == 0, min: -1, max: 2, bins: 6, from: 0.15}
    means: {profile: [p, 1e-20*tally], along: q, min: -8, max: 2, bins: 5, from: 0.15}
output: {every: 10}
"""


def objects(run):
    with h5py.File(run.folder / "objects.h5") as file:
        names = [f"{group}/{field}" for group in file if isinstance(file[group], h5py.Group) for field in file[group]]
        return {name: file[name][:] for name in [*names, "time"]}


def swing(q, p):
    """The state after each step of TWO_SETS."""
    for step in range(1, 31):
        k, first = (4, 0) if step <= 17 else (2, 17)
        p = p + (-k * q + (step - first) * 0.01) * 0.01
        q = q + p * 0.01
        yield step, q, p


def test_kernels_give_numpys_bits(sim):
    run = sim.run(TWO_SETS)
    saved = objects(run)
    assert saved["time"] == pytest.approx([0, 0.1, 0.2, 0.3])
    assert saved["walkers/q"].shape == (4, COUNT)
    ids = np.arange(COUNT)
    tally = 2**40 + ids
    for step, q, p in swing(saved["walkers/q"][0], saved["walkers/q"][0] / 2):
        if step % 4 == 0:
            turns = np.minimum(ids % 5, 3)
            tally += np.where(q > 0, step, np.where(p > 0, -1, 0)) + turns * (turns - 1) // 2
    assert (saved["walkers/q"][-1] == q).all()
    assert (saved["walkers/tally"][-1] == tally).all()
    assert (saved["few/q"][-1] == list(swing(np.arange(5.0), 1))[-1][1]).all()
    assert run.record["rate"]["objects"] > 0
    assert run.record["stages"][0]["placement"]["objects"]["threads"] == 512

    # Five rounds, and four turns in each, all draw apart. The variance of a variance is 2/COUNT.
    assert saved["walkers/noise"][-1].var() == pytest.approx(5, rel=0.15)
    assert saved["walkers/inner"][-1].var() == pytest.approx(20 / 3, rel=0.15)
    assert abs(np.corrcoef(saved["walkers/noise"][-1], saved["walkers/inner"][-1])[0, 1]) < 0.11


def test_histogram_and_profile_match_numpy(sim):
    run = sim.run(TWO_SETS, "observe.tables.spread.from=0.2", "observe.tables.means.from=0.2")
    q, p, tally = (objects(run)[f"walkers/{name}"][2:] for name in ("q", "p", "tally"))
    counts, edges = np.histogram(q[:, ::2], 6, (-1, 2))
    spread = run.table("spread")
    assert spread["q"] == pytest.approx((edges[1:] + edges[:-1]) / 2)
    assert (spread["count"] == counts / 2).all()
    assert spread["density"] == pytest.approx(counts / q[:, ::2].size / 0.5)
    means = run.table("means")
    counts = np.histogram(q, 5, (-8, 2))[0]
    assert counts[0] == 0
    assert (means["count"] == counts / 2).all()
    for name, values in {"p": p, "1e-20*tally": 1e-20 * tally}.items():
        sums = np.histogram(q, 5, (-8, 2), weights=values)[0]
        np.testing.assert_allclose(means[name], sums / np.where(counts > 0, counts, np.nan), rtol=1e-11)


@pytest.mark.parametrize("precision", ["double", "single"])
def test_fusion_launch_and_cadence_change_no_bit(sim, precision):
    first = sim.run(TWO_SETS, f"compute.precision={precision}", flags=["--cpu-threads", 1])
    assert objects(first)["few/q"].dtype == {"double": np.float64, "single": np.float32}[precision]
    others = ["kernels.swing.steps_per_sweep=1", "output.every=7", "compute.blocks=3", "compute.threads=37"]
    second = sim.run(TWO_SETS, f"compute.precision={precision}", *others, flags=["--cpu-threads", 2])
    for name, values in objects(first).items():
        assert (objects(second)[name][-1] == values[-1]).all(), name
    assert (first.folder / "means.csv").read_text() == (second.folder / "means.csv").read_text()


def test_objects_run_beside_a_lattice(sim):
    clocks = "objects: {clocks: {count: 3, fields: {hand: id}}}\nkernels: {tick: {over: clocks, code: hand += 1}}\n"
    run = sim.run(CAVITY + clocks)
    assert objects(run)["clocks/hand"].tolist() == [[0, 1, 2], [20, 21, 22]]
    assert (run.field("velocity") == sim.run(CAVITY).field("velocity")).all()
    assert run.record["rate"]["lattice"] / run.record["rate"]["objects"] == pytest.approx(256 / 3)


def test_kernel_that_diverges_fails_the_run(sim):
    run = sim.run(TWO_SETS, "parameters.k=1e200", status=3)
    assert "of object 1002 is not a finite number" in run.stderr


@pytest.mark.parametrize(
    ("old", "new", "place", "cause"),
    [
        ("q += p*dt", "q += p*dtt", "13:14", "unknown name 'dtt'"),
        ("tally += i }", "id += i }", "19:36", "'id' is read-only"),
        ("min(id % 5, n)", "id", "19:19", "no bound"),
        ("p += force*dt", "tally = 1", "12:7", "A kernel over 'few' can assign: p, q."),
        ("over: [walkers, few]", "over: [walkers, many]", "9:21", "unknown set 'many'"),
        ("every: 4", "every: 0", "16:12", "must be from 1"),
        ("p: 1, q: id", "p: q, q: id", "6:31", "only those above it"),
        ("p: 1, q: id", "p: 1, q: 1, k: 1", "6:40", "could mean two things"),
        ("p: 1, q: id", "p: 1, q: log(id)", "6:37", "for element 0 it comes to -inf"),
        ("few: {count: 5", "time: {count: 5", "6:3", "dataset in objects.h5"),
        ("histogram: q,", "histogram: q, along: p,", "29:35", "does not go with 'histogram'"),
        ("min: -1, max: 2", "min: 3, max: 2", "29:61", "greater than 'min'"),
        ("output: {every: 10}", "output: {save: [r]}", "31:17", "cannot be 'r'"),
    ],
)
def test_mistake_is_shown_at_its_line_and_column(cpu, old, new, place, cause):
    run = cpu.run(TWO_SETS.replace(old, new), status=2)
    assert f"run.yaml:{place}: " in run.stderr
    assert cause in run.stderr
    assert run.stderr.splitlines()[-1] == " " * (int(place.split(":")[1]) + 1) + "^"
    assert not run.folder.exists()


def test_a_comment_that_yaml_folds_over_a_statement_is_refused(cpu):
    start = "time: {steps: 1}\nobjects: {w: {count: 1, fields: {q: 0}}}\nkernels:\n  k:\n    over: w\n    code: >\n"
    assert "swallow" in cpu.command("check", cpu.write(start + "      # count\n      q += 1\n")).stderr
    assert cpu.command("check", cpu.write(start + "      q += 1  # count\nseed: 1\n")).returncode == 0


def test_too_many_objects_are_refused_at_once(cpu):
    assert "of memory" in cpu.run(TWO_SETS, "objects.few.count=5e11", status=2).stderr


def test_what_kernels_made_survives_a_checkpoint(sim):
    assert_survives_checkpoint(sim, TWO_SETS, "stages.1.steps=4", "stages.1.steps=13")
