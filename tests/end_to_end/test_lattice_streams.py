"""Slices, sub-boxes and averages, and starting from an earlier run."""

import h5py
import numpy as np
import pytest

FLOW = """
parameters: {N: 10}
box: {size: [2.4, 2, 1.6], origin: [-1, 0, 3], periodic: [x]}
time: {dt: 0.02, steps: 40}
lattice:
  spacing: 2/N
  viscosity: 0.1
  density: 5
  collision: regularized
  faces: {y+: {velocity: [0.3, 0, 0.1]}}
  scalars: {T: {diffusivity: 0.05, initial: 20 + x, values: {z-: 25}}}
observe: {values: {energy: lattice.kinetic_energy, heat: mean(T over cells)}}
"""
STREAMS = """output={every: 1, streams: {
  mid: {slice: {y: 1.5}, every: 10, save: [velocity, T]},
  corner: {box: {origin: [-0.6, 1, 3], size: [1, 9, 0.4]}, interval: 0.4},
  steady: {average: [velocity, T], from: 0.3}}}"""


def stream(run, name, field):
    with h5py.File(run.folder / f"{name}.vtkhdf") as file:
        return file[f"VTKHDF/PointData/{field}"][:], file["VTKHDF"].attrs["Origin"]


def test_streams_are_parts_and_averages_of_the_whole(sim):
    run = sim.run(FLOW, STREAMS)
    mid, origin = stream(run, "mid", "velocity")
    assert np.array_equal(mid, run.field("velocity")[::10, :, 7:8])
    assert origin == pytest.approx([-0.9, 1.5, 3.1])
    corner, origin = stream(run, "corner", "T")
    assert np.array_equal(corner, run.field("T")[::20, :2, 5:, 2:7])
    assert origin == pytest.approx([-0.5, 1.1, 3.1])
    for field in ("velocity", "T"):
        expected = run.field(field)[15:].mean(axis=0, keepdims=True, dtype=float)
        assert stream(run, "steady", field)[0] == pytest.approx(expected, rel=1e-6, abs=1e-8)


def test_an_average_may_begin_after_a_run_is_extended(cpu):
    short = cpu.run(FLOW, STREAMS, "time.steps=10", output="parts")
    assert "after the end of the run" in short.stderr
    assert np.isnan(stream(short, "steady", "T")[0]).all()
    parts = cpu.run(FLOW, STREAMS, output="parts")
    assert parts.record["resumed_at"] == [10]
    assert cpu.command("diff", parts.folder, cpu.run(FLOW, STREAMS).folder).returncode == 0


@pytest.mark.parametrize(("change", "status"), [("T.initial: 3", 2), ("T: {diffusivity: 0.1, values: {z-: 25}}", 0)])
def test_a_stage_may_replace_a_scalar_but_not_its_start(cpu, change, status):
    stages = f"stages=[{{steps: 2}}, {{steps: 2, set: {{lattice.scalars.{change}}}}}]"
    assert cpu.command("check", cpu.write(FLOW), "--set", "time={dt: 0.02}", "--set", stages).returncode == status


def test_a_run_goes_on_from_an_earlier_one(sim):
    whole = sim.run(FLOW, "time.steps=200").table()
    first = sim.run(FLOW, "time.steps=100", output="first").table()
    second = sim.run(FLOW, "time.steps=100", "lattice.initial={from: first}").table()
    finer = sim.run(FLOW, "time={dt: 0.005, steps: 400}", "parameters.N=20", "lattice.initial={from: first}").table()
    for name in ("energy", "heat"):
        assert second[name][0] == pytest.approx(first[name][-1], rel=1e-6)
        assert second[name][-1] == pytest.approx(whole[name][-1], rel=2e-3)
        assert finer[name][-1] == pytest.approx(whole[name][-1], rel=0.1)


def test_the_solids_of_an_earlier_run_do_not_dilute_its_fluid(sim):
    rock = ["time.steps=0", "lattice.masks={rock: {type: wall, staircase: true, where: abs(x) < 0.4 and y < 1}}"]
    sim.run(
        FLOW, *rock, "lattice.initial.pressure=0.2", "lattice.scalars.T.initial=y > 1 or abs(x) > 0.4", output="first"
    )
    finer = sim.run(FLOW, *rock, "parameters.N=20", "lattice.initial={from: first}")
    fluid = finer.field("mask") == 0
    assert finer.field("T")[fluid] == pytest.approx(1, abs=1e-4)
    assert finer.field("pressure")[fluid] == pytest.approx(0.2, rel=1e-4)


@pytest.mark.parametrize(
    ("earlier", "message"),
    [
        ("box.origin.0=0", "is a run in another box"),
        ("output.save=[velocity]", "did not save 'pressure'"),
        ("output.snapshots=false", "has no lattice.vtkhdf"),
    ],
)
def test_an_earlier_run_that_does_not_fit_is_refused(cpu, earlier, message):
    cpu.run(FLOW, earlier, output="first")
    assert message in cpu.run(FLOW, "lattice.initial={from: first}", status=2).stderr


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("output.streams={a: {slice: {z: 0}}}", "is outside the box"),
        ("output.streams={a: {from: 0.1}}", "does not apply without 'average'"),
        ("output.streams={a: {save: [t]}}", "cannot be 't'"),
        ("output.streams={../a: {}}", "names a file"),
        ("output.streams={lattice: {}}", "would take the name of another file"),
        ("lattice.scalars.T.values={x-: 1}", "must name a solid mask, or a face"),
        ("lattice.scalars={speed: {diffusivity: 1}}", "means something else"),
        ("lattice.scalars.T.diffusivity=T - 22", "must be positive"),
        ("lattice.faces.y-={type: inlet}", "needs a velocity"),
        ("lattice.faces.y-={type: outlet, velocity: [0, 1, 0]}", "does not apply to the type outlet"),
        ("lattice.acceleration=[shear_rate, 0, 0]", "only in a viscosity"),
        ("lattice.masks={a: {type: porous, where: x > 0}}", "permeability' is missing"),
        ("lattice.masks={a: {type: slip, where: x^2 + (y - 1)^2 < 0.4}}", "curved or slanted"),
        ("lattice.two_phase={surface_tension: 1, initial: 2}", "a number from 0 to 1"),
    ],
)
def test_settings_that_cannot_be_honoured_are_refused(cpu, setting, message):
    assert message in cpu.run(FLOW, setting, status=2).stderr
