#!/usr/bin/env python3
"""Times OpenMM on the particle cases of a survey, from the particles that sim starts with.

It runs in single precision, on the survey's backend. It needs `pip install openmm`, or `openmm[cuda13]` for a GPU.
"""

import json
import math
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import openmm
from sim_commands import parser_with_sim
from survey_cases import compare_with, write_start

WCA = 2 ** (1 / 6)
# OpenMM's energies are in kJ/mol, so this many kelvins make a temperature of 1.
KELVIN = 1 / 0.00831446
BAR = 16.6054  # in a pressure of 1


def lennard_jones(cutoff: float, start: h5py.File) -> list[openmm.Force]:
    force = openmm.NonbondedForce()
    force.setNonbondedMethod(force.CutoffPeriodic)
    force.setCutoffDistance(cutoff)
    force.setUseDispersionCorrection(False)
    for _ in range(len(start["particles/trajectory/mass"])):
        force.addParticle(0, 1, 1)
    return [force]


def pair(energy: str, cutoff: float, start: h5py.File, properties: tuple[str, ...] = ()) -> list[openmm.Force]:
    force = openmm.CustomNonbondedForce(energy)
    force.setNonbondedMethod(force.CutoffPeriodic)
    force.setCutoffDistance(cutoff)
    for name in properties:
        force.addPerParticleParameter(name)
    for _, *values in zip(
        *(start[f"particles/trajectory/{n}"][:].tolist() for n in ("mass", *properties)), strict=True
    ):
        force.addParticle(values)
    return [force]


def molecules(start: h5py.File) -> list[openmm.Force]:
    bonds, angles, twists = openmm.HarmonicBondForce(), openmm.HarmonicAngleForce(), openmm.PeriodicTorsionForce()
    (pairs,) = pair(f"step({WCA} - r)*4*(r^-12 - r^-6) + 0.25*erfc(0.8*r)/r", 3, start)
    for ends in start["connectivity/bonds"][:].tolist():
        bonds.addBond(*ends, 1, 400)
        pairs.addExclusion(*ends)
    for ends in start["connectivity/angles"][:].tolist():
        angles.addAngle(*ends, math.radians(100), 20)
        pairs.addExclusion(ends[0], ends[2])
    for ends in start["connectivity/dihedrals"][:].tolist():
        twists.addTorsion(*ends, 3, 0, 0.2)
    return [pairs, bonds, angles, twists]


def swelling_liquid(start: h5py.File) -> list[openmm.Force]:
    return [*lennard_jones(2.5, start), openmm.MonteCarloBarostat(2 * BAR, 1.5 * KELVIN)]


def verlet() -> openmm.Integrator:
    return openmm.VerletIntegrator(0.005)


@dataclass
class Case:
    forces: Callable[[h5py.File], list[openmm.Force]]
    integrator: Callable[[], openmm.Integrator] = verlet


SMALL = Case(partial(lennard_jones, 2.5), partial(openmm.VerletIntegrator, 0.004))
# OpenMM has no thermostat of Bussi's and no rdf, so filmed_liquid is an easier job for it.
SURVEY = {
    "droplet": Case(partial(lennard_jones, 2.5)),
    "long_cutoff": Case(partial(lennard_jones, 6)),
    "small_liquid": SMALL,
    "thousand": SMALL,
    "watched_liquid": Case(partial(pair, "(1 - exp(-4*(r - 1.1)))^2 - 1", 2.2)),
    "molecules": Case(molecules, partial(openmm.LangevinMiddleIntegrator, KELVIN, 5, 0.004)),
    "barostat": Case(swelling_liquid, partial(openmm.NoseHooverIntegrator, 1.5 * KELVIN, 10, 0.005)),
    "soft_discs": Case(partial(pair, "100*max(radius1 + radius2 - r, 0)^2", 1.3, properties=("radius",))),
    "filmed_liquid": Case(partial(lennard_jones, WCA)),
}


def context_of(case: Case, start: h5py.File, backend: str) -> openmm.Context:
    particles = start["particles/trajectory"]
    system = openmm.System()
    for mass in particles["mass"][:].tolist():
        system.addParticle(mass)
    edges = particles["box/edges/value"][0]
    unwrapped = particles["position/value"][0] + particles["image/value"][0] @ edges
    # A flat box needs a depth of two cutoffs.
    edges[2, 2] = max(edges[2, 2], 3)
    system.setDefaultPeriodicBoxVectors(*edges.tolist())
    for force in case.forces(start):
        system.addForce(force)
    platform = openmm.Platform.getPlatformByName(backend.upper())
    context = openmm.Context(system, case.integrator(), platform, {"Threads": "1"} if backend == "cpu" else {})
    context.setPositions(unwrapped)
    context.setVelocities(particles["velocity/value"][0].astype(float))
    return context


def survey_seconds(name: str, run: dict[str, Any], sim: Path) -> float:
    """Scaled up from the steps that fit in two seconds."""
    with tempfile.TemporaryDirectory() as folder:
        write_start(sim, name, run["n"], Path(folder) / "run", run["backend"])
        with h5py.File(Path(folder) / "run" / "particles.h5md") as start:
            context = context_of(SURVEY[name], start, run["backend"])
    clock = time.process_time if run["backend"] == "cpu" else time.perf_counter
    is_watched = name == "watched_liquid"
    batch = 1 if is_watched else math.ceil(run["steps"] / 10)
    context.getIntegrator().step(1)
    context.getState(energy=True)
    begun, steps = clock(), 0
    while steps < run["steps"] and clock() - begun < 2:
        context.getIntegrator().step(batch)
        steps += batch
        if is_watched:
            context.getState(energy=True)
    seconds = clock() - begun
    if not math.isfinite(context.getState(energy=True).getPotentialEnergy()._value):
        raise RuntimeError(f"{name} blew up in OpenMM")
    return float(seconds * run["steps"] / steps)


def main() -> None:
    parser = parser_with_sim(__doc__)
    parser.add_argument("--survey", type=Path, required=True, help="a file from tools/survey.py")
    options = parser.parse_args()
    # On a GPU, OpenMM had not set up the two million unlike discs after a minute.
    on_gpu = any(case["large"]["backend"] == "cuda" for case in json.loads(options.survey.read_text()).values())
    names = [name for name in SURVEY if not (on_gpu and name == "soft_discs")]
    compare_with("OpenMM", options.survey, names, partial(survey_seconds, sim=options.sim))


if __name__ == "__main__":
    main()
