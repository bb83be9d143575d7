#!/usr/bin/env python3
"""Writes the input file of a scenario in scenarios/benchmarks/survey, for that scenario's size n."""

import argparse
from pathlib import Path

import numpy as np
from make_lattice_inputs import rock, sphere, write_stl
from numpy.typing import NDArray


def columns(values: NDArray[np.float64]) -> NDArray[np.uint8]:
    """A row of text for each value."""
    return np.array([list(f" {value:14.9f}".encode()) for value in values], dtype=np.uint8)


def write_liquid(path: Path, side: int) -> None:
    """A cubic lattice with random velocities, as LAMMPS data. Rows are put together from tables, for speed."""
    count, spacing, source = side**3, 1.1, np.random.default_rng(1)
    places = columns((np.arange(side) + source.uniform(0.48, 0.52, side)) * spacing)
    speeds = columns(source.normal(size=4096))
    header = f"A liquid\n\n{count} atoms\n1 atom types\n"
    header += "".join(f"0 {side * spacing} {axis}lo {axis}hi\n" for axis in "xyz") + "\nMasses\n\n1 1\n"
    with path.open("wb") as file:
        file.write(header.encode())
        for section, kind in ((b"Atoms # atomic", b" 1"), (b"Velocities", b"")):
            file.write(b"\n" + section + b"\n\n")
            for layer in range(side):
                index = np.arange(layer * side**2, (layer + 1) * side**2, dtype=np.uint32)
                leading = (index[:, None] + 1) // 10 ** np.arange(8, -1, -1, dtype=np.uint32)
                ids = np.where(leading > 0, leading % 10 + ord("0"), ord(" ")).astype(np.uint8)
                if kind:
                    numbers = [places[index // side**axis % side] for axis in range(3)]
                else:
                    numbers = list(speeds[source.integers(len(speeds), size=(3, len(index)))])
                label, end = (np.tile(np.frombuffer(text, np.uint8), (len(index), 1)) for text in (kind, b"\n"))
                file.write(np.hstack([ids, label, *numbers, end]).tobytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="sandstone.npy, bluff_body.stl or large_input.data, in any folder")
    parser.add_argument("n", type=float)
    options = parser.parse_args()
    side = round(options.n ** (1 / 3))
    if options.path.suffix == ".npy":
        np.save(options.path, rock(side, 0.35, min(8, side // 8)))
    elif options.path.suffix == ".stl":
        write_stl(options.path, sphere(side) * [1, 1, 0.5])
    else:
        write_liquid(options.path, side)


if __name__ == "__main__":
    main()
