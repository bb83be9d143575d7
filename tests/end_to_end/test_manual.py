"""The README and the pages under docs/."""

import json
import re

import pytest
import yaml
from conftest import ROOT
from make_lattice_inputs import sphere, write_stl

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = [
    pytest.param(text, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, text in enumerate(re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL))
    if not text.startswith("# .github")
]

# A part of a scenario is laid over each of these in turn, until one fits.
FLOW = "time: {steps: 2}\nlattice: {spacing: 0.125, viscosity: 0.05, max_speed: 1}\nobserve: {values: {u: 1}}\n"
GAS = "time: {dt: 0.001, steps: 2}\nparticles: {types: {A: {}}, create: [{type: A, random: 9, min_distance: 1}]}\n"
HOSTS = [
    FLOW + "box: {size: [2, 1], periodic: []}",
    FLOW + "box: {size: [3, 1, 1], periodic: []}",
    GAS + "box: {size: [9, 9, 9]}",
]


def laid_over(host, part):
    if not (isinstance(host, dict) and isinstance(part, dict)):
        return part
    return host | {key: laid_over(host.get(key), value) for key, value in part.items()}


def completed(sim, host, part):
    """Gives a small value to each name that the part leaves to the reader."""
    scenario = laid_over(yaml.load(host, yaml.BaseLoader), part) | {"expect": []}
    if "stages" in part:
        del scenario["time"]
    while True:
        checked = sim.command("check", sim.write(json.dumps(scenario)))
        missing = re.search(r"(?:unknown name|no parameter) '(\w+)'", checked.stderr)
        if not missing or missing[1] in scenario.setdefault("parameters", {}):
            return checked, json.dumps(scenario)
        scenario["parameters"][missing[1]] = 0.2


@pytest.mark.parametrize("text", BLOCKS)
def test_yaml_example_runs(cpu, text):
    part = yaml.load(text, yaml.BaseLoader)
    if "time" in part:
        assert cpu.run(text).stderr == ""
        return
    write_stl(cpu.folder / "wing.stl", 400 * sphere(8))
    tries = [completed(cpu, host, part) for host in HOSTS]
    fitting = [scenario for checked, scenario in tries if checked.returncode == 0]
    assert fitting, [checked.stderr for checked, _ in tries]
    cpu.run(fitting[0])


def test_reference_page_is_current(cpu):
    assert (ROOT / "docs" / "reference.md").read_text() == cpu.command("reference").stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
