"""check, compile, bench and devices, and the kernel cache behind them."""

import json
import statistics
import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, CAVITY


def entries(cache):
    return sorted(path for path in cache.rglob("*") if path.is_file())


def test_check_reports_every_file_and_writes_nothing(cpu):
    done = cpu.command("check", cpu.write("box: 1", "bad.yaml"), "absent.yaml", cpu.write(CAVITY))
    assert done.returncode == 2
    assert "bad.yaml:1:" in done.stderr
    assert "absent.yaml" in done.stderr
    for fact in ("16 x 16 = 256", "0.003125", "0.524", "0.0866", "single", "memory"):
        assert fact in done.stdout
    assert {path.name for path in cpu.folder.iterdir()} == {"bad.yaml", "run.yaml"}


def test_a_compiled_scenario_runs_with_other_numbers_and_no_compiler(cpu):
    cache = {"SIM_CACHE_DIR": str(cpu.folder / "cache")}
    no_compiler = cache | {"PATH": ""}
    assert "sim compile" in cpu.run(env=no_compiler, status=3).stderr
    assert cpu.command("compile", "run.yaml", "--backend", "cpu", env=cache).returncode == 0
    cpu.run(CAVITY, "parameters={N: 40, U: 0.3}", "lattice.viscosity=0.02", env=no_compiler)


def test_a_damaged_or_unwritable_cache_only_costs_time(sim):
    cache = sim.folder / "cache"
    expected = sim.run(env={"SIM_CACHE_DIR": str(cache)}).table()["energy"][-1]
    assert entries(cache)
    for entry in entries(cache):
        entry.write_bytes(entry.read_bytes()[:-100] + b"damage" * 20)
    for folder in (cache, sim.write("", "file") / "cache"):
        assert sim.run(env={"SIM_CACHE_DIR": str(folder)}).table()["energy"][-1] == expected


def test_bench_gives_the_median_and_writes_no_run(sim):
    done = sim.command("bench", sim.write(CAVITY), "--backend", sim.backend, "--json", "rates.json")
    assert "MLUPS" in done.stdout
    (result,) = json.loads((sim.folder / "rates.json").read_text())["benchmarks"]
    assert (result["backend"], result["elements"], result["steps"]) == (sim.backend, 256, 20)
    assert result["rate"]["lattice"] == statistics.median(result["runs"])
    assert not (sim.folder / "out").exists()


@pytest.mark.parametrize("command", [["schema"], ["reference"], ["example", "cavity"]])
def test_printing_to_a_full_disk_fails(command):
    with Path("/dev/full").open("w") as full:
        assert subprocess.run([BINARY, *command], stdout=full, check=False).returncode == 3


def test_devices_lists_the_cpu_and_its_limits(cpu):
    listing = cpu.command("devices").stdout
    assert listing.startswith("cpu")
    assert "1024 threads" in listing


def test_a_launch_of_several_tasks_that_mpi_does_not_see_is_refused(cpu):
    run = cpu.run(env={"OMPI_COMM_WORLD_SIZE": "4", "LSAN_OPTIONS": "detect_leaks=0"}, status=2)
    assert "MPI sees only this task" in run.stderr
    assert not run.folder.exists()
    assert cpu.run(env={"SLURM_STEP_NUM_TASKS": "1"}).record["status"] == "done"
