"""Particles in a lattice, against conservation laws and exact results. No unit is 1 in any scenario."""

import h5py
import numpy as np
import pytest

SUSPENSION = """\
parameters: {N: 8, h: 0.5, rho: 3, nu: 2, M: 0.7, F: 0, L: N*h}
box: {size: [L, L, L], origin: [-1, 0, 2]}
time: {dt: 0.02, steps: 200}
lattice: {spacing: h, viscosity: nu, density: rho, acceleration: [-F/(rho*L^3) + 1e-30, 0, 0]}
particles:
  types: {A: {mass: M}}
  create: [{type: A, random: 30, velocity: [0.5 + 0.2*sin(id), cos(id), -0.3]}]
  forces: {pull: {force: [F + 1e-30, 0, 0]}}
  coupling: {method: friction, friction: 5}
observe:
  every: 50
  values:
    px: sum(density*ux over cells)*h^3 + sum(mass*vx over particles)
    py: sum(density*uy over cells)*h^3 + sum(mass*vy over particles)
    slip: mean(vx over particles) - mean(ux over cells)
    fluid: 2*lattice.kinetic_energy/(3*N^3)
    beads: particles.temperature
"""

SHEAR = """\
parameters: {U: 0.3}
box: {size: [4, 4], periodic: [x]}
time: {dt: 0.02, steps: 300}
lattice:
  spacing: 0.25
  viscosity: 0.3
  density: 2
  initial: {velocity: [U*y/4, 0]}
  faces: {y+: {velocity: [U, 0]}}
particles:
  types: {A: {}}
  create: [{positions: [[1, 0.05], [2, 1.3], [3.9, 2.6], [0.2, 3.97]]}]
  coupling: {method: tracer}
"""

WARM_BANDS = """\
parameters: {mass: 3*0.5^2, sound: 0.5/0.02/sqrt(3)}
box: {size: [8, 8]}
time: {dt: 0.02, steps: 6000}
lattice:
  spacing: 0.5
  viscosity: 0.3
  density: 3
  temperature: 0.01
  collision: regularized
  masks:
    trt: {type: fluid, collision: trt, where: x > 2}
    mrt: {type: fluid, collision: mrt, where: x > 4}
    cumulant: {type: fluid, collision: cumulant, where: x > 6}
observe:
  every: 5
  values:
    of_cells: mean(speed^2 over cells)*mass/2
    of_trt: mean(speed^2 over trt)*mass/2
    of_mrt: mean(speed^2 over mrt)*mass/2
    of_cumulant: mean(speed^2 over cumulant)*mass/2
    of_compression: mean((density/3 - 1)^2 over cells)*mass*sound^2
"""

DISH = """\
box: {size: [4, 4], periodic: []}
time: {dt: 0.02, steps: 400}
lattice:
  spacing: 0.25
  density: 2
  flow: false
  masks: {post: {type: wall, where: (x - 2)^2 + (y - 2)^2 < 1}}
  scalars:
    signal: {diffusivity: 0.2, secrete: {A: 1e-9*(1 + id)}}
    food: {diffusivity: 1e-9, initial: 5 + 2*x - y}
particles:
  types: {A: {}, B: {}}
  create:
    - {type: A, random: 20, temperature: 1}
    - {type: B, positions: [[0.6, 0.9]]}
observe:
  every: 4
  values:
    signal_total: sum(signal over cells)*0.25^2
    nearest: min(sqrt((x - 2)^2 + (y - 2)^2) over particles)
    energy: particles.kinetic_energy
    tasted: mean(food over B)
output: {save: [food, force]}
"""


@pytest.mark.parametrize("substeps", [1, 3])
def test_friction_conserves_momentum_and_brings_particles_to_the_fluids_speed(sim, substeps):
    run = sim.run(SUSPENSION, f"particles.coupling.substeps={substeps}", "time.steps=600")
    table = run.table()
    ids = np.arange(30)
    assert table["px"] == pytest.approx(0.7 * np.sum(0.5 + 0.2 * np.sin(ids)), rel=1e-12)
    assert table["py"] == pytest.approx(0.7 * np.sum(np.cos(ids)), abs=1e-12)
    assert abs(table["slip"][-1]) < 1e-3 * table["slip"][0]
    rate = run.record["rate"]
    assert rate["particles"] / rate["lattice"] == pytest.approx(30 * substeps / 8**3)


