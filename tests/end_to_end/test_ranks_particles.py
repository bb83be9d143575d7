"""Particles on several ranks. One process is the reference."""

import re

import numpy as np
import pytest
from batch_support import assert_identical, datasets

# The tether is far longer than the cutoff, and a kernel looks farther than it too.
POLYMERS = """\
parameters: {pull: 0.5, last: 60}
box: {size: [11.3, 9.1, 8.7], periodic: [x, y]}
time: {dt: 0.004}
particles:
  types: {A: {mass: "uniform(1, 2)"}, B: {mass: 3}}
  create:
    - {type: A, chains: 23, length: 11, spacing: 0.9, min_distance: 0.8, bond: link, angle: bend, dihedral: twist,
       temperature: 3}
    - {type: B, random: 58, min_distance: 0.8, temperature: 3}
  pairs:
    core: {types: [A, A], energy: 10*(1.9 - r)^3, cutoff: 1.9}
    mixed: {types: [A, B], potential: dpd, a: 25, gamma: 4.5, temperature: 3, cutoff: 1.2}
  exclude: dihedrals
  bonds:
    link: {potential: harmonic, k: "uniform(150, 250)", r0: 0.9}
    tether: {potential: harmonic, k: 0.1, r0: 3, members: [[270, 5]]}
  angles: {bend: {potential: harmonic, k: 20, theta0: 2}}
  dihedrals: {twist: {potential: periodic, k: 0.05, n: 3, phi0: 0}}
  faces: {z-: {type: no_slip, velocity: [1, 0, 0]}}
  fields: {crowd: id}
  forces: {drift: {force: [pull*crowd/100, 0, -1]}}
  integrator: {method: langevin, temperature: 3, friction: 0.5}
kernels:
  feel:
    over: particles
    every: 7
    code: |
      let sum = 0
      for other in neighbours(2.5) { sum += (other.vx + other.crowd/100 + other.x_unwrapped/10)*(2.5 - other.r) }
      crowd = sum
      mass *= 1.01
  stiffen: {over: bend, every: 11, code: "k += theta"}
stages:
  - {steps: 70}
  - {steps: last, set: {parameters.pull: -2, compute.angles.threads: 64}}
observe:
  every: 10
  values:
    energy: particles.potential_energy
    pressure: particles.pressure
    msd: particles.msd
    twist: mean(cos(phi)*id over dihedrals)
    size: mean(gyration_radius*id over chains)
  tables: {structure: {rdf: [A, B], max: 3, bins: 12}}
output: {every: 65, save: [velocity, force, crowd]}
"""
# Two dimensions, single precision, and all that sums over the particles as they step.
BATHS = """\
parameters: {last: 60}
box: {size: [19.3, 17.9]}
time: {dt: 0.005}
compute: {precision: single}
particles:
  types: {A: {}}
  create: [{random: 201, min_distance: 0.95}]
  pairs: {core: {types: [A, A], potential: lennard_jones, epsilon: 1, sigma: 1, cutoff: 2.5, shift: true}}
  integrator: {method: fire}
stages:
  - {steps: 10}
  - steps: last
    set: {particles.integrator: {method: nose_hoover, temperature: 1, tau: 0.1, pressure: 3, tau_pressure: 0.5}}
observe: {every: 10, values: {volume: particles.volume, temperature: particles.temperature}}
output: {every: 20}
"""
# A kernel looks at neighbours straight after each sort, and bonds form by their ids in the step that follows.
LIVING = """\
parameters: {last: 60}
box: {size: [12.1, 9.3], periodic: [x]}
time: {dt: 0.01, steps: 30 + last}
particles:
  types: {cell: {radius: "uniform(0.35, 0.45)"}, thread: {}}
  create:
    - {type: cell, random: 61, min_distance: 0.6}
    - {type: thread, chains: 7, length: 6, spacing: 0.8, bond: link, angle: bend}
  pairs: {core: {types: [cell, cell], energy: 5*(1 - r)^2, cutoff: 1}}
  exclude: angles
  bonds:
    link: {potential: harmonic, k: "uniform(5, 6)", r0: 0.8, half_life: 1,
           form: {types: [cell, cell], within: 1.3, rate: 4, max_per_particle: 2}}
  angles: {bend: {potential: cosine, k: 1}}
  species: {food: {initial: x, decay: 0.1, fluxes: [{types: [cell, cell], kind: fick, k: 1, cutoff: 1.5}]}}
  fields: {met: 0}
  faces: {y-: {type: remove}}
  forces: {sink: {force: [1, -1]}}
  integrator: {method: brownian, friction: 1, temperature: 0.2}
kernels:
  live:
    over: cell
    every: 5
    code: |
      if uniform(0, 1) < 0.04 { divide() }
      if uniform(0, 1) < 0.02 { remove() }
  meet: {over: cell, code: "for other in neighbours(1) { met += 1 }"}
observe:
  every: 10
  values: {cells: count(cell), links: sum(id*k over link), bends: count(bend), food: sum(food over particles)}
output: {every: 30}
"""
# The capsules straddle domains and a periodic face, and a kernel stretches them past the ghosts that they began with.
CAPSULES = """\
parameters: {last: 60}
box: {size: [9.1, 8.3, 7.7]}
time: {dt: 0.01, steps: last}
particles:
  types: {A: {}}
  create:
    - {random: 5}
    - {sphere: {radius: 1.5, subdivisions: 1}, membrane: {shear: 5, area: 9, bend: 0.3, volume: 20},
       copies: [[0.2, 4, 4], [4.5, 4, 3]], temperature: 0.05}
    - {random: 5}
    - {sphere: {radius: 1, subdivisions: 1}, membrane: {shear: 2}, translate: [3, 7, 6], velocity: [3, 2, 0]}
kernels: {stretch: {over: particles, every: 25, code: "z = 4 + 1.3*(z - 4)"}}
observe: {every: 10, values: {energy: particles.potential_energy, volume: sum(membrane_volume over particles)}}
output: {every: 30}
"""
VERLET = ["stages=[{steps: 2000}]", "particles.integrator={method: verlet}", "observe.every=2000", "output.every=2000"]
SCENARIOS = {"polymers": POLYMERS, "baths": BATHS, "living": LIVING, "capsules": CAPSULES}
each_scenario = pytest.mark.parametrize("name", SCENARIOS)


