"""Checkpoints: a run that is killed, stopped or extended ends as an unbroken one does."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from batch_support import (
    ENSEMBLE,
    LATTICE,
    SCENARIOS,
    assert_frames_are_whole,
    assert_identical,
    datasets,
    record_of,
    stop_with,
)
from conftest import CAVITY, HAS_GPU

KILLS = int(os.environ.get("SIM_KILLS", "6"))  # for each engine
AT_ONCE = ["--walltime", "0s"]
engines = pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS.keys())


def stop_many_times(sim, scenario, *sets, output, stops):
    for _ in range(stops):
        run = sim.run(scenario, *sets, output=output, flags=AT_ONCE, status=75)
    return run


@engines
def test_killed_runs_keep_whole_frames_and_resume_to_the_same_bits(sim, scenario):
    busy = "output.checkpoint=0s"
    whole = sim.run(scenario, busy)
    seconds = sum(whole.record["seconds"][part] for part in ("stepping", "observing", "output"))
    delays = random.Random(7)
    kills = resumes = trial = 0
    while kills < KILLS or resumes == 0:
        trial += 1
        folder = sim.folder / f"killed{trial}"
        for _ in range(3):
            with sim.start(scenario, busy, output=folder.name, stdout=subprocess.PIPE) as process:
                process.stdout.readline()  # the device is open, and the checkpoint not yet restored
                time.sleep(delays.uniform(0, seconds))
                process.kill()
            if process.returncode == 0:
                seconds /= 2  # the machine was busier when the whole run was timed
                break
            assert process.returncode == -signal.SIGKILL
            kills += 1
            assert_frames_are_whole(folder, whole.folder)
        resumes += len(sim.run(scenario, busy, output=folder.name).record["resumed_at"])
        assert_identical(folder, whole.folder)
        assert not folder.with_name(folder.name + ".1").exists()
    print(f"{kills} kills, {resumes} resumes")


@engines
def test_a_finished_run_is_extended_to_the_same_bits(sim, scenario):
    whole = sim.run(scenario)
    short = sim.run(scenario, "parameters.last=13", output="long")
    steps, before = short.record["steps"], {path.name: path.read_bytes() for path in short.folder.glob("*.csv")}
    name = next(
        path.name for path in short.folder.iterdir() if path.name in ("lattice.vtkhdf", "particles.h5md", "ensemble.h5")
    )
    frames = datasets(short.folder / name)
    extended = sim.run(scenario, output="long")
    assert extended.record["resumed_at"] == [steps]
    assert_identical(extended.folder, whole.folder)

    earlier = extended.folder / "earlier-ends" / str(steps)
    assert {path.name: path.read_bytes() for path in earlier.glob("*.csv")} == before
    key = next(key for key in frames if "velocity" in key and frames[key].ndim > 2)
    assert np.array_equal(datasets(earlier / name)[key], frames[key][-1:])


def test_an_ensemble_with_no_time_step_is_extended_to_the_same_bits(sim):
    free = ["stages=[]", "time={end: last}", "output.interval=1", "observe.interval=1"]
    sim.run(ENSEMBLE, *free, "parameters.last=11", output="long")
    extended = sim.run(ENSEMBLE, *free, "parameters.last=37", output="long")
    assert len(extended.record["resumed_at"]) == 1
    assert_identical(extended.folder, sim.run(ENSEMBLE, *free, "parameters.last=37").folder)


def test_a_stage_may_be_added_and_a_fitted_time_step_is_kept(cpu):
    stages = "{steps: 20}"
    cpu.run(CAVITY, "time={}", f"stages=[{stages}]", output="staged")
    longer = ["time={}", f"stages=[{stages}, {{steps: 9, set: {{parameters.U: 0.5}}}}]"]
    staged = cpu.run(CAVITY, *longer, output="staged")
    assert staged.record["resumed_at"] == [20]
    assert_identical(staged.folder, cpu.run(CAVITY, *longer).folder)

    first = cpu.run(CAVITY, "time.end=0.051", output="timed").record
    second = cpu.run(CAVITY, "time.end=0.102", output="timed").record
    assert (second["dt"], second["resumed_at"], second["time"]) == (first["dt"], [first["steps"]], 0.102)
    assert "does not suit the new end" in cpu.run(CAVITY, "time.end=0.1031", output="timed").stderr
    assert record_of(cpu.folder / "timed.1") == second


@pytest.mark.parametrize("change", ["time.steps=10", "parameters.U=0.5", "observe.every=3"])
def test_another_scenario_or_an_earlier_end_starts_again(cpu, change):
    stopped = cpu.run(output="out", flags=AT_ONCE, status=75).record
    assert cpu.run(CAVITY, change, output="out").record["resumed_at"] == []
    assert record_of(cpu.folder / "out.1") == stopped


@pytest.mark.parametrize("layouts", [("fzyx", "zyxf"), ("zyxf", "fzyx"), ("sparse", "fzyx")], ids="-".join)
def test_a_checkpoint_resumes_in_another_layout(sim, layouts):
    whole = sim.run(CAVITY, "parameters.N=19")
    stop_many_times(sim, CAVITY, "parameters.N=19", f"lattice.layout={layouts[0]}", output="moved", stops=3)
    moved = sim.run(CAVITY, "parameters.N=19", f"lattice.layout={layouts[1]}", output="moved")
    assert moved.record["resumed_at"] == [2, 4, 6]
    assert_identical(moved.folder, whole.folder)


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
@engines
@pytest.mark.parametrize("backends", [("cpu", "cuda"), ("cuda", "cpu")], ids="-".join)
def test_a_checkpoint_resumes_on_the_other_backend(cpu, scenario, backends):
    whole = cpu.run(scenario, "parameters.last=20", backend=backends[0])
    cpu.run(scenario, "parameters.last=10", backend=backends[0], output="moved")
    moved = cpu.run(scenario, "parameters.last=20", backend=backends[1], output="moved")
    assert (moved.record["backend"], len(moved.record["resumed_at"])) == (backends[1], 1)
    for column, values in whole.table().items():
        assert moved.table()[column] == pytest.approx(values, rel=1e-4)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1, signal.SIGINT], ids=lambda number: number.name)
def test_a_signal_leaves_a_checkpoint_and_status_75(sim, number):
    endless = ["time.steps=1e12", "output.checkpoint=false"]
    assert stop_with(sim, number, CAVITY, *endless, output="out", after="lattice.vtkhdf") == 75
    first = record_of(sim.folder / "out")
    assert (first["status"], first["exit_status"]) == ("stopped", 75)
    assert sim.run(CAVITY, *endless, output="out", flags=AT_ONCE, status=75).record["resumed_at"] == [first["steps"]]


def test_an_ensemble_stops_in_the_middle_of_a_step(sim):
    one_step = ["time.dt=300", "stages=[{steps: 1}]"]
    stopped = stop_many_times(sim, ENSEMBLE, *one_step, output="out", stops=3)
    assert stopped.record["steps"] == 0
    resumed = sim.run(ENSEMBLE, *one_step, output="out")
    assert resumed.record["resumed_at"] == [0, 0, 0]
    assert_identical(resumed.folder, sim.run(ENSEMBLE, *one_step).folder)

    endless = ["time.dt=1e6", "stages=[{steps: 1}]", "ensemble.limits.steps=1e15"]
    assert stop_with(sim, signal.SIGTERM, ENSEMBLE, *endless, output="long", after="ensemble.h5") == 75


def test_time_limits_stop_a_run(cpu):
    limited = cpu.run(CAVITY, "time.steps=1e12", flags=["--walltime", "0.5s"], status=75, timeout=120)
    assert (limited.record["status"], limited.record["stopped_by"]) == ("stopped", "the time limit")
    slurm = {"SLURM_JOB_END_TIME": str(int(time.time()) + 1)}
    assert cpu.run(CAVITY, "time.steps=1e12", env=slurm, status=75, timeout=120).record["steps"] > 0
    for enough in ("1h30m", "1:30:00", "1-00:00:00", "2d", "5400"):
        cpu.run(flags=["--walltime", enough], env={"SLURM_JOB_END_TIME": str(int(time.time()) + 3600)})


def truncate(data):
    return data[: len(data) // 2]


def flip_a_bit(data):
    return data[:1000] + bytes([data[1000] ^ 1]) + data[1001:]


@pytest.mark.parametrize("damage", [truncate, flip_a_bit, lambda _: b""], ids=["truncated", "corrupted", "empty"])
def test_a_damaged_checkpoint_falls_back_to_the_previous(cpu, damage):
    folder = stop_many_times(cpu, LATTICE, "output.every=1", "parameters.last=9", output="out", stops=3).folder
    (folder / "checkpoint.bin").write_bytes(damage((folder / "checkpoint.bin").read_bytes()))
    shutil.copytree(folder, cpu.folder / "both")
    resumed = cpu.run(LATTICE, "output.every=1", "parameters.last=9", output="out")
    assert "cannot resume from" in resumed.stderr
    assert resumed.record["resumed_at"] == [1, 2]

    previous = cpu.folder / "both" / "checkpoint.previous.bin"
    previous.write_bytes(damage(previous.read_bytes()))
    restarted = cpu.run(LATTICE, "output.every=1", "parameters.last=9", output="both")
    assert restarted.record["resumed_at"] == []
    assert record_of(cpu.folder / "both.1")["status"] == "stopped"
    assert_identical(resumed.folder, restarted.folder)


@pytest.mark.parametrize("lost", ["observables.csv", "lattice.vtkhdf.part0"])
def test_a_run_that_has_lost_output_starts_again(cpu, lost):
    (cpu.run(output="out", flags=AT_ONCE, status=75).folder / lost).unlink()
    again = cpu.run(output="out")
    assert "has lost" in again.stderr
    assert_identical(again.folder, cpu.run().folder)


def test_a_run_that_cannot_write_stays_readable_and_resumes(cpu):
    rows = ["observe.every=1", "time.steps=3000", "output.checkpoint=0s"]
    whole = cpu.run(CAVITY, *rows)
    limit = 100_000  # above the size of a kernel, which is loaded through a file
    failed = cpu.run(
        CAVITY,
        *rows,
        output="out",
        status=3,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert "File too large" in failed.stderr
    assert (failed.folder / "timing.csv").read_text().endswith("\n")
    assert_frames_are_whole(failed.folder, whole.folder)
    resumed = cpu.run(CAVITY, *rows, output="out")
    assert resumed.record["resumed_at"] != []
    assert_identical(resumed.folder, whole.folder)

    assert "cannot create the output folder" in cpu.run(output="run.yaml/out", status=3).stderr


def test_threads_follow_the_affinity_mask(cpu, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    one_core = {min(os.sched_getaffinity(0))}
    assert "(1 thread)" in cpu.run(preexec_fn=lambda: os.sched_setaffinity(0, one_core)).record["device"]
    assert "cuda" not in cpu.command("devices", env={"CUDA_VISIBLE_DEVICES": ""}).stdout
