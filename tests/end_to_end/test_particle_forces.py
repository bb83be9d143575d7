"""Energies and forces, against NumPy and finite differences."""

import math

import numpy as np
import pytest
import yaml

erfc = np.vectorize(math.erfc)


def scenario(box, create, steps=0, dt=0.001, types=None, **particles):
    """A scenario that saves its forces and observes its energy."""
    document = {
        "box": box,
        "time": {"dt": dt, "steps": steps},
        "particles": {"types": types or {"A": {}}, "create": create, **particles},
        "observe": {"values": {"U": "particles.potential_energy", "P": "particles.pressure"}},
        "output": {"save": ["velocity", "force"]},
    }
    return yaml.safe_dump(document, sort_keys=False)


def slope(energy, q, h=1e-5):
    return (energy(q + h) - energy(q - h)) / (2 * h)


def spheres(r):
    """The integral of the force that defines them."""
    grid = np.linspace(1, r, 20001)
    return np.trapezoid(np.where(grid < 1, 2 * np.log(grid), 2 * (grid - 1) * np.exp(-3 * (grid - 1))), grid, axis=0)


PAIRS = [
    ({"potential": "lennard_jones", "epsilon": 2, "sigma": 0.9}, lambda r: 8 * ((0.9 / r) ** 12 - (0.9 / r) ** 6)),
    ({"potential": "wca", "epsilon": 2, "sigma": 1.3}, lambda r: 2 * np.maximum(2 * (1.3 / r) ** 6 - 1, 0) ** 2),
    (
        {"potential": "generalized_lennard_jones", "epsilon": 2, "r0": 1.1, "n": 9, "m": 4.5},
        lambda r: 2 / 4.5 * (4.5 * (1.1 / r) ** 9 - 9 * (1.1 / r) ** 4.5),
    ),
    ({"potential": "coulomb"}, lambda r: 2.25 / r),
    ({"potential": "screened_coulomb", "q": -2, "kappa": 0.7}, lambda r: -2 * erfc(0.7 * r) / r),
    ({"potential": "yukawa", "a": 3, "kappa": 1.2}, lambda r: 3 * np.exp(-1.2 * r) / r),
    ({"potential": "harmonic", "k": 5, "r0": 1.2}, lambda r: 2.5 * (r - 1.2) ** 2),
    ({"potential": "linear", "k": -3}, lambda r: -3 * r),
    ({"potential": "power", "k": 2, "r0": 1.23, "alpha": 2.5}, lambda r: 2 * abs(r - 1.23) ** 2.5),
    ({"potential": "well", "k": 2, "r0": 3, "n": 4}, lambda r: 2 / (3 - r) ** 4),
    ({"potential": "morse", "d": 2, "a": 3, "r0": 1.1}, lambda r: 2 * (1 - np.exp(-3 * (r - 1.1))) ** 2 - 2),
    ({"potential": "overlapping_spheres", "mu": 2, "kc": 3}, spheres),
    ({"potential": "dpd", "a": 25, "gamma": 0, "temperature": 1}, lambda r: 31.25 * (1 - r / 2.5) ** 2),
    ({"energy": "tanh(r)/(r + radius_i*radius_j)", "shift": True},
     lambda r: np.tanh(r) / (r + 0.25) - np.tanh(2.5) / 2.75),
    ({"potential": "table", "file": "table.csv"}, lambda r: np.cos(2 * r)),
]  # fmt: skip


