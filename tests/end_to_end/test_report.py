"""sim report."""

import base64
import io
import json
import re
import shutil
import subprocess

import lxml.html
import numpy as np
import pytest
from conftest import CAVITY, ROOT
from PIL import Image

HOSTILE = "<script>alert('&amp;')</script>"

# Moves the first slider to its start, and says what the browser then shows.
PROBE = """<script>onload = () => {
  const shown = () => [...document.querySelectorAll('.film')].map(
    film => [...film.querySelectorAll('.frame')].filter(frame => frame.offsetWidth > 0).map(frame => frame.alt));
  const before = shown();
  const slider = document.querySelector('.film input');
  slider.value = 0;
  slider.dispatchEvent(new Event('input'));
  document.title = JSON.stringify({before, after: shown(), label: document.querySelector('output').value,
    broken: [...document.images].filter(image => image.naturalWidth == 0).length,
    curve: document.querySelector('.curve').getBoundingClientRect().width});
}</script>"""


def page_of(sim, run):
    done = sim.command("report", run.folder)
    assert done.returncode == 0, done.stderr
    return lxml.html.parse(run.folder / "report.html").getroot()


def rows_of(page, title):
    (section,) = page.xpath("//section[h2 = $title]", title=title)
    return [[cell.text_content() for cell in row] for row in section.iter("tr")]


def pixels_of(url):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.removeprefix("data:image/png;base64,")))))


def read_off(figure):
    """The first curve's heights, in the units that the labels at the plot's left give."""
    ticks = [(float(text.get("y")) - 4, float(text.text)) for text in figure.xpath(".//text[@text-anchor = 'end']")]
    heights = re.findall(r"[ML]\S+ ([\d.]+)", figure.find_class("curve")[0].get("d"))
    return np.polyval(np.polyfit(*zip(*ticks, strict=True), 1), np.array(heights, float))


def test_page_holds_verdicts_and_curves_and_keeps_names_as_text(cpu):
    checks = "expect=[{value: energy, between: [0, 1]}, {value: step < 1, equals: 1}]"
    run = cpu.run(CAVITY + f"description: {json.dumps(HOSTILE)}", checks, "observe.every=4", status=1, output="<b>&é x")
    assert "sim report" in run.stdout
    page = page_of(cpu, run)
    assert [row[:2] for row in rows_of(page, "Verdicts")[1:]] == [["pass", "energy"], ["FAIL", "step < 1"]]
    assert page.findtext(".//h1") == "<b>&é x"
    assert HOSTILE in [paragraph.text for paragraph in page.iter("p")]
    assert len(page.findall(".//script")) == 1
    assert all(link.startswith("data:") for _, _, link, _ in page.iterlinks())
    energy = run.table()["energy"]
    assert read_off(page.find_class("plot")[0]) == pytest.approx(energy, abs=0.01 * energy.max())
    assert [row[0] for row in rows_of(page, "Where the time went")] == list(run.record["seconds"])


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_draws_the_page_and_its_slider_picks_the_frame(cpu):
    run = cpu.run(CAVITY, "output.every=5")
    page_of(cpu, run)
    probed = cpu.write((run.folder / "report.html").read_text() + PROBE, "probed.html")
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    shown = subprocess.check_output(["chromium", *flags, f"--user-data-dir={cpu.folder}/browser", probed.as_uri()])
    seen = json.loads(lxml.html.fromstring(shown).findtext(".//title"))
    assert seen["before"] == [["t = 0.0625"]] * 2
    assert seen["after"] == [["t = 0"], ["t = 0.0625"]]
    assert (seen["label"], seen["broken"]) == ("t = 0", 0)
    assert seen["curve"] > 300


def test_stability_map_and_survival_curve_follow_the_systems(cpu):
    grid = "ensemble.grid={a0: {values: [1.01, 1.9, 2.3]}, e0: {values: [0, 0.01]}}"
    run = cpu.run(ROOT / "scenarios/ensemble/megno_map.yaml", grid, "expect=[]")
    page = page_of(cpu, run)
    assert dict(rows_of(page, "Systems")[1:])["done"] == "4"
    brightness = pixels_of(page.find(".//image").get("href")).sum(axis=-1, dtype=int)
    assert brightness.shape == (2, 3)
    assert brightness[:, 0].min() > 2 * brightness[:, 1:].max()
    assert read_off(page.find_class("plot")[0])[[0, -1]] == pytest.approx([1, 4 / 6], abs=0.005)


def test_sweep_has_a_curve_for_each_value_of_its_second_key(cpu):
    sweep = "sweep: {parameters.U: [0.2, 0.4, 0.8], time.steps: [5, 9]}\nresults: {lid: {value: U*step}}"
    page = page_of(cpu, cpu.run(CAVITY + sweep))
    assert len(rows_of(page, "Members")) == 7
    assert [span.text for span in page.find_class("legend")[0]] == ["time.steps = 5", "time.steps = 9"]
    assert read_off(page.find_class("plot")[0]) == pytest.approx([1, 2, 4], abs=0.02)


def test_a_failed_run_has_a_page_and_another_folder_has_none(cpu):
    run = cpu.run(CAVITY, "parameters.U=30", status=3)
    assert page_of(cpu, run).findtext(".//pre") == run.record["error"]
    assert cpu.command("report", cpu.folder).returncode == 2
