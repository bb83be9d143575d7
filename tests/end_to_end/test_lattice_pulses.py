"""The automatic time step follows formulas that change quickly."""

import re

import numpy as np
import pytest

# All else allows a step of 1/320.
DUCT = """\
box: {size: [2, 0.25], periodic: [y]}
time: {end: 1}
lattice:
  spacing: 1/16
  viscosity: 0.01
  max_speed: 1
  faces:
    x-: {type: inlet, velocity: [0*t, 0]}
    x+: {type: outlet}
  scalars: {c: {diffusivity: 1e-4}}
observe:
  interval: 0.05
  values: {dose: mean(c over cells where x > 1), outflow: mean(ux over cells where x > 1.9)}
output: {snapshots: false}
"""
SOURCE = "lattice.scalars.c.source="
INFLOW = "lattice.faces.x-.velocity.0="


@pytest.mark.parametrize(
    ("source", "dose"),
    [
        ("t > 0.5 and t < 0.5013", 0.0013),
        ("exp(-((t - 0.61)/5e-4)^2)", 5e-4 * np.sqrt(np.pi)),
        ("exp(-t/1e-3)", 1e-3),
        ("t % 0.25 < 1e-3", 4e-3),
        ("1 + cos(2*pi*320*t)", 1),
    ],
)
def test_a_brief_source_gives_its_dose(cpu, source, dose):
    assert cpu.run(DUCT, SOURCE + source).table()["dose"][-1] == pytest.approx(dose, rel=0.01)


def test_a_stage_briefer_than_a_step_gives_its_dose(cpu):
    stages = "[{duration: 0.5}, {duration: 0.0013, set: {parameters.q: 1}}, {duration: 0.5, set: {parameters.q: 0}}]"
    run = cpu.run(DUCT, "time={}", "parameters={q: 0}", SOURCE + "q*(t > 0)", f"stages={stages}")
    assert run.table()["dose"][-1] == pytest.approx(0.0013, rel=0.01)


def test_the_outflow_follows_a_pulsing_inlet(cpu):
    table = cpu.run(DUCT, SOURCE + "0*t", INFLOW + "sin(2*pi*t)^2").table()
    np.testing.assert_allclose(table["outflow"], np.sin(2 * np.pi * table["time"]) ** 2, atol=0.015)


def step_for(cpu, setting):
    done = cpu.command("check", cpu.write(DUCT), "--set", setting)
    return float(re.search(r"dt +(\S+)", done.stdout)[1])


@pytest.mark.parametrize(
    "setting",
    [
        SOURCE + "t > 1e-5",
        SOURCE + "min(1e4*t, 1)",
        SOURCE + "step < 3",
        SOURCE + "t == 0",
        SOURCE + "normal(1, 2)*t",
        SOURCE + "1/sqrt(t)",
        SOURCE + "sin(4*pi*t)*(t < 0.502)",
        SOURCE + "abs(t - 2) < 1e-4",
        INFLOW + "min(100*t, 1)",
        INFLOW + "1 + 0.1*sin(8*pi*y - 20*t)",
    ],
)
def test_what_needs_no_shorter_step_gets_none(cpu, setting):
    assert step_for(cpu, setting) == 1 / 320


def test_a_pulse_in_a_few_cells_is_found(cpu):
    assert step_for(cpu, SOURCE + "(abs(x - 1) < 0.04)*(t > 0.5)*(t < 0.501)") <= 0.001 / 100 * (1 + 1e-6)


def test_a_run_is_not_extended_over_a_pulse_with_its_old_step(cpu):
    pulse = SOURCE + "t > 0.5 and t < 0.5013"
    cpu.run(DUCT, pulse, "time.end=0.25", output="run")
    assert cpu.run(DUCT, pulse, output="run").table()["dose"][-1] == pytest.approx(0.0013, rel=0.01)


def test_a_pulse_too_brief_for_any_step_is_refused(cpu):
    assert "give time.dt" in cpu.run(DUCT, SOURCE + "abs(t - 0.5) < 1e-9", status=2).stderr
