"""Runs one contender once, and measures it.

Each command runs in a folder of its own, keeps its cache in ./cache and installs into ./prefix.
"""

import os
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

Command = list[str | Path]


@dataclass(frozen=True)
class Contender:
    name: str
    command: Command
    files: dict[str, str] = field(default_factory=dict)  # written before it runs
    before: Command | None = None  # not timed
    leaves: tuple[str, ...] = ("nvcc", "libcublasLt.so.")  # how some names in the prefix begin
    verifies: bool = False


@dataclass(frozen=True)
class Sample:
    seconds: float
    cpu_seconds: float = 0
    memory_mb: float = 0  # of the largest process; of cudafetch's first if it verifies
    largest_mb: float = 0  # of the largest process
    disk_mb: float = 0
    download_mb: float = 0


def environment(folder: Path) -> dict[str, str]:
    """It has no settings of the user's."""
    caches = ["PIXI_CACHE_DIR", "UV_CACHE_DIR", "MAMBA_ROOT_PREFIX"]
    variables = {"PATH": "/usr/bin:/bin", "HOME": str(folder), "LANG": "C.UTF-8"}
    variables["CUDAFETCH_SITE_CONFIG"] = os.devnull
    return variables | dict.fromkeys(caches, str(folder / "cache"))


def execute(command: Command, folder: Path) -> float:
    """Returns the seconds that it took."""
    start = time.perf_counter()
    done = subprocess.run(
        command, cwd=folder, env=environment(folder), capture_output=True, text=True
    )
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return seconds


def prepare(contender: Contender, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, text in contender.files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    if contender.before:
        execute(contender.before, folder)


def check_installed(contender: Contender, prefix: Path) -> None:
    names = {name for _, _, files in os.walk(prefix) for name in files}
    for start in contender.leaves:
        if not any(name.startswith(start) for name in names):
            sys.exit(f"{contender.name} left no {start} in {prefix}")


def execute_watched(command: Command, folder: Path, meter: Command) -> tuple[float, int]:
    """Also returns the first process's peak kilobytes, which rusage mixes with its children's."""
    peaks: list[int] = []
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(0.02):
            with suppress(OSError, ValueError):  # it has not begun, or has just ended
                status = Path(f"/proc/{int((folder / 'pid').read_text())}/status").read_text()
                peaks.extend(map(int, re.findall(r"VmHWM:\s*(\d+)", status)))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    seconds = execute([*meter, "sh", "-c", 'echo $$ >pid; exec "$@"', "sh", *command], folder)
    ended.set()
    watcher.join()
    (folder / "pid").unlink()
    return seconds, max(peaks)


def run_once(contender: Contender, folder: Path, under: Command) -> Sample:
    prepare(contender, folder)
    os.sync()  # or this run pays for the last one's writes

    # A child of Python starts with Python's resident set as its peak; a child of `time` does not.
    meter: Command = [*under, shutil.which("time") or "time", "--format=%U %S %M", "--output=usage"]
    if contender.verifies:
        seconds, own = execute_watched(contender.command, folder, meter)
    else:
        seconds, own = execute([*meter, *contender.command], folder), 0
    user, system, largest = map(float, (folder / "usage").read_text().split())
    disk = int(subprocess.check_output(["du", "-sB1", folder]).split()[0])
    check_installed(contender, folder / "prefix")
    shutil.rmtree(folder)
    return Sample(
        seconds, user + system, (own or largest) * 1024 / 1e6, largest * 1024 / 1e6, disk / 1e6
    )


def profile(contender: Contender, folder: Path) -> str:
    """Where the processor time of one more run goes: by program and library, then by symbol."""
    data = folder.with_name("perf.data")
    perf = shutil.which("perf") or "perf"
    record: Command = [perf, "record", "--no-buildid", "--event=cpu-clock", "--freq=999"]
    sample = run_once(contender, folder, [*record, "--output", data, "--"])
    lines = [f"{contender.name}: {sample.seconds:.2f} s, {sample.cpu_seconds:.2f} s of CPU"]
    for keys in ("comm,dso", "dso,symbol"):
        report: Command = [perf, "report", "--stdio", "--quiet", "--input", data, "--sort", keys]
        rows = subprocess.run(report, capture_output=True, text=True, check=True).stdout
        lines += ["", *[row.rstrip() for row in rows.splitlines() if row][:10]]
    data.unlink()
    return "\n".join(lines) + "\n"
