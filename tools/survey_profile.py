#!/usr/bin/env python3
"""Profiles a few launches of each large run of tools/survey.py on a GPU, with Nsight Compute's ncu.

It takes that tool's flags. Run it afterwards, with the same kernel cache, or it may see launches being tuned.
With --json, it adds the busiest kernel to that file.
"""

import csv
import json
import subprocess
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml
from survey import Run, parse_options, runs_of
from survey_cases import scenario_of

TIME = "gpu__time_duration.sum"
# Plain counters, since for the `throughput` metrics ncu saves the card's memory and replays each launch many times.
PEAKS = (
    "dram__bytes.sum.pct_of_peak_sustained_elapsed",
    "sm__inst_issued.avg.pct_of_peak_sustained_active",
    "l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed",
)
# By engine: how many launches to skip for its set-up and for each step, and how many to profile after them.
LAUNCHES = {
    ("lattice", "particles"): (20, 4, 40),
    ("particles",): (8, 0.5, 80),
    ("lattice",): (16, 0.25, 8),
    ("ensemble",): (8, 0, 6),
    ("objects",): (2, 0, 2),
}
SLOWDOWN = 5  # of a run under ncu, at most
Launch = dict[str, float]


def profile(run: Run) -> str:
    scenario = yaml.safe_load(scenario_of(run.name).read_text())
    at_start, each_step, count = next(LAUNCHES[engines] for engines in LAUNCHES if set(engines) <= scenario.keys())
    skipped = at_start + round(each_step * run.steps)
    ncu = f"ncu --csv --cache-control none --clock-control none --kill yes -s {skipped} -c {count} --metrics".split()
    command = [*ncu, ",".join([TIME, *PEAKS]), run.options.sim, "--config", *run.arguments()]
    return subprocess.run(
        command, cwd=run.folder, capture_output=True, text=True, timeout=SLOWDOWN * run.options.timeout, check=False
    ).stdout


def describe(output: str) -> list[str]:
    """Each kernel's share of the time, busiest first, and its percentages of the card's peaks over that time."""
    kernels: dict[str, dict[str, Launch]] = defaultdict(lambda: defaultdict(dict))
    for row in csv.DictReader(line for line in output.splitlines() if line.startswith('"')):
        value = row["Metric Value"].replace(",", "").replace("n/a", "nan")
        kernels[row["Kernel Name"].removeprefix("kernel_")][row["ID"]][row["Metric Name"]] = float(value)
    times = {name: sum(launch[TIME] for launch in launches.values()) for name, launches in kernels.items()}
    parts = []
    for name in sorted(times, key=times.__getitem__, reverse=True):
        peaks = (sum(launch[TIME] * launch[peak] for launch in kernels[name].values()) / times[name] for peak in PEAKS)
        parts.append(f"`{name}` {times[name] / sum(times.values()):.0%}: {', '.join(f'{p:.0f}' for p in peaks)}")
    return parts


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as folder:
        runs = [runs_of(name, Path(folder), options)[1] for name in options.only]
        with ThreadPoolExecutor(options.jobs) as pool:
            list(pool.map(Run.prepare, runs))
        for run in runs:
            try:
                kernels = describe(profile(run))
            except subprocess.TimeoutExpired:
                kernels = []
            print(f"{run.name:17}{'   '.join(kernels[:3]) or 'no launch was profiled'}", flush=True)
            if options.json and kernels:
                results = json.loads(options.json.read_text())
                results[run.name]["profile"] = kernels[0]
                options.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
