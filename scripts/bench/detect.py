"""Times `cudafetch detect` beyond the driver's own start-up, and `doctor` on an environment.

    scripts/bench/detect.py [--driver FOLDER] [--environment VENV]

The start-up is that of a bare C program that loads the same driver and calls cuInit. The commands
take turns, so that a busy machine slows them alike.
"""

import argparse
import os
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

BARE_START = """
#include <dlfcn.h>
int main(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    return driver ? ((int (*)(unsigned))dlsym(driver, "cuInit"))(0) != 0 : 1;
}
"""


class Cost(NamedTuple):
    """In milliseconds. On a busy machine only the processor time means much."""

    wall: float
    processor: float


def clocks() -> Cost:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(1000 * time.perf_counter(), 1000 * (children.ru_utime + children.ru_stime))


def measure(command: list[str], env: dict[str, str], folder: Path | None = None) -> Cost:
    start = clocks()
    done = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True)
    end = clocks()
    if done.returncode not in (0, 1):
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    return Cost(end.wall - start.wall, end.processor - start.processor)


def medians(
    commands: dict[str, list[str]],
    env: dict[str, str],
    runs: int,
    folders: dict[str, Path] | None = None,
) -> dict[str, Cost]:
    """A first round warms the caches and does not count."""
    rounds = [
        {name: measure(commands[name], env, (folders or {}).get(name)) for name in commands}
        for _ in range(runs + 1)
    ]
    return {
        name: Cost(
            statistics.median(each[name].wall for each in rounds[1:]),
            statistics.median(each[name].processor for each in rounds[1:]),
        )
        for name in commands
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Time cudafetch detect and cudafetch doctor.")
    parser.add_argument("--binary", default="build/cudafetch")
    parser.add_argument("--driver", help="a folder with libcuda.so.1; default: this machine's")
    parser.add_argument("--environment", help="a virtual environment for doctor to scan")
    parser.add_argument("--runs", type=int, default=21)
    arguments = parser.parse_args()

    env = dict(os.environ)
    if arguments.driver:
        env["LD_LIBRARY_PATH"] = arguments.driver
    with tempfile.TemporaryDirectory() as folder:
        bare = str(Path(folder, "bare"))
        subprocess.run(
            ["cc", "-xc", "-", "-o", bare, "-ldl"], input=BARE_START, text=True, check=True
        )
        commands = {"driver": [bare], "detect": [arguments.binary, "detect"]}
        if arguments.environment:
            env["VIRTUAL_ENV"] = arguments.environment
            commands["doctor"] = [arguments.binary, "doctor"]
        found = medians(commands, env, arguments.runs)

    print(f"{'ms':8}{'wall':>8}{'beyond the driver':>20}{'processor':>12}")
    for name, cost in found.items():
        beyond = cost.wall - found["driver"].wall
        print(f"{name:8}{cost.wall:8.1f}{beyond:20.1f}{cost.processor:12.1f}")


if __name__ == "__main__":
    main()
