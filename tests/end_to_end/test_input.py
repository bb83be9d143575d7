"""Bad input is refused before any work, and untidy input gives the tidy input's result."""

import re

import pytest
from conftest import CAVITY, HAS_GPU


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("viscosity:", "viscocity:", 6, "Did you mean 'viscosity'?"),
        ("  viscosity: 0.01\n", "  viscosity: 0.01\n  viscosity: 0.02\n", 7, "repeated"),
        ("  max_speed: 1\n", "  max_speed: 1\n  dt: 1\n", 8, "It belongs under 'time'"),
        ("  viscosity: 0.01\n", "", 4, "'lattice.viscosity' is missing"),
        ("0.01", "-0.01", 6, "must be positive"),
        ("0.01", "0.01 - x", 6, "must be positive"),
        ("0.01", "0,01", 6, "decimals with a point"),
        ("0.01", "1/0", 6, "must be finite"),
        ("0.01", "", 6, "has no value"),
        ("0.01", "[1, 2]", 6, "single value"),
        ("0.01", "dt", 6, "derived from this value"),
        ("1/N", "1/M", 5, "unknown name 'M'"),
        ("1/N", "0.3", 5, "must divide the box"),
        ("regularized", "regularised", 8, "Did you mean 'regularized'?"),
        ("  collision: regularized", "  scalars: {c: {secrete: {A: 1}}}", 8, "needs 'particles'"),
        ("  collision: regularized", "  stencil: D3Q19", 8, "the box is 2-D"),
        ("periodic: []", "periodic: [y]", 10, "periodic axis"),
        ("periodic: []", "periodic: false", 2, "`[]` closes the box"),
        ("[U, 0]", "(U, 0)", 10, "square brackets"),
        ("  viscosity:", "  \u00a0viscosity:", 6, "no-break space"),
        ("observe:", "description: Cavity: small\nobserve:", 11, "colon in quotes"),
        ("[U, 0]", "[U]", 10, "needs 2 components"),
        ("[U, 0]", "[U, 0, 1]", 10, "third component"),
        ("[U, 0]", "[min(t, 1), 0]", 10, 'velocity: ["min(t, 1)", 0]}'),
        ("[U, 0]", "[sqrt(x - 0.5), 0]", 10, "must be finite"),
        ("steps: 20", "steps: 2.5", 3, "whole number"),
        ("steps: 20", "steps: 20, end: 1", 3, "not both"),
        ("steps: 20", "steps:20", 3, "space after the colon"),
        ("N: 16", "N: 2*N", 1, "depends on itself"),
        ("N: 16", "N: 16, unused: 1 +", 1, "the formula ends"),
        ("lattice.kinetic_energy", "ux", 12, "mean(ux over cells)"),
        ("lattice.kinetic_energy", "mean(ux over cell)", 12, "Did you mean 'cells'?"),
        ("lattice.kinetic_energy", "count(ux > 0 over cells)", 12, "count(cells where ux < 0)"),
        ("lattice.kinetic_energy", '"probe(ux, 2, 0)"', 12, "inside the box"),
        ("observe:", "output: {checkpoint: soon}\nobserve:", 11, "a duration such as 30s"),
        ("observe:", "output: {directory: ~/runs}\nobserve:", 11, "write the path in full"),
        ("observe:", "expect: [energy > 0]\nobserve:", 11, "Its keys are: value, equals"),
        ("observe:", "stages: [{steps: 1}]\nobserve:", 3, "cannot be given with 'stages'"),
        ("observe:", "expect: [{value: energie, equals: 1}]\nobserve:", 11, "Did you mean 'energy'?"),
        ("observe:", "output: {save: [velocty]}\nobserve:", 11, "Did you mean 'velocity'?"),
        ("observe:", "  masks: {a: {type: wall, where: x < 2}}\nobserve:", 11, "walls cover every cell"),
        ("observe:", "  masks: {a: {type: wall, where: x - 1}}\nobserve:", 11, "expected a condition"),
        ("observe:", "  masks: {a: {type: wall, where: x < 0.1, viscosity: 1}}\nobserve:", 11, "does not apply"),
        ("time: {steps: 20}", "stages: [{steps: 1, set: {box.size: [2, 2]}}]", 3, "fixed for the whole run"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(cpu, old, new, line, cause):
    assert old in CAVITY
    run = cpu.run(CAVITY.replace(old, new), status=2)
    assert f"run.yaml:{line}:" in run.stderr
    assert cause in run.stderr
    assert not run.folder.exists()
    assert cpu.command("check", "run.yaml").returncode == 2


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--set", "lattice.viscosty=1"], "Did you mean 'viscosity'?"),
        (["--set", "parameters.n=8"], "Did you mean 'N'?"),
        (["--set", "box.size.2=1"], "has no item '2'"),
        (["--set", "seed"], "PATH=VALUE"),
        (["--set", "parameters.x=1", "--set", "lattice.viscosity=x"], "could mean two things"),
        (["--threads", "1025"], "1 to 1024 threads"),
        (["--blocks", "0"], "1 to 2147483647 blocks"),
        (["--walltime", "1 week"], "expected a duration"),
        (["--set", "N=8"], "its path is 'parameters.N'"),
        (["--set", "compute.backend=gpu"], "auto, cuda, cpu"),
        (["--nonsense"], "--nonsense"),
        (["other.yaml"], "sim --config run.yaml"),
    ],
)
def test_a_bad_flag_is_refused(cpu, flags, cause):
    assert cause in cpu.run(CAVITY, flags=flags, status=2).stderr


