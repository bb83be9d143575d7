"""sim test, sim diff and sim info."""

import resource
import shutil
import subprocess
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from batch_support import record_of, wait_until
from conftest import BINARY, CAVITY

PASSING = CAVITY + "expect: [{value: energy, between: [0, 1]}]\n"


def copy_of(run, name="copy"):
    return shutil.copytree(run.folder, run.folder.with_name(name))


def test_diff_names_the_worst_element_and_heeds_the_tolerance(cpu):
    run = cpu.run(CAVITY, "output.every=5")
    again = cpu.run(CAVITY, "output.every=5", flags=["--threads", "8"])
    assert "Identical" in cpu.command("diff", run.folder, again.folder).stdout
    with h5py.File(again.folder / "lattice.vtkhdf", "r+") as file:
        velocity = file["VTKHDF/PointData/velocity"]
        largest = np.abs(velocity[:]).max()
        velocity[3, 0, 5, 7, 1] += 1e-3 * largest
        velocity[1, 0, 2, 2, 0] += 1e-4 * largest
    done = cpu.command("diff", run.folder, again.folder)
    assert done.returncode == 1
    assert "lattice.vtkhdf: VTKHDF/PointData/velocity, frame 3, element [0, 5, 7, 1]" in done.stderr
    for flags, status in [
        (["--tolerance", "0.9e-3"], 1),
        (["--tolerance", "1.1e-3"], 0),
        (["--absolute", 1.1e-3 * largest], 0),
        (["--only", "observables,pressure"], 0),
        (["--only", "velocity"], 1),
        (["--only", "observabels"], 1),
        (["--tolerance", "-1"], 2),
    ]:
        assert cpu.command("diff", run.folder, again.folder, *flags).returncode == status, flags


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda rows: rows[:-1], "has 5 rows against 4"),
        (lambda rows: [*rows[:3], rows[3].rsplit(",", 1)[0] + ",nan", *rows[4:]], "energy, row 2 (step 10)"),
        (lambda rows: [rows[0].replace("energy", "heat"), *rows[1:]], "is only in"),
        (lambda rows: [*rows[:-1], rows[-1].replace("20,", "21,", 1)], "step, row 4"),
    ],
    ids=["short", "nan", "column", "step"],
)
def test_no_tolerance_hides_a_table_that_does_not_match(cpu, edit, message):
    run = cpu.run(CAVITY, "observe.every=5")
    table = copy_of(run) / "observables.csv"
    table.write_text("\n".join(edit(table.read_text().splitlines())) + "\n")
    done = cpu.command("diff", run.folder, table.parent, "--tolerance", "10")
    assert done.returncode == 1
    assert message in done.stdout


def test_diff_sees_attributes_and_columns_that_share_a_name(cpu):
    run = cpu.run()
    other = copy_of(run)
    for folder, last in ((run.folder, 2), (other, 3)):
        (folder / "twice.csv").write_text(f"x,count,count\n0,1,{last}\n")
    with h5py.File(other / "lattice.vtkhdf", "r+") as file:
        file["VTKHDF"].attrs["Origin"] += 1
        file["VTKHDF"].attrs["Type"] = "Other"
    report = cpu.command("diff", run.folder, other).stdout
    for line in ("count#2, row 0", "VTKHDF/Origin", "VTKHDF/Type is [ImageData] against [Other]"):
        assert line in report


def test_diff_reports_missing_files_and_refuses_other_folders(cpu):
    run = cpu.run()
    (copy_of(run) / "lattice.vtkhdf").unlink()
    assert "lattice.vtkhdf is only in" in cpu.command("diff", run.folder, "copy").stderr
    assert "has shape" in cpu.command("diff", run.folder, cpu.run(CAVITY, "parameters.N=8").folder).stdout
    assert cpu.command("diff", run.folder, cpu.folder).returncode == 2


@pytest.mark.memory_cap
def test_diff_streams_a_frame_that_is_larger_than_its_memory(cpu):
    folders = [cpu.run().folder, cpu.run().folder]
    for value, folder in enumerate(folders):
        with h5py.File(folder / "large.h5", "w") as file:
            file["time"] = [0.0]
            file.create_dataset("q", (1, 5000, 7001), "f8", chunks=(1, 10, 7001))[0, 4321, 7000] = value
    limit = 250_000_000
    done = cpu.command("diff", *folders, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)))
    assert "q, frame 0, element [4321, 7000]: 0 against 1" in done.stderr
    assert "1 of 35005000" in done.stderr


