#!/usr/bin/env python3
"""Writes the input files of the benchmarks in scenarios/benchmarks/large, which are too big to keep in git."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FOLDER = Path(__file__).parents[1] / "scenarios" / "benchmarks" / "large"


def sphere(rings: int) -> NDArray[np.float64]:
    """A closed mesh of diameter 1 about the origin, with about 4*rings^2 triangles, as [triangle, vertex, axis]."""
    polar = np.linspace(0, np.pi, rings + 1)[:, None]
    around = np.arange(2 * rings) * np.pi / rings
    radius = np.sin(polar)
    radius[-1] = 0
    points = np.stack([radius * np.cos(around), radius * np.sin(around), np.cos(polar) + 0 * around], axis=-1) / 2
    turned = np.roll(points, -1, axis=1)
    pointing_down = np.stack([points[1:-1], turned[2:], turned[1:-1]], axis=-2)
    pointing_up = np.stack([points[:-2], points[1:-1], turned[1:-1]], axis=-2)
    return np.concatenate([pointing_down, pointing_up]).reshape(-1, 3, 3)


def write_stl(path: Path, triangles: NDArray[np.float64], header: bytes = b"") -> None:
    facets = np.zeros(len(triangles), dtype=[("normal", "<f4", 3), ("vertices", "<f4", (3, 3)), ("spare", "<u2")])
    facets["vertices"] = triangles
    path.write_bytes(header.ljust(80) + np.uint32(len(facets)).tobytes() + facets.tobytes())


def rock(size: int, porosity: float, grain_radius: int) -> NDArray[np.uint8]:
    """Overlapping grains in a periodic cube, dropped at random until only `porosity` is left. Solid is 1."""
    solid = np.zeros((size,) * 3, dtype=np.uint8)
    reach = np.arange(-grain_radius, grain_radius + 1)
    grain = reach[:, None, None] ** 2 + reach[:, None] ** 2 + reach**2 <= grain_radius**2
    source = np.random.default_rng(1)
    pores = solid.size
    while pores > porosity * solid.size:
        around = np.ix_(*((reach + centre) % size for centre in source.integers(size, size=3)))
        before = solid[around]
        pores -= int(np.count_nonzero(grain & (before == 0)))
        solid[around] = before | grain
    return solid


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=FOLDER)
    parser.add_argument("--rings", type=int, default=501, help="of the sphere; 501 gives a million triangles")
    parser.add_argument("--size", type=int, default=500, help="voxels along each side of the rock")
    arguments = parser.parse_args()
    write_stl(arguments.folder / "sphere.stl", sphere(arguments.rings))
    np.save(arguments.folder / "rock.npy", rock(arguments.size, 0.2, min(16, arguments.size // 8)))


if __name__ == "__main__":
    main()
