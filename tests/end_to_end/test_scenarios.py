"""The scenarios that ship with sim. tools/test runs the examples with sim test."""

import json
import re
import subprocess
import sys

import pytest
import yaml
from benchmarks import BENCHMARKS as TIMED
from conftest import BINARY, ROOT, thorough
from sim_commands import set_flags
from survey_cases import CASES, scenario_of

BENCHMARKS = sorted((ROOT / "scenarios" / "benchmarks").glob("*.yaml"))
CAVITY = ROOT / "scenarios" / "benchmarks" / "cavity.yaml"
EXAMPLES = [path for path in sorted((ROOT / "scenarios").glob("*/*.yaml")) if path not in BENCHMARKS]


def test_benchmark_runs_at_a_small_size(sim):
    energy = sim.run(CAVITY, "parameters.N=32", "time.steps=600").table()["energy"]
    assert energy[0] == 0
    assert 0 < energy[1] < energy[2] < 0.5


def test_benchmark_fits_in_90_bytes_a_cell(cpu):
    facts = cpu.command("check", CAVITY).stdout
    assert re.search(r"precision +single", facts)
    assert float(re.search(r"([\d.]+) bytes an element", facts)[1]) <= 90


# With the benchmarks, these use each engine and most of its kinds of kernel.
REPRESENTATIVE = {"capsules", "transits", "pythagorean", "gray_scott", "vicsek", "stiffening_angles", "heated_cavity"}
REPRESENTATIVE |= {"sphere_array", "drop", "gel", "cell_sorting", "spheroid"}


# No source depends on the architecture, so the benchmarks stand for all on the older one.
@pytest.mark.parametrize(
    ("scenario", "architecture"),
    [
        *((path, "sm_90") for path in BENCHMARKS),
        *((path, "sm_90") if path.stem in REPRESENTATIVE else thorough(path, "sm_90") for path in EXAMPLES),
        *((path, "sm_80") if path == CAVITY else thorough(path, "sm_80") for path in BENCHMARKS),
    ],
    ids=lambda value: value if isinstance(value, str) else f"{value.parent.name}-{value.stem}",
)
def test_scenario_compiles_for_a_gpu(cpu, scenario, architecture):
    done = cpu.command("compile", scenario, "--arch", architecture)
    if "without the CUDA toolkit" in done.stderr:
        pytest.skip("built without CUDA")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", [name for name in TIMED if not TIMED[name][0].startswith("large/")])
def test_what_the_benchmark_tool_runs_is_valid(cpu, name):
    scenario, *assignments = TIMED[name]
    done = cpu.command("check", CAVITY.parent / f"{scenario}.yaml", *set_flags(assignments))
    assert done.returncode == 0, done.stderr


def test_every_survey_scenario_has_a_case_and_is_valid(cpu):
    assert {scenario_of(name) for name in CASES} == set((CAVITY.parent / "survey").glob("*.yaml"))
    done = cpu.command("check", *(scenario_of(name) for name, case in CASES.items() if not case.input))
    assert done.returncode == 0, done.stderr


def test_survey_runs_a_case_from_its_input_file(cpu):
    figures = cpu.folder / "survey.json"
    flags = ["--sim", BINARY, "--only", "large_input", "--scale", "0.022", "--json", figures]
    subprocess.run([sys.executable, ROOT / "tools" / "survey.py", *flags], check=True)
    runs = json.loads(figures.read_text())["large_input"]
    assert [(runs[size]["elements"], runs[size]["failed_expectations"]) for size in ("small", "large")] == [
        (13**3, []),
        (28**3, []),
    ]
    table = subprocess.check_output([sys.executable, ROOT / "tools" / "survey_table.py", figures], text=True)
    assert table.splitlines()[2].startswith("| `large_input` | 22,000 |")


def test_every_example_is_built_in_under_its_stem(cpu):
    listed = [line.split()[0] for line in cpu.command("example").stdout.splitlines()]
    assert sorted(listed) == sorted({path.stem for path in EXAMPLES})
    for path in EXAMPLES:
        printed = cpu.command("example", path.stem).stdout
        assert printed == path.read_text()
        assert cpu.command("check", cpu.write(printed)).returncode == 0
    assert "'cavity'" in cpu.command("example", "cavty").stderr


def test_schema_takes_every_scenario_and_no_misspelt_one(cpu):
    jsonschema = pytest.importorskip("jsonschema")
    schema = json.loads(cpu.command("schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    for path in (ROOT / "scenarios").rglob("*.yaml"):
        validator.validate(yaml.safe_load(path.read_text()))
    for text in ("latice: {}", "lattice: {collision: trd}", "time: {steps: 1, end: 1}", "box: {size: 1}", "seed: [1]"):
        assert not validator.is_valid(yaml.safe_load(text)), text
