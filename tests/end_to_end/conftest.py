"""Fixtures that run the sim binary as a user would."""

import csv
import json
import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
BINARY = Path(os.environ.get("SIM_BINARY", ROOT / "build" / "sim"))
HAS_GPU = "cuda 0" in subprocess.run([BINARY, "devices"], capture_output=True, text=True, check=True).stdout

# Tests already run on every core. Those that are about threads ask for them.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")

# Open MPI's, for more ranks than there are cores. It leaks, which a sanitizer would report.
MPIRUN = shlex.split(
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca mpi_yield_when_idle 1"
    " --mca pml ob1 --mca btl_vader_single_copy_mechanism none --timeout 600 -x LSAN_OPTIONS=detect_leaks=0"
)
# Open MPI 5 has no --quiet.
os.environ.update(OMPI_MCA_orte_execute_quiet="1", PRTE_MCA_prte_execute_quiet="1")
# A CUDA-aware Open MPI needs self,smcuda.
os.environ.setdefault("OMPI_MCA_btl", "self,vader")


def thorough(*case):
    return pytest.param(*case, marks=pytest.mark.thorough)


def launcher(ranks):
    return [*MPIRUN, "-n", str(ranks)] if ranks > 1 else []


# Small, and quick to run. Tests change it with --set.
CAVITY = """\
parameters: {N: 16, U: 1}
box: {size: [1, 1], periodic: []}
time: {steps: 20}
lattice:
  spacing: 1/N
  viscosity: 0.01
  max_speed: 1
  collision: regularized
  faces:
    y+: {type: wall, velocity: [U, 0]}
observe:
  values: {energy: lattice.kinetic_energy}
"""


def columns(lines):
    """A CSV table by column, as numbers where they all are."""
    reader = csv.DictReader(lines)
    rows = list(reader)
    table = {}
    for name in reader.fieldnames or []:
        cells = [row[name] for row in rows]
        try:
            table[name] = np.array(cells, dtype=float)
        except ValueError:
            table[name] = np.array(cells)
    return table


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    folder: Path

    @property
    def record(self):
        return json.loads((self.folder / "run.json").read_text())

    def table(self, name="observables"):
        return columns((self.folder / f"{name}.csv").read_text().splitlines())

    def field(self, name):
        with h5py.File(self.folder / "lattice.vtkhdf") as file:
            return file[f"VTKHDF/PointData/{name}"][:]

    def particles(self, name):
        with h5py.File(self.folder / "particles.h5md") as file:
            found = file[f"particles/trajectory/{name}"]
            return found["value"][:] if isinstance(found, h5py.Group) else found[:]


class Sim:
    def __init__(self, folder, backend):
        self.folder = folder
        self.backend = backend
        self.runs = 0

    def write(self, text, name="run.yaml"):
        path = self.folder / name
        path.write_bytes(text.encode())
        return path

    def command(self, *arguments, env=None, ranks=1, **options):
        return subprocess.run(
            [*launcher(ranks), BINARY, *map(str, arguments)],
            capture_output=True,
            text=True,
            cwd=self.folder,
            env=os.environ | (env or {}),
            check=False,
            **options,
        )

    def arguments(self, scenario, sets, output, backend=None):
        config = scenario if isinstance(scenario, Path) else self.write(scenario)
        overrides = [part for assignment in sets for part in ("--set", assignment)]
        return ["--config", config, "--output", output, "--backend", backend or self.backend, *overrides]

    def run(self, scenario=CAVITY, *sets, flags=(), status=0, output=None, backend=None, **options):
        """Runs a scenario, given as text or as a path, and checks its exit status."""
        self.runs += 1
        folder = self.folder / (output or f"out{self.runs}")
        done = self.command(*self.arguments(scenario, sets, folder, backend), *flags, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return Run(done.returncode, done.stdout, done.stderr, folder)

    def export(self, run, *flags, status=0):
        """Returns what it printed, or else its error."""
        done = self.command("export", run.folder, *flags)
        assert done.returncode == status, done.stderr
        return done.stdout if status == 0 else done.stderr

    def start(self, scenario, *sets, output, ranks=1, **options):
        arguments = self.arguments(scenario, sets, self.folder / output)
        return subprocess.Popen([*launcher(ranks), BINARY, *arguments], **options)


@pytest.fixture(params=["cpu", "cuda"] if HAS_GPU else ["cpu"])
def sim(request, tmp_path):
    """Runs on each backend that this machine has."""
    return Sim(tmp_path, request.param)


@pytest.fixture
def cpu(tmp_path):
    """For behaviour that no backend has a part in."""
    return Sim(tmp_path, "cpu")
