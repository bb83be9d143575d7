#!/usr/bin/env python3
"""Times REBOUND beside sim, on the systems of scenarios/benchmarks/planets.yaml.

REBOUND gets the easier job: it has no monitors, and starts from sim's own systems with set-up left out. It runs a
process for each core. WHFast512, which needs AVX-512, is given as many systems at once as it takes.
"""

import argparse
import contextlib
import csv
import math
import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import rebound
from sim_commands import BENCHMARKS, parser_with_sim, run_into, set_bodies, set_flags
from survey_cases import compare_with, write_start

DT = 2 * math.pi / 25
System = list[dict[str, float]]


@dataclass
class Timing:
    steps: float  # of all systems
    orbits: float  # of all their innermost planets
    seconds: float
    energy_error: float  # the median

    def __str__(self) -> str:
        return (
            f"{self.steps / self.seconds / 1e6:10.3f}e6 steps/s {self.orbits / self.seconds / 1e6:10.4f}e6 orbits/s"
            f"   energy error {self.energy_error:.1e}"
        )


def first_systems(sim: Path, folder: Path, count: int) -> list[System]:
    export: list[str | Path] = [sim, "export", folder, "--time", "0", "--system", f"0..{count - 1}"]
    keys = {"m": "mass"} | {key: key for key in ("x", "y", "z", "vx", "vy", "vz")}
    systems: dict[str, System] = {}
    for row in csv.DictReader(subprocess.check_output(export, text=True).splitlines()):
        systems.setdefault(row["system"], []).append({theirs: float(row[ours]) for theirs, ours in keys.items()})
    return list(systems.values())


def run_sim(options: argparse.Namespace, bodies: int, method: str, systems: int) -> tuple[Timing, list[System]]:
    sets = [set_bodies(bodies), f"ensemble.integrator.method={method}"]
    sets += [f"ensemble.systems={systems}", f"time.steps={25 * options.orbits}", "output.snapshots=true"]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary) / "run"
        flags = [*set_flags(sets), "--backend", options.backend, "--cpu-threads", str(options.cores)]
        seconds = run_into(folder, options.sim, "--config", BENCHMARKS / "planets.yaml", *flags)["seconds"]["stepping"]
        with (folder / "systems.csv").open() as file:
            ends = [(float(row["steps"]), float(row["energy_error"])) for row in csv.DictReader(file)]
        starts = first_systems(options.sim, folder, 8 * options.cores)
    steps, errors = zip(*ends, strict=True)
    return Timing(sum(steps), systems * options.orbits, seconds, statistics.median(errors)), starts


def energy_of(particles: list[rebound.Particle]) -> float:
    alone = rebound.Simulation()
    for particle in particles:
        alone.add(particle.copy())
    alone.move_to_com()
    return float(alone.energy())


def systems_together(integrator: str, starts: list[System]) -> int:
    return 8 // (len(starts[0]) - 1) if integrator == "whfast512" else 1


def simulation_of(starts: list[System], integrator: str, dt: float, steps: int) -> rebound.Simulation:
    simulation = rebound.Simulation()
    for start in starts:
        for body in start:
            simulation.add(**body)
    simulation.integrator = integrator
    simulation.dt = dt
    if integrator == "whfast":
        simulation.integrator.safe_mode = 0
    if integrator == "whfast512":
        simulation.integrator.N_systems = len(starts)
        simulation.integrator.concatenate_steps = steps
    return simulation


def run_one_core(integrator: str, starts: list[System], orbits: int) -> Timing:
    bodies = len(starts[0])
    together = systems_together(integrator, starts)
    # A short call would mostly time its start.
    orbits *= {"whfast512": 40, "whfast": 4}.get(integrator, 1)
    steps, span, seconds, errors = 0, 0.0, 0.0, []
    for first in range(0, len(starts), together):
        simulation = simulation_of(starts[first : first + together], integrator, DT, 25 * orbits)
        before = energy_of(simulation.particles[:bodies])
        begun = time.process_time()
        simulation.integrate(2 * math.pi * orbits, exact_finish_time=0)
        seconds += time.process_time() - begun
        steps += together * (simulation.steps_done if integrator == "ias15" else round(simulation.t / DT))
        span += together * simulation.t
        errors.append(abs(energy_of(simulation.particles[:bodies]) / before - 1))
    return Timing(steps, span / (2 * math.pi), seconds, statistics.median(errors))


