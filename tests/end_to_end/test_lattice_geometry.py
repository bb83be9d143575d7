"""Masks from STL, voxel and image files, as people really save them."""

import struct
import zlib

import h5py
import numpy as np
import pytest
from conftest import thorough
from make_lattice_inputs import rock, sphere, write_stl
from test_lattice_boundaries import LARGE

BOX = """
box: {size: [1.2, 1, 0.8]}
time: {dt: 0.004, steps: 0}
lattice:
  spacing: 0.05
  viscosity: 0.07
  density: 3
  acceleration: [0.1, 0, 0]
  collision: trt
  layout: fzyx
observe: {values: {flow: lattice.superficial_velocity_x, force: body.force_x}}
"""
Z, Y, X = np.meshgrid(*((np.arange(n) + 0.5) * 0.05 for n in (16, 20, 24)), indexing="ij")
BALL = "stl: a.stl, scale: 0.62, translate: [0.6, 0.5, 0.4]"


def with_body(sim, keys, *settings, **options):
    return sim.run(BOX, f"lattice.masks={{body: {{type: wall, {keys}}}}}", *settings, **options)


def cuboid(low, high):
    corners = np.array([[(high if k >> axis & 1 else low)[axis] for axis in range(3)] for k in range(8)])
    quads = [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)]
    return corners[[triangle for a, b, c, d in quads for triangle in ((a, b, c), (a, c, d))]]


def ascii_stl(triangles):
    vertices = [
        "".join(f"  vertex {x:+.9e} {y:.9e}\t{z:.9e}\n" for x, y, z in each) for each in triangles.astype(np.float32)
    ]
    facets = "".join(f"facet normal 0 0 0\n outer loop\n{each} endloop\nendfacet\n" for each in vertices)
    return f"solid my vertex part\n{facets}endsolid my vertex part"


def test_an_stl_sphere_acts_as_its_formula_does(sim):
    write_stl(sim.folder / "a.stl", sphere(100))
    meshed = with_body(sim, BALL, "time.steps=300")
    exact = with_body(sim, "where: (x - 0.6)^2 + (y - 0.5)^2 + (z - 0.4)^2 < 0.31^2", "time.steps=300")
    assert meshed.stderr == ""
    assert np.array_equal(meshed.field("mask"), exact.field("mask"))
    assert meshed.table()["flow"][-1] == pytest.approx(exact.table()["flow"][-1], rel=1e-3)


def test_every_way_of_saving_an_stl_gives_the_same_bits(sim):
    triangles = sphere(8)
    path = sim.folder / "a.stl"
    flipped = triangles.copy()
    flipped[::3] = flipped[::3, ::-1]
    text = ascii_stl(triangles)
    flows = []
    for save in (
        lambda: write_stl(path, triangles),
        lambda: write_stl(path, triangles[::-1], header=b"solid exported facet by facet\n"),
        lambda: write_stl(path, triangles[:, ::-1]),
        lambda: write_stl(path, flipped),
        lambda: path.write_text(text),
        lambda: path.write_bytes(b"\xef\xbb\xbf" + text.upper().replace("\n", "\r\n").encode()),
    ):
        save()
        run = with_body(sim, BALL, "time.steps=20")
        assert run.stderr == ""
        flows.append(run.table()["flow"][-1])
    assert len(set(flows)) == 1


def test_an_stl_is_scaled_then_rotated_then_translated(sim):
    # Two bars that overlap, each a closed shell.
    write_stl(
        sim.folder / "a.stl", np.concatenate([cuboid((0, 0, 0), (300, 100, 100)), cuboid((200, 0, 0), (400, 100, 100))])
    )
    run = with_body(
        sim, "stl: a.stl, scale: 0.002, rotate: {axis: [0, 0, 2], angle: 90*deg}, translate: [0.6, 0.1, 0.3]"
    )
    assert np.array_equal(run.field("mask")[0], (abs(X - 0.5) < 0.1) & (abs(Y - 0.5) < 0.4) & (abs(Z - 0.4) < 0.1))


@pytest.mark.parametrize("stencil", ["D3Q19", thorough("D3Q27")])
def test_a_slanted_plate_thinner_than_a_cell_holds_back_a_pressure(sim, stencil):
    write_stl(sim.folder / "a.stl", cuboid((0, -2, -2), (0.002, 2, 2)))
    plate = "stl: a.stl, rotate: {axis: [0, 1, 0.8], angle: 0.6}, translate: [0.6, 0.5, 0.4]"
    ends = "lattice.faces={x-: {type: outlet, pressure: 0.5}, x+: {type: outlet}}"
    side = "lattice.initial.pressure=0.5*(0.8253*(x - 0.6) + 0.3527*(y - 0.5) - 0.4409*(z - 0.4) < 0)"
    run = with_body(
        sim,
        plate,
        "box.periodic=[]",
        "lattice.acceleration.0=0",
        ends,
        side,
        "time.steps=1500",
        f"lattice.stencil={stencil}",
    )
    assert np.abs(run.field("velocity")[-1]).max() < 1e-5
    assert run.table()["force"][-1] == pytest.approx(0.5 * 0.8, rel=0.05)


def test_a_leaky_mesh_is_named_and_still_filled(sim):
    write_stl(sim.folder / "a.stl", sphere(8))
    whole = with_body(sim, BALL).field("mask")
    write_stl(sim.folder / "a.stl", np.delete(sphere(8), 50, axis=0))
    run = with_body(sim, BALL)
    assert "'body' is leaky" in run.stderr
    assert "3 open edges" in run.stderr
    assert np.sum(run.field("mask") != whole) < 0.005 * whole.sum()


