"""Bonds that form and end, and species that flow."""

import numpy as np
import pytest
from living_support import distances, terms_of

DIMERS = """\
box: {size: [400, 400]}
time: {dt: 0.5, steps: 40}
particles:
  types: {A: {fixed: true}}
  create:
    - {chains: 4000, length: 2, spacing: 1, bond: link, start: [4*(chain % 80), 4*floor(chain/80)], direction: [1, 0]}
  bonds: {link: {potential: harmonic, k: 1, r0: 1, half_life: 8}}
observe: {every: 4, values: {bonds: count(link)}}
output: {snapshots: false}
"""

PAIR = """\
box: {size: [10, 10]}
time: {dt: 0.0005, end: 1}
particles:
  types: {A: {fixed: true}, B: {fixed: true}}
  create: [{type: A, positions: [[0.25, 5]]}, {type: B, positions: [[9.75, 5]]}]
  species:
    F: {initial: "if(type == A, 3, 1)", fluxes: [{types: [A, B], kind: fick, k: 2, cutoff: 2}]}
    S: {initial: "if(type == A, 3, 1)", fluxes: [{types: [A, B], kind: secrete, k: 2, target: 0.5, cutoff: 2}]}
    U: {initial: "if(type == A, 3, 1)", fluxes: [{types: [A, B], kind: uptake, k: 0.4, target: 0.5, cutoff: 2}]}
    D: {initial: 2, decay: "if(type == A, 0.7, 0)"}
"""


def assert_binomial(counts, trials, chance):
    assert np.all(np.abs(counts - trials * chance) <= 4 * np.sqrt(trials * chance * (1 - chance)))


def test_bonds_decay_and_form_at_the_set_rates(sim):
    table = sim.run(DIMERS).table()
    assert_binomial(table["bonds"], 4000, 2 ** (-table["time"] / 8))

    form = "form: {types: [A, A], within: 1.1, rate: 0.1}"
    table = sim.run(
        DIMERS, f"particles.bonds.link={{potential: harmonic, k: 1, r0: 1, break_when: step == 1, {form}}}"
    ).table()
    assert_binomial(table["bonds"][1:], 4000, 1 - np.exp(-0.1 * table["time"][1:]))


def test_a_bond_takes_its_angles_dihedrals_and_exclusions_with_it(sim):
    run = sim.run("""\
box: {size: [20, 20, 20]}
time: {dt: 1, steps: 3}
particles:
  types: {A: {fixed: true}}
  create: [{chains: 1, length: 7, spacing: 1, bond: link, angle: bend, dihedral: twist}]
  pairs: {count: {types: [A, A], energy: 1, cutoff: 7}}
  exclude: dihedrals
  bonds: {link: {potential: harmonic, k: 1, r0: 1, break_when: id == 1 and r > 0.5}}
  angles: {bend: {potential: cosine, k: 1, break_when: id == 4 and step == 2}}
  dihedrals: {twist: {potential: periodic, k: 1, n: 1, phi0: 0, break_when: id == 2 and step == 3}}
observe: {every: 1, values: {pairs: particles.pair_energy}}
output: {every: 1}
""")
    assert terms_of(run)[1:] == [[(0, 1), (2, 3), (3, 4), (4, 5), (5, 6)]] * 3
    assert terms_of(run, "angles")[1:3] == [[(2, 3, 4), (3, 4, 5), (4, 5, 6)], [(2, 3, 4), (3, 4, 5)]]
    assert terms_of(run, "dihedrals")[2:] == [[(2, 3, 4, 5), (3, 4, 5, 6)], [(3, 4, 5, 6)]]
    # At first those over three bonds apart; then all ten pairs across the break, and 2-6.
    assert run.table()["pairs"].tolist() == [6, 11, 11, 11]


def test_bonds_form_until_no_free_pair_is_left(sim):
    run = sim.run("""\
box: {size: [6, 6, 6]}
time: {dt: 1, steps: 1}
particles:
  types: {A: {fixed: true}, B: {fixed: true}}
  create: [{type: A, random: 150}, {type: B, random: 150}]
  bonds: {link: {potential: harmonic, k: 1, r0: 1, form: {types: [B, A], within: 1.1, max_per_particle: 2}}}
""")
    bonds = np.array(terms_of(run)[1])
    held = np.bincount(bonds.ravel(), minlength=300)
    eligible = distances(run.particles("position")[0], 6) < 1.1
    eligible[150:] = eligible[:, :150] = False
    assert held.max() == 2
    assert len(np.unique(bonds, axis=0)) == len(bonds) > 200
    assert eligible[*bonds.T].all()
    eligible[*bonds.T] = False
    assert not eligible[held < 2][:, held < 2].any()


