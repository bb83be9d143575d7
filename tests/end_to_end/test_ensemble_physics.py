"""The ensemble's integrators and forces, against exact solutions, Swarm-NG and REBOUND."""

import numpy as np
import pytest
from conftest import ROOT
from ensemble_support import ADAPTIVE, PAIR, by_rebound, frames, in_rebound, method, states, systems

SWARM = ROOT.parent / "shared" / "reference" / "swarm-ng"


@pytest.mark.parametrize(
    ("name", "order", "dt"),
    [
        ("euler", 1, 2e-4),
        ("midpoint", 2, 2e-3),
        ("verlet", 2, 1e-2),
        ("wisdom_holman", 2, 5e-2),
        ("hermite", 4, 1e-2),
        ("gauss_legendre", 6, 1e-1),
    ],
)
def test_order_of_a_fixed_step(sim, name, order, dt):
    runs = [sim.run(PAIR, method(name), f"time={{dt: {step}, end: 5}}") for step in (dt, dt / 2)]
    coarse, fine = (np.abs(states(run)[-1] - by_rebound(runs[0])).max() for run in runs)
    assert np.log2(coarse / fine) == pytest.approx(order, abs=0.15)


@pytest.mark.parametrize(
    ("name", "order", "tolerances"),
    [("hermite_adaptive", 4, (1e-11, 1e-13)), ("cash_karp", 5, (1e-10, 1e-12))],
)
def test_order_of_an_adaptive_step(sim, name, order, tolerances):
    runs = [sim.run(PAIR, f"ensemble.integrator={{method: {name}, tolerance: {each}}}") for each in tolerances]
    coarse, fine = (np.abs(states(run)[-1] - by_rebound(runs[0])).max() for run in runs)
    few, many = (systems(run)["steps"].sum() for run in runs)
    assert np.log(coarse / fine) / np.log(many / few) == pytest.approx(order, abs=0.3)


def test_order_of_gauss_radau(sim):
    """Only its longest steps, on a very eccentric orbit, leave an error above rounding."""
    scenario = """\
time: {end: 2*pi*300}
ensemble:
  systems: 32
  bodies: {star: {mass: 1}, b: {mass: 0, a: 1, e: "uniform(0.89, 0.9)", mean_anomaly: pi}}
"""
    runs = [sim.run(scenario, f"ensemble.integrator.tolerance={each}") for each in (4e-7, 5e-8)]
    coarse, fine = (systems(run)["energy_error"].mean() for run in runs)
    few, many = (systems(run)["steps"].sum() for run in runs)
    assert np.log(coarse / fine) / np.log(many / few) >= 15


@pytest.mark.skipif(not SWARM.exists(), reason="Swarm-NG's test files are not here")
@pytest.mark.parametrize(
    ("bodies", "name"),
    [(3, "wisdom_holman"), (3, "hermite"), (3, "verlet"), (3, "cash_karp"), (6, "gauss_radau"), (13, "gauss_radau")],
)
def test_swarm_ng_files(sim, bodies, name):
    def scenario(end):
        return f"time: {{dt: 0.01, end: {end}}}\nensemble: {{file: {SWARM}/test.{bodies}.{['out', 'in'][end]}.txt}}"

    ours, theirs = (sim.run(scenario(end), method(name)) for end in (1, 0))
    assert np.abs(states(ours)[-1] - states(theirs)[0]).max() < 1e-8
    assert np.array_equal(systems(ours)["time"], systems(theirs)["time"])


@pytest.mark.parametrize(("name", "error"), list(zip(ADAPTIVE, (1e-11, 1e-6, 1e-6), strict=True)))
def test_random_eccentric_systems_agree_with_rebound(sim, name, error):
    angles = ", ".join(f'{key}: "uniform(0, 2*pi)"' for key in ("inc", "node", "arg_peri", "mean_anomaly"))
    run = sim.run(
        PAIR,
        method(name),
        "ensemble.systems=40",
        f'ensemble.bodies.b={{mass: 3e-3, a: 1, e: "uniform(0, 0.95)", {angles}}}',
        f'ensemble.bodies.c={{mass: "uniform(0, 1e-2)", a: 2, e: "uniform(0, 0.95)", {angles}}}',
    )
    assert set(systems(run)["status"]) == {"done"}
    assert np.abs(states(run)[-1] - by_rebound(run)).max() < error


