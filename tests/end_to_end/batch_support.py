"""Scenarios that hold every kind of state, and a comparison of runs that owes nothing to sim diff."""

import json
import subprocess
import time

import h5py
import numpy as np

# An absorbing outlet, a force that looks back a step, an average, a slice, a result and an `until`.
LATTICE = """\
parameters: {U: 1, last: 900}
box: {size: [4, 2], periodic: []}
lattice:
  spacing: 0.125
  viscosity: 0.05
  max_speed: 2.5
  collision: regularized
  faces:
    x-: {type: inlet, velocity: [U*(1 + 0.1*sin(stage_time)), 0]}
    x+: {type: outlet}
  masks:
    post: {type: wall, where: (x - 1)^2 + (y - 0.9)^2 < 0.1}
compute: {precision: single}
observe: {every: 7, values: {drag: post.force_x, energy: lattice.kinetic_energy}}
output:
  every: 25
  streams:
    line: {slice: {y: 1}, every: 10, save: [velocity]}
    mean: {average: [velocity], from: 0.2, every: 400}
results: {mean_drag: {value: drag, reduce: mean, from: 0.1}}
stages:
  - {steps: 800, until: change(energy) < 0.02, check_every: 90}
  - {steps: last, set: {parameters.U: 0.8}}
"""

# Lists with two cutoffs and exclusions, bonds, masses that differ, a barostat, origins and an averaged table.
PARTICLES = """\
parameters: {T: 1, last: 500}
box: {size: [9, 9, 9]}
time: {dt: 0.002}
particles:
  types: {A: {mass: "uniform(1, 2)"}, B: {mass: 1}}
  create:
    - {type: A, chains: 10, length: 8, spacing: 1, bond: link}
    - {type: B, random: 150, min_distance: 1, temperature: 1}
  pairs:
    soft: {types: [A, B], energy: 30*(1.4 - r)^2, cutoff: 1.4}
    short: {types: [B, B], energy: 30*(1.1 - r)^2, cutoff: 1.1}
    own: {types: [A, A], energy: 30*(1.1 - r)^2, cutoff: 1.1}
  exclude: bonds
  bonds: {link: {potential: harmonic, k: 50, r0: 1}}
  integrator: {method: nose_hoover, temperature: T, tau: 0.2, pressure: 1}
observe:
  every: 7
  values: {temperature: particles.temperature, msd: particles.msd}
  tables: {structure: {rdf: [B, B], max: 2, bins: 10, from: 0.1}}
output: {every: 25}
results: {spread: {value: msd, reduce: slope, from: 0.7}}
stages:
  - {steps: 300}
  - {steps: last, set: {parameters.T: 1.5}}
"""

# Steps of each system's own choosing, events, and systems that stop.
ENSEMBLE = """\
parameters: {last: 40}
time: {dt: 0.05}
ensemble:
  systems: 40
  bodies:
    star: {mass: 1, radius: 0.05}
    b: {mass: 2e-3, a: 1, e: 0.05, inc: 90*deg, mean_anomaly: "uniform(0, 2*pi)"}
    c: {mass: 2e-3, a: "uniform(1.15, 1.6)", e: 0.1, inc: 90*deg}
  monitors: {transit: {action: log}, close_encounter: {hill_radii: 1}}
observe: {every: 7, values: {active: ensemble.active}}
output: {every: 25}
results: {left: {value: active, reduce: mean}}
stages:
  - {duration: 10}
  - {duration: last}
"""

SCENARIOS = {"lattice": LATTICE, "particles": PARTICLES, "ensemble": ENSEMBLE}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def record_of(folder):
    return json.loads((folder / "run.json").read_text())


def snapshot_files(folder):
    return sorted(path.name for path in folder.iterdir() if path.suffix in (".vtkhdf", ".h5md", ".h5"))


def datasets(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, item: found.update({name: item[()]}) if isinstance(item, h5py.Dataset) else None)
    return found


def assert_identical(folder, reference):
    tables = [{path.name: path.read_bytes() for path in each.glob("*.csv")} for each in (folder, reference)]
    assert len(tables[0].pop("timing.csv").splitlines()) == len(tables[1].pop("timing.csv").splitlines())
    assert tables[0] == tables[1]
    assert snapshot_files(folder) == snapshot_files(reference)
    for name in snapshot_files(reference):
        ours, theirs = (
            {key: data.tobytes() for key, data in datasets(each / name).items()} for each in (folder, reference)
        )
        assert ours == theirs
    for key in ("status", "steps", "time", "results"):
        assert record_of(folder)[key] == record_of(reference)[key]
    assert [path.name for path in folder.iterdir() if ".part" in path.name or path.suffix == ".tmp"] == []


def assert_frames_are_whole(folder, reference):
    """Each snapshot file that is there holds the first frames of the reference."""
    for name in snapshot_files(folder) if folder.exists() else []:
        whole = datasets(reference / name)
        for key, data in datasets(folder / name).items():
            assert np.array_equal(data, whole[key][: len(data)], equal_nan=True), (name, key)


def assert_survives_checkpoint(sim, scenario, short, whole, *sets):
    sim.run(scenario, short, *sets, output="resumed")
    resumed = sim.run(scenario, whole, *sets, output="resumed")
    assert resumed.record["resumed_at"]
    assert_identical(resumed.folder, sim.run(scenario, whole, *sets).folder)


def stop_with(sim, number, scenario, *sets, output, after="checkpoint.bin", env=None):
    """Sends a signal once a file has appeared, and returns the exit status."""
    process = sim.start(scenario, *sets, output=output, stdout=subprocess.DEVNULL, env=env)
    try:
        wait_until(lambda: (sim.folder / output / after).exists() or process.poll() is not None)
        process.send_signal(number)
        return process.wait(timeout=120)
    finally:
        process.kill()
