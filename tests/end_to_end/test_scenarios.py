"""The scenarios that ship with sim, and the manual. tools/test runs the examples with sim test."""

import re

import pytest
from conftest import ROOT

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


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
@pytest.mark.parametrize("scenario", EXAMPLES + BENCHMARKS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_scenario_compiles_for_a_gpu(cpu, scenario, architecture):
    done = cpu.command("compile", scenario, "--arch", architecture)
    if "without the CUDA toolkit" in done.stderr:
        pytest.skip("built without CUDA")
    assert done.returncode == 0, done.stderr


def test_reference_page_is_current(cpu):
    assert (ROOT / "docs" / "reference.md").read_text() == cpu.command("reference").stdout


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda path: path.name
)
def test_links_in_the_manual_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_scenario_in_the_readme_runs(cpu):
    text = re.search(r"```yaml\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    assert cpu.run(text).record["expectations"][0]["passed"]
