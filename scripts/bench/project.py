"""Times `cudafetch run` in up-to-date projects with the real CUDA 12.4, against the last release.

    scripts/bench/project.py [--baseline BINARY]

Each binary runs /bin/true in a project that it installed itself. "upgraded" is this one in the
baseline's project. They take turns, so that a busy machine slows them alike.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests"))

from support import real
from support.downloads.released import RELEASES

from detect import medians

KINDS = [(), ("lock",), ("venv",), ("venv", "lock")]


def make_project(folder: Path, kind: tuple[str, ...], binary: str, env: dict[str, str]) -> Path:
    folder.mkdir()
    (folder / "cudafetch.yaml").write_text("version: 12.4\n")
    steps = {"venv": [sys.executable, "-m", "venv", "--without-pip", ".venv"]}
    steps["lock"] = [binary, "lock"]
    for command in [*(steps[name] for name in kind), [binary, "install", "--no-verify"]]:
        subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
    return folder


def compare(home: Path, kind: tuple[str, ...], old: str, new: str, runs: int) -> None:
    title = "+".join(kind) or "plain"
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "CUDAFETCH_SITE_CONFIG": os.devnull}
    env["CUDAFETCH_FROM"] = str(real.mirror(real.cuda("12.4")))
    # Name: the binary that installs, and the one that runs
    rows = {"baseline": (old, old), "this": (new, new), "upgraded": (old, new)}
    folders = {
        name: make_project(home / f"{title}-{name}", kind, installer, env)
        for name, (installer, _) in rows.items()
    }
    commands = {name: [runner, "run", "--", "/bin/true"] for name, (_, runner) in rows.items()}
    found = medians(commands, env, runs, folders)
    for name, cost in found.items():
        wall, processor = (a / b for a, b in zip(cost, found["baseline"], strict=True))
        print(
            f"{title:10} {name:9} {cost.wall:5.1f} ms ({wall:.2f}x),"
            f" {cost.processor:5.1f} ms of processor time ({processor:.2f}x)"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description="Time `run` in a project.")
    parser.add_argument("--binary", default="build/cudafetch")
    parser.add_argument("--baseline", help="default: the last release, built from git history")
    parser.add_argument("--runs", type=int, default=101)
    arguments = parser.parse_args()

    old = os.path.abspath(arguments.baseline or RELEASES[-1].binary(optimised=True))
    with tempfile.TemporaryDirectory() as home:
        for kind in KINDS:
            compare(Path(home), kind, old, os.path.abspath(arguments.binary), arguments.runs)


if __name__ == "__main__":
    main()
