#!/usr/bin/env python3
"""Times LAMMPS beside sim on the same cores, on the three particle benchmarks.

sim prepares each system, and both then step it from the same state. LAMMPS runs a rank on each core, with its OPT
styles where it has them, and like sim it checks its neighbour lists so that no pair is missed.
Debian's build has no DPD; that of `pip install lammps[mpi]` does, and --lammps names it.
"""

import argparse
import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).parents[1]


@dataclass
class Case:
    size: str
    lammps: str
    skins: tuple[float, ...]


CASES = {
    "lennard_jones": Case("parameters.n=20", "pair_style lj/cut 2.5\npair_coeff * * 1 1\ntimestep 0.005", (0.3, 0.5)),
    "polymer_melt": Case(
        "parameters.M=320",
        """pair_style lj/cut 1.122462\npair_coeff * * 1 1\nspecial_bonds lj 0 1 1
        bond_style fene\nbond_coeff 1 30 1.5 1 1\nangle_style cosine\nangle_coeff 1 1.5
        comm_modify cutoff 2.8\nfix bath all langevin 1 1 10 1\ntimestep 0.01""",
        (0.4, 0.7),
    ),
    "dpd": Case(
        "parameters.L=22",
        "pair_style dpd 1 1 1\npair_coeff * * 25 4.5\ncomm_modify vel yes\ntimestep 0.01",
        (0.3, 0.5),
    ),
}


def write_data(trajectory: Path, path: Path) -> bool:
    """Writes the last frame as LAMMPS data, and returns whether it has bonds."""
    with h5py.File(trajectory) as file:
        position, velocity, image, edges = (
            file[f"particles/trajectory/{name}/value"][-1] for name in ("position", "velocity", "image", "box/edges")
        )
        terms = {name: members[:] + 1 for name, members in file.get("connectivity", {}).items()}
    ids, ones = np.arange(1, len(position) + 1), np.ones(len(position))
    sections = {"Atoms": np.column_stack([ids, *[ones] * (2 if terms else 1), position, image])}
    sections["Velocities"] = np.column_stack([ids, velocity])
    for name, members in terms.items():
        sections[name.title()] = np.column_stack([ids[: len(members)], ones[: len(members)], members])
    with path.open("w") as out:
        out.write(f"from sim\n\n{len(ids)} atoms\n1 atom types\n")
        out.writelines(f"{len(members)} {name}\n1 {name[:-1]} types\n" for name, members in terms.items())
        out.writelines(f"0 {edges[i, i]} {axis}lo {axis}hi\n" for i, axis in enumerate("xyz"))
        for name, rows in sections.items():
            out.write(f"\n{name}\n\n")
            np.savetxt(out, rows, fmt="%.12g")
    return bool(terms)


def compare(name: str, case: Case, options: argparse.Namespace, folder: Path) -> str:
    scenario = ROOT / "scenarios" / "benchmarks" / f"{name}.yaml"
    flags = ["--set", case.size, "--set", "output.snapshots=true", "--cpu-threads", str(options.cores), "--quiet"]
    subprocess.run(
        [options.sim, "--config", scenario, "--backend", "cpu", "--output", folder / name, *flags], check=True
    )
    ours = float(np.loadtxt(folder / name / "timing.csv", delimiter=",", skiprows=1)[-1, -1])
    count = int(json.loads((folder / name / "run.json").read_text())["derived"]["particles"].split(",")[0])
    style = "angle" if write_data(folder / name / "particles.h5md", folder / "start.data") else "atomic"

    theirs = 0.0
    for skin in case.skins:
        (folder / "in.lammps").write_text(
            f"units lj\natom_style {style}\nread_data start.data\nmass 1 1\nfix move all nve\n{case.lammps}\n"
            f"neighbor {skin} bin\nneigh_modify every 1 delay 0 check yes\nrun {options.steps}\n"
        )
        ranks = ["mpirun", "-n", str(options.cores)] if options.cores > 1 else []
        log = subprocess.run(
            [*ranks, options.lammps, "-sf", "opt", "-in", "in.lammps"],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
        if log.returncode != 0:
            return f"{name}: LAMMPS cannot run it: {re.findall('ERROR.*', log.stdout) or log.stderr}"
        theirs = max(theirs, count * options.steps / float(re.findall(r"Loop time of (\S+)", log.stdout)[0]))
    rates = f"sim {ours / 1e6:.1f}, LAMMPS {theirs / 1e6:.1f} million steps/s"
    return f"{name}, {count} particles: {rates}, {ours / theirs:.1f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--steps", type=int, default=300, help="for LAMMPS")
    parser.add_argument("--lammps", default="lmp", help="its executable")
    parser.add_argument("--sim", type=Path, default=ROOT / "build" / "sim")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, case in CASES.items():
            print(compare(name, case, options, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
