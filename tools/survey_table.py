#!/usr/bin/env python3
"""Prints a file of tools/survey.py as a Markdown table, with the fastest peer and the profile where it has them."""

import argparse
import json
import math
import statistics
from pathlib import Path
from typing import Any


def rounded(number: float) -> str:
    """To three digits, or two below 10."""
    decimals = (2 if number >= 10 else 1) - math.floor(math.log10(number))
    return f"{round(number, decimals):,.{max(decimals, 0)}f}"


def fastest_peer(case: dict[str, Any]) -> tuple[str, float] | None:
    ours = case["large"]["seconds_beside_peers"]
    ratios = {peer: seconds / ours for peer, seconds in case.get("peers", {}).items() if math.isfinite(seconds)}
    return min(ratios.items(), key=lambda each: each[1], default=None)


def cells_of(name: str, case: dict[str, Any]) -> dict[str, str]:
    small, large, peer = case["small"], case["large"], fastest_peer(case)
    count = float(f"{large['elements']:.2g}")
    growth = {
        key: large["cost"][key] / small["cost"][key] * 10 * small["elements"] / large["elements"]
        for key in ("seconds", "megabytes")
    }
    return {
        "Case": f"`{name}`",
        "Elements": f"{count / 1e6:g}M" if count >= 1e6 else f"{count:,.0f}",
        "Seconds": f"{large['cost']['seconds']:.1f}",
        "Rate": rounded(large["rate"] / 1e6),
        "Of floor": f"{large['rate'] / case['floor']:.0%}",
        "Time": f"{growth['seconds']:.1f}",
        "Memory": f"{growth['megabytes']:.1f}",
        "Peer": peer[0] if peer else "",
        "Ratio": rounded(peer[1]) if peer else "",
        "Profile": case.get("profile", ""),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("survey", type=Path)
    cases = json.loads(parser.parse_args().survey.read_text())
    rows = [cells_of(name, case) for name, case in cases.items()]
    columns = [column for column in rows[0] if any(row[column] for row in rows)]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for row in rows:
        print(f"| {' | '.join(row[column] for column in columns)} |".replace("  ", " "))
    if ratios := [peer[1] for peer in map(fastest_peer, cases.values()) if peer]:
        print(f"\nThe median of the {len(ratios)} ratios is {statistics.median(ratios):.1f}.")


if __name__ == "__main__":
    main()
