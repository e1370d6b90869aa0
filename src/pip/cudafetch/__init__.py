"""A CUDA toolkit for a build script.

toolkit = cudafetch.ensure("12.4", components=["cufft"])
subprocess.run([toolkit.nvcc, "kernel.cu"], env=toolkit.environment, check=True)
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

__all__ = ["Error", "Toolkit", "ensure", "executable"]

if sys.platform == "win32":
    _EXE = ".exe"
    _ENV_0 = r"import os; os.write(1, os.fsencode('\0'.join(map('='.join, os.environ.items()))))"
    # -S leaves out the environment's own hook, which may be for another prefix.
    _LIST_ENVIRONMENT = [sys.executable, "-I", "-S", "-c", _ENV_0]
else:
    _EXE = ""
    _LIST_ENVIRONMENT = ["env", "-0"]


class Error(RuntimeError):
    """A failure, with the `kind` and `hint` of --json, and the exit `status`."""

    def __init__(self, message: str, kind: str = "failed", hint: str = "", status: int = 1) -> None:
        super().__init__(f"{message}\ntry: {hint}" if hint else message)
        self.kind, self.hint, self.status = kind, hint, status


@dataclass(frozen=True)
class Toolkit:
    root: Path
    release: str  # such as "12.4.1"
    environment: dict[str, str] = field(repr=False)  # all of os.environ, with the toolkit active

    @property
    def nvcc(self) -> Path:
        return self.root / f"bin/nvcc{_EXE}"


def executable() -> Path:
    """The program that was installed with this package, or else the one on PATH."""
    # In every scheme, --user and --target included, its folder is in one of the nearest parents.
    for folder in list(Path(__file__).absolute().parents)[1:5]:
        for program in (folder / name / f"cudafetch{_EXE}" for name in ("bin", "Scripts")):
            if program.is_file():
                return program
    found = shutil.which("cudafetch")
    if not found:
        raise Error(
            "the cudafetch program is missing", hint="pip install --force-reinstall cudafetch"
        )
    return Path(found)


def ensure(
    version: str | None = None,
    *,
    components: Sequence[str] = (),
    prefix: str | os.PathLike[str] | None = None,
    source: str | os.PathLike[str] | None = None,
    options: Sequence[str] = (),
) -> Toolkit:
    """Installs and verifies a toolkit as `cudafetch install` does, unless it is there already.

    `components` is --with, `prefix` is --prefix, `source` is --from, and `options` are any others.
    Progress goes to standard error, and os.environ is left alone. Raises `Error`.
    On Windows, this process can then load the toolkit's DLLs.
    """
    arguments = [f"--with={name}" for name in _words(components)] + _words(options)
    if prefix is not None:
        arguments.append(f"--prefix={os.fspath(prefix)}")
    if source is not None:
        arguments.append(f"--from={os.fspath(source)}")
    if version is not None:
        arguments += ["--", version]
    installed = json.loads(_call("install", "--json", *arguments))
    root = Path(installed["prefix"])
    if sys.platform == "win32" and (root / "bin").is_dir():
        os.add_dll_directory(str(root / "bin"))  # Python does not search PATH
    listing = _call("run", f"--prefix={root}", "--", *_LIST_ENVIRONMENT)
    pairs = (os.fsdecode(entry).partition("=") for entry in listing.split(b"\0") if entry)
    environment = {name: value for name, _, value in pairs}
    return Toolkit(root, installed["release"], environment)


def _words(words: Sequence[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(words)


def _call(*arguments: str) -> bytes:
    done = subprocess.run([executable(), *arguments], stdout=subprocess.PIPE, check=False)
    if done.returncode == 0:
        return done.stdout
    try:
        error = json.loads(done.stdout)["error"]
    except (ValueError, KeyError):
        error = {"message": f"cudafetch {arguments[0]} ended with status {done.returncode}"}
    raise Error(
        error["message"], error.get("kind", "failed"), error.get("hint", ""), done.returncode
    )