@pytest.mark.parametrize("cells", [10**6, 10**9])
def test_a_job_too_large_for_memory_is_refused_with_the_amount(sim, cells):
    run = sim.run(CAVITY, f"parameters.N={cells}", status=2)
    assert re.search(r"[\d.e+]+ [TP]B of memory", run.stderr)
    assert not run.folder.exists()


def test_a_missing_gpu_is_an_error(cpu):
    absent = cpu.run(backend="auto", flags=["--device", "99"], status=3)
    assert ("no GPU 99" if HAS_GPU else "no CUDA device") in absent.stderr
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    assert "no CUDA device" in cpu.run(backend="cuda", env=hidden, status=3).stderr
    assert cpu.run(backend="auto", env=hidden).record["backend"] == "cpu"


@pytest.mark.parametrize(
    "untidy",
    [
        "\ufeff" + CAVITY.replace("\n", "\r\n"),
        "# A title\n\n---\n" + CAVITY.replace("\n", "  \n\n"),
        CAVITY.replace("regularized", "Regularized").replace("viscosity", "Viscosity").replace("y+", "Y+"),
        CAVITY.replace("0.01", "'1E-2'").replace("20", "020").replace("[U, 0]", "[U, 0, 0]"),
        CAVITY.replace("{type: wall, ", "{<<: {type: wall, velocity: [9, 9]}, "),
    ],
)
def test_untidy_input_gives_the_same_result(cpu, untidy):
    assert cpu.run(untidy).table()["energy"][-1] == cpu.run(CAVITY).table()["energy"][-1]


def test_an_error_in_a_utf16_scenario_is_at_its_place(cpu):
    path = cpu.write(CAVITY.replace("viscosity", "viscosty"))
    expected = cpu.run(path, status=2).stderr
    path.write_text(path.read_text(), encoding="utf-16")
    assert "run.yaml:6:3:" in expected
    assert cpu.run(path, status=2).stderr == expected


def test_overrides_replace_maps_and_rivals_and_are_recorded(cpu):
    run = cpu.run(CAVITY, "observe.values={top: lattice.max_speed}", "time.end=0.05", "box.size.0=2")
    assert list(run.table()) == ["step", "time", "top"]
    assert run.field("mask").shape == (2, 1, 16, 32)
    assert cpu.run(run.folder / "scenario.yaml").table()["top"][-1] == run.table()["top"][-1]


def test_no_name_reaches_generated_code(cpu):
    scenario = CAVITY.replace("U", "lid_speed")
    masks = "lattice.masks={'*/ evil(); /*': {type: fluid, where: x < lid_speed/2}}"
    assert cpu.command("compile", cpu.write(scenario), "--set", masks, "--keep-source", "source").returncode == 0
    sources = [path.read_text() for path in (cpu.folder / "source").glob("*.c*")]
    assert sources
    assert not any("evil" in text or "lid_speed" in text for text in sources)


DIMER = """\
box: {size: [9, 9]}
time: {dt: 0.01}
particles:
  types: {A: {}}
  create: [{positions: [[1, 1], [2*L, 1]]}]
  bonds: {link: {potential: harmonic, k: 1, r0: 1, members: [[0, 1]]}}
"""


@pytest.mark.parametrize("number", [0, 1])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("particles.bonds.link: {energy: r}", "with 1 bonds"),
        ("particles.bonds: {link: {energy: r, members: [[0, 1]]}}", "with 1 bonds"),
        ("particles.bonds.link: {energy: r, members: [[1, 0]]}", "cannot change 'particles.bonds.link.members'"),
        ("particles.create.0.temperature: 1", "cannot change 'particles.create'"),
    ],
)
def test_no_stage_changes_or_drops_a_fixed_list(cpu, number, change, expected):
    stages = ["{steps: 1}", "{steps: 1}"]
    stages[number] = f"{{steps: 1, set: {{{change}}}}}"
    scenario = cpu.write(DIMER + f"stages: [{', '.join(stages)}]")
    done = cpu.command("check", scenario, "--set", "parameters.L=1")
    assert expected in done.stdout + done.stderr
