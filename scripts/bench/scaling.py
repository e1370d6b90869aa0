"""Times cudafetch on a synthetic release of the usual size, and on one ten times as large.

    scripts/setup.sh test -- python3 scripts/bench/scaling.py [--instructions]

The usual size is about that of CUDA 13: 3,000 files, 60 components in a manifest, 60 releases.
A ratio of ten or less means that time grows no faster than the input. With --instructions,
valgrind counts the program's own instructions, which a busy machine does not disturb.
"""

import argparse
import contextlib
import io
import re
import resource
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))

from support import Cudafetch, Mirror, Server

COUNTER = ["valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null"]
RELEASE = "13.0.2"
STEPS = {
    "list the releases": ["list", "--available"],
    "plan": [RELEASE, "--no-verify", "--dry-run"],
    "install, empty store": [RELEASE, "--no-verify"],
    "repeat the install": [RELEASE, "--no-verify"],
    "install, full store": [RELEASE, "--no-verify", "--prefix", "second"],
    "verify the store": ["cache", "verify"],
    "remove": ["remove", "--prefix", "second"],
}


def build_mirror(folder: Path, scale: int) -> Mirror:
    mirror = Mirror(folder).cuda(RELEASE)
    headers = {f"include/cccl/d{i % 30}/h{i}.h": f"/* {i} */\n" * 100 for i in range(3000 * scale)}
    mirror.add(RELEASE, "cuda_cccl", headers)
    for i in range(60 * scale):
        shutil.copy(mirror.manifest(RELEASE), mirror.manifest(f"12.{i % 10}.{i // 10}"))
    with mirror.edit(RELEASE) as manifest:
        manifest |= {f"other_{i}": manifest["libcufft"] for i in range(60 * scale)}
    return mirror


def processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(folder: Path, server: Server, instructions: bool) -> list[float]:
    """Each step's cost for a new user: processor seconds, or millions of instructions."""
    cudafetch, costs = Cudafetch(folder), []
    cudafetch.use_source(server)
    cudafetch.under = COUNTER if instructions else []
    for arguments in STEPS.values():
        used = processor_time()
        with contextlib.redirect_stdout(io.StringIO()):
            result = cudafetch(*arguments, timeout=3600)
        if instructions:
            costs.append(max(map(int, re.findall(r"Collected : (\d+)", result.err))) / 1e6)
        else:
            costs.append(processor_time() - used)
    shutil.rmtree(folder)
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare the usual input with ten times as much.")
    parser.add_argument("--instructions", action="store_true", help="count them with valgrind")
    instructions = parser.parse_args().instructions

    with tempfile.TemporaryDirectory() as name:
        servers = [Server(build_mirror(Path(name, f"x{scale}"), scale)) for scale in (1, 10)]
        runs = [
            [measure(Path(name, "user"), server, instructions) for server in servers]
            for _ in range(1 if instructions else 5)
        ]

    unit = "Millions of instructions" if instructions else "Processor seconds, median of 5"
    print(f"| {unit} | Usual | Ten times | Ratio |\n|---|---|---|---|")
    for index, step in enumerate(STEPS):
        usual, large = (statistics.median(run[size][index] for run in runs) for size in (0, 1))
        print(f"| {step} | {usual:.3f} | {large:.3f} | {large / usual:.1f} |")


if __name__ == "__main__":
    main()