@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-6), ("single", 1e-4)])
def test_every_pair_potential_over_its_range(sim, precision, tolerance):
    """Each potential has its own type, and each distance its own two particles."""
    places = 0.5 + 2.2 * np.linspace(0, 1, 600) ** 1.3
    np.savetxt(
        sim.folder / "table.csv", np.c_[places, np.cos(2 * places)], delimiter=",", header="r,energy", comments=""
    )
    r = np.linspace(0.8, 2.45, 12)
    direction = np.array([2, -3, 6]) / 7
    create, pairs = [], {}
    for n, (keys, _) in enumerate(PAIRS):
        first = np.c_[np.arange(12) % 4 * 6, np.arange(12) // 4 * 6, np.full(12, n % 3)] + 0.3
        create.append({"type": f"T{n}", "positions": np.r_[first, first + np.outer(r, direction)].tolist()})
        pairs[f"p{n}"] = {"types": [f"T{n}"] * 2, "cutoff": 2.5, **keys}
    types = {f"T{n}": {"charge": 1.5} for n in range(len(PAIRS))}
    run = sim.run(scenario({"size": [24, 18, 8]}, create, types=types, pairs=pairs), f"compute.precision={precision}")

    assert "do not interact" in run.stdout
    forces = run.particles("force")[0].reshape(len(PAIRS), 2, 12, 3)
    for (keys, energy), force in zip(PAIRS, forces, strict=True):
        expected = np.outer(slope(energy, r), direction)
        np.testing.assert_allclose(force, [expected, -expected], rtol=tolerance, atol=tolerance, err_msg=str(keys))
    assert run.table()["U"][0] == pytest.approx(sum(energy(r).sum() for _, energy in PAIRS), rel=tolerance)


def angle(p):
    a, b = p[0] - p[1], p[2] - p[1]
    return np.arctan2(np.linalg.norm(np.cross(a, b)), a @ b)


def dihedral(p):
    """IUPAC: seen along the middle bond, the clockwise turn from the near bond to the far one."""
    axis = (p[2] - p[1]) / np.linalg.norm(p[2] - p[1])
    near, far = (v - (v @ axis) * axis for v in (p[0] - p[1], p[3] - p[2]))
    return np.arctan2(np.cross(near, far) @ axis, near @ far)


COORDINATES = {"bonds": lambda p: np.linalg.norm(p[1] - p[0]), "angles": angle, "dihedrals": dihedral}
TERMS = [
    ("bonds", {"potential": "harmonic", "k": 7, "r0": 0.8}, lambda r: 3.5 * (r - 0.8) ** 2),
    ("bonds", {"potential": "harmonic", "k": 3, "r0": 0}, lambda r: 1.5 * r**2),
    ("bonds", {"potential": "fene", "k": 30, "r_max": 1.6}, lambda r: -15 * 2.56 * np.log(1 - r**2 / 2.56)),
    ("bonds", {"potential": "morse", "d": 2, "a": 3, "r0": 1}, lambda r: 2 * (1 - np.exp(3 - 3 * r)) ** 2),
    ("bonds", {"energy": "r^3*log(r)"}, lambda r: r**3 * np.log(r)),
    ("angles", {"potential": "harmonic", "k": 4, "theta0": "120*deg"}, lambda q: 2 * (q - 2 * np.pi / 3) ** 2),
    ("angles", {"potential": "cosine", "k": 1.5}, lambda q: 1.5 * (1 + np.cos(q))),
    ("angles", {"potential": "cosine_squared", "k": 6, "theta0": 2}, lambda q: 3 * (np.cos(q) - np.cos(2)) ** 2),
    ("angles", {"potential": "table", "file": "angle.csv"}, lambda q: q**3),
    ("dihedrals", {"potential": "periodic", "k": 2, "n": 3, "phi0": 0.4}, lambda q: 2 * (1 + np.cos(3 * q - 0.4))),
    ("dihedrals", {"potential": "harmonic", "k": 2, "phi0": 2.5}, lambda q: np.angle(np.exp(1j * (q - 2.5))) ** 2),
    ("dihedrals", {"energy": "sin(phi)*cos(phi)^2"}, lambda q: np.sin(q) * np.cos(q) ** 2),
]


def test_every_bonded_potential_against_finite_differences(sim):
    places = np.linspace(0, np.pi, 9)
    np.savetxt(sim.folder / "angle.csv", np.c_[places, places**3], delimiter=";", header="Theta;Energy", comments="")
    random = np.random.default_rng(1)
    positions, expected, total = [], [], 0
    parts = {part: {} for part in COORDINATES}
    for n, (part, keys, energy) in enumerate(TERMS):
        size = list(COORDINATES).index(part) + 2
        parts[part][f"kind{n}"] = {**keys, "members": []}
        for _ in range(10):
            legs = random.normal(size=(size, 3))
            legs *= random.uniform(0.6, 1.5, (size, 1)) / np.linalg.norm(legs, axis=1, keepdims=True)
            points = np.cumsum(legs, axis=0)
            parts[part][f"kind{n}"]["members"].append(list(range(len(positions), len(positions) + size)))
            positions += points.tolist()
            total += energy(COORDINATES[part](points))
            for nudge in 1e-6 * np.eye(3 * size).reshape(-1, size, 3):
                expected.append(
                    (energy(COORDINATES[part](points - nudge)) - energy(COORDINATES[part](points + nudge))) / 2e-6
                )
    run = sim.run(scenario({"size": [7, 8, 9]}, [{"positions": positions}], **parts))
    np.testing.assert_allclose(run.particles("force").ravel(), expected, rtol=1e-6, atol=1e-6)
    assert run.table()["U"][0] == pytest.approx(total, rel=1e-10)


@pytest.mark.parametrize("precision", ["single", "double"])
def test_right_and_straight_angles_have_exact_forces(sim, precision):
    right, straight = [[3, 1, 1], [1, 1, 1], [1, 2, 1]], [[1, 1, 3], [2, 2, 4], [3, 3, 5], [4, 4, 6]]
    run = sim.run(
        scenario(
            {"size": [8, 8, 8]},
            [{"positions": right + straight}],
            angles={
                "stiff": {"potential": "cosine", "k": 3, "members": [[0, 1, 2], [3, 4, 5]]},
                "hinge": {"potential": "harmonic", "k": 3, "theta0": "pi", "members": [[4, 5, 6]]},
            },
            dihedrals={"twist": {"potential": "periodic", "k": 1, "n": 1, "phi0": 1, "members": [[3, 4, 5, 6]]}},
        ),
        f"compute.precision={precision}",
    )
    expected = [[0, -1.5, 0], [3, 1.5, 0], [-3, 0, 0], *[[0, 0, 0]] * 4]
    np.testing.assert_allclose(run.particles("force")[0], expected, atol=1e-14 if precision == "double" else 1e-6)


def test_each_particle_has_its_own_radius_and_each_bond_its_own_length(sim):
    types = {"A": {"radius": "uniform(0.2, 0.6)"}, "B": {"radius": 0.3}}
    energy = {"energy": "max(radius_i + 2*radius_j - r, 0)^2", "cutoff": 1.5}
    text = scenario(
        {"size": [5, 5, 5]},
        [{"type": "A", "random": 100}, {"type": "B", "chains": 20, "length": 2, "spacing": 1, "bond": "link"}],
        types=types,
        pairs={"soft": {"types": ["A", "B"], **energy}},
        bonds={"link": {"potential": "harmonic", "k": 2, "r0": "1 + id/10"}},
    )
    run = sim.run(
        text, "observe.values={U: particles.pair_energy, bonds: particles.bond_energy, r0: max(r0 over link)}"
    )
    positions, radius = run.particles("position")[0], run.particles("radius")
    assert len(set(radius[:100])) == 100
    gaps = positions[:100, None] - positions[None, 100:]
    r = np.linalg.norm(gaps - 5 * np.round(gaps / 5), axis=2)
    assert run.table()["U"][0] == pytest.approx((np.maximum(radius[:100, None] + 0.6 - r, 0) ** 2).sum(), rel=1e-12)
    assert run.table()["bonds"][0] == pytest.approx(sum((i / 10) ** 2 for i in range(20)), rel=1e-12)
    assert run.table()["r0"][0] == pytest.approx(2.9)


def test_a_pair_force_that_grows_from_nothing_is_equal_and_opposite(sim):
    types = {"A": {"radius": 0.3}, "B": {"radius": "0.6 + 0.1*id"}}
    create = [{"type": "A", "positions": [[5, 5, 5]]}, {"type": "B", "positions": [[5.5, 5, 5]]}]
    pairs = {"soft": {"types": ["A", "B"], "energy": "t*(radius_i + radius_j - r)^2", "cutoff": 2}}
    run = sim.run(scenario({"size": [20, 20, 20]}, create, 10, 0.01, types, pairs=pairs))
    push = 0.2 * (1 - np.ptp(run.particles("position")[-1, :, 0]))
    assert run.particles("force")[-1, :, 0] == pytest.approx([-push, push])


def test_a_minimum_is_found_under_a_cutoff_that_takes_in_everything(sim):
    pairs = {"core": {"types": ["A", "A"], "potential": "lennard_jones", "epsilon": 1, "sigma": 1, "cutoff": 1000}}
    box, create = {"size": [20, 20, 20], "periodic": []}, [{"positions": [[5, 5, 5], [6.3, 5, 5]]}]
    run = sim.run(scenario(box, create, 500, 0.005, pairs=pairs, integrator={"method": "fire"}))
    assert run.table()["U"][-1] == pytest.approx(-1)


def test_a_hub_with_many_bonds(sim):
    spokes = np.random.default_rng(3).normal(size=(200, 3))
    bonds = {"spoke": {"potential": "harmonic", "k": 1, "r0": 0, "members": [[0, i + 1] for i in range(200)]}}
    run = sim.run(scenario({"size": [20, 20, 20]}, [{"positions": [[0, 0, 0], *spokes.tolist()]}], bonds=bonds))
    np.testing.assert_allclose(run.particles("force")[0], [spokes.sum(axis=0), *-spokes], atol=1e-11)