def test_32_bodies_most_of_them_massless(sim):
    planets = "".join(
        f'    p{i}: {{mass: {1e-4 * (i % 5 == 0)}, a: 1.1^{i}, inc: 0.05, node: {i}, mean_anomaly: "uniform(0, 7)"}}\n'
        for i in range(31)
    )
    run = sim.run(f"time: {{end: 10}}\nensemble:\n  systems: 3\n  bodies:\n    star: {{mass: 1}}\n{planets}")
    assert np.abs(states(run)[-1] - by_rebound(run)).max() < 1e-11


def test_massless_bodies_may_share_a_place(sim):
    twin = "{mass: 0, a: 1, e: 0.5}"
    run = sim.run(PAIR, f"ensemble.bodies.b={twin}", f"ensemble.bodies.c={twin}", "time={end: 4*pi}")
    assert set(systems(run)["status"]) == {"done"}
    assert states(run)[-1] == pytest.approx(states(run)[0], abs=1e-13)


def test_elements_are_rebounds(sim):
    """In both directions, for ellipses and hyperbolas, prograde and retrograde."""
    names = {"a": "a", "e": "e", "inc": "inc", "node": "Omega", "arg_peri": "omega", "mean_anomaly": "M"}
    angles = 'inc: "uniform(0, pi)", ' + ", ".join(f'{key}: "uniform(0, 2*pi)"' for key in list(names)[3:])
    run = sim.run(
        PAIR,
        "time={steps: 0}",
        f'ensemble.bodies.b={{mass: 0.1, a: "uniform(1, 2)", e: "uniform(0, 0.99)", {angles}}}',
        f'ensemble.bodies.c={{mass: 0.2, a: "uniform(-2, -1)", e: "uniform(1.01, 5)", {angles}}}',
    )
    table = systems(run)
    for system in range(11):
        simulation = in_rebound(run, system)
        assert np.abs([*simulation.com().xyz, *simulation.com().vxyz]).max() < 1e-14
        for index, body in ((1, "b"), (2, "c")):
            orbit = simulation.particles[index].orbit(primary=simulation.particles[0])
            for ours, theirs in names.items():
                given = table[f"{body}.initial_{ours}"][system]
                assert table[f"{body}.{ours}"][system] == pytest.approx(given, abs=1e-11)
                assert np.exp(1j * getattr(orbit, theirs)) == pytest.approx(np.exp(1j * given), abs=1e-9)


@pytest.mark.parametrize("dt", [0.01, 0.7, 45])
def test_wisdom_holman_is_exact_for_every_conic(sim, dt):
    scenario = f"""\
time: {{dt: {dt}, end: 90}}
ensemble:
  grid:
    ecc: {{values: [0, 0.3, 0.9, 0.999, 1 - 1e-9, 1, 1 + 1e-9, 1.001, 2, 1000]}}
    q: {{values: [0.01, 1]}}
  bodies:
    star: {{mass: 1}}
    b: {{mass: 0.1, pericentre: q, e: ecc, inc: 0.5, arg_peri: pi/2, transit_time: 0.3}}
  integrator: {{method: wisdom_holman}}
"""
    run = sim.run(scenario)
    assert set(systems(run)["status"]) == {"done"}
    ours, theirs = frames(run)[-1, :, 1], by_rebound(run)[:, 1, :3]
    # Rounding in the energy shifts the phase of a closed orbit, and the tightest goes round 15,000 times.
    radians = 90 * np.sqrt(1.1 * np.maximum(1 / systems(run)["b.a"], 0) ** 3)
    # One step from far out to beyond the pericentre loses digits as the square of their ratio.
    plunge = np.linalg.norm(frames(run)[0, :, 1], axis=1) / systems(run)["q"]
    errors = np.linalg.norm(ours - theirs, axis=1) / np.linalg.norm(theirs, axis=1)
    assert np.all(errors < 1e-10 * (1 + radians) + 1e-15 * plunge**2)