def test_substeps_keep_the_scenarios_time_while_particles_divide(sim):
    table = sim.run(
        SUSPENSION + "kernels: {split: {over: particles, every: 50, code: divide()}}\n",
        "particles.coupling.substeps=3",
        "particles.bonds.tie={potential: harmonic, k: 1 + t, r0: 1, members: [[0, 1]]}",
        "observe.values.stiffness=mean(k over bonds)",
        "observe.values.beads=particles.count",
    ).table()
    assert list(table["beads"]) == [30, 60, 120, 240, 480]
    assert table["stiffness"] == pytest.approx(1 + table["time"])
    assert table["px"] == pytest.approx(table["px"][0], rel=1e-12)


def test_mobility_grows_with_the_box_as_hasimoto_found(sim):
    def mobility(cells, friction=5):
        sets = [f"parameters.N={cells}", "parameters.F=1e-5", f"particles.coupling.friction={friction}"]
        alone = "particles.create=[{type: A, positions: [[0.1, 1.3, 3.2]]}]"
        return sim.run(SUSPENSION, *sets, alone, "time.steps=600").table()["slip"][-1] / 1e-5

    small = mobility(12)
    expected = 2.837297 / (6 * np.pi * 3 * 2) * (1 / 6 - 1 / 12)
    assert mobility(24) - small == pytest.approx(expected, rel=0.02)
    # Here friction*dt/mass is 14.
    assert small - mobility(12, friction=500) == pytest.approx(1 / 5 - 1 / 500, rel=2e-3)


def test_fluid_and_particles_share_the_temperature(sim):
    warm = ["particles.coupling.temperature=0.01", "particles.create=[{type: A, random: 100}]"]
    table = sim.run(SUSPENSION, *warm, "time.steps=6000", "observe.every=10").table()
    # The total momentum stays 0, which takes one particle's or cell's share.
    share = 1 - 1 / (8**3 + 100)
    assert table["fluid"][50:].mean() == pytest.approx(0.01 * share, rel=0.01)
    assert table["beads"][50:].mean() == pytest.approx(0.01 * share, rel=0.02)
    assert np.abs(table["px"]).max() < 1e-12


def test_each_collision_keeps_the_temperature_in_velocity_and_density(sim):
    table = sim.run(WARM_BANDS).table()
    for name in ["cells", "trt", "mrt", "cumulant", "compression"]:
        assert table[f"of_{name}"][100:].mean() == pytest.approx(0.01, rel=0.025), name


def test_no_bit_depends_on_the_launch_the_cadence_or_a_resumption(sim):
    warm = ["particles.coupling={friction: 5, temperature: 0.01, substeps: 2}"]
    whole = sim.run(SUSPENSION, *warm)
    other = [*warm, "observe.every=7", "compute.blocks=3"]
    sim.run(SUSPENSION, *other, "time.steps=77", output="parts", flags=["--cpu-threads", "2"])
    parts = sim.run(SUSPENSION, *other, output="parts")
    assert parts.record["resumed_at"] == [77]
    assert np.array_equal(parts.field("velocity")[-1], whole.field("velocity")[-1])
    assert np.array_equal(parts.particles("position")[-1], whole.particles("position")[-1])


def test_tracers_follow_a_shear_flow_right_up_to_its_walls(sim):
    run = sim.run(SHEAR)
    start, end = run.particles("position") + 4 * run.particles("image")
    speed = 0.3 * start[:, 1] / 4
    assert run.particles("velocity")[0][:, 0] == pytest.approx(speed, abs=1e-9)
    assert end[:, 0] - start[:, 0] == pytest.approx(6 * speed, abs=1e-4)
    assert end[:, 1] == pytest.approx(start[:, 1], abs=1e-4)


def test_rigid_body_tumbles_with_jefferys_period(sim):
    # Beads this light and slippery do not feel each other's wakes, and turn as an ellipse of aspect ratio 2 does.
    def link(length, members):
        return f"{{potential: harmonic, k: 0.02, r0: {length}, members: {members}}}"

    run = sim.run(
        SHEAR,
        "particles.types.A.mass=1e-5",
        "particles.create=[{positions: [[2, 3], [2.5, 2], [2, 1], [1.5, 2]]}]",
        f"particles.bonds.side={link('sqrt(1.25)', [[0, 1], [1, 2], [2, 3], [3, 0]])}",
        f"particles.bonds.brace={link(1, [[1, 3]])}",
        "particles.coupling={method: friction, friction: 1e-3}",
        "time.steps=12000",
        "output={every: 100, save: [position]}",
    )
    places = run.particles("position") + 4 * run.particles("image")
    axis = places[:, 0] - places[:, 2]
    turned = np.unwrap(np.arctan2(axis[:, 0], axis[:, 1]))
    times = np.arange(len(turned)) * 2
    assert np.interp(2 * np.pi, turned, times) == pytest.approx(2 * np.pi * (2 + 1 / 2) / (0.3 / 4), rel=0.005)


