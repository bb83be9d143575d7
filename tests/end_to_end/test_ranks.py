"""One job on several ranks: objects, ensembles, and what all engines share. One process is the reference."""

import contextlib
import json
import os
import resource
import shutil
import signal
import subprocess

import numpy as np
import pytest
from batch_support import ENSEMBLE, assert_frames_are_whole, assert_identical, datasets, record_of, wait_until
from conftest import BINARY, launcher

# No observable is a sum of fractions, whose rounding would follow the ranks. `few` leaves some ranks with nothing.
OBJECTS = """\
parameters: {pole: -1, last: 30}
time: {dt: 0.1}
objects:
  walkers: {count: 1003, fields: {q: "normal(0, 1)", p: id/1000}}
  few: {count: 19, fields: {q: id/19, p: 0}}
kernels:
  move:
    over: [walkers, few]
    code: |
      p += -(q + p)*dt + sqrt(dt)*normal(0, 0.1) + 1e-9/(id - pole)
      q += p*dt
observe:
  every: 7
  values: {top: max(q over few), far: count(walkers where abs(q) > 1)}
  tables: {speeds: {profile: [p], along: q, min: -2, max: 2, bins: 10}}
output: {every: 10}
stages:
  - {steps: 500, until: far < 100, check_every: 3}
  - {steps: last}
"""
ENDLESS = ["parameters.last=1e12", "output.every=1e9", "observe.every=1e9"]
AT_ONCE = ["--walltime", "0s"]
MANY = "ensemble.systems=203"
KICK = 'kernels={kick: {over: systems, every: 50, code: "b.vx += normal(0, 0.01)\\nif c.e > 0.2 { stop() }"}}'
FILED = """\
time: {dt: 0.05, steps: 100}
ensemble: {file: systems.txt, monitors: {transit: {action: log}, close_encounter: {hill_radii: 1}}}
output: {every: 50}
"""


def assert_split_is_identical(sim, ranks, scenario, *sets):
    split = sim.run(scenario, *sets, ranks=ranks)
    assert split.record["ranks"] == ranks
    assert ("messages" in split.record["derived"]) == (split.record["backend"] == "cuda")
    assert_identical(split.folder, sim.run(scenario, *sets).folder)
    return split


