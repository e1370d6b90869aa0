"""Times what the .pth hook adds to a Python that uses no CUDA.

    scripts/bench/hook.py VENV [--code 'import numpy']...

VENV has a toolkit, and is left as it is. Its Python is compared with that of a temporary twin,
which has the same packages and no hook. They take turns, so that a busy machine slows them alike.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from detect import medians

PTH = "cudafetch-hook.pth"
CODE = ["pass", "import ctypes, json, ssl, sqlite3"]


def make_twin(site: Path, root: Path, twin: Path) -> None:
    (twin / "bin").mkdir(parents=True)
    (twin / "bin/python").symlink_to((root / "bin/python").resolve())
    shutil.copy(root / "pyvenv.cfg", twin)
    (twin / site).mkdir(parents=True)
    if (root / "lib64").is_symlink():
        (twin / "lib64").symlink_to("lib")
    for entry in (root / site).iterdir():
        if entry.name != PTH:
            (twin / site / entry.name).symlink_to(entry)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the .pth hook.")
    parser.add_argument("venv", type=Path)
    parser.add_argument("--code", action="append", default=[], help="one more program to time")
    parser.add_argument("--runs", type=int, default=201)
    arguments = parser.parse_args()

    root = arguments.venv.absolute()
    pth = next(root.glob(f"lib/python3*/site-packages/{PTH}"), None)
    if not pth or not (root / "pyvenv.cfg").exists():
        parser.error(f"{root} is not a virtual environment with a toolkit")
    env = {name: value for name, value in os.environ.items() if "CUDAFETCH" not in name}

    with tempfile.TemporaryDirectory() as twin:
        make_twin(pth.parent.relative_to(root), root, Path(twin))
        for code in CODE + arguments.code:
            commands = {}
            for name, folder in (("plain", twin), ("hooked", root)):
                commands[name] = [f"{folder}/bin/python", "-c", code]
                subprocess.run(commands[name], env=env, check=True)
            found = medians(commands, env, arguments.runs)
            wall, processor = (a - b for a, b in zip(found["hooked"], found["plain"], strict=True))
            print(
                f"{code}\n  {wall:+.2f} ms on {found['plain'].wall:.1f} ms,"
                f" {processor:+.2f} ms of processor time"
            )


if __name__ == "__main__":
    main()
