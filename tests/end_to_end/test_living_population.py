"""Particles that divide and go, and what reads a run of them."""

import csv

import numpy as np
import pytest
from batch_support import assert_identical
from living_support import distances, frame_of, terms_of

BRANCHING = """\
parameters: {birth: 0.02, death: 0.005}
box: {size: [30, 30, 30]}
time: {dt: 1, steps: 100}
particles:
  types: {A: {}}
  create: [{random: 2000}]
kernels:
  live: {over: A, code: "if uniform(0, 1) < birth { divide() }; if uniform(0, 1) < death { remove() }"}
observe: {every: 10, values: {count: particles.count, counted: count(A), mass: sum(mass over A)}}
output: {snapshots: false}
"""

# Everything at once: chains that lose members, bonds that come and go, species, a face that removes, and two stages.
TISSUE = """\
box: {size: [7, 7, 7], periodic: [x, y]}
time: {dt: 0.01}
parameters: {stiffness: 10}
particles:
  types: {A: {}, B: {mass: 2}}
  create:
    - {type: A, chains: 8, length: 6, spacing: 0.8, bond: link, angle: bend, temperature: 1}
    - {type: B, random: 12, temperature: 1}
  pairs:
    aa: {types: [A, A], energy: 5*(1 - r)^2, cutoff: 1}
    ab: {types: [A, B], energy: 5*(1 - r)^2, cutoff: 1}
    bb: {types: [B, B], energy: 5*(1 - r)^2, cutoff: 1}
  exclude: angles
  bonds:
    link: {potential: harmonic, k: stiffness + id % 3, r0: 0.8, half_life: 1,
           form: {types: [A, B], within: 1.2, rate: 5, max_per_particle: 3}}
  angles: {bend: {potential: cosine, k: 1}}
  faces: {z-: {type: remove}}
  species: {S: {initial: x, fluxes: [{types: [A, B], kind: fick, k: 1, cutoff: 1.5}]}}
  fields: {founder: id}
  integrator: {method: bussi, temperature: 1, tau: 0.5}
kernels:
  live:
    over: particles
    every: 3
    code: |
      mass += 0.2*(1 - mass)
      if type == B and uniform(0, 1) < 0.08 { divide() }
      if uniform(0, 1) < 0.01 { remove() }
stages: [{steps: 40}, {steps: 50, set: {parameters.stiffness: 20}}]
observe:
  every: 10
  values: {count: particles.count, temperature: particles.temperature, pairs: particles.pair_energy,
           bonds: particles.bond_energy, angles: particles.angle_energy,
           stiffness: sum(abs(k - id % 3 - stiffness) over link), span: sum(end_to_end over chains)}
output: {every: 10}
"""


def test_growth_is_exponential_at_the_set_rates(sim):
    table = sim.run(BRANCHING).table()
    # A Galton-Watson process, with this mean and variance of the offspring in a step.
    mean = 0.995 * 1.02
    variance = 0.995 * (0.98 + 4 * 0.02) - mean**2
    growth = mean ** table["step"]
    spread = np.sqrt(2000 * variance * growth * (growth - 1) / (mean * (mean - 1)))
    assert np.all(np.abs(table["count"] - 2000 * growth) <= 4 * spread)
    np.testing.assert_array_equal(table["counted"], table["count"])


def test_a_run_goes_on_after_the_last_particle_has_gone(sim):
    run = sim.run(BRANCHING, "parameters.death=0.3", "output={every: 50}")
    assert run.table()["count"][-1] == run.table()["mass"][-1] == 0
    assert np.all(run.particles("id")[-1] == -1)


def test_lists_by_type_are_made_after_many_particles_have_gone(sim):
    # There are more types than a vector has lanes, and the survivors just fill their last group of slots.
    run = sim.run("""\
box: {size: [14, 14]}
time: {dt: 0.01, steps: 60}
compute: {precision: double}
particles:
  types: {A: {}, B: {}, C: {}, D: {}, E: {}, F: {}, G: {}, H: {}, I: {}}
  create: [{type: A, crystal: sc, repeat: [16, 16], temperature: 4}]
  pairs: {core: {types: [A, A], energy: 3*(1.2 - r)^2, cutoff: 1.2}}
kernels: {cull: {over: A, every: 5, code: "if id >= 128 { remove() }"}}
observe: {values: {energy: particles.pair_energy}}
""")
    apart = distances(frame_of(run, "position"), 14)[np.triu_indices(128, 1)]
    assert run.table()["energy"][-1] == pytest.approx(np.sum(3 * np.maximum(1.2 - apart, 0) ** 2), rel=1e-10)


