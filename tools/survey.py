#!/usr/bin/env python3
"""Times the whole command for each scenario of scenarios/benchmarks/survey, at one size and at ten times that size.

docs/performance.md explains the columns, and tools/survey_cases.py holds the sizes and the floors.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sim_commands import parser_with_sim, set_flags
from survey_cases import CASES, PEER_OBSERVES, scenario_of

TOOLS = Path(__file__).parent
# GB/s, and Gflop/s in single precision: an H100's peaks, and those of one core with AVX-512.
MACHINES = {"cuda": (3350, 67000), "cpu": (40, 200)}
HEADING = (
    f"{'case':17}{'elements':>9} {'':2}{'whole':>6}{'check':>6}{'setup':>6}{'step':>6}{'obs':>6}{'out':>6}"
    f"{'hostMB':>7}{'planMB':>7}{'M/s':>10}{'floor':>8}{'share':>6}{'us/step small, large':>21}  x10: time, memory"
)


class CommandFailed(Exception):
    pass


@dataclass
class Cost:
    seconds: float  # of the wall clock, or with --cpu-time of the processor
    wall: float
    megabytes: float  # the peak, on the host


@dataclass
class Measurement:
    cost: Cost
    backend: str
    n: float
    elements: float
    steps: int
    precision: str
    planned_megabytes: float
    seconds: dict[str, float]
    seconds_beside_peers: float
    rate: float
    failed_expectations: list[str]
    derived: dict[str, str]
    commands: dict[str, Cost] = field(default_factory=dict)


@dataclass
class Run:
    """One case at one size."""

    name: str
    n: float
    steps: int
    folder: Path
    options: argparse.Namespace

    def arguments(self) -> list[str | Path]:
        case = CASES[self.name]
        size = (
            f"sweep={{parameters.n: {list(range(round(self.n)))}}}"
            if self.is_sweep
            else f"parameters.n={round(self.n)}"
        )
        sets = [size, f"parameters.steps={self.steps}", *self.options.set]
        if case.input:
            sets.append(f"{case.input[0]}={self.folder / case.input[1]}")
        flags = ["--backend", self.options.backend, "--quiet", *set_flags(sets)]
        if self.options.cpu_threads:
            flags += ["--cpu-threads", str(self.options.cpu_threads)]
        return [scenario_of(self.name), *flags]

    @property
    def is_sweep(self) -> bool:
        return self.name == "wide_sweep"

    def timed(self, *command: str | Path, allowed: tuple[int, ...] = (0,), limit: float = 0) -> Cost:
        with tempfile.TemporaryFile("w+") as errors:
            begun = time.perf_counter()
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, cwd=self.folder)
            watchdog = threading.Timer(limit or self.options.timeout, process.kill)
            watchdog.start()
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - begun
            watchdog.cancel()
            process.returncode = os.waitstatus_to_exitcode(status)
            errors.seek(0)
            if process.returncode not in allowed:
                raise CommandFailed(f"n = {self.n:g}, status {process.returncode} at {wall:.1f} s: {errors.read(400)}")
        return Cost(usage.ru_utime + usage.ru_stime if self.options.cpu_time else wall, wall, usage.ru_maxrss / 1024)

    def prepare(self) -> None:
        """Writes the input, in another process since children inherit our peak of memory, and compiles."""
        self.folder.mkdir()
        if file := CASES[self.name].input:
            self.timed(sys.executable, TOOLS / "survey_inputs.py", file[1], str(self.n), limit=600)
        self.timed(self.options.sim, "compile", *self.arguments(), *["--member", "0"] * self.is_sweep, limit=600)

    def measure(self) -> Measurement:
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        cost = self.timed(self.options.sim, "--config", *self.arguments(), "--output", "out", allowed=(0, 1))
        paths = (self.folder / "out").glob("*/run.json" if self.is_sweep else "run.json")
        records = [json.loads(path.read_text()) for path in paths]
        record, derived = records[0], records[0]["derived"]
        seconds = {
            key: sum(each["seconds"][key] for each in records) * cost.seconds / cost.wall for key in record["seconds"]
        }
        count = next(derived[key] for key in ("cells", "particles", "systems", "objects") if key in derived)
        amount, unit = derived["memory"].split(",")[0].split()
        updates = sum(next(iter(each["rate"].values())) * each["seconds"]["stepping"] for each in records)
        return Measurement(
            cost=cost,
            backend=self.options.backend,
            n=self.n,
            elements=len(records) * float(re.findall(r"\d+", count.split("=")[-1])[0]),
            steps=record["steps"] * len(records),
            precision=derived["precision"].split()[0],
            planned_megabytes=float(amount) * {"kB": 1e-3, "MB": 1, "GB": 1e3}.get(unit, 0),
            derived=derived,
            seconds=seconds,
            seconds_beside_peers=seconds["stepping"] + (seconds["observing"] if self.name in PEER_OBSERVES else 0),
            rate=updates / seconds["stepping"],
            failed_expectations=[
                f"{each['value']} = {each['actual']}" for each in record["expectations"] if not each["passed"]
            ],
        )

    def time_command(self, name: str) -> Cost:
        arguments: dict[str, list[str | Path]] = {
            "check": self.arguments(),
            "diff": ["out", "out"],
            "report": ["out"],
            "export": ["out", *["--from", "lattice", "--field", "pressure"] * (self.name == "filmed_flow")],
        }
        return self.timed(self.options.sim, name, *arguments[name])


def floor_rate(name: str, precision: str, options: argparse.Namespace) -> float:
    work, width = CASES[name].work, 2 if precision == "double" else 1
    return float(1e9 / width / max(4 * work.words / options.bandwidth, work.flops / options.flops))


def describe(name: str, small: Measurement, large: Measurement, floor: float) -> str:
    def tenfold(before: float, after: float) -> str:
        return f"{after / before * 10 * small.elements / large.elements:.1f}"

    check = f"{large.commands['check'].seconds:6.2f}" if "check" in large.commands else f"{'':6}"
    phases = "".join(f"{large.seconds[key]:6.2f}" for key in ("setup", "stepping", "observing", "output"))
    steps = "".join(
        f"{(run.seconds['stepping'] + run.seconds['observing']) / run.steps * 1e6:10.1f}" for run in (small, large)
    )
    lines = [
        f"{name:17}{large.elements:9.3g} {small.precision[0]}{large.precision[0]}"
        f"{large.cost.seconds:6.2f}{check}{phases}"
        f"{large.cost.megabytes:7.0f}{large.planned_megabytes:7.0f}{large.rate / 1e6:10.1f}{floor / 1e6:8.0f}"
        f"{large.rate / floor:6.0%} {steps}  {tenfold(small.cost.seconds, large.cost.seconds):>9}"
        f"{tenfold(small.cost.megabytes, large.cost.megabytes):>8}"
    ]
    for command in CASES[name].then:
        before, after = small.commands[command], large.commands[command]
        lines.append(
            f"  {command:27}{after.seconds:6.2f}{'':30}{after.megabytes:7.0f}{'':54}"
            f"{tenfold(before.seconds, after.seconds):>9}{tenfold(before.megabytes, after.megabytes):>8}"
        )
    for run in (small, large):
        lines += [f"  WRONG at {run.elements:g} elements: {text}" for text in run.failed_expectations]
        if run.seconds["compile"] > 0.3:
            lines.append(f"  {run.seconds['compile']:.1f} s at {run.elements:g} elements went to compiling")
    return "\n".join(lines)


def survey(name: str, runs: list[Run], options: argparse.Namespace) -> dict[str, object]:
    small, large = measured = [
        min((run.measure() for _ in range(options.runs)), key=lambda each: each.cost.seconds) for run in runs
    ]
    for run, measurement in zip(runs, measured, strict=True):
        measurement.commands = {command: run.time_command(command) for command in CASES[name].then}
    # On a GPU, most of a check is starting the driver, so only cases with files to read get one.
    if options.backend == "cpu" or CASES[name].input:
        large.commands["check"] = runs[1].time_command("check")
    floor = floor_rate(name, large.precision, options)
    print(describe(name, small, large, floor), flush=True)
    return {"small": asdict(small), "large": asdict(large), "floor": floor, "work": asdict(CASES[name].work)}


def parse_options() -> argparse.Namespace:
    parser = parser_with_sim(__doc__)
    parser.add_argument("--backend", choices=list(MACHINES), default="cpu")
    parser.add_argument("--only", nargs="+", choices=list(CASES), default=list(CASES), metavar="CASE")
    parser.add_argument("--json", type=Path, help="write every figure here, after each case")
    parser.add_argument("--set", action="append", default=[], metavar="PATH=VALUE", help="passed on to sim")
    parser.add_argument("--cpu-threads", type=int, help="passed on to sim")
    parser.add_argument("--cpu-time", action="store_true", help="count the processor's time, for a busy machine")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--runs", type=int, default=1, help="the fastest of this many counts")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many cases compile at once")
    parser.add_argument("--timeout", type=float, help="seconds for one command; 12 on a GPU and 120 on the CPU")
    parser.add_argument("--bandwidth", type=float, help="GB/s; an H100's, or one core's")
    parser.add_argument("--flops", type=float, help="Gflop/s in single precision, likewise; double gets half")
    options = parser.parse_args()
    options.timeout = options.timeout or (12 if options.backend == "cuda" else 120)
    options.bandwidth = options.bandwidth or MACHINES[options.backend][0]
    options.flops = options.flops or MACHINES[options.backend][1]
    return options


def runs_of(name: str, folder: Path, options: argparse.Namespace) -> list[Run]:
    n, steps = CASES[name].gpu if options.backend == "cuda" else CASES[name].cpu
    return [
        Run(name, size, steps, folder / f"{name}-{size:g}", options)
        for size in (n * options.scale / 10, n * options.scale)
    ]


def main() -> None:
    options = parse_options()
    begun, results = time.perf_counter(), {}
    with tempfile.TemporaryDirectory() as folder:
        runs = {name: runs_of(name, Path(folder), options) for name in options.only}
        # The large runs go first, since they take longest and the small ones then find most kernels in the cache.
        slowest_first = sorted(runs, key=lambda name: not CASES[name].input)
        with ThreadPoolExecutor(options.jobs) as pool:
            prepared = {
                (name, size): pool.submit(runs[name][size].prepare) for size in (1, 0) for name in slowest_first
            }
        print(f"Prepared in {time.perf_counter() - begun:.0f} s\n{HEADING}", flush=True)
        for name, pair in runs.items():
            try:
                for size in (0, 1):
                    prepared[name, size].result()
                results[name] = survey(name, pair, options)
            except CommandFailed as failure:
                print(f"{name:17}FAILED with {failure}", flush=True)
            for run in pair:
                shutil.rmtree(run.folder)
            if options.json:
                options.json.write_text(json.dumps(results, indent=1))
    print(f"{len(results)} of {len(runs)} cases in {time.perf_counter() - begun:.0f} s")
    sys.exit(len(results) < len(runs))


if __name__ == "__main__":
    main()
