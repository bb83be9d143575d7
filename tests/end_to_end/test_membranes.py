"""Membranes with no fluid, against the energies of continua and the conservation of energy."""

import numpy as np
import pytest

# A kernel stretches the surface along each axis, once, in a step too short for anything else to happen.
STRETCHED = """\
parameters: {a: 1.1, b: 1.1, c: 1.1}
box: {size: [8, 8, 8], origin: [-4, -4, -4]}
time: {dt: 1e-9, steps: 1}
particles:
  types: {A: {}}
  create:
    - {type: A, sphere: {radius: 2, subdivisions: 4}, membrane: {shear: 1}}
kernels:
  stretch:
    over: particles
    code: |
      x *= a
      y *= b
      z *= c
observe:
  values:
    energy: particles.potential_energy
    total: particles.potential_energy + particles.kinetic_energy
    area: sum(membrane_area over particles)
    volume: sum(membrane_volume over particles)
    drift: abs(sum(vx over particles)) + abs(sum(x_unwrapped*vy - y_unwrapped*vx over particles))
"""


def write_strip(path, flip_one=False):
    """A flat sheet of equilateral triangles."""
    points = [[(0.1 * (i + j % 2 / 2), 0.1 * j * np.sqrt(0.75), 0) for i in range(21)] for j in range(21)]
    triangles = []
    for j in range(20):
        for i in range(20):
            a, b, c, d = points[j][i], points[j][i + 1], points[j + 1][i], points[j + 1][i + 1]
            triangles += [(a, b, d), (a, d, c)] if j % 2 else [(a, b, c), (b, d, c)]
    if flip_one:
        triangles[50] = triangles[50][::-1]
    facets = "".join(
        "facet normal 0 0 1\nouter loop\n" + "".join("vertex {} {} {}\n".format(*p) for p in t) + "endloop\nendfacet\n"
        for t in triangles
    )
    path.write_text(f"solid strip\n{facets}endsolid strip\n")
    return 2 * 2 * np.sqrt(0.75)


def test_swollen_sphere_has_the_energy_of_its_area_and_volume(sim):
    table = sim.run(STRETCHED, "particles.create.0.membrane={shear: 7, area: 3, bend: 2, volume: 5}").table()
    area, volume = 4 * np.pi * 2**2, 4 / 3 * np.pi * 2**3
    assert table["area"] == pytest.approx([area, 1.1**2 * area], rel=3e-3)
    assert table["volume"] == pytest.approx([volume, 1.1**3 * volume], rel=3e-3)
    expected = 3 / 2 * (1.1**2 - 1) ** 2 * area + 5 / 2 * (1.1**3 - 1) ** 2 * volume
    assert table["energy"] == pytest.approx([0, expected], rel=3e-3, abs=1e-10)


def test_sheet_from_a_file_has_its_shear_modulus(sim):
    area = write_strip(sim.folder / "strip.stl")
    sheet = "particles.create=[{type: A, mesh: strip.stl, scale: 0.5, membrane: {shear: 7, area: 3, bend: 2}}]"
    run = sim.run(STRETCHED, sheet, "parameters.b=1/a")
    assert run.particles("position").shape[1] == 21 * 21
    assert run.table()["energy"][-1] == pytest.approx(7 / 2 * (1.1 - 1 / 1.1) ** 2 * area / 4, rel=1e-6)


def test_rolled_sheet_has_its_bending_rigidity(sim):
    area = write_strip(sim.folder / "strip.stl")
    sheet = "particles.create=[{type: A, mesh: strip.stl, membrane: {bend: 2}}]"
    roll = "kernels.stretch.code=|\n  z = 1.5*(1 - cos(y/1.5))\n  y = 1.5*sin(y/1.5)"
    # The 20 rows of triangles have 19 folds between them.
    assert sim.run(STRETCHED, sheet, roll).table()["energy"][-1] == pytest.approx(area / 1.5**2 * 19 / 20, rel=0.01)


def test_forces_conserve_energy_and_both_momenta_across_a_periodic_face(sim):
    ringing = (
        "particles.create=[{type: A, sphere: {radius: 2, subdivisions: 1}, translate: [3, 0, 0], "
        "membrane: {shear: 7, area: 3, bend: 2, volume: 5}}]"
    )
    squeeze = "kernels.stretch.code=if step == 1 { y *= 1.3; z *= 0.6 }"
    table = sim.run(STRETCHED, ringing, squeeze, "time={dt: 0.002, steps: 1000}", "observe.every=50").table()
    assert table["energy"][1:].min() < table["total"][1] / 2
    assert table["total"][1:] == pytest.approx(table["total"][1], rel=1e-4)
    assert table["drift"].max() < 1e-9


def test_faulty_meshes_are_refused(cpu):
    write_strip(cpu.folder / "open.stl")
    write_strip(cpu.folder / "flipped.stl", flip_one=True)
    for entry, message in [
        ("mesh: open.stl, membrane: {volume: 1}", "needs a closed surface"),
        ("mesh: flipped.stl, membrane: {bend: 1}", "face opposite ways"),
        ("mesh: open.stl, membrane: {shear: -1}", "cannot be negative"),
        ("random: 5, membrane: {shear: 1}", "does not go with 'random'"),
    ]:
        assert message in cpu.run(STRETCHED, f"particles.create=[{{{entry}}}]", status=2).stderr