def assert_alike(run, reference, tolerance=1e-8):
    ours, theirs = (datasets(each.folder / "particles.h5md") for each in (run, reference))
    assert ours.keys() == theirs.keys()
    for name, data in theirs.items():
        np.testing.assert_allclose(ours[name], data, rtol=tolerance, atol=tolerance, err_msg=name)
    for table in {path.stem for path in reference.folder.glob("*.csv")} - {"timing"}:
        for name, column in reference.table(table).items():
            np.testing.assert_allclose(run.table(table)[name], column, rtol=tolerance, atol=tolerance, err_msg=name)


def tolerance_of(name):
    return 1e-3 if name == "baths" else 1e-8


def counts_of(run):
    return [int(count) for count in re.search(r"ended with (\d+) to (\d+) particles", run.stdout).groups()]


@each_scenario
def test_any_number_of_ranks_gives_the_run_of_one_process(sim, name):
    reference = sim.run(SCENARIOS[name])
    for ranks in (2, 3, 4):
        assert_alike(sim.run(SCENARIOS[name], ranks=ranks), reference, tolerance_of(name))


@each_scenario
def test_a_run_resumes_to_the_same_bits_and_on_other_ranks(sim, name):
    whole = sim.run(SCENARIOS[name], ranks=3)
    for output, launches in {"same": [3, 3, 3], "other": [1, 4, 2, 1]}.items():
        for ranks, last in zip(launches, [13, 31, 47, 60][-len(launches) :], strict=True):
            resumed = sim.run(SCENARIOS[name], f"parameters.last={last}", output=output, ranks=ranks)
        assert len(resumed.record["resumed_at"]) == len(launches) - 1
        assert_alike(resumed, whole, tolerance_of(name))
    assert_identical(sim.folder / "same", whole.folder)


