#!/usr/bin/env python3
"""Times coupled_beads.yaml whole, and each of its engines alone. Further flags go to sim."""

import json
import tempfile
from pathlib import Path

import yaml
from sim_commands import BENCHMARKS, parser_with_sim, run_into

SCENARIO = BENCHMARKS / "large" / "coupled_beads.yaml"


def seconds_a_step(scenario: dict[str, object], command: list[str | Path]) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "run.yaml").write_text(json.dumps(scenario))
        record = run_into(folder / "out", *command, "--config", folder / "run.yaml")
    return float(record["seconds"]["stepping"] / record["steps"])


def main() -> None:
    parser = parser_with_sim(__doc__)
    options, flags = parser.parse_known_args()
    whole = yaml.load(SCENARIO.read_text(), yaml.BaseLoader)
    common = {key: value for key, value in whole.items() if key not in ("lattice", "particles", "observe", "expect")}
    beads = {key: value for key, value in whole["particles"].items() if key != "coupling"}
    fluid_alone, beads_alone, coupled = (
        seconds_a_step(scenario, [options.sim, *flags])
        for scenario in (common | {"lattice": whole["lattice"]}, common | {"particles": beads}, whole)
    )
    print(f"ms a step: fluid {1e3 * fluid_alone:.3f}, beads {1e3 * beads_alone:.3f}, coupled {1e3 * coupled:.3f}")
    print(f"coupled over the sum: {coupled / (fluid_alone + beads_alone):.2f}")


if __name__ == "__main__":
    main()
