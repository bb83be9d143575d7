"""Making particles, reading them from files, refusing bad input, and what other programs see of the output."""

import h5py
import numpy as np
import pytest

BASE = """\
box: {size: [6, 6, 6]}
time: {dt: 0.01, steps: 0}
particles:
  types: {A: {}, B: {mass: 3}}
  create:
    - {type: A, random: 10}
"""
FROM_FILE = "time: {dt: 0.01, steps: 0}\nparticles: {create: [{file: %s}]}\n"
CHAINS = """\
box: {size: [6, 7, 8], origin: [-3, 0, 0], periodic: [x, y]}
time: {dt: 0.01, steps: 200}
particles:
  types: {A: {mass: 2, radius: "uniform(0.3, 0.4)"}, B: {charge: -1}}
  create:
    - {type: B, random: 7, temperature: 4}
    - {type: A, chains: 5, length: 6, spacing: 1, bond: link, angle: bend, temperature: 4}
  bonds: {link: {potential: harmonic, k: 100, r0: 1}}
  angles: {bend: {potential: cosine, k: 1}}
observe:
  values:
    U: particles.potential_energy
    K: particles.kinetic_energy
    R: mean(gyration_radius over chains)
    ends: max(end_to_end over chains)
output: {every: 100, save: [velocity, force]}
"""


def distances(points, size):
    gaps = points[:, None] - points[None]
    return np.linalg.norm(gaps - size * np.round(gaps / size), axis=2) + 1e9 * np.eye(len(points))


@pytest.mark.parametrize(
    ("crystal", "cell", "sites", "nearest", "neighbours"),
    [
        ("sc", [1, 1, 1], 1, 1, 6),
        ("bcc", [1, 1, 1], 2, 0.75**0.5, 8),
        ("fcc", [1, 1, 1], 4, 0.5**0.5, 12),
        ("hex", [1, 3**0.5, (8 / 3) ** 0.5], 4, 1, 12),
        ("hex", [1, 3**0.5], 2, 1, 6),
    ],
)
def test_crystals_have_their_coordination(cpu, crystal, cell, sites, nearest, neighbours):
    size, repeat = [3 * side for side in cell], [3] * len(cell)
    run = cpu.run(BASE, f"box.size={size}", f"particles.create=[{{type: A, crystal: {crystal}, repeat: {repeat}}}]")
    r = distances(run.particles("position")[0], np.array([*size, 1][:3]))
    assert len(r) == sites * 3 ** len(cell)
    assert r.min() == pytest.approx(nearest)
    assert set((r < nearest + 1e-9).sum(axis=1)) == {neighbours}


def test_packings_keep_their_region_and_distance(cpu):
    create = [
        "{type: A, chains: 2, length: 4, spacing: 1, start: [5, 1 + chain, 1], direction: [2, 0, 0]}",
        "{type: B, random: 60, where: z < 3, min_distance: 0.9, temperature: 2}",
        "{type: A, chains: 6, length: 8, spacing: 0.9, min_distance: 0.9, where: z > 3}",
    ]
    run = cpu.run(BASE, f"particles.create=[{', '.join(create)}]")
    points, velocities = run.particles("position")[0], run.particles("velocity")[0]
    np.testing.assert_allclose((points + 6 * run.particles("image")[0])[4:8], [[x, 2, 1] for x in (5, 6, 7, 8)])
    assert distances(points, 6).min() > 0.9 - 1e-9
    assert points[8:68, 2].max() < 3 < points[68:, 2].min()
    np.testing.assert_allclose(velocities[8:68].sum(axis=0), 0, atol=1e-12)
    assert 3 * (velocities[8:68] ** 2).mean() == pytest.approx(2 * 115 / 116)


@pytest.mark.parametrize("ranks", [1, 2])
def test_each_of_many_entries_keeps_its_own_distance_from_all_before(cpu, ranks):
    least = np.tile([0.3, 0.7, 0, 0.45, 0.26, 0.55], 5)
    create = [{"type": "A", "random": 10, "min_distance": distance} for distance in least.tolist()]
    r = distances(cpu.run(BASE, f"particles.create={create}", ranks=ranks).particles("position")[0], 6)
    room = np.array([r[i, : i + 1].min() for i in range(300)]) - np.repeat(least, 10)
    assert room.min() > -1e-9
    assert room.reshape(5, 6, 10).min(axis=(0, 2))[least[:6] > 0].max() < 0.05


