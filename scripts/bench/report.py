"""Prints the benchmark's figures as a Markdown table for the docs. A missed target is in bold."""

import argparse
import json
from pathlib import Path
from typing import Any

Cases = dict[str, dict[str, Any]]  # as bench.json has them
HEADS = ["Job", "Link", "MB", "Memory, MB", "cudafetch", "Against", "Ratio", "Target"]


def judged(text: str, target: float | None) -> str:
    return f"**{text}**" if target and float(text) > target else text


def row(case: dict[str, Any]) -> list[str]:
    ours, rival = case["contenders"]["cudafetch"], case["contenders"][case["rival"]]
    return [
        case["job"],
        case["link"],
        judged(f"{ours['download_mb']:.0f}", case["target_mb"]),
        f"{ours['memory_mb']:.0f}",
        f"{ours['seconds']:.1f} s",
        f"{case['rival']}, {rival['seconds']:.1f} s",
        judged(f"{ours['seconds'] / rival['seconds']:.2f}", case["target"]),
        f"{case['target']}" + (f"; {case['target_mb']} MB" if case["target_mb"] else ""),
    ]


def report(cases: Cases) -> str:
    lines = [f"| {' | '.join(cells)} |\n" for cells in [HEADS, *map(row, cases.values())]]
    return "".join([lines[0], f"{'|---' * len(HEADS)}|\n", *lines[1:]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default="build/bench/bench.json")
    print(report(json.loads(parser.parse_args().file.read_text())["cases"]), end="")


if __name__ == "__main__":
    main()
