"""The output folder, its files, and running again."""

import os
import pty
import resource
import subprocess

import h5py
import numpy as np
import pytest
from batch_support import wait_until
from conftest import CAVITY


def test_a_finished_run_leaves_its_record_and_self_contained_files(sim):
    run = sim.run(CAVITY, "output.every=8")
    names = {"run.json", "scenario.yaml", "timing.csv", "observables.csv", "lattice.vtkhdf", "lattice_2d.vtkhdf"}
    assert {path.name for path in run.folder.iterdir()} == names | {"checkpoint.bin"}
    record = run.record
    assert (record["status"], record["backend"], record["steps"], record["format_version"]) == (
        "done",
        sim.backend,
        20,
        1,
    )
    assert record["rate"]["lattice"] == pytest.approx(16 * 16 * 20 / record["seconds"]["stepping"])
    assert set(record["seconds"]) >= {"total", "setup", "compile", "stepping", "output"}
    with h5py.File(run.folder / "lattice.vtkhdf") as file:
        velocity = file["VTKHDF/PointData/velocity"]
        assert (velocity.shape, velocity.dtype, velocity.is_virtual) == ((4, 1, 16, 16, 3), np.float32, False)
        assert list(file["step"]) == [0, 8, 16, 20]
        assert file["VTKHDF/Steps/Values"][:] == pytest.approx(file["step"][:] * record["dt"])
        assert file.attrs["format_version"] == 1


@pytest.mark.parametrize(
    ("size", "name"),
    [([2, 1.5, 1], "lattice"), ([2, 1.5], "lattice_2d"), ([2, 0.25, 1], "lattice_2d"), ([0.25, 1.5, 1], "lattice_2d")],
    ids=str,
)
def test_vtk_reads_each_frame_at_the_right_places(cpu, size, name):
    reader = pytest.importorskip("vtkmodules.vtkIOHDF").vtkHDFReader()
    to_numpy = pytest.importorskip("vtkmodules.util.numpy_support").vtk_to_numpy
    run = cpu.run(f"""
box: {{size: {size}, origin: {[1, 2, 3][: len(size)]}}}
time: {{dt: 0.001, steps: 3}}
lattice: {{spacing: 0.25, viscosity: 1, initial: {{velocity: [x, y, z], pressure: z}}}}
""")
    reader.SetFileName(str(run.folder / f"{name}.vtkhdf"))
    reader.UpdateInformation()
    assert reader.GetNumberOfSteps() == 2
    for frame in (1, 0):
        reader.SetStep(frame)
        reader.Update()
        image = reader.GetOutput()
        assert reader.GetTimeValue() == pytest.approx(0.003 * frame)
        for field in ("velocity", "pressure", "mask"):
            assert np.array_equal(
                to_numpy(image.GetPointData().GetArray(field)).ravel(), run.field(field)[frame].ravel()
            )
    points = np.array([image.GetPoint(i) for i in range(image.GetNumberOfPoints())])
    assert run.field("velocity")[0].reshape(-1, 3) == pytest.approx(points, abs=1e-5)


def test_running_again_destroys_nothing(cpu):
    first = cpu.run(output="out")
    before = {path.name: path.read_bytes() for path in first.folder.iterdir()}
    assert "already holds this run" in cpu.run(output="out", flags=["--threads", "64"]).stdout
    assert not (cpu.folder / "out.1").exists()

    cpu.run(output="out/", flags=["--fresh"])
    cpu.run(CAVITY, "parameters.U=0.5", output="out")
    assert {path.name: path.read_bytes() for path in (cpu.folder / "out.1").iterdir()} == before
    assert (cpu.folder / "out.2" / "run.json").exists()


def test_a_file_swapped_for_another_of_the_inputs_makes_another_run(cpu):
    cpu.write("x,y,z\n1,1,1\n", "a.csv")
    cpu.write("x,y,z\n2,2,2\n", "b.csv")
    scenario = """
box: {size: [9, 9, 9]}
time: {dt: 0.01, steps: 0}
particles: {types: {A: {}}, create: [{type: A, file: a.csv}, {type: A, file: b.csv}, {type: A, file: a.csv}]}
"""
    cpu.run(scenario, output="out")
    swapped = cpu.run(scenario, "particles.create.2.file=b.csv", output="out")
    assert list(swapped.particles("position")[0, :, 0]) == [1, 2, 2]


def test_a_finished_run_exits_as_it_did_then(cpu):
    failing = "expect=[{value: energy, equals: 9}]"
    cpu.run(CAVITY, failing, output="out", status=1)
    assert "already holds this run" in cpu.run(CAVITY, failing, output="out", status=1).stderr


def test_folders_that_are_not_ours_to_use_are_refused(cpu):
    (cpu.folder / "thesis").mkdir()
    cpu.write("{}", "thesis/run.json")
    assert "not a run" in cpu.run(output="thesis", flags=["--fresh"], status=2).stderr
    assert "holds the input" in cpu.run(cpu.run(output="out").folder / "scenario.yaml", output="out", status=2).stderr

    process = cpu.start(CAVITY, "time.steps=1e12", output="live", stdout=subprocess.DEVNULL)
    try:
        wait_until((cpu.folder / "live" / "run.json").exists)
        assert "in use" in cpu.run(output="live", flags=["--fresh"], status=2).stderr
    finally:
        process.kill()
        process.wait()
    assert cpu.run(output="live").record["status"] == "done"


def test_the_output_folder_is_named_after_the_scenario_or_is_relative_to_it(cpu):
    (cpu.folder / "cases").mkdir()
    scenario = cpu.write(CAVITY, "cases/lid é.yaml")
    cpu.command("--config", scenario)
    cpu.command("--config", scenario, "--set", "output={directory: here, snapshots: false, checkpoint: false}")
    assert (cpu.folder / "out" / "lid é" / "lattice.vtkhdf").exists()
    assert {path.suffix for path in (cpu.folder / "cases" / "here").iterdir()} == {".json", ".yaml", ".csv"}


def test_a_write_that_fails_ends_the_run_with_the_cause(cpu):
    cpu.run()
    limit = 60_000  # above the size of a kernel, which is loaded through a file
    run = cpu.run(
        CAVITY, "output.every=1", status=3, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert "File too large" in run.stderr
    assert run.record["status"] == "failed"


def test_progress_is_a_bar_on_a_terminal_and_plain_lines_in_a_log(cpu):
    ours, theirs = pty.openpty()
    process = cpu.start(CAVITY, output="bar", stdout=subprocess.DEVNULL, stderr=theirs)
    assert process.wait() == 0
    drawn = os.read(ours, 4096).decode()
    assert all(part in drawn for part in ("\r", "[#", "%", "MLUPS", "left"))

    process = cpu.start(CAVITY, "time.steps=1e12", output="log", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    try:
        line = next(line for line in process.stdout if b"left" in line)
    finally:
        process.kill()
        process.wait()
    assert b"MLUPS" in line
    assert line.decode().rstrip("\n").isprintable()
