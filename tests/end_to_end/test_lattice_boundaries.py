"""Inlets, outlets, slip, curved walls and forces, against exact solutions."""

import numpy as np
import pytest
from conftest import ROOT

EXAMPLES = ROOT / "scenarios" / "lattice"
LARGE = ROOT / "scenarios" / "benchmarks" / "large"


def last(run):
    return {name: column[-1] for name, column in run.table().items()}


CHANNEL = """
parameters: {H: 0.6, L: 1.5, U: 0.4, nu: 0.02, rho: 7, drop: 12*rho*nu*U*L/H^2}
box: {size: [L, H], periodic: []}
time: {end: 40}
lattice:
  spacing: H/16
  viscosity: nu
  density: rho
  max_speed: 1.5*U
  faces:
    x-: {type: inlet, velocity: [6*U*y*(H - y)/H^2*(1 - exp(-t)), 0]}
    x+: {type: outlet, pressure: 0.3}
observe:
  values:
    velocity: max(hypot(ux - 6*U*y*(H - y)/H^2, uy) over cells)/U
    pressure: max(abs(pressure - 0.3 - drop*(1 - x/L)) over cells where x > H)/drop
"""


@pytest.mark.parametrize(
    "inlet", [[], ["lattice.faces.x-={type: inlet, pressure: 0.3 + drop}"]], ids=["velocity", "pressure"]
)
def test_poiseuille_flow_is_undisturbed_up_to_both_ends(sim, inlet):
    errors = last(sim.run(CHANNEL, *inlet))
    assert errors["velocity"] < 5e-3
    assert errors["pressure"] < 2e-3


def test_masks_can_be_inlets_and_outlets(sim):
    masks = """{feed: {type: inlet, where: x < 0, velocity: [6*U*y*(H - y)/H^2, 0]},
                drain: {type: outlet, where: x > L, pressure: 0.3}}"""
    errors = last(
        sim.run(
            CHANNEL,
            "box={size: [L + H/4, H], origin: [-H/8, 0], periodic: [x]}",
            "lattice.faces={}",
            f"lattice.masks={masks}",
        )
    )
    # An outlet mask holds its pressure at the last centres, half a cell or 1/80 of the drop from its surface.
    assert errors["velocity"] < 0.015
    assert errors["pressure"] == pytest.approx(1 / 80, abs=5e-3)


TUNNEL = """
parameters: {U: 3}
box: {size: [2, 0.25, 0.2], periodic: []}
time: {end: 1.5}
lattice:
  spacing: 0.05
  viscosity: 1e-4
  density: 1.2
  max_speed: 2*U
  faces:
    x-: {type: inlet, velocity: [U, 0, 0]}
    x+: {type: outlet}
    y-: {type: slip}
    y+: {type: slip}
    z-: {type: slip}
    z+: {type: slip}
observe: {values: {error: "max(hypot(ux - U, hypot(uy, uz)) over cells)/U"}}
"""


def test_a_sudden_start_between_slip_walls_rings_out_to_plug_flow(sim):
    # Sound crosses the tunnel 50 times, and next to nothing but the outlet damps it.
    assert last(sim.run(TUNNEL))["error"] < 1e-3


def test_a_stream_along_outlets_keeps_its_speed(sim):
    sides = [f"lattice.faces.{face}={{type: outlet}}" for face in ("y-", "y+")]
    assert last(sim.run(TUNNEL, *sides, "lattice.initial.velocity=[U, 0, 0]"))["error"] < 1e-3


def test_an_outlet_keeps_its_pressure_while_a_wall_blows(cpu):
    blowing = "lattice.faces.y-={velocity: [0, 0.02*sin(t)]}"
    table = cpu.run(CHANNEL, blowing, "time.end=7", "observe.values.p=probe(pressure, L, H/2)").table()
    assert table["p"][-1] == pytest.approx(0.3, abs=0.05)


def test_slip_faces_and_masks_are_mirrors(sim):
    # A Taylor-Green vortex has such mirrors, so an eighth of it must behave as the whole does.
    whole = [
        LARGE / "taylor_green_3d.yaml",
        "parameters={N: 32, Re: 20}",
        "lattice.collision=regularized",
        "time.end=2",
        "expect=[]",
        "results={}",
        "output={}",
        "observe={}",
    ]
    expected = sim.run(*whole).field("velocity")[-1, :16, :16, :16]
    slip = ", ".join(f"{axis}{side}: {{type: slip}}" for axis in "xyz" for side in "-+")
    by_faces = sim.run(*whole, "box={size: [pi, pi, pi], periodic: []}", f"lattice.faces={{{slip}}}")
    assert np.abs(by_faces.field("velocity")[-1] - expected).max() < 1e-5
    by_mask = sim.run(*whole, "lattice.masks={rest: {type: slip, where: y > pi}}")
    assert np.abs(by_mask.field("velocity")[-1, :16, :16, :16] - expected).max() < 0.025