@pytest.mark.parametrize("axes", [2, 3])
def test_division_leaves_two_touching_halves(sim, axes):
    # One is in the open, one at a periodic face and one against a wall.
    places = np.array([[5, 5, 5], [0.01, 2, 2], [7, 0.1, 7]])[:, :axes]
    velocities = np.array([[1, 2, 3], [0, 1, 0], [-1, 0, 0]])[:, :axes] * 1e-6
    run = sim.run(f"""\
box: {{size: {[10] * axes}, periodic: [x]}}
time: {{dt: 1e-9, steps: 1}}
particles:
  types: {{A: {{mass: 3, radius: 0.8, charge: 2}}}}
  create: [{{positions: {places.tolist()}, velocities: {velocities.tolist()}}}]
  species: {{S: {{initial: 1 + id}}}}
  fields: {{age: 7}}
kernels: {{split: {{over: A, code: divide()}}}}
""")
    assert run.particles("id").tolist() == [[0, 1, 2, -1, -1, -1], [0, 1, 2, 3, 4, 5]]
    radius = 0.8 / 2 ** (1 / axes)
    for name, value in {"mass": 1.5, "charge": 1, "radius": radius, "age": 7, "S": [0.5, 1, 1.5] * 2}.items():
        np.testing.assert_allclose(frame_of(run, name), value, rtol=1e-14)
    np.testing.assert_allclose(frame_of(run, "velocity")[:, :axes], np.tile(velocities, (2, 1)), rtol=1e-14)
    mothers, daughters = np.split((frame_of(run, "position") + 10 * frame_of(run, "image"))[:, :axes], 2)
    np.testing.assert_allclose(np.linalg.norm(mothers - daughters, axis=1), 2 * radius, rtol=1e-12)
    np.testing.assert_allclose((mothers + daughters) / 2, places, atol=1e-12)


def test_a_face_removes_each_particle_in_the_step_that_it_crosses(sim):
    run = sim.run("""\
box: {size: [10, 10], periodic: [x]}
time: {dt: 0.1, steps: 60}
particles:
  types: {A: {}}
  create: [{random: 200, velocity: [0, -1]}]
  faces: {y-: {type: remove}}
  forces: {tag: {force: [id*1e-3, 0]}}
output: {every: 1, save: [force]}
""")
    heights = run.particles("position")[0, :, 1]
    for step, ids in enumerate(run.particles("id")):
        np.testing.assert_array_equal(ids[ids >= 0], np.flatnonzero(heights > 0.1 * step))
    np.testing.assert_allclose(frame_of(run, "force")[:, 0], frame_of(run, "id") * 1e-3)


def test_energies_follow_the_particles_and_terms_that_are_there(sim):
    run = sim.run(TISSUE)
    table, all_bonds, all_angles = run.table(), terms_of(run), terms_of(run, "angles")
    assert 64 < table["count"][-1] < run.particles("id").max()  # it outgrew its first arrays, and lost some
    assert len(all_angles[-1]) < len(all_angles[0]) / 2
    assert not table["stiffness"].any()
    for frame, (bonds, angles) in enumerate(zip(all_bonds, all_angles, strict=True)):
        ids, positions = frame_of(run, "id", frame), frame_of(run, "position", frame)
        assert np.all(np.diff(ids) > 0)
        assert len(ids) == table["count"][frame]
        assert np.isin(bonds, ids).all()
        joined = np.eye(len(ids))
        first, second = np.searchsorted(ids, bonds).T
        joined[first, second] = joined[second, first] = 1
        apart = distances(positions, np.array([7, 7, 1e9]))
        energy = (5 * np.maximum(1 - apart, 0) ** 2)[joined @ joined == 0].sum() / 2
        assert table["pairs"][frame] == pytest.approx(energy, rel=1e-9)

        bending = 0
        for a, b, c in np.searchsorted(ids, angles).reshape(-1, 3):
            assert joined[a, b]
            assert joined[b, c]
            bending += 1 + (apart[a, b] ** 2 + apart[b, c] ** 2 - apart[a, c] ** 2) / (2 * apart[a, b] * apart[b, c])
        assert table["angles"][frame] == pytest.approx(bending, rel=1e-9)
        chains = frame_of(run, "chain", frame)
        links = [np.diff(positions[chains == chain], axis=0) for chain in range(8)]
        ends = [(link - [7, 7, 0] * np.rint(link / 7)).sum(axis=0) for link in links]
        assert table["span"][frame] == pytest.approx(np.linalg.norm(ends, axis=1).sum(), rel=1e-9)
        kinetic = frame_of(run, "mass", frame) @ (frame_of(run, "velocity", frame) ** 2).sum(axis=1)
        assert table["temperature"][frame] == pytest.approx(kinetic / (3 * len(ids)), rel=1e-9)
        founders = frame_of(run, "founder", frame)
        np.testing.assert_array_equal(founders[ids < 60], ids[ids < 60])
        assert np.all(founders[ids >= 60] >= 48)