def test_a_small_region_of_a_large_box_is_filled_evenly(cpu):
    entry = "{type: A, random: 1500, where: 'hypot(x - 700, y - 30)^2 + (z - 444)^2 < 25'}"
    run = cpu.run(BASE, "box.size=[900, 900, 900]", f"particles.create.0={entry}")
    offsets = (run.particles("position")[0] - [700, 30, 444]) / 5
    shares = np.sort(np.linalg.norm(offsets, axis=1) ** 3)
    np.testing.assert_allclose(shares, np.linspace(0, 1, 1500), atol=0.05)
    assert np.abs(offsets.mean(axis=0)).max() < 0.04
    assert min(offsets.max(axis=0).min(), -offsets.min(axis=0).max()) > 0.9


def test_a_long_chain_backs_out_of_dead_ends(cpu):
    # In a plane, a walk boxes itself in every few dozen links.
    entry = "{type: A, chains: 1, length: 1000, spacing: 1, min_distance: 1}"
    points = cpu.run(BASE, "box.size=[200, 200]", f"particles.create.0={entry}").particles("position")[0]
    r = distances(points, 200)
    np.testing.assert_allclose(np.diag(r, 1), np.ones(999))
    assert r.min() > 1 - 1e-9


def test_thousands_of_kinds_keep_their_names(cpu):
    kinds = ", ".join(f"b{i}: {{energy: r, members: [[{i % 9}, 9]]}}" for i in range(4200))
    run = cpu.run(BASE + f"  bonds: {{{kinds}}}\n")
    with h5py.File(run.folder / "particles.h5md") as file:
        kinds = file["parameters/bonds_kinds"]
        assert list(kinds.attrs["names"][kinds[:]]) == [f"b{i}" for i in range(4200)]


def test_rdf_and_chain_sizes_equal_numpys(sim):
    run = sim.run(
        CHAINS,
        "box.periodic=[x, y, z]",
        "observe.every=100",
        "observe.tables.g={rdf: [A, B], max: 3, bins: 6, from: 1}",
    )
    size = np.array([6, 7, 8])
    counts = sum(np.histogram(distances(frame, size)[7:, :7], 6, (0, 3))[0] for frame in run.particles("position")[1:])
    ideal = 2 * 30 * 7 / size.prod() * np.diff(4 / 3 * np.pi * np.linspace(0, 3, 7) ** 3)
    np.testing.assert_allclose(run.table("g")["g"], counts / ideal)
    np.testing.assert_allclose(run.table("g")["r"], np.arange(6) / 2 + 0.25)
    chains = (run.particles("position") + size * run.particles("image"))[-1, 7:].reshape(5, 6, 3)
    assert run.table()["R"][-1] == pytest.approx(np.sqrt(chains.var(axis=1).sum(axis=1)).mean())
    assert run.table()["ends"][-1] == pytest.approx(np.linalg.norm(chains[:, -1] - chains[:, 0], axis=1).max())


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_mesh_that_is_wider_than_half_the_box_has_its_size(sim, ranks):
    scenario = """\
box: {size: [9, 9, 9]}
time: {dt: 0.01, steps: 100}
particles:
  types: {A: {}}
  create:
    - {chains: 1, length: 2, spacing: 1}
    - {sphere: {radius: 3.5, subdivisions: 1}, copies: [[0, 4, 4], [4, 4, 4]], velocity: [5, -7, 0]}
    - {chains: 1, length: 2, spacing: 1}
observe: {every: 5, values: {size: sum(gyration_radius over chains)}}
"""
    assert sim.run(scenario, ranks=ranks).table()["size"] == pytest.approx(0.5 + 2 * 3.5 + 0.5)


def test_an_earlier_run_brings_all_it_holds(sim):
    first = sim.run(CHAINS, output="first")
    second = sim.run(CHAINS, "box={}", "time.steps=0", "particles.types={}", "particles.create=[{file: first}]")
    for name in ("position", "velocity", "image", "force", "box/edges"):
        np.testing.assert_allclose(second.particles(name)[0], first.particles(name)[-1], rtol=1e-11, atol=1e-11)
    for name in ("mass", "radius", "charge", "species"):
        np.testing.assert_array_equal(second.particles(name), first.particles(name))
    assert second.table()["R"][0] == pytest.approx(first.table()["R"][-1])
    assert "holds the input" in sim.run(CHAINS, "particles.create=[{file: first}]", output="first", status=2).stderr


