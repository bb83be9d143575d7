"""The Slurm scripts, against stand-ins for sbatch and scontrol that note their arguments."""

import os
import signal
import subprocess

import pytest
from batch_support import record_of, wait_until
from conftest import BINARY, CAVITY, ROOT, launcher

SWEEP = CAVITY + "sweep: {seed: [1, 2, 3]}\n"


def start(cpu, script, *arguments, **slurm):
    for name in ("sbatch", "scontrol"):
        cpu.write('#!/bin/sh\nprintf "%s\\n" "$@" > "$0.called"\n', name).chmod(0o755)
    env = os.environ | {"PATH": f"{cpu.folder}:{os.environ['PATH']}", "SIM": str(BINARY), "SLURM_JOB_ID": "9"} | slurm
    return subprocess.Popen([ROOT / "tools" / script, *arguments], cwd=cpu.folder, env=env, stdout=subprocess.DEVNULL)


def arguments_of(cpu, command):
    note = cpu.folder / f"{command}.called"
    return note.read_text().splitlines() if note.exists() else None


@pytest.mark.parametrize(
    ("number", "asked"), [(signal.SIGUSR1, ["requeue", "9"]), (signal.SIGTERM, None)], ids=["warned", "cancelled"]
)
def test_a_job_is_requeued_unless_it_is_cancelled(cpu, number, asked):
    job = start(cpu, "slurm-job", cpu.write(CAVITY), "--backend", "cpu", "--set", "time.steps=1e12", "--output", "out")
    try:
        wait_until((cpu.folder / "out" / "run.json").exists)
    finally:
        job.send_signal(number)
    assert job.wait() == 75
    assert record_of(cpu.folder / "out")["status"] == "stopped"
    assert arguments_of(cpu, "scontrol") == asked


def test_an_array_has_a_task_for_each_member(cpu):
    scenario = cpu.write(SWEEP, "my sweep.yaml").name
    assert start(cpu, "slurm-array", "--time=5", scenario, "--walltime", "0s", "--output", "out").wait() == 0
    array, time, script, *arguments = arguments_of(cpu, "sbatch")
    assert (array, time) == ("--array=0-2", "--time=5")
    assert start(cpu, script, *arguments, SLURM_ARRAY_JOB_ID="7", SLURM_ARRAY_TASK_ID="2").wait() == 75
    assert arguments_of(cpu, "scontrol") == ["requeue", "7_2"]
    assert record_of(cpu.folder / "out" / "2")["status"] == "stopped"


def test_several_tasks_share_a_job_through_srun(cpu):
    cpu.write(f'#!/bin/sh\nshift\nexec {" ".join(launcher(2))} "$@"\n', "srun").chmod(0o755)
    scenario = cpu.write("time: {steps: 100}\nobjects: {few: {count: 99, fields: {q: 1}}}\n")
    assert start(cpu, "slurm-job", scenario, "--walltime", "0s", "--output", "out", SLURM_NTASKS="2").wait() == 75
    assert record_of(cpu.folder / "out")["ranks"] == 2
    assert arguments_of(cpu, "scontrol") == ["requeue", "9"]
    assert start(cpu, "slurm-job", scenario, SLURM_NTASKS="2", SLURM_ARRAY_TASK_ID="0").wait() == 2
