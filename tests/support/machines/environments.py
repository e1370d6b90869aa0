"""Python environments and Jupyter kernels, as a user has them before cudafetch comes."""

import json
import venv
from pathlib import Path

from support.binaries.elf import put


def make_venv(folder: Path) -> Path:
    venv.create(folder, symlinks=True)
    return folder


def make_conda(folder: Path) -> Path:
    (folder / "conda-meta").mkdir(parents=True)
    return folder


def make_kernel(home: Path, name: str) -> Path:
    folder = home / ".local/share/jupyter/kernels" / name
    put(folder / "kernel.json", json.dumps({"argv": ["/usr/bin/env"], "display_name": name}))
    put(folder / "logo.svg", "<svg/>")
    return folder