HEADER = "{title}\n\n2 atoms\n2 atom types\n0 6 xlo xhi\n0 6 ylo yhi\n0 6 zlo zhi\n\n"
DATA = HEADER + "Masses\n\n1 1\n2 3\n\nAtoms{style}\n\n{atoms}\n"
VELOCITIES = "\nVelocities\n\n4 0.5 0 0\n9 0 0 -1\n"
SAME_PARTICLES = {
    "a.csv": "type,x,y,z,vx,vy,vz,mass\n1,1.125,2,3,0.5,0,0,1\n2,4,5,0.123456789012,0,0,-1,3\n",
    "b.CSV": "\ufeffMy particles\r\n\r\nID;Mass;X;Y;Z;VX;VZ;Type\r\n"
    "9;3;4;5;0,123456789012;0;-1;2\r\n;;;\r\n4;1;1,125;2;3;0,5;0;1\r\n",
    "c.xyz": '2\nLattice="6 0 0 0 6 0 0 0 6" Properties=species:S:1:pos:R:3:masses:R:1:momenta:R:3\n'
    "1 1.125 2 3 1 0.5 0 0\n2\t4 5 0.123456789012 3 0 0 -3\n\n",
    "shuffled.xyz": '2\nLattice="6 0 0 0 6 0 0 0 6" Properties=id:I:1:species:S:1:pos:R:3:mass:R:1:velo:R:3\n'
    "9 2 4 5 0.123456789012 3 0 0 -1\n4 1 1.125 2 3 1 0.5 0 0\n",
    "d.data": DATA.format(title="2 of them", style="", atoms="9 2 4 5 0.123456789012\n4 1 1.125 2 3") + VELOCITIES,
    "data.e": (DATA.format(title="", style=" # molecular",
                           atoms="4 0 1 1.125 2 3 0 0 0 #first\n9 0 2 4 5 0.123456789012 0 0 0")
    + "\nPair Coeffs # lj/cut\n\n1 1 1\n2 1 1\n" + VELOCITIES).replace("\n", "\r\n"),
    "f.lmp": DATA.format(title="# t", style="", atoms="4 1 0.0 1.125 2 3\n9 2 0.0 4 5 0.123456789012") + VELOCITIES,
}  # fmt: skip


@pytest.mark.parametrize("name", SAME_PARTICLES)
def test_files_as_people_save_them_give_the_same_particles(cpu, name):
    cpu.write(SAME_PARTICLES[name], name)
    run = cpu.run(FROM_FILE % name, *(["box.size=[6, 6, 6]"] if "csv" in name.lower() else []))
    np.testing.assert_allclose(run.particles("position")[0], [[1.125, 2, 3], [4, 5, 0.123456789012]], rtol=1e-15)
    np.testing.assert_array_equal(run.particles("velocity")[0], [[0.5, 0, 0], [0, 0, -1]])
    np.testing.assert_array_equal(run.particles("mass"), [1, 3])
    np.testing.assert_array_equal(np.diag(run.particles("box/edges")[0]), 6)


def test_a_long_file_is_read_in_order_by_threads_and_refused_at_its_line(cpu):
    source = np.random.default_rng(1)
    points = source.uniform(0, 6, (20_000, 3))
    order = source.permutation(len(points))
    lines = [f"{i + 1} 1 {x} {y} {z}" for i, (x, y, z) in zip(order, points[order], strict=True)]
    text = DATA.format(title="", style="", atoms="\n".join(lines)).replace("2 atoms", f"{len(lines)} atoms")
    cpu.write(text.replace(lines[9000], f"\n# a note\n{lines[9000]} # another"), "long.data")
    run = cpu.run(FROM_FILE % "long.data", flags=["--cpu-threads", "3"])
    np.testing.assert_allclose(run.particles("position")[0], points, atol=1e-14)
    cpu.write(text.replace(lines[17_000], lines[17_000] + "x"), "long.data")
    assert "long.data:17016: " in cpu.run(FROM_FILE % "long.data", status=2).stderr


def test_a_numbered_type_names_a_set(cpu):
    cpu.write(DATA.format(title="Two", style="", atoms="4 1 1 1 1\n9 2 3 3 3"), "two.data")
    run = cpu.run(FROM_FILE % "two.data", "observe.values={mass: sum(mass over 2), count: count(1 where x < 2)}")
    assert (run.table()["mass"], run.table()["count"]) == ([3], [1])