def run_rebound(integrator: str, starts: list[System], options: argparse.Namespace) -> Timing:
    jobs = [(integrator, starts[core :: options.cores], options.orbits) for core in range(options.cores)]
    with multiprocessing.Pool(options.cores) as pool:
        parts = pool.starmap(run_one_core, jobs)
    return Timing(
        sum(part.steps for part in parts),
        sum(part.orbits for part in parts),
        statistics.mean(part.seconds for part in parts),
        statistics.median(part.energy_error for part in parts),
    )


# For cases of tools/survey.py: the integrator, the step, and how many of the systems to time.
SURVEY = {
    "few_systems": ("whfast512", 2 * math.pi / 40, 40),
    "many_bodies": ("whfast", 2 * math.pi / 30, 20),
    "early_stops": ("whfast", 2 * math.pi / 40, 400),
    "uneven_steps": ("ias15", 1, 200),
    "chaos_map": ("whfast", 2 * math.pi / 30, 40),
}


def survey_seconds(name: str, run: dict[str, Any], sim: Path, cores: int) -> float:
    """Scaled up from a sample on one core. Beside a GPU it gets all the cores, and is taken to lose nothing by it."""
    integrator, dt, sample = SURVEY[name]
    with tempfile.TemporaryDirectory() as folder:
        write_start(sim, name, sample, Path(folder) / "run")
        starts = first_systems(sim, Path(folder) / "run", sample)
    seconds, together = 0.0, systems_together(integrator, starts)
    for first in range(0, sample, together):
        simulation = simulation_of(starts[first : first + together], integrator, dt, run["steps"])
        if name == "chaos_map":
            simulation.integrator.safe_mode = 1
            simulation.init_megno()
        if name == "early_stops":
            simulation.exit_max_distance = 20
        begun = time.process_time()
        with contextlib.suppress(rebound.Escape):
            simulation.integrate(dt * run["steps"], exact_finish_time=0)
        seconds += time.process_time() - begun
    return float(seconds * run["elements"] / sample / (cores if run["backend"] == "cuda" else 1))


def main() -> None:
    parser = parser_with_sim(__doc__)
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu", help="for sim")
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--bodies", type=int, nargs="+", choices=[3, 5, 9], default=[3, 5, 9])
    parser.add_argument("--orbits", type=int, default=400)
    parser.add_argument("--survey", type=Path, help="time the cases in this file of tools/survey.py instead")
    options = parser.parse_args()
    if options.survey:
        seconds = partial(survey_seconds, sim=options.sim, cores=options.cores)
        return compare_with("REBOUND", options.survey, SURVEY, seconds)
    systems = 256 * options.cores if options.backend == "cpu" else 65536
    for bodies in options.bodies:
        for method, rivals in (("wisdom_holman", ["whfast", "whfast512"]), ("gauss_radau", ["ias15"])):
            ours, starts = run_sim(options, bodies, method, systems)
            print(f"{bodies} bodies  sim     {method:14}{ours}")
            for rival in rivals:
                try:
                    theirs = run_rebound(rival, starts, options)
                except RuntimeError as failure:
                    print(f"{bodies} bodies  REBOUND {rival:14}cannot run here: {failure}")
                    continue
                ratio = (ours.orbits / ours.seconds) / (theirs.orbits / theirs.seconds)
                print(f"{bodies} bodies  REBOUND {rival:14}{theirs}   sim is {ratio:.1f} times as fast")


if __name__ == "__main__":
    main()