def test_bits_do_not_depend_on_launches_cadence_or_stops(sim):
    whole = sim.run(TISSUE)
    other = sim.run(TISSUE, "observe.every=7", "output.every=45", flags=["--cpu-threads", "2", "--blocks", "3"])
    for name in ("position", "velocity", "S", "id"):
        np.testing.assert_array_equal(frame_of(other, name), frame_of(whole, name))
    assert terms_of(other)[-1] == terms_of(whole)[-1]

    arguments = [*sim.arguments(TISSUE, [], sim.folder / "stopped"), "--walltime", "0s"]
    stops = 0
    while sim.command(*arguments).returncode == 75:
        stops += 1
        if stops == (30 if sim.backend == "cpu" else 4):
            break
    assert len(sim.run(TISSUE, output="stopped").record["resumed_at"]) >= 4
    assert_identical(sim.folder / "stopped", whole.folder)


def test_cells_that_divide_in_a_fluid_keep_the_momentum_and_all_secrete(sim):
    table = sim.run("""\
box: {size: [4, 4]}
time: {dt: 0.02, steps: 40}
lattice: {spacing: 0.5, viscosity: 2, density: 3, scalars: {c: {diffusivity: 1, secrete: {A: 0.3}}}}
particles:
  types: {A: {mass: 8}}
  create: [{random: 10, velocity: [0.5, 0.1*cos(id)]}]
  coupling: {method: friction, friction: 5, substeps: 2}
kernels: {split: {over: A, every: 10, code: divide()}}
observe:
  every: 10
  values:
    count: particles.count
    carried: sum(mass*vx over A)
    flowing: sum(density*ux over cells)/4
    secreted: sum(c over cells)/4
compute: {precision: double}
""").table()
    assert table["count"].tolist() == [10, 20, 40, 80, 160]
    assert table["flowing"][-1] > 10
    np.testing.assert_allclose(table["carried"] + table["flowing"], 40, rtol=1e-9)
    np.testing.assert_allclose(np.diff(table["secreted"]), 0.3 * 0.2 * table["count"][:-1], rtol=1e-9)


def test_a_finished_run_grows_on_to_a_later_end(sim):
    sets = ["output={every: 20}", "particles.create.0.random=50"]
    sim.run(BRANCHING, *sets, "time.steps=50", output="extended")
    extended = sim.run(BRANCHING, *sets, output="extended")
    assert extended.record["resumed_at"] == [50]
    assert_identical(extended.folder, sim.run(BRANCHING, *sets).folder)


def test_other_programs_and_runs_read_a_changing_population(cpu):
    run = cpu.run(TISSUE)
    ids, positions, bonds = frame_of(run, "id"), frame_of(run, "position"), terms_of(run)[-1]
    assert run.particles("id").shape[1] == run.table()["count"].max()
    assert cpu.command("report", run.folder).returncode == 0
    done = cpu.command("export", run.folder, "--format", "csv", "--time", "0.9", "--output", "last.csv")
    assert done.returncode == 0, done.stderr
    with (cpu.folder / "last.csv").open() as file:
        assert [(int(row["id"]), float(row["x"])) for row in csv.DictReader(file)] == [
            *zip(ids, positions[:, 0], strict=True)
        ]

    sequel = cpu.run(
        TISSUE, f"particles.create=[{{file: {run.folder}}}]", "stages=[{steps: 0}]", "particles.species.S={}"
    )
    np.testing.assert_array_equal(frame_of(sequel, "S"), frame_of(run, "S"))
    np.testing.assert_allclose(frame_of(sequel, "position"), positions, atol=1e-12)
    np.testing.assert_array_equal(terms_of(sequel)[0], np.searchsorted(ids, bonds))

    universe = pytest.importorskip("MDAnalysis").Universe.empty(run.particles("id").shape[1])
    universe.load_new(str(run.folder / "particles.h5md"), convert_units=False)
    np.testing.assert_allclose(universe.trajectory[-1].positions[: len(ids)], positions, rtol=1e-6)

    reader = pytest.importorskip("vtkmodules.vtkIOHDF").vtkHDFReader()
    to_numpy = pytest.importorskip("vtkmodules.util.numpy_support").vtk_to_numpy
    reader.SetFileName(str(run.folder / "particles.vtkhdf"))
    for frame in (0, 4, 9):
        reader.UpdateInformation()
        reader.SetStep(frame)
        reader.Update()
        data = reader.GetOutput()
        np.testing.assert_array_equal(to_numpy(data.GetPoints().GetData()), frame_of(run, "position", frame))
        np.testing.assert_array_equal(to_numpy(data.GetPointData().GetArray("type")), frame_of(run, "species", frame))
        lines = to_numpy(data.GetLines().GetConnectivityArray()).reshape(data.GetNumberOfLines(), 2)
        np.testing.assert_array_equal(frame_of(run, "id", frame)[lines], terms_of(run)[frame])
        np.testing.assert_array_equal(to_numpy(data.GetLines().GetOffsetsArray()), 2 * np.arange(len(lines) + 1))