def test_a_suite_gives_a_verdict_for_each_scenario(cpu):
    (cpu.folder / "suite" / "deep").mkdir(parents=True)
    cpu.write(PASSING, "suite/good.yaml")
    cpu.write(PASSING + "sweep: {seed: [1, 2]}\n", "suite/deep/good.yml")
    odd = 'a<b> & "c\x01"'
    cpu.write(CAVITY + "expect: [{value: energy, equals: 9}]\n", f"suite/{odd}.yaml")
    cpu.write("box: 1", "suite/broken.yaml")
    arguments = ["test", "suite", "--backend", "cpu", "--jobs", "2", "--output", "suite/out", "--junit", "xml/all.xml"]
    for _ in range(2):
        done = cpu.command(*arguments)
        assert done.returncode == 1
        assert "2 of 4 passed" in done.stdout
    assert (cpu.folder / "suite" / "out" / "good.1" / "run.json").exists()
    suite = ElementTree.parse(cpu.folder / "xml" / "all.xml").find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["4", "1", "1"]
    verdicts = {case.get("name"): [child.tag for child in case] for case in suite}
    assert verdicts == {odd.replace("\x01", "?"): ["failure"], "broken": ["error"], "deep/good": [], "good": []}
    assert "expected 9" in suite.find("testcase/failure").get("message")

    assert cpu.command("test", "suite/good.yaml", "suite/deep", "--backend", "cpu").returncode == 0
    assert cpu.command("test", "suite/broken.yaml").returncode == 2
    assert cpu.command("test", cpu.write(CAVITY), "--backend", "cpu", "--strict").returncode == 1
    assert "holds no scenario" in cpu.command("test", "xml").stderr


def test_ending_a_suite_stops_its_runs(cpu):
    folder = cpu.folder / "all" / "run"
    arguments = ["test", cpu.write(CAVITY), "--backend", "cpu", "--set", "time.steps=1e12", "--output", folder.parent]
    with subprocess.Popen([BINARY, *arguments]) as suite:
        try:
            wait_until((folder / "run.json").exists)
        finally:
            suite.kill()
    wait_until(lambda: record_of(folder)["status"] == "stopped")
    assert (folder / "checkpoint.bin").exists()


def test_a_baseline_is_held_to_the_scenarios_own_comparison(cpu):
    scenario = cpu.write(PASSING)

    def judge(*sets, baseline="base"):
        overrides = [part for assignment in sets for part in ("--set", assignment)]
        return cpu.command("test", scenario, "--backend", "cpu", "--baseline", baseline, *overrides)

    missing = judge()
    assert (missing.returncode, "no baseline" in missing.stdout) == (1, True)
    assert cpu.command("test", scenario, "--backend", "cpu", "--output", "base").returncode == 0
    assert judge().returncode == 0
    assert "differs from the baseline" in judge("parameters.U=0.999").stdout
    assert judge("parameters.U=0.999", "compare={tolerance: 1e-2, only: [observables]}").returncode == 0
    assert judge("parameters.U=0.999", "compare={tolerance: 1e-4, only: [observables]}").returncode == 1
    assert judge(baseline="out/test/").returncode == 2


def test_info_says_what_a_folder_holds(cpu):
    stopped = cpu.run(PASSING, output="out", flags=["--walltime", "0s"], status=75)
    listing = cpu.command("info", stopped.folder).stdout
    assert all(part in listing for part in ("stopped", "2 of 20", "checkpoint.bin: step 2", "[1, 1, 16, 16, 3]"))
    cpu.run(PASSING, output="out")
    (stopped.folder / "checkpoint.previous.bin").write_bytes(b"x" * 100)
    listing = cpu.command("info", stopped.folder).stdout
    assert all(
        part in listing for part in ("done", "pass", "2 rows of step, time, energy", "[2, 1, 16, 16, 3]", "damaged")
    )
    assert cpu.command("info", cpu.folder).returncode == 2
