"""Puts the program in the wheel, with its manual and any libraries of its own.

`make dist` names its portable tree in CUDAFETCH_WHEEL_TREE, and the platform tag for that in
CUDAFETCH_WHEEL_PLATFORM. Without them the program is compiled here, for this machine alone.
"""

from __future__ import annotations

import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ProgramHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if "CUDAFETCH_WHEEL_TREE" in os.environ:
            tree = Path(os.environ["CUDAFETCH_WHEEL_TREE"]).absolute()
            tag = os.environ["CUDAFETCH_WHEEL_PLATFORM"]
        elif sys.platform == "win32":
            raise SystemExit("cudafetch cannot be compiled on Windows; install its win_amd64 wheel")
        else:
            tree, tag = self._compile(Path(self._scratch.name)), f"linux_{platform.machine()}"
        build_data["tag"] = f"py3-none-{tag}"
        build_data["pure_python"] = False
        build_data["shared_scripts"] = {str(path): path.name for path in tree.glob("bin/*")}
        build_data["shared_data"] = {
            str(path): path.name for path in tree.iterdir() if path.name != "bin"
        }

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()

    def _compile(self, scratch: Path) -> Path:
        tree = scratch / "tree"
        settings = ["BUILD=build/wheel", f"DESTDIR={tree}", "PREFIX="]
        command = ["make", "-s", f"-j{os.cpu_count() or 1}", "install", *settings]
        if subprocess.run(command, cwd=self.root, check=False).returncode:
            raise SystemExit("cannot compile cudafetch; docs/dev/packaging.md lists what it needs")
        return tree