@pytest.mark.parametrize(
    ("name", "dt", "energy_error"), [("gauss_radau", 1, 1e-8), ("wisdom_holman", 0.02, 1e-7), ("hermite", 0.005, 1e-8)]
)
def test_relativity_and_j2_turn_an_orbit_as_theory_says(sim, name, dt, energy_error):
    c, j2, radius, e, inc, mass = 1000, 1e-3, 0.05, 0.3, 0.4, 0.1
    scenario = f"""\
time: {{dt: {dt}, end: 4000}}
ensemble:
  bodies:
    star: {{mass: 1, radius: {radius}}}
    b: {{mass: {mass}, a: 1, e: {e}, inc: {inc}, node: 1, arg_peri: 1}}
  forces: {{relativity: {{c: {c}}}, j2: {{coefficient: {j2}}}}}
observe:
  interval: 2
  values: {{node: max(b.node over systems), peri: max(b.arg_peri over systems), error: ensemble.energy_error}}
"""
    table = sim.run(scenario, method(name)).table()
    mean_motion, semi_latus = np.sqrt(1 + mass), 1 - e**2
    oblate = 1.5 * mean_motion * j2 * (radius / semi_latus) ** 2
    relativistic = 3 * mean_motion * (1 + mass) / (c**2 * semi_latus)
    node_rate, peri_rate = (np.polyfit(table["time"], table[angle], 1)[0] for angle in ("node", "peri"))
    assert node_rate == pytest.approx(-oblate * np.cos(inc), rel=1e-3)
    assert peri_rate == pytest.approx(relativistic + oblate * (2 - 2.5 * np.sin(inc) ** 2), rel=1e-3)
    assert table["error"].max() < energy_error


@pytest.mark.parametrize("name", ["gauss_radau", "wisdom_holman"])
def test_megno_tells_order_from_chaos_as_rebound_does(sim, name):
    scenario = """\
time: {dt: 0.1, end: 3000}
ensemble:
  grid: {a0: {values: [1.38, 1.42, 2.45, 3]}}
  bodies:
    star: {mass: 1}
    b: {mass: 1e-3, a: 1, e: 0.05}
    c: {mass: 3e-4, a: a0, e: 0.15, arg_peri: 1, mean_anomaly: 2}
  megno: true
"""
    run = sim.run(scenario, method(name))
    theirs = []
    for system in range(4):
        simulation = in_rebound(run, system)
        simulation.init_megno(seed=1)
        simulation.integrate(3000)
        theirs.append(simulation.megno())
    ours = systems(run)["megno"]
    assert ours[2:] == pytest.approx(theirs[2:], abs=0.05)
    assert ours[2:] == pytest.approx(2, abs=0.05)
    assert min(*ours[:2], *theirs[:2]) > 4


def test_megno_grows_at_half_the_lyapunov_exponent(sim):
    """A body at rest midway between two equal stars is on a saddle, whose exponent is known."""
    scenario = """\
time: {end: 8}
observe: {interval: 0.1, values: {chaos: max(megno over systems)}}
ensemble:
  bodies:
    one: {mass: 0.5, position: [0.5, 0, 0], velocity: [0, 0.5, 0]}
    two: {mass: 0.5, position: [-0.5, 0, 0], velocity: [0, -0.5, 0]}
    balanced: {mass: 0, position: [0, 0, 0]}
  megno: true
"""
    exponent = np.sqrt(3 + 8 * np.sqrt(2))
    table = sim.run(scenario).table()
    time, megno = table["time"][40:], table["chaos"][40:]
    # The start leaves terms in log(t)/t and 1/t.
    fit = np.linalg.lstsq(np.transpose([time, np.log(time) / time, 1 / time]), megno)[0]
    assert fit[0] == pytest.approx(exponent / 2, rel=1e-3)


@pytest.mark.parametrize(
    ("units", "star", "a", "year"),
    [("au_msun_yr", 1, 1, 1.0000189), ("au_msun_day", 1, 1, 365.25690), ("si", 1.98841e30, 1.495978707e11, 3.155820e7)],
)
def test_units_give_the_gaussian_year(cpu, units, star, a, year):
    scenario = f"""\
time: {{steps: 0}}
ensemble: {{units: {units}, bodies: {{sun: {{mass: {star}}}, earth: {{mass: 0, a: {a}}}}}}}
observe: {{values: {{year: max(earth.period over systems)}}}}
"""
    assert cpu.run(scenario).table()["year"][0] == pytest.approx(year, rel=1e-6)