def test_boundaries_follow_a_drop_that_flies(sim):
    drop = "particles.create=[{crystal: hex, repeat: [90, 18], where: x < 24 and y < 12, velocity: [2, 0]}]"
    fewest, most = counts_of(sim.run(BATHS, *VERLET, "box.size=[100, 35]", drop, ranks=4))
    assert most < 1.5 * fewest


def test_ranks_may_be_empty(sim):
    few = "particles.create=[{positions: [[1, 1], [2.2, 1], [18.9, 1.3]], velocities: [[9, 0], [9, 0], [9, 1]]}]"
    run = sim.run(BATHS, *VERLET, few, ranks=4)
    assert counts_of(run)[0] == 0
    assert_alike(run, sim.run(BATHS, *VERLET, few), tolerance_of("baths"))


def test_a_lost_particle_is_explained_as_by_one_process(sim):
    clash = "particles.create=[{positions: [[1, 1], [9.5, 9], [9.8, 9]]}]"
    alone, split = (sim.run(BATHS, *VERLET, clash, ranks=ranks, status=3).stderr for ranks in (1, 2))
    assert "between particles 1, 2" in alone
    assert split == alone


def test_a_packing_over_many_tiles_keeps_its_distance_and_is_that_of_one_process(sim):
    scenario = """\
box: {size: [85, 50], periodic: [x]}
time: {dt: 0.01, steps: 0}
particles:
  types: {A: {}}
  create:
    - {crystal: sc, repeat: [20, 10]}
    - {chains: 70, length: 12, spacing: 1, min_distance: 1}
    - {random: 1100, min_distance: 1, where: y > 5}
"""
    points = sim.run(scenario).particles("position")[0]
    gaps = np.abs(points[:, None] - points[None])
    apart = np.hypot(np.minimum(gaps[..., 0], 85 - gaps[..., 0]), gaps[..., 1])
    assert len(points) == 200 + 840 + 1100
    assert apart[np.triu_indices(len(points), 1)].min() > 1 - 1e-9
    np.testing.assert_allclose(np.diagonal(apart, 1)[200:1040].reshape(70, 12)[:, :-1], 1)
    np.testing.assert_array_equal(sim.run(scenario, ranks=3).particles("position")[0], points)
    np.testing.assert_array_equal(sim.run(scenario, flags=["--cpu-threads", "3"]).particles("position")[0], points)


def test_each_rank_keeps_its_share_of_a_file(sim):
    earlier = sim.run(LIVING, "time.steps=4")
    for name in ("last.xyz", "last.data"):
        assert sim.command("export", earlier.folder, "--output", name).returncode == 0
    data = (sim.folder / "last.data").read_text().split("\n\n")
    shuffled = [
        part if "Atoms" not in data[i - 1] else "\n".join(part.split("\n")[::-1]) for i, part in enumerate(data)
    ]
    sim.write("\n\n".join(shuffled), "last.data")
    sim.write("id,type,chain,x,y,mass\n70,A,8,1,1,2\n3,B,8,2,7,3\n12,A,-1,9,2,4\n5,A,4,11,9,5\n", "named.csv")
    sim.write("x,y\n1,2\n3,4\n5,6\n7,8\n", "plain.csv")
    bond, angle = "{potential: harmonic, k: 1, r0: 1}", "{potential: cosine, k: 1}"
    scenario = f"""\
box: {{size: [12.1, 9.3]}}
time: {{dt: 0.01, steps: 0}}
particles:
  types: {{A: {{}}}}
  create: [{{file: named.csv}}, {{file: last.data}}, {{file: {earlier.folder}}},
           {{file: last.xyz}}, {{file: plain.csv, type: A}}]
  bonds: {{link: {bond}, 1: {bond}}}
  angles: {{bend: {angle}, 1: {angle}}}
output: {{save: [velocity, force]}}
"""
    assert_alike(sim.run(scenario, ranks=3), sim.run(scenario))