def test_a_mesh_in_the_wrong_units_is_named(cpu):
    write_stl(cpu.folder / "a.stl", cuboid((100, 100, 100), (300, 200, 200)))
    errors = with_body(cpu, "stl: a.stl").stderr
    assert "'body' covers no cell" in errors
    assert "(100, 100, 100) to (300, 200, 200)" in errors


def test_voxels_in_every_format_are_stretched_over_the_box(sim):
    values = np.random.default_rng(0).integers(0, 200, size=(4, 10, 8))
    expected = np.kron(values > 150, np.ones((4, 2, 3)))
    values.astype("<u2").tofile(sim.folder / "a.raw")
    np.save(sim.folder / "c.npy", values.astype(np.uint8))
    np.save(sim.folder / "fortran.npy", np.asfortranarray(values - 0.1).astype(">f8"))
    with h5py.File(sim.folder / "a.h5", "w") as file:
        file.create_dataset("scan/grey", data=values.astype(np.float32) - 0.5, compression="gzip")
    with h5py.File(sim.folder / "lone.h5", "w") as file:
        file["solid"] = values > 150
    for keys in (
        "voxels: a.raw, shape: [8, 10, 4], dtype: uint16, where: value > 150",
        "voxels: c.npy, where: value > 150",
        "voxels: fortran.npy, where: value > 150",
        "voxels: a.h5, dataset: scan/grey, where: value > 150",
        "voxels: lone.h5",
    ):
        assert np.array_equal(with_body(sim, keys).field("mask")[0], expected), keys


def test_voxels_that_are_indexed_x_first_are_named(cpu):
    for shape, is_named in (((6, 5, 4), True), ((4, 5, 6), False)):
        np.save(cpu.folder / "a.npy", np.indices(shape)[1] > 2)
        assert ("axes reversed" in with_body(cpu, "voxels: a.npy").stderr) == is_named


def write_png(path, rows, width, depth, colour, palette=b""):
    def chunk(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, len(rows), depth, colour, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)))
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + (chunk(b"PLTE", palette) if palette else b"") + pixels + chunk(b"IEND", b"")
    )


def test_images_of_every_kind_stand_upright_with_dark_as_the_mask(sim):
    dark = np.random.default_rng(0).random((10, 12)) < 0.3
    grey = np.where(dark, 120, 135).astype(np.uint8)
    ink = np.zeros((10, 12, 4), np.uint8)
    ink[..., 3] = 255 * dark
    for rows, depth, colour, palette in (
        (grey, 8, 0, b""),
        ((grey.astype(int) * 257).astype(">u2"), 16, 0, b""),
        (np.packbits(dark, axis=1), 1, 3, bytes([255, 255, 255, 20, 0, 90])),
        (ink, 8, 6, b""),
    ):
        write_png(sim.folder / "a.png", rows, 12, depth, colour, palette)
        assert np.array_equal(
            with_body(sim, "image: a.png").field("mask")[0], np.kron(dark[None, ::-1], np.ones((16, 2, 2)))
        )


@pytest.mark.parametrize(
    ("contents", "keys", "message"),
    [
        (b"\0" * 80 + b"\x09\0\0\0" + b"\0" * 120, "stl: a", "promises 9 triangles and holds 2"),
        (b"solid\nfacet\nvertex 1 2,5 3\n", "stl: a", "a:3: expected a vertex's coordinate, but found '2,5'"),
        (b"v 1 2 3\n", "stl: a", "holds no triangles"),
        (b"\1" * 25, "voxels: a, shape: [2, 3, 4]", "has 25 bytes of data, but 2 x 3 x 4 values of uint8 take 24"),
        (b"\1" * 24, "voxels: a", "must give the number of voxels"),
        (b"\1" * 24, "voxels: a, shape: [2, 3, 4], where: x > 0", "must use 'value'"),
        (b"\1" * 24, "voxels: a, scale: 2", "does not apply without 'stl'"),
        (b"\x93NUMPY\1\0\x10\0{'descr': '<c8'}", "voxels: a", "holds values of type '<c8'"),
        (b"GIF89a", "image: a", "as a PNG image"),
    ],
)
def test_a_bad_file_is_refused_before_any_work(cpu, contents, keys, message):
    (cpu.folder / "a").write_bytes(contents)
    run = with_body(cpu, keys, status=2)
    assert message in run.stderr
    assert not run.folder.exists()


def test_benchmarks_run_at_a_small_size(sim):
    write_stl(sim.folder / "sphere.stl", sphere(20))
    np.save(sim.folder / "rock.npy", rock(32, 0.2, 4))
    drag = sim.run(
        (LARGE / "wind_tunnel.yaml").read_text(), "parameters.N=40", "time.steps=1515", "observe.every=101"
    ).table()["drag"]
    # A sphere of 8 cells is a bluff lump. Its drag must have settled, with no sound or flicker left in it.
    assert 0.4 < drag[-1] < 1.2
    assert np.ptp(drag[-4:]) < 0.1

    # The default must hold at any viscosity, where narrow pores trap the regularized collision.
    scan = [(LARGE / "rock.yaml").read_text(), "parameters.N=32"]
    reference = sim.run(*scan, "lattice.collision=trt", "compute.precision=double", "lattice.layout=sparse")
    default = sim.run(*scan, "time={dt: 1e-7, steps: 8000}")
    assert reference.table()["permeability"][-1] > 0
    assert default.table()["permeability"][-1] == pytest.approx(reference.table()["permeability"][-1], rel=0.01)
