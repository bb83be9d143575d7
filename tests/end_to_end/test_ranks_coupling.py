"""Particles in a lattice that is split among ranks. One process is the reference."""

import h5py
import numpy as np
import pytest
from test_coupling import DISH, SHEAR, SUSPENSION

WARM = "particles.coupling={friction: 5, temperature: 0.01, substeps: 2}"


def assert_agree(split, alone, tolerance=1e-10):
    def close(found, expected, name):
        np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max(), err_msg=name)

    for name, column in alone.table().items():
        np.testing.assert_allclose(split.table()[name], column, rtol=tolerance, atol=1e-12, err_msg=name)
    close(split.particles("position"), alone.particles("position"), "position")
    with h5py.File(alone.folder / "lattice.vtkhdf") as file:
        for name, values in file["VTKHDF/PointData"].items():
            close(split.field(name), values[:], name)


def compare(sim, scenario, *settings, ranks, **options):
    split = sim.run(scenario, *settings, ranks=ranks)
    assert_agree(split, sim.run(scenario, *settings), **options)
    return split


@pytest.mark.parametrize(("cells", "ranks"), [(3, 2), (11, 3), (17, 2)])
def test_friction_conserves_momentum(sim, cells, ranks):
    table = compare(sim, SUSPENSION, f"parameters.N={cells}", ranks=ranks).table()
    ids = np.arange(30)
    assert table["px"] == pytest.approx(0.7 * np.sum(0.5 + 0.2 * np.sin(ids)), rel=1e-12)
    assert table["py"] == pytest.approx(0.7 * np.sum(np.cos(ids)), abs=1e-12)


def test_a_warm_suspension_resumes_on_other_ranks(sim):
    for ranks, steps in ((1, 21), (3, 50), (1, 60), (2, 100)):
        parts = sim.run(SUSPENSION, WARM, "parameters.N=17", f"time.steps={steps}", output="parts", ranks=ranks)
    assert parts.record["resumed_at"] == [21, 50, 60]
    assert_agree(parts, sim.run(SUSPENSION, WARM, "parameters.N=17", "time.steps=100"))


def test_tracers_cross_cuts_beside_walls(sim):
    compare(sim, SHEAR, "box.size=[25.25, 4]", "particles.create=[{random: 50}]", ranks=3)
    compare(sim, SHEAR, ranks=3)


def test_an_immersed_ring_in_single_precision(sim):
    ring = [[10.3 + 1.5 * np.cos(turn), 2 + np.sin(turn)] for turn in np.arange(24) * np.pi / 12]
    links = [[i, (i + 1) % 24] for i in range(24)]
    settings = [
        "box.size=[20.75, 4]",
        f"particles.create=[{{positions: {np.round(ring, 6).tolist()}}}]",
        f"particles.bonds.skin={{potential: harmonic, k: 0.5, r0: 0.1, members: {links}}}",
        "particles.coupling={method: immersed_boundary}",
        "compute.precision=single",
        "time.steps=100",
    ]
    split = compare(sim, SHEAR, *settings, ranks=4, tolerance=1e-4)
    assert "2 x 2, one for each rank" in split.stdout


def test_a_capsule_that_spans_the_cuts(sim):
    capsule = (
        "{type: A, sphere: {radius: 1.2, subdivisions: 2}, translate: [1, 0.1, 4], membrane: {shear: 1, volume: 2}}"
    )
    settings = [
        f"particles.create=[{capsule}]",
        "particles.coupling={method: immersed_boundary}",
        "lattice.initial.velocity=[0, sin(2*pi*z/L), 0.5]",
        "parameters.N=11",
        "observe.values={energy: particles.potential_energy}",
        "time.steps=50",
    ]
    assert compare(sim, SUSPENSION, *settings, ranks=3).table()["energy"][-1] > 1e-3


def test_particles_bounce_off_solids_read_scalars_and_secrete(sim):
    table = compare(sim, DISH, "time.steps=200", ranks=3).table()
    assert table["signal_total"] == pytest.approx(1e-9 * 210 * table["time"], rel=1e-9, abs=0)


def test_a_particle_in_a_solid_or_too_fast_for_the_halo_is_named(sim):
    trapped = sim.run(DISH, "particles.create.1.positions=[[2, 2.5]]", ranks=3, status=2)
    assert "particle 20 at (2, 2.5, 0), inside a solid" in trapped.stderr
    bullet = "particles.create.1={type: B, positions: [[0.3, 1.9]], velocity: [0, 45]}"
    assert "particle 20 has crossed more than a cell" in sim.run(DISH, bullet, ranks=2, status=3).stderr
