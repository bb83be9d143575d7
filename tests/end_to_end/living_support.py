"""Reading a particles.h5md whose rows are padded."""

import h5py
import numpy as np


def frame_of(run, name, frame=-1):
    return run.particles(name)[frame][run.particles("id")[frame] >= 0]


def terms_of(run, part="bonds"):
    """The members' ids in each frame."""
    with h5py.File(run.folder / "particles.h5md") as file:
        return [[tuple(row) for row in rows if row[0] >= 0] for rows in file[f"connectivity/{part}/value"][:].tolist()]


def distances(positions, side):
    gaps = positions[:, None] - positions[None]
    return np.linalg.norm(gaps - side * np.rint(gaps / side), axis=2)
