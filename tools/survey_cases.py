"""The cases of tools/survey.py: how large each scenario runs, and the least work that one element's step needs."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sim_commands import BENCHMARKS, run_into, set_flags


@dataclass(frozen=True)
class Work:
    """For one element and step. A word is 4 or 8 bytes, by the run's precision."""

    words: float = 0
    flops: float = 0

    def __add__(self, other: "Work") -> "Work":
        return Work(self.words + other.words, self.flops + other.flops)

    def __mul__(self, factor: float) -> "Work":
        return Work(self.words * factor, self.flops * factor)


def cells(values: float, flops: float = 200) -> Work:
    """Each stored value is read and written once. A sweep of two steps can beat this."""
    return Work(2 * values, flops)


def particles(neighbours: float, flops: float = 25) -> Work:
    """Position and velocity are read and written, and each pair within the cutoff is named and worked out once."""
    return Work(12 + neighbours / 2, 12 + flops * neighbours / 2)


def systems(bodies: int, forces: float = 1, kepler: float = 150) -> Work:
    """A pair's force is 20 flops and a Kepler drift 150. The state stays in registers."""
    return Work(0, forces * 20 * bodies * (bodies - 1) / 2 + kepler * (bodies - 1))


@dataclass(frozen=True)
class Case:
    gpu: tuple[float, int]  # the large run's n, and the steps of both runs; the small run has a tenth of n
    cpu: tuple[float, int]  # likewise, for about a second on one core
    work: Work
    scenario: str = ""  # if not the case's name
    input: tuple[str, str] | None = None  # the path of a setting, and the name of the file that it takes
    then: tuple[str, ...] = ()  # commands that are timed on the run's folder


MOMENTS, PLANE, POPULATIONS, SCALAR = cells(10), cells(6, 80), cells(19), cells(7, 30)
PEER_OBSERVES = {"watched_liquid", "filmed_liquid"}
VIEWS = ("diff", "report", "export")

CASES = {
    "prime_box": Case((5e7, 200), (4e6, 90), MOMENTS),
    "flat_slab": Case((2e7, 200), (2e6, 120), POPULATIONS),
    "upright_slab": Case((2e7, 100), (2e6, 45), MOMENTS),
    "long_channel": Case((2e7, 200), (2e6, 120), POPULATIONS),
    "square_cavity": Case((163840, 20000), (163840, 4000), PLANE),
    "plane_wake": Case((3e7, 300), (3e6, 200), PLANE),
    "salt_and_heat": Case((2e7, 100), (1e6, 90), MOMENTS + SCALAR * 2),
    "emulsion": Case((1e7, 100), (5e5, 40), MOMENTS + POPULATIONS),
    "sandstone": Case((2e7, 300), (1e6, 150), POPULATIONS * 0.35, input=("lattice.masks.rock.voxels", "sandstone.npy")),
    "thinning_filter": Case((2e7, 100), (1e6, 50), MOMENTS),
    "bluff_body": Case((3e7, 150), (1e6, 90), cells(10, 450), input=("lattice.masks.body.stl", "bluff_body.stl")),
    "watched_flow": Case((1e7, 300), (1e6, 60), MOMENTS),
    "filmed_flow": Case((1e7, 300), (1e6, 100), MOMENTS, then=VIEWS),
    "excitable_sheet": Case((2e7, 500), (1e6, 200), cells(2 * 2, 2 * 25)),  # users' fields are doubles
    "droplet": Case((1e5, 2000), (4e4, 200), particles(50)),
    "colloids": Case((5e5, 300), (1.9e5, 60), particles(3)),
    "long_cutoff": Case((5e5, 100), (2e4, 30), particles(760)),
    "small_liquid": Case((5000, 10000), (5000, 2000), particles(52)),
    "thousand": Case((10000, 10000), (10000, 1000), particles(52), scenario="small_liquid"),
    "watched_liquid": Case((5e5, 300), (2e4, 150), particles(43, 40)),
    "molecules": Case((3e5, 500), (1e4, 300), particles(34, 50) + Work(9, 250)),
    "barostat": Case((5e5, 700), (1.4e4, 500), particles(46)),
    "sheared_dpd": Case((1e6, 500), (2e4, 300), particles(12, 60)),
    "soft_discs": Case((2e6, 1000), (1e5, 200), particles(5)),
    "large_input": Case((1e7, 10), (1e6, 4), particles(3), input=("particles.create.0.file", "large_input.data")),
    "filmed_liquid": Case((1e6, 500), (1e5, 100), particles(3), then=VIEWS),
    "flock": Case((1e6, 100), (4e4, 50), particles(8, 10)),
    "colony": Case((1e6, 200), (3e4, 200), particles(12, 50)),
    "network": Case((5e5, 300), (2e4, 200), particles(8)),
    "suspension": Case((1e7, 150), (1.5e5, 150), MOMENTS + Work(0, 300) + particles(0) * 0.05),
    "plume": Case((1e7, 50), (4e5, 40), MOMENTS + SCALAR + particles(0) * 0.1),
    "vesicle": Case((1e7, 200), (1e6, 40), MOMENTS),
    "few_systems": Case((1000, 100000), (1000, 40000), systems(3)),
    "many_bodies": Case((2e4, 1000), (640, 2000), systems(32)),
    "early_stops": Case((2e5, 20000), (2e4, 20000), systems(3)),
    "uneven_steps": Case((5e4, 10), (2000, 10), systems(3, 15, 0) + Work(0, 15 * 250)),
    "transit_survey": Case((5e4, 8000), (1000, 10000), systems(3, 2 * 2.5, 0) + Work(0, 300)),
    "chaos_map": Case((1e5, 10000), (2000, 8000), systems(3) * 3),
    "drifting_planets": Case((1e5, 2000), (4000, 1000), systems(3)),
    "neurons": Case((2e7, 2000), (2e5, 1000), Work(0, 25)),
    "wide_sweep": Case((1000, 100), (1000, 100), PLANE, then=("report",)),
}


def scenario_of(name: str) -> Path:
    return BENCHMARKS / "survey" / f"{CASES[name].scenario or name}.yaml"


def write_start(sim: Path, name: str, n: float, folder: Path, backend: str = "cpu") -> None:
    """Leaves a run of no steps in the folder, for a peer to start from."""
    sets = [
        f"parameters.n={round(n)}",
        "time.steps=0",
        "output={snapshots: true}",
        "observe={}",
        "results={}",
        "expect=[]",
    ]
    run_into(folder, sim, "--config", scenario_of(name), "--backend", backend, *set_flags(sets))


def compare_with(
    peer: str, survey: Path, names: Iterable[str], seconds: Callable[[str, dict[str, Any]], float]
) -> None:
    """Prints the seconds that sim and a peer take to step each large run of a survey, and adds them to it."""
    results = json.loads(survey.read_text())
    for name in (name for name in names if name in results):
        large = results[name]["large"]
        ours, theirs = large["seconds_beside_peers"], seconds(name, large)
        print(f"{name:17}sim {ours:6.2f} s   {peer} {theirs:6.2f} s {theirs / ours:6.1f}x", flush=True)
        results[name].setdefault("peers", {})[peer] = theirs
        survey.write_text(json.dumps(results, indent=1))
