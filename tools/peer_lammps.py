#!/usr/bin/env python3
"""Times LAMMPS beside sim on the same cores, on the three particle benchmarks.

sim prepares each system, and both then step it from the same state. LAMMPS runs a rank on each core, with its OPT
styles where it has them, and like sim it checks its neighbour lists so that no pair is missed.
Debian's build has no DPD; that of `pip install lammps[mpi]` does, and --lammps names it.
"""

import argparse
import math
import re
import subprocess
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import survey_cases
from sim_commands import BENCHMARKS, parser_with_sim, run_into, set_flags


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


LJ = "pair_style lj/cut {}\npair_modify shift yes\npair_coeff * * 1 1\ntimestep {}"
WCA = 2 ** (1 / 6)
# The cases of tools/survey.py that LAMMPS can run as they are, with the skins to try.
SURVEY = {
    "droplet": (LJ.format(2.5, 0.005), (0.3, 0.5)),
    "colloids": (
        f"""pair_style lj/cut {WCA}\npair_coeff 1 1 1 10 {10 * WCA}\npair_coeff 1 2 1 5.5 {5.5 * WCA}
        pair_coeff 2 2 1 1 {WCA}\nneighbor ${{skin}} multi\ncomm_modify mode multi\ntimestep 0.004""",
        (0.4, 0.7),
    ),
    "long_cutoff": (LJ.format(6, 0.005), (0.3, 0.6)),
    "small_liquid": (LJ.format(2.5, 0.004), (0.3, 0.5)),
    "thousand": (LJ.format(2.5, 0.004), (0.3, 0.5)),
    "watched_liquid": ("pair_style morse 2.2\npair_coeff * * 1 4 1.1\ntimestep 0.005\nthermo 1", (0.3, 0.5)),
    "molecules": (
        f"""pair_style lj/cut/coul/dsf 0.8 {WCA} 3\npair_coeff * * 1 1\nspecial_bonds lj/coul 0 0 1
        bond_style harmonic\nbond_coeff 1 200 1\nangle_style harmonic\nangle_coeff 1 10 100
        dihedral_style harmonic\ndihedral_coeff 1 0.2 1 3\nunfix move\nfix move all nve/limit 0.05
        fix bath all langevin 1 1 0.2 1\ntimestep 0.004""",
        (0.4, 0.7),
    ),
    "barostat": (LJ.format(2.5, 0.005) + "\nunfix move\nfix move all npt temp 1.5 1.5 0.1 iso 2 2 0.5", (0.3, 0.5)),
    "sheared_dpd": (
        """change_box all boundary p p f\npair_style dpd 1 1 1\npair_coeff * * 25 4.5\ncomm_modify vel yes
        fix walls all wall/reflect zlo EDGE zhi EDGE\ntimestep 0.02""",
        (0.3, 0.6),
    ),
    "filmed_liquid": (
        LJ.format(WCA, 0.005)
        + """\nfix bath all temp/csvr 1 1 0.05 1\ncomm_modify cutoff 3.8\ncompute g all rdf 100 cutoff 3
        fix table all ave/time 25 1 25 c_g[*] mode vector""",
        (0.4, 0.7),
    ),
}


def lammps_seconds(
    options: argparse.Namespace, script: str, skins: tuple[float, ...], steps: int, folder: Path
) -> float:
    """From the run in `out`, with the best of the skins. Time that other programs had its cores for is left out."""
    subprocess.run(
        [options.sim, "export", "out", "--output", "start.data"], cwd=folder, check=True, capture_output=True
    )
    style = re.findall(r"Atoms # (\w+)", (folder / "start.data").read_text())[0]
    (folder / "in.lammps").write_text(
        f"units lj\natom_style {style}\nread_data start.data\nfix move all nve\nneighbor ${{skin}} bin\n{script}\n"
        f"neigh_modify every 1 delay 0 check yes\nrun {steps}\n"
    )
    ranks = ["mpirun", "-n", str(options.cores)] if options.cores > 1 else []
    seconds = []
    for skin in skins:
        command = [*ranks, options.lammps, "-sf", "opt", "-var", "skin", str(skin), "-in", "in.lammps"]
        log = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if log.returncode != 0:
            print(f"LAMMPS cannot run it: {re.findall('ERROR.*', log.stdout) or log.stderr}")
            return math.nan
        loop, share = (float(re.findall(each, log.stdout)[0]) for each in (r"Loop time of (\S+)", r"(\S+)% CPU use"))
        seconds.append(loop * share / 100)
    return min(seconds)


def compare(name: str, case: Case, options: argparse.Namespace) -> str:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        flags = [*set_flags([case.size, "output={snapshots: true}"]), "--cpu-threads", str(options.cores)]
        record = run_into(
            folder / "out", options.sim, "--config", BENCHMARKS / f"{name}.yaml", "--backend", "cpu", *flags
        )
        ours = float((folder / "out" / "timing.csv").read_text().split(",")[-1])
        count = int(record["derived"]["particles"].split(",")[0])
        theirs = count * options.steps / lammps_seconds(options, case.lammps, case.skins, options.steps, folder)
    rates = f"sim {ours / 1e6:.1f}, LAMMPS {theirs / 1e6:.1f} million steps/s"
    return f"{name}, {count} particles: {rates}, {ours / theirs:.1f}x"


def survey_seconds(name: str, run: dict[str, Any], options: argparse.Namespace) -> float:
    with tempfile.TemporaryDirectory() as temporary:
        survey_cases.write_start(options.sim, name, run["n"], Path(temporary) / "out")
        return lammps_seconds(options, *SURVEY[name], run["steps"], Path(temporary))


def main() -> None:
    parser = parser_with_sim(__doc__)
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--steps", type=int, default=300, help="for LAMMPS")
    parser.add_argument("--lammps", default="lmp", help="its executable")
    parser.add_argument("--survey", type=Path, help="time the cases in this file of tools/survey.py instead")
    options = parser.parse_args()
    if options.survey:
        return survey_cases.compare_with("LAMMPS", options.survey, SURVEY, partial(survey_seconds, options=options))
    for name, case in CASES.items():
        print(compare(name, case, options), flush=True)


if __name__ == "__main__":
    main()
