#!/usr/bin/env python3
"""For each engine, times N ranks of one thread beside one process of N threads, on the CPU."""

import os
import shlex
import tempfile
from pathlib import Path
from typing import Any

from sim_commands import BENCHMARKS, parser_with_sim, run_into, set_flags

# Each scenario with its size, and the steps that take one core a second or two.
CASES = {
    "cavity": (["parameters.N=256"], 24),
    "lennard_jones": (["parameters.n=80"], 8),
    "planets": (["ensemble.systems=65536"], 600),
    "oscillators": (["parameters.N=1e7"], 40),
}


def median_record(command: list[str | Path], runs: int) -> dict[str, Any]:
    records = []
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as folder:
            records.append(run_into(Path(folder), *command))
    return sorted(records, key=rate_of)[runs // 2]


def rate_of(record: dict[str, Any]) -> float:
    return float(next(iter(record["rate"].values())))


def main() -> None:
    parser = parser_with_sim(__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=3, help="the median is taken over these")
    parser.add_argument("--launcher", default="mpirun --allow-run-as-root --use-hwthread-cpus --bind-to none")
    options = parser.parse_args()
    cores = str(options.cores)

    print(f"{cores} cores; rates in millions a second; packing and waiting as the slowest rank's share of stepping")
    print(f"{'':14}{'threads':>10}{'ranks':>10}{'ratio':>8}{'halo kB/step':>14}{'packing':>9}{'waiting':>9}")
    for name in options.cases:
        size, steps = CASES[name]
        sets = [*size, f"time.steps={steps * options.cores}", "expect=[]", "output.checkpoint=false"]
        command = [options.sim, "--config", BENCHMARKS / f"{name}.yaml", "--backend", "cpu", *set_flags(sets)]
        threads = median_record([*command, "--cpu-threads", cores], options.runs)
        ranks = median_record(
            [*shlex.split(options.launcher), "-n", cores, *command, "--cpu-threads", "1"], options.runs
        )
        halo, stepping = ranks["halo"], ranks["seconds"]["stepping"]
        print(
            f"{name:14}{rate_of(threads) / 1e6:10.1f}{rate_of(ranks) / 1e6:10.1f}"
            f"{rate_of(ranks) / rate_of(threads):8.0%}{halo['bytes'] / ranks['steps'] / 1e3:14.1f}"
            f"{halo['packing'] / stepping:9.1%}{halo['waiting'] / stepping:9.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