def test_strong_vortices_leave_through_an_outlet(sim):
    run = sim.run(
        EXAMPLES / "vortex_street.yaml",
        "parameters.N=10",
        "lattice.viscosity=5e-5",
        "lattice.max_speed=2",
        "expect=[]",
        "output={}",
        "observe.values.top=lattice.max_speed",
    )
    table = run.table()
    assert table["top"][table["time"] > 1].max() < 3.5  # it is 2.6 beside the cylinder
    assert 0.25 < run.record["results"]["frequency"] * 0.1 < 0.35


def test_curved_moving_walls_converge_at_second_order(sim):
    torque = "observe.values.torque=rotor.torque_z/(-4*pi*3*nu*k*b^2)"
    runs = [
        last(
            sim.run(
                EXAMPLES / "rotating_cylinder.yaml",
                f"parameters.N={n}",
                "lattice.density=3",
                "time.end=3",
                torque,
                "expect=[]",
            )
        )
        for n in (32, 128)
    ]
    assert np.log(runs[0]["error"] / runs[1]["error"]) / np.log(4) > 1.8
    assert runs[1]["torque"] == pytest.approx(1, abs=1e-3)


ROD_IN_A_TANK = """
parameters: {w: 0, g: 0}
box: {size: [1, 1], periodic: []}
time: {end: 20}
lattice:
  spacing: 1/48
  viscosity: 0.01
  density: 3
  max_speed: 1
  acceleration: [0.3*g, -g]
  masks:
    rod: {type: wall, where: (x - 0.45)^2 + (y - 0.52)^2 < 0.04, velocity: [w*(0.52 - y), w*(x - 0.45)]}
observe: {values: {top: lattice.max_speed, lift: rod.force_y}}
"""


def test_a_wall_that_grazes_the_centres_of_cells_does_not_ring(sim):
    velocity = sim.run(ROD_IN_A_TANK, "parameters.w=5", "time={steps: 2001}", "output.every=1000").field("velocity")
    assert np.abs(velocity[-1] - velocity[-2]).max() < 2e-3


def test_a_curved_wall_does_not_stir_a_fluid_at_rest_under_gravity(sim):
    values = last(sim.run(ROD_IN_A_TANK, "parameters.g=1", "lattice.viscosity=0.03", "compute.precision=double"))
    assert values["top"] < 1e-7
    assert values["lift"] == pytest.approx(3 * np.pi * 0.04, rel=0.02)


def test_a_flat_wall_between_cells_is_where_its_formula_puts_it(sim):
    run = sim.run("""
parameters: {H: 0.437, g: 0.2, nu: 0.03}
box: {size: [0.1, 0.6], origin: [0, -0.062]}
time: {end: 12}
lattice:
  spacing: 0.025
  viscosity: nu
  density: 4
  max_speed: 1
  acceleration: [g, 0]
  masks:
    floor: {type: wall, where: y < 0, centre: [0, 2]}
    roof: {type: wall, where: y > H}
observe:
  values:
    error: max(abs(ux - g*y*(H - y)/(2*nu)) over cells)/(g*H^2/(8*nu))
    weight: (floor.force_x + roof.force_x)/(g*lattice.mass)
    arm: floor.torque_z/floor.force_x
""")
    values = last(run)
    # Linear interpolation misses a parabola by less than (spacing/H)^2; a staircase would be 10% off.
    assert values["error"] < (0.025 / 0.437) ** 2
    assert values["weight"] == pytest.approx(1, abs=1e-4)
    assert values["arm"] == pytest.approx(2, abs=0.025)


def test_force_is_the_same_in_a_moving_frame(sim):
    # A cylinder pushed along its own axis keeps its place, so the two frames hold the very same problem.
    scenario = """
parameters: {V: 0}
box: {size: [1, 1, 1/24]}
time: {end: 2}
lattice:
  spacing: 1/24
  viscosity: 0.1
  density: 2
  max_speed: 1
  acceleration: [0.5, 0, 0.2]
  initial: {velocity: [0, 0, V]}
  masks:
    rod: {type: wall, where: (x - 0.5)^2 + (y - 0.47)^2 < 0.05, velocity: [0.47 - y, x - 0.5, V]}
observe: {values: {x: rod.force_x, y: rod.force_y, z: rod.force_z, turn: rod.torque_z}}
"""
    still, moving = (last(sim.run(scenario, f"parameters.V={speed}")) for speed in (1e-9, 1))
    for name in ("x", "y", "z", "turn"):
        assert moving[name] == pytest.approx(still[name], abs=2e-3 * still["x"])


def test_cylinder_in_a_duct_has_the_drag_of_schaefer_and_turek(sim):
    run = sim.run(
        LARGE / "cylinder_3d.yaml", "parameters.N=10", "box.size.0=1", "time.end=5", "parameters.tolerance=0.02"
    )
    assert run.record["expectations"][0]["passed"]