@contextlib.contextmanager
def running(sim, *sets):
    """Three ranks that never end, and the id of each one's process."""
    noting = ["sh", "-c", 'echo $$ > "pid$OMPI_COMM_WORLD_RANK"; exec "$@"', "sh"]
    command = [*launcher(3), *noting, BINARY, *sim.arguments(OBJECTS, [*ENDLESS, *sets], "out")]
    with subprocess.Popen(command, cwd=sim.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as job:
        try:
            wait_until((sim.folder / "out" / "objects.h5").exists)
            yield job, [int((sim.folder / f"pid{rank}").read_text()) for rank in range(3)]
        finally:
            job.terminate()


@pytest.mark.parametrize("ranks", [2, 3, 4])
def test_objects_are_those_of_one_process(sim, ranks):
    split = assert_split_is_identical(sim, ranks, OBJECTS)
    assert 0 < split.record["stages"][0]["steps"] < 500
    assert split.stdout.count("Done:") == 1


def test_sums_cover_all_ranks(sim):
    run = sim.run(OBJECTS, "observe.values.mean=mean(q over walkers)", ranks=3)
    last = datasets(run.folder / "objects.h5")["walkers/q"][-1]
    assert run.table()["mean"][-1] == pytest.approx(last.mean(), rel=1e-12)


@pytest.mark.parametrize(
    ("ranks", "sets"),
    [
        (2, [MANY]),
        (3, [MANY, KICK]),
        (4, []),
        (3, ["ensemble.systems=3", "ensemble.grid={k: {from: 0, to: 1, count: 7}}", "ensemble.table=fit.csv"]),
        (4, ["ensemble.systems=1", "ensemble.table=long.csv"]),
    ],
    ids=["drawn", "kernel", "idle ranks", "grid and table", "table"],
)
def test_ensembles_are_those_of_one_process(sim, ranks, sets):
    for name, rows in (("fit.csv", 11), ("long.csv", 150)):
        sim.write("m,n\n" + "".join(f"{row / 7},{row}\n" for row in range(rows)), name)
    split = assert_split_is_identical(sim, ranks, ENSEMBLE, "parameters.last=5", *sets)
    assert len((split.folder / "events.csv").read_text().splitlines()) > 40


@pytest.mark.parametrize("form", ["swarm", "csv"])
def test_systems_from_a_file_are_those_of_one_process(sim, form):
    random = np.random.default_rng(1)
    ids = [*range(500, 560), *random.permutation(77) * 1.5]
    systems = [
        [[1, 0, 0, 0, 0, 0, 0], [1e-3, 1, 0, 0, 0, 0, random.uniform(0.9, 1.1)], [1e-3, 2, 0, 0, 0, 0, 0.7]]
        for _ in ids
    ]
    if form == "swarm":
        lines = ["SwarmDataFile 2", f"3 {len(ids)} 1 2"]
        for name, bodies in zip(ids, systems, strict=True):
            lines += [f"{name} {name / 8} 0 {-name}", *(" ".join(map(str, [*body, 0.05, name])) for body in bodies)]
    else:
        # A system's rows lie far apart.
        lines = ["system,mass,x,y,z,vx,vy,vz,radius"]
        for body in range(3):
            lines += [",".join(map(str, [name, *one[body], 0.05])) for name, one in zip(ids, systems, strict=True)]
    sim.write("\n".join(lines), "systems.txt")
    split = assert_split_is_identical(sim, 3, FILED)
    assert list(datasets(split.folder / "ensemble.h5")["id"]) == ids
    assert "transit" in (split.folder / "events.csv").read_text()


def test_a_bad_row_that_one_rank_holds_is_reported_once_with_its_line(cpu):
    cpu.write("m,n\n" + "".join(f"{-1 if row == 70 else 1e-3},{row}\n" for row in range(100)), "fit.csv")
    sets = ["ensemble.systems=1", "ensemble.table=fit.csv", "ensemble.bodies.b.mass=m"]
    run = cpu.run(ENSEMBLE, *sets, ranks=3, status=2)
    assert run.stderr.count("error:") == 1
    assert "system 70 (line 72 of the table)" in run.stderr
    assert not run.folder.exists()


@pytest.mark.parametrize(("scenario", "sets"), [(OBJECTS, []), (ENSEMBLE, [MANY])], ids=["objects", "ensemble"])
def test_a_run_is_resumed_and_extended_on_other_ranks(sim, scenario, sets):
    sets = [*sets, "output.checkpoint=0s"]
    for ranks in (3, 1):
        sim.run(scenario, *sets, "parameters.last=5", output="out", ranks=ranks, flags=AT_ONCE, status=75)
    sim.run(scenario, *sets, "parameters.last=5", output="out", ranks=4)
    extended = sim.run(scenario, *sets, "parameters.last=12", output="out", ranks=2)
    assert len(extended.record["resumed_at"]) == 3
    assert_identical(extended.folder, sim.run(scenario, *sets, "parameters.last=12").folder)


def test_ranks_stop_together_in_the_middle_of_an_ensembles_step(sim):
    one_step = [MANY, "time.dt=100", "stages=[{steps: 1}]"]
    assert sim.run(ENSEMBLE, *one_step, output="out", ranks=3, flags=AT_ONCE, status=75).record["steps"] == 0
    resumed = sim.run(ENSEMBLE, *one_step, output="out", ranks=2)
    assert resumed.record["resumed_at"] == [0]
    assert_identical(resumed.folder, sim.run(ENSEMBLE, *one_step).folder)


def test_damage_anywhere_in_a_checkpoint_sends_all_ranks_to_the_previous(cpu):
    for _ in range(2):
        folder = cpu.run(OBJECTS, output="out", ranks=3, flags=AT_ONCE, status=75).folder
    data = bytearray((folder / "checkpoint.bin").read_bytes())
    data[6000] ^= 1
    (folder / "checkpoint.bin").write_bytes(data)
    resumed = cpu.run(OBJECTS, output="out", ranks=4)
    assert resumed.stderr.count("checksum is wrong") == 1
    assert len(resumed.record["resumed_at"]) == 1
    assert_identical(folder, cpu.run(OBJECTS).folder)


def test_divergence_on_one_rank_ends_all_with_one_message(sim):
    run = sim.run(OBJECTS, "parameters.pole=900", ranks=4, status=3)
    assert run.stderr.count("error:") == 1
    assert "object 900" in run.stderr
    assert "object 900" in run.record["error"]
    assert datasets(run.folder / "objects.h5")["walkers/q"].shape == (1, 1003)


@pytest.mark.parametrize(
    ("number", "rank"), [(signal.SIGTERM, 2), (signal.SIGUSR1, None)], ids=["to one rank", "to the launcher"]
)
def test_a_signal_stops_all_ranks_with_a_checkpoint(cpu, number, rank):
    with running(cpu) as (job, ranks):
        os.kill(job.pid if rank is None else ranks[rank], number)
        assert job.communicate(timeout=120)[1].count(f"stopped by {number.name}") == 1
        assert job.returncode == 75
    stopped = record_of(cpu.folder / "out")
    assert cpu.run(OBJECTS, *ENDLESS, output="out", flags=AT_ONCE, status=75).record["resumed_at"] == [stopped["steps"]]


@pytest.mark.parametrize(("ranks", "rank"), [(1, 0), (3, 0), (3, 2)])
def test_a_signal_during_set_up_ends_all_with_one_message(cpu, ranks, rank):
    script = f'#!/bin/sh\n[ "${{OMPI_COMM_WORLD_RANK:-0}}" != {rank} ] || kill -USR1 $PPID\nexec g++ "$@"\n'
    compiler = cpu.write(script, "compiler")
    compiler.chmod(0o755)
    run = cpu.run(OBJECTS, ranks=ranks, status=75, env={"SIM_CXX": str(compiler)})
    assert run.stderr.count("stopped by") == 1


@pytest.mark.parametrize("rank", [0, 2])
def test_a_rank_that_cannot_write_ends_all_and_leaves_whole_frames(cpu, rank):
    often = ["output.every=200", "output.checkpoint=0s"]
    with running(cpu, *often) as (job, ranks):
        wait_until((cpu.folder / "out" / "checkpoint.bin").exists)
        resource.prlimit(ranks[rank], resource.RLIMIT_FSIZE, (5000, 5000))
        message = job.communicate(timeout=120)[1]
        assert job.returncode == 3
    assert (message.count("error:"), message.count("File too large")) == (1, 1)
    shutil.copytree(cpu.folder / "out", cpu.folder / "failed")
    sets = [*ENDLESS, *often]
    steps = cpu.run(OBJECTS, *sets, output="out", ranks=2, flags=AT_ONCE, status=75).record["steps"]
    sets.append(f"parameters.last={steps + record_of(cpu.folder / 'failed')['steps'] + 1000}")
    reference = cpu.run(OBJECTS, *sets).folder
    assert_frames_are_whole(cpu.folder / "failed", reference)
    assert_frames_are_whole(cpu.folder / "out", reference)


def test_a_sweep_splits_each_member_and_goes_past_one_that_fails(cpu):
    sweep = OBJECTS + "sweep: {parameters.pole: [900, -1]}\n"
    split, alone = (cpu.run(sweep, ranks=ranks, status=3).folder for ranks in (3, 1))
    assert (split / "summary.csv").read_text() == (alone / "summary.csv").read_text()
    assert record_of(split / "1")["ranks"] == 3
    assert_identical(split / "1", alone / "1")


def test_tasks_that_name_members_work_alone(cpu):
    arguments = cpu.arguments(OBJECTS + "sweep: {seed: [1, 2]}\n", [], "out")
    each = ["sh", "-c", 'exec "$@" --member "$OMPI_COMM_WORLD_RANK"', "sh", BINARY, *arguments]
    subprocess.run([*launcher(2), *each], cwd=cpu.folder, check=True, capture_output=True)
    assert record_of(cpu.folder / "out")["status"] == "done"
    assert [record_of(cpu.folder / "out" / member)["ranks"] for member in "01"] == [1, 1]


def test_bench_splits_the_job_and_ranks_share_the_cores(cpu, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    done = cpu.command("bench", cpu.write(OBJECTS), "--backend", "cpu", "--json", "rates.json", ranks=2)
    assert done.stdout.count("object-steps/s") == 1
    [result] = json.loads((cpu.folder / "rates.json").read_text())["benchmarks"]
    assert (result["ranks"], result["elements"]) == (2, 1022)
    assert f"({max(len(os.sched_getaffinity(0)) // 2, 1)} thread" in result["device"]


def test_the_ranks_of_a_host_compile_each_kernel_once(cpu):
    noting = f'#!/bin/sh\ncase "$*" in *-shared*) echo >> {cpu.folder}/compiled;; esac\nexec g++ "$@"\n'
    cpu.write(noting, "compiler").chmod(0o755)
    env = {"SIM_CXX": str(cpu.folder / "compiler"), "SIM_CACHE_DIR": str(cpu.folder / "cache")}
    cpu.run("time: {steps: 1}\nobjects: {few: {count: 99, fields: {q: 1}}}\n", ranks=3, env=env)
    assert len((cpu.folder / "compiled").read_text()) == len(list((cpu.folder / "cache").iterdir())) > 0


def test_a_bad_flag_is_reported_once(cpu):
    assert cpu.run(OBJECTS, flags=["--frsh"], ranks=2, status=2).stderr.count("--frsh") == 1


def test_sim_test_refuses_several_tasks(cpu):
    assert "start one task" in cpu.command("test", cpu.write(OBJECTS), env={"PMI_SIZE": "2"}).stderr
