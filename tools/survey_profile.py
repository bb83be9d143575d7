#!/usr/bin/env python3
"""Profiles a few launches of each large run of tools/survey.py on a GPU, with Nsight Compute's ncu.

It takes that tool's flags. Run it afterwards, with the same kernel cache, or it may see launches being tuned.
"""

import csv
import subprocess
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml
from survey import Run, parse_options, runs_of
from survey_cases import scenario_of

TIME = "gpu__time_duration.sum"
PEAKS = {
    "dram": "dram__throughput.avg.pct_of_peak_sustained_elapsed",
    "issue": "sm__inst_issued.avg.pct_of_peak_sustained_active",
    "L1": "l1tex__throughput.avg.pct_of_peak_sustained_elapsed",
}
# By engine: how many launches cover its set-up, and how many to profile after them.
LAUNCHES = {"particles": (45, 25), "lattice": (16, 8), "ensemble": (8, 6), "objects": (2, 2)}
Launch = dict[str, float]


def profile(run: Run) -> str:
    scenario = yaml.safe_load(scenario_of(run.name).read_text())
    skipped, count = next(launches for engine, launches in LAUNCHES.items() if engine in scenario)
    ncu = f"ncu --csv --cache-control none --clock-control none --kill yes -s {skipped} -c {count} --metrics".split()
    command = [*ncu, ",".join([TIME, *PEAKS.values()]), run.options.sim, "--config", *run.arguments()]
    return subprocess.run(
        command, cwd=run.folder, capture_output=True, text=True, timeout=run.options.timeout, check=False
    ).stdout


def describe(output: str) -> str:
    """The two kernels that take longest. Their shares of the card's peaks are averaged over their time."""
    kernels: dict[str, dict[str, Launch]] = defaultdict(lambda: defaultdict(dict))
    for row in csv.DictReader(line for line in output.splitlines() if line.startswith('"')):
        value = row["Metric Value"].replace(",", "").replace("n/a", "nan")
        kernels[row["Kernel Name"].removeprefix("kernel_")][row["ID"]][row["Metric Name"]] = float(value)
    times = {name: sum(launch[TIME] for launch in launches.values()) for name, launches in kernels.items()}
    parts = []
    for name in sorted(times, key=times.__getitem__, reverse=True)[:2]:
        launches = kernels[name].values()
        peaks = ", ".join(
            f"{label} {sum(launch[TIME] * launch[metric] for launch in launches) / times[name]:.0f}%"
            for label, metric in PEAKS.items()
            if all(metric in launch for launch in launches)
        )
        share = times[name] / sum(times.values())
        parts.append(f"{name} {share:.0%} ({len(launches)} x {times[name] / len(launches) / 1e3:.0f} us; {peaks})")
    return "   ".join(parts) or f"no launch was profiled: {output[-200:]}"


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as folder:
        runs = [runs_of(name, Path(folder), options)[1] for name in options.only]
        with ThreadPoolExecutor(options.jobs) as pool:
            list(pool.map(Run.prepare, runs))
        for run in runs:
            try:
                print(f"{run.name:17}{describe(profile(run))}", flush=True)
            except subprocess.TimeoutExpired:
                print(f"{run.name:17}timed out", flush=True)


if __name__ == "__main__":
    main()
