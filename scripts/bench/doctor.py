"""Times `cudafetch doctor` on an environment with torch, and what --trace adds to `import torch`.

    scripts/bench/doctor.py VENV [--driver FOLDER]

The commands take turns, so that a busy machine slows them alike. It exits with 1 if a target is
missed.
"""

import argparse
import os
import subprocess
from pathlib import Path

from detect import medians

DOCTOR_TARGET_MS = 300
TRACE_TARGET_PERCENT = 20


def main() -> int:
    parser = argparse.ArgumentParser(description="Time cudafetch doctor, and doctor --trace.")
    parser.add_argument("environment", type=Path, help="a virtual environment with torch")
    parser.add_argument("--binary", default="build/cudafetch")
    parser.add_argument("--driver", help="a folder with libcuda.so.1; default: this machine's")
    parser.add_argument("--runs", type=int, default=11)
    arguments = parser.parse_args()

    root = arguments.environment.absolute()
    env = {**os.environ, "VIRTUAL_ENV": str(root)}
    if arguments.driver:
        env["LD_LIBRARY_PATH"] = arguments.driver
    plain = [str(root / "bin/python"), "-c", "import torch"]
    subprocess.run(plain, env=env, check=True)  # an import that fails would be quick
    commands = {
        "doctor": [arguments.binary, "doctor"],
        "import torch": plain,
        "traced": [arguments.binary, "doctor", "--trace", "--", *plain],
    }
    found = medians(commands, env, arguments.runs)

    print(f"{'ms':14}{'wall':>8}{'processor':>12}")
    for name, cost in found.items():
        print(f"{name:14}{cost.wall:8.0f}{cost.processor:12.0f}")
    doctor = found["doctor"].wall
    added = 100 * (found["traced"].wall / found["import torch"].wall - 1)
    print(f"doctor takes {doctor:.0f} ms; the target is under {DOCTOR_TARGET_MS} ms")
    print(f"--trace adds {added:.1f}%; the target is under {TRACE_TARGET_PERCENT}%")
    return doctor >= DOCTOR_TARGET_MS or added >= TRACE_TARGET_PERCENT


if __name__ == "__main__":
    raise SystemExit(main())
