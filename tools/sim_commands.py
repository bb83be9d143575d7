"""How the other tools call sim."""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
BENCHMARKS = ROOT / "scenarios" / "benchmarks"


def parser_with_sim(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--sim", type=lambda text: Path(text).resolve(), default=ROOT / "build" / "sim")
    return parser


def set_flags(assignments: Iterable[str]) -> list[str]:
    return [part for assignment in assignments for part in ("--set", assignment)]


def set_bodies(bodies: int) -> str:
    """Gives planets.yaml this many, with its star."""
    drawn = 'e: "uniform(0, 0.04)", inc: "uniform(0, 0.01)", mean_anomaly: "uniform(0, 2*pi)"'
    planets = ", ".join(f"p{k}: {{mass: 3e-5, a: 1.4^{k}, {drawn}}}" for k in range(bodies - 1))
    return f"ensemble.bodies={{star: {{mass: 1}}, {planets}}}"


def run_into(folder: Path, *command: str | Path) -> dict[str, Any]:
    """Returns the run's record."""
    subprocess.run([*command, "--output", folder, "--quiet"], check=True)
    return dict(json.loads((folder / "run.json").read_text()))


def bench_rate(sim: Path, benchmark: str, backend: str, *assignments: str, runs: int = 3) -> float:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "rates.json"
        flags = [*set_flags(assignments), "--backend", backend, "--runs", str(runs), "--quiet", "--json", str(report)]
        subprocess.run([sim, "bench", BENCHMARKS / f"{benchmark}.yaml", *flags], check=True)
        (rate,) = json.loads(report.read_text())["benchmarks"][0]["rate"].values()
    return float(rate)