def test_the_neighbour_lists_find_the_fluxes_and_bonds_that_a_search_does(sim):
    """Either cutoff gives the same forces, but only the longer gives lists that serve. The clump overfills them."""
    scenario = """\
parameters: {cutoff: 1}
box: {size: [9, 9, 9]}
time: {dt: 0.01, steps: 60}
particles:
  types: {A: {}}
  create: [{random: 400, velocity: [2*(4.5 - x), 2*(4.5 - y), 2*(4.5 - z)]}]
  pairs: {soft: {types: [A, A], energy: "max(0.7 - r, 0)^3", cutoff: cutoff}}
  bonds:
    link: {potential: harmonic, k: 1, r0: 1, half_life: 0.2,
           form: {types: [A, A], within: 1.2, rate: 3, max_per_particle: 3}}
  species: {S: {initial: id % 7, fluxes: [{types: [A, A], kind: fick, k: 0.2, cutoff: 1.1}]}}
"""
    listed, searched = sim.run(scenario), sim.run(scenario, "parameters.cutoff=0.7")
    assert len(terms_of(listed)[1]) > 300
    np.testing.assert_array_equal(terms_of(listed)[1], terms_of(searched)[1])
    assert listed.particles("S")[-1].std() < 0.5 * listed.particles("S")[0].std()
    for name in ("S", "velocity"):
        np.testing.assert_allclose(listed.particles(name), searched.particles(name), atol=1e-9)


def test_a_kernel_edits_each_bond_through_its_life(sim):
    table = sim.run("""\
box: {size: [5, 5]}
time: {dt: 0.1}
particles:
  types: {A: {fixed: true}}
  create: [{random: 40}]
  bonds:
    link: {potential: harmonic, k: 0, r0: id, half_life: 1, break_when: k > 11.5,
           form: {types: [A, A], within: 1, rate: 1}}
kernels: {age: {over: link, code: k += 1}}
stages: [{steps: 20}, {steps: 20, set: {particles.bonds.link.half_life: 2}}]
observe:
  every: 1
  values: {count: count(link), newest: count(link where k == 1), last: max(id over link), oldest: max(k over link),
           mixed: count(link where r0 != id)}
""").table()
    assert table["count"][-1] > 20
    assert not table["mixed"].any()
    assert table["oldest"][1:13].tolist() == list(range(1, 13))
    assert table["oldest"][1:].max() == table["oldest"][21] == 12
    np.testing.assert_array_equal(np.cumsum(table["newest"])[1:], table["last"][1:] + 1)


def test_fluxes_and_decay_follow_their_equations(sim):
    run = sim.run(PAIR)
    weight = 1 - 0.5 / 2
    # With the total fixed, uptake is logistic.
    left = {
        "F": 2 + np.exp(-2 * 2 * weight),
        "S": 0.5 + 2.5 * np.exp(-2 * weight),
        "U": 3.5 / (1 + (3.5 / 3 - 1) * np.exp(0.4 * weight * 3.5)),
    }
    for name, amount in left.items():
        # Euler's error is of the order of the time step.
        assert run.particles(name)[-1, 0] == pytest.approx(amount, abs=5e-4)
        assert run.particles(name)[-1].sum() == pytest.approx(4, rel=1e-13)
    np.testing.assert_allclose(run.particles("D")[-1], [2 * np.exp(-0.7), 2], rtol=1e-12)

    failed = sim.run(PAIR, f"particles.species.F.fluxes.0.k=1.1/dt/{weight}", status=3)
    assert "smaller time.dt" in failed.stderr


def test_species_are_conserved_through_motion_reactions_and_division(sim):
    table = sim.run("""\
box: {size: [6, 6, 6]}
time: {dt: 0.01, steps: 200}
particles:
  types: {A: {}}
  create: [{random: 200, temperature: 1}]
  species:
    S: {initial: "if(x < 3, 1, 0)", fluxes: [{types: [A, A], k: 1, cutoff: 1.5}]}
    P: {fluxes: [{types: [A, A], kind: secrete, k: 1, cutoff: 1}]}
kernels:
  react: {over: A, code: "let made = S*dt; S -= made; P += made; if uniform(0, 1) < 0.3*dt { divide() }"}
observe:
  every: 50
  values: {S: sum(S over A), P: sum(P over A), momentum: sum(mass*vx over A), count: particles.count}
""").table()
    assert table["count"][-1] > 300
    np.testing.assert_allclose(table["S"], table["S"][0] * 0.99 ** table["step"], rtol=1e-12)
    np.testing.assert_allclose(table["S"] + table["P"], table["S"][0], rtol=1e-12)
    np.testing.assert_allclose(table["momentum"], 0, atol=1e-12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("particles.species.F.fluxes.0.target=1", "goes with"),
        ("particles.species.F.fluxes.0.cutoff=6", "half of the periodic box"),
        ("particles.species.F.fluxes.0.types=[A]", "two types"),
        ("particles.species.D.decay=-1", "negative"),
        ("particles.fields={F: 1}", "means something else"),
        ("particles.bonds.b={energy: r, form: {types: [A, C], within: 1}}", "'C'"),
        ("particles.angles.b={energy: theta, form: {types: [A, A], within: 1}}", "form"),
    ],
)
def test_bad_input_is_refused(cpu, change, message):
    assert message in cpu.run(PAIR, change, status=2).stderr
