"""A venv with make-believe wheels of NVIDIA's, each with its RECORD."""

import base64
import hashlib
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from support.binaries.elf import put
from support.downloads.consumers import site_packages
from support.machines.environments import make_venv
from support.sources.archives import shared_library

PLANNED = "12.4.1.1"  # the version of every synthetic archive in 12.4.1
LONG_AGO_NS = 1_700_000_000_123_456_789


class Venv:
    def __init__(self, root: Path) -> None:
        self.root = root if (root / "pyvenv.cfg").exists() else make_venv(root)
        self.site = site_packages(root)
        self.prefix = root / "opt/cuda"

    def add(
        self, name: str, version: str, files: dict[str, bytes], requires: Iterable[str] = ()
    ) -> Path:
        """As pip does it: the files of an earlier version are deleted, and none is rewritten."""
        self.uninstall(name)
        info = f"{name.replace('-', '_')}-{version}.dist-info"
        metadata = "".join(f"Requires-Dist: {line}\n" for line in requires)
        lines = [f"{info}/RECORD,,", "nvidia/__pycache__/__init__.cpython-311.pyc,,"]
        for path, content in {**files, f"{info}/METADATA": metadata.encode()}.items():
            os.utime(put(self.site / path, content, 0o640), ns=(LONG_AGO_NS, LONG_AGO_NS))
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
            lines.append(f"{path},sha256={digest.decode()},{len(content)}")
        return put(self.site / info / "RECORD", "\r\n".join(sorted(lines)) + "\r\n")

    def add_library(
        self, name: str = "cublas", version: str = PLANNED, major: int = 12, soname: str = "12"
    ) -> Path:
        mark = f"the wheel of {name} {version}".encode()
        file = f"lib{name}.so.{soname}"
        files = {
            f"nvidia/{name}/lib/{file}": shared_library(file, [], mark),
            f"nvidia/{name}/include/{name}.h": mark,
        }
        return self.add(f"nvidia-{name}-cu{major}", version, files)

    def add_torch(self, cuda: str, *requires: str) -> None:
        files = {"torch/version.py": f"__version__ = '2.5.1'\ncuda = '{cuda}'\n".encode()}
        self.add("torch", "2.5.1", files, requires)

    def uninstall(self, name: str) -> None:
        for info in self.site.glob(f"{name.replace('-', '_')}-*.dist-info"):
            for line in (info / "RECORD").read_text().splitlines():
                (self.site / line.split(",")[0]).unlink(missing_ok=True)
            shutil.rmtree(info)

    def state(self) -> dict[Path, tuple[bytes, int, int]]:
        files = (path for path in (self.site / "nvidia").rglob("*") if path.is_file())
        return {p: (p.read_bytes(), p.stat().st_mode, p.stat().st_mtime_ns) for p in files}
