"""Two releases in each kind of source, for tests of what a fault does to an install or upgrade."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from support.run.runner import snapshot
from support.sources.archives import Members, noise
from support.sources.channel import Channel
from support.sources.components import compiler_set
from support.sources.mirror import Archive, Mirror
from support.sources.wheel_index import WheelIndex
from support.windows.wine import new_user

OLD, NEW = "13.0.2", "13.1.0"
LARGE = 6 << 20  # about the size of NEW's cuBLAS archive; all others are tiny


class Source(Protocol):
    """What these tests need of a builder such as `Mirror`."""

    root: Path
    archives: dict[tuple[str, str], Archive]

    def cuda(self, label: str, names: list[str]) -> object: ...

    def add(self, label: str, component: str, *, extra: Members) -> Archive: ...


# Every fault is tried on every kind in this table.
KINDS: dict[str, Callable[[Path], Source]] = {
    "redist": Mirror,
    "conda": Channel,
    "wheels": WheelIndex,
}


class Releases:
    """A source of OLD and NEW, and what an undisturbed install of each looks like.

    It is shared by many tests, so spoil its files with a server's faults, never on disk.
    """

    def __init__(self, kind: str, folder: Path) -> None:
        source = KINDS[kind](folder / "source")
        for label in (OLD, NEW):
            source.cuda(label, [*compiler_set(label), "libcublas", "cuda_nvrtc"])
        self.cublas = source.add(NEW, "libcublas", extra={"lib/padding.bin": noise(LARGE)})
        self.root = source.root

        reference = new_user(folder / "reference")
        reference.use_source(self.root)
        self._prefix, self._whole = reference.prefix, {}
        for label in (OLD, NEW):
            reference.install(label)
            self._whole[label] = snapshot(reference.prefix, name=self._prefix)
            shutil.rmtree(reference.prefix)

    def __fspath__(self) -> str:
        return os.fspath(self.root)

    def held_by(self, prefix: Path, view: Path | None = None) -> str | None:
        """The release that a prefix holds whole, or None if it holds no file. Fails otherwise."""
        __tracebackhide__ = True
        found = snapshot(view or prefix, name=prefix)
        for label, whole in self._whole.items():
            if found == whole:
                return label
        if set(found.values()) <= {"dangling"}:
            return None
        odd = min((found.items() ^ whole.items() for whole in self._whole.values()), key=len)
        raise AssertionError(f"{prefix} is not whole: {sorted(dict(odd))}")