def test_a_changed_input_file_is_another_scenario(cpu):
    for x in (1, 2):
        cpu.write(f"1\n\nA {x} 1 1\n", "one.xyz")
        assert cpu.run(BASE, "particles.create=[{file: one.xyz}]", output="out").particles("position")[
            0, 0, 0
        ] == pytest.approx(x)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.data", DATA.format(title="", style="", atoms="1 1 1 1 1"), "the atoms end after 1 lines"),
        ("a.data", DATA.format(title="", style="", atoms="1 1 1 1 1\n2 3 1 1 1"), "a.data:17: the type is 3"),
        ("a.data", DATA.format(title="", style="", atoms="1 1 1 1 1\n1 1 2 1 1"), "have the id 1"),
        ("a.data", DATA.format(title="", style="", atoms="1 1 1 1 1 1\n2 1 1 1 1 1"), "which atom style"),
        ("a.data", DATA.format(title="", style=" # sphere", atoms=""), "not 'sphere'"),
        ("a.data", DATA.format(title="\n1 0 0 xy xz yz", style="", atoms=""), "a.data:2: the box is tilted"),
        ("a.data", DATA.format(title="\n3 impropers", style="", atoms=""), "not 'impropers'"),
        ("a.xyz", "2\n\nA 1 1 1\n", "ends after 1 particles"),
        ("a.xyz", "1\n\nA 1 1 1\n1\n\nA 2 1 1\n", "a.xyz:4: there is more"),
        ("a.csv", "x,y,zz\n1,1,1\n", "zz"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(cpu, name, text, message):
    cpu.write(text, name)
    assert message in cpu.run(FROM_FILE % name, "box.size=[6, 6, 6]", status=2).stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            "particles.pairs.p={types: [A, A], potential: lennard_jones, epsilon: 1, sigma: 1, cutoff: 3.1}",
            "half of the box",
        ),
        ("particles.pairs.p={types: [A, A], potential: lennard_jones, epsilon: 1, cutoff: 2}", "needs 'sigma'"),
        ("particles.pairs.p={types: [A, A], potential: wca, epsilon: 1, sigma: 1, k: 2}", "not a coefficient of wca"),
        ("particles.pairs.p={types: [A, a], energy: r, cutoff: 1}", "Did you mean 'A'?"),
        ("particles.pairs.p={types: [A, A], energy: r}", "cutoff' is missing"),
        ("particles.bonds.b={potential: fene, k: 1, r_max: 0}", "not defined"),
        ("particles.bonds.b={energy: r, members: [[0, 10]]}", "from 0 to 9"),
        ("particles.angles.a={energy: theta, members: [[0, 1, 0]]}", "twice"),
        ("particles.bonds.b={energy: r, half_life: 0}", "must be positive"),
        ("particles.types.A.mass=normal(0, 1)", "must be positive"),
        ("particles.create.0={type: A, random: 900, min_distance: 1}", "no room"),
        ("particles.create.0={type: A, random: 9, length: 2}", "does not go with 'random'"),
        ("particles.create.0={type: A, file: absent.csv}", "there is no file"),
        ("particles.create.0.random=9e8", "of memory"),
        ("particles.integrator={method: verlet, temperature: 1}", "does not go with"),
        ("particles.integrator={method: langevin, temperature: 1, friction: 300}", "brownian"),
        ("output.streams={often: {every: 5}}", "no 'lattice'"),
        ("particles.faces.x-={type: reflect}", "periodic axis"),
        ("observe.tables={../g: {rdf: [A, A], max: 1}}", "names a file"),
        ("observe.tables.g={rdf: [A, A], max: 4}", "half of the box"),
        ("compute.lattice.threads=32", "nothing to place"),
        ("time={steps: 1}", "need a time step"),
    ],
)
def test_bad_input_is_refused_before_any_work(cpu, change, message):
    run = cpu.run(BASE, change, status=2)
    assert message in run.stderr
    assert not run.folder.exists()


def test_mdanalysis_opens_the_trajectory(cpu):
    universe = pytest.importorskip("MDAnalysis").Universe.empty(37)
    run = cpu.run(CHAINS)
    universe.load_new(str(run.folder / "particles.h5md"), convert_units=False)
    assert [(frame.time, frame.data["step"]) for frame in universe.trajectory] == [(0, 0), (1, 100), (2, 200)]
    last = universe.trajectory[-1]
    np.testing.assert_allclose(last.dimensions, [6, 7, 8, 90, 90, 90])
    for name, values in {"position": last.positions, "velocity": last.velocities, "force": last.forces}.items():
        np.testing.assert_allclose(values, run.particles(name)[-1], rtol=1e-6)


def test_vtk_opens_the_particles_with_their_bonds(cpu):
    reader = pytest.importorskip("vtkmodules.vtkIOHDF").vtkHDFReader()
    to_numpy = pytest.importorskip("vtkmodules.util.numpy_support").vtk_to_numpy
    run = cpu.run(CHAINS)
    reader.SetFileName(str(run.folder / "particles.vtkhdf"))
    reader.UpdateInformation()
    assert reader.GetNumberOfSteps() == 3
    reader.SetStep(2)
    reader.Update()
    data = reader.GetOutput()
    np.testing.assert_array_equal(to_numpy(data.GetPoints().GetData()), run.particles("position")[2])
    np.testing.assert_array_equal(to_numpy(data.GetPointData().GetArray("velocity")), run.particles("velocity")[2])
    np.testing.assert_array_equal(to_numpy(data.GetPointData().GetArray("type")), [1] * 7 + [0] * 30)
    assert data.GetNumberOfLines() == 25
    np.testing.assert_array_equal(to_numpy(data.GetLines().GetConnectivityArray())[:4], [7, 8, 8, 9])