def test_immersed_points_hand_their_whole_force_to_the_fluid_through_stages_and_kernels(sim):
    scenario = SUSPENSION.replace(", steps: 200", "").replace("-F/(rho*L^3) + 1e-30", "0")
    run = sim.run(
        scenario + "kernels: {count: {over: particles, every: 10, code: seen += 1}}\n",
        "particles.fields={seen: 0}",
        "particles.coupling={method: immersed_boundary, substeps: 2}",
        "particles.forces.pull.force=[F*stage_time, 0, 0]",
        "stages=[{steps: 30}, {steps: 50, set: {parameters.F: 0.01}}]",
        "observe.values={momentum: sum(density*ux over cells)*h^3, seen: mean(seen over particles)}",
        "compute.precision=single",
    )
    assert run.table()["momentum"][-1] == pytest.approx(30 * 0.01 * np.sum(np.arange(100) * 0.01) * 0.01, rel=1e-5)
    assert run.table()["seen"][-1] == 8


def test_particles_bounce_off_solids_read_scalars_and_secrete(sim):
    run = sim.run(DISH)
    table = run.table()
    assert table["signal_total"] == pytest.approx(1e-9 * 210 * table["time"], rel=1e-9, abs=0)
    assert 1 <= table["nearest"].min() < 1.01
    assert table["energy"] == pytest.approx(table["energy"][0], rel=1e-12)
    assert table["tasted"][0] == pytest.approx(5 + 2 * 0.6 - 0.9, rel=1e-12)
    assert run.particles("food")[-1][20] == table["tasted"][-1]
    with h5py.File(run.folder / "lattice.vtkhdf") as file:
        assert list(file["VTKHDF/PointData"]) == ["food"]


def test_few_particles_among_many_cells_secrete_as_much(sim):
    table = sim.run(DISH, "box.size=[12, 12]", "time.steps=40").table()
    assert table["signal_total"] == pytest.approx(1e-9 * 210 * table["time"], rel=1e-9, abs=0)


def test_fluid_goes_on_when_the_last_particle_has_left(sim):
    falling = ["particles.coupling={friction: 1e-9}", "particles.create.0.velocity=[0, -2]"]
    run = sim.run(SHEAR, *falling, "particles.faces.y-.type=remove", "observe.values.left=particles.count")
    alone = sim.run(SHEAR, "particles.coupling.method=none")
    assert list(run.table()["left"]) == [4, 0]
    assert run.field("velocity")[-1] == pytest.approx(alone.field("velocity")[-1], abs=1e-7)


def test_particle_that_starts_in_a_solid_is_refused(sim):
    run = sim.run(DISH, "particles.create.1.positions=[[2, 2.5]]", status=2)
    assert "particle 20 at (2, 2.5, 0), inside a solid" in run.stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("particles.coupling={method: friction}", "friction' is missing"),
        ("particles.coupling={method: tracer, friction: 1}", "does not go with the method tracer"),
        ("particles.coupling.friction=-1", "cannot be negative"),
        ("particles.coupling.temperature=100", "Use a time.dt of"),
        ("particles.coupling.points=5", "points"),
        ("particles.integrator={method: brownian, friction: 1}", "needs inertia"),
        ("particles.integrator={method: bussi, temperature: 1, tau: 1, pressure: 1}", "would change the box"),
        ("lattice.steps_per_sweep=2", "cannot be more than 1 with particles"),
        ("lattice.scalars={c: {diffusivity: 1, secrete: {Z: 1}}}", "must name a type"),
        ("output.save=[presure]", "pressure"),
    ],
)
def test_bad_coupling_is_refused(cpu, change, message):
    assert message in cpu.run(SUSPENSION, change, status=2).stderr


def test_missing_coupling_is_pointed_out_and_a_missing_lattice_refused(cpu):
    uncoupled = cpu.write(SHEAR.replace("  coupling: {method: tracer}\n", ""))
    assert "do not move each other" in cpu.command("check", uncoupled).stdout
    alone = SHEAR[: SHEAR.index("lattice:")] + SHEAR[SHEAR.index("particles:") :]
    assert "needs a 'lattice'" in cpu.run(alone, status=2).stderr
