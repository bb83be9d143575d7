"""Sweeps, whole and by member."""

import csv
import itertools
import os
import re
import subprocess
from pathlib import Path

import pytest
from batch_support import SCENARIOS, assert_identical, record_of, wait_until
from conftest import BINARY, CAVITY, ROOT

PLAIN = CAVITY + "results: {final: {value: energy}}\n"
SWEEP = PLAIN + "sweep: {parameters.U: [1, -0.5], lattice.viscosity: [0.01, 0.02, 0.04]}\n"


def summary(folder):
    with (folder / "summary.csv").open() as file:
        return list(csv.DictReader(file))


def test_each_member_is_the_run_that_its_values_give(sim):
    sim.run(PLAIN)
    sweep = sim.run(SWEEP, env={"PATH": ""} if sim.backend == "cpu" else {})
    assert (sweep.record["status"], sweep.record["members"]) == ("done", 6)
    combinations = itertools.product([1, -0.5], [0.01, 0.02, 0.04])
    for member, (row, (speed, viscosity)) in enumerate(zip(summary(sweep.folder), combinations, strict=True)):
        alone = sim.run(PLAIN, f"parameters.U={speed}", f"lattice.viscosity={viscosity}")
        assert_identical(sweep.folder / str(member), alone.folder)
        assert (int(row["member"]), row["status"]) == (member, "done")
        assert (float(row["parameters.U"]), float(row["lattice.viscosity"])) == (speed, viscosity)
        assert float(row["final"]) == alone.record["results"]["final"]


@pytest.mark.parametrize("engine", SCENARIOS)
def test_members_that_share_the_cores_give_the_bits_that_they_give_in_turn(sim, engine):
    values = "sweep={seed: [1, 2, 3], parameters.last: [30, 4]}"
    in_turn, together = (sim.run(SCENARIOS[engine], values, flags=["--cpu-threads", cores]) for cores in (1, 4))
    for member in map(str, range(6)):
        assert_identical(together.folder / member, in_turn.folder / member)
    assert summary(together.folder) == summary(in_turn.folder)


def test_members_that_share_the_cores_hold_each_kernel_open_once(cpu):
    values = "sweep={time.steps: [1, 1e9, 1e9]}"
    process = cpu.start(PLAIN, values, output="out", env=os.environ | {"OMP_NUM_THREADS": "2"})
    try:
        wait_until(lambda: all((cpu.folder / f"out/{member}/run.json").exists() for member in (1, 2)))
        search = ["find", f"/proc/{process.pid}/fd", "-lname", "*sim-kernel*"]
        paths = subprocess.run(search, capture_output=True, text=True, check=False).stdout.split()
        assert 0 < len(paths) == len({Path(path).read_bytes() for path in paths})
    finally:
        process.kill()
        process.wait()


def test_a_signal_stops_every_member_that_is_running(sim):
    values = "sweep={time.steps: [1, 1e9, 1e9, 1e9, 2]}"
    process = sim.start(PLAIN, values, output="out", env=os.environ | {"OMP_NUM_THREADS": "3"})
    try:
        wait_until(lambda: all((sim.folder / f"out/{member}/run.json").exists() for member in (1, 2, 3)))
        process.terminate()
        assert process.wait(timeout=120) == 75
    finally:
        process.kill()
    assert [row["status"] for row in summary(sim.folder / "out")] == ["done", *["stopped"] * 3, "pending"]
    assert all((sim.folder / f"out/{member}/checkpoint.bin").exists() for member in (1, 2, 3))


def test_members_whose_particles_divide_run_in_turn(cpu):
    tissue = ROOT / "scenarios/benchmarks/large/tissue.yaml"
    sweep = cpu.run(
        tissue, "stages=[{steps: 50}]", "expect=[]", "sweep={seed: [1, 2, 3, 4]}", flags=["--cpu-threads", 4]
    )
    speakers = re.findall(r"^member (\d)", sweep.stdout, re.MULTILINE)
    assert speakers == sorted(speakers)
    assert set(speakers) == set("0123")


def test_separate_processes_share_one_summary(cpu):
    whole = cpu.run(SWEEP)
    cpu.run(SWEEP, output="array", flags=["--member", "4"])
    assert [row["status"] for row in summary(cpu.folder / "array")] == ["pending"] * 4 + ["done", "pending"]
    arguments = cpu.arguments(SWEEP, [], cpu.folder / "together")
    jobs = [subprocess.Popen([BINARY, *arguments, "--member", str(member), "--quiet"]) for member in range(6)]
    assert [job.wait() for job in jobs] == [0] * 6
    assert summary(cpu.folder / "together") == summary(whole.folder)
    assert record_of(cpu.folder / "together")["status"] == "done"


def test_a_sweep_resumes_and_never_mixes_scenarios(cpu):
    stopped = cpu.run(SWEEP, output="out", flags=["--walltime", "0s"], status=75)
    assert [row["status"] for row in summary(stopped.folder)] == ["stopped"] + ["pending"] * 5
    finished = summary(cpu.run(SWEEP, output="out").folder)
    assert finished == summary(cpu.run(SWEEP).folder)
    assert record_of(stopped.folder / "0")["resumed_at"] == [1]

    cpu.run(SWEEP, "parameters.N=8", output="out")
    assert summary(cpu.folder / "out.1") == finished
    cpu.run(SWEEP, "parameters.N=12", output="out", flags=["--member", "1"])
    assert [row["status"] for row in summary(stopped.folder)] == ["pending", "done"] + ["pending"] * 4
    assert record_of(stopped.folder / "1.1")["status"] == "done"


def test_a_member_that_fails_does_not_stop_the_rest(cpu):
    sweep = cpu.run(SWEEP, "expect=[{value: U, between: [-1, 0]}]", "lattice.viscosity=0.01", status=1)
    assert [row["exit_status"] for row in summary(sweep.folder)] == ["1", "0"]
    assert sweep.stderr.startswith("error: member 0: expectation failed")


def test_text_stays_text_in_the_summary(cpu):
    sweep = cpu.run(PLAIN, 'sweep={description: ["=1+1", "a, \\"b\\""]}')
    assert [row["description"] for row in summary(sweep.folder)] == ["'=1+1", 'a, "b"']


@pytest.mark.parametrize(
    ("sweep", "flags", "message"),
    [
        ("{seed: 1}", [], "must be a list"),
        ("{parameters.UU: [1]}", [], "Did you mean 'U'"),
        ("{lattice.viscosity: [0.01, -1]}", [], "viscosity"),
        ("{output.directory: [a]}", [], "cannot vary"),
        ("{seed: [1, 2]}", ["--member", "2"], "from 0 to 1"),
        ("{}", ["--member", "0"], "has no 'sweep'"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_member_runs(cpu, sweep, flags, message):
    run = cpu.run(f"{CAVITY}sweep: {sweep}\n", flags=flags, status=2)
    assert message in run.stderr
    assert not run.folder.exists()


def test_check_lists_the_members(cpu):
    listing = cpu.command("check", cpu.write(SWEEP)).stdout
    assert "a sweep of 6 members" in listing
    assert "Member 5 (parameters.U = -0.5, lattice.viscosity = 0.04)" in listing
