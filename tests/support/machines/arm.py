"""An ARM machine made of Debian's arm64 packages and qemu-user, and a cross-build for it."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from support.downloads.clients import User
from support.downloads.packages import Unavailable, debian_tree
from support.machines.machine import UNPRIVILEGED
from support.run.runner import CHECKOUT, Process, Variables, Word

BUILD = "build/arm"
QEMU = "qemu-aarch64-static"
COMPILER = "aarch64-linux-gnu-gcc"

# binfmt_misc's pattern and mask for an ELF file of AArch64. With F, qemu need not be in the tree.
_MAGIC = r"\x7fELF\x02\x01\x01" + r"\x00" * 9 + r"\x02\x00\xb7\x00"
_MASK = r"\xff" * 7 + r"\x00" + r"\xff" * 8 + r"\xfe\xff\xff\xff"
_ENTER = """root=$1 shared=$2 rule=$3; shift 3
    mount -t binfmt_misc none "$root/mnt"
    printf %s "$rule" >"$root/mnt/register"
    for folder in /proc /dev "$shared"; do mount --rbind "$folder" "$root$folder"; done
    exec "$@"
"""


def sysroot() -> Path:
    """The libraries that scripts/setup.sh names, a C++ compiler for nvcc, and a shell."""
    table = (CHECKOUT / "scripts/setup.sh").read_text()
    libraries = sorted(set(re.findall(r"^(?:build|test) +lib:\S+ +(\S+)", table, re.M)))
    return debian_tree("arm64", *",".join(libraries).split(","), "g++", "dash", "coreutils")


def cross_make(*targets: str) -> str:
    """Runs make as docs/dev/packaging.md does, and returns its output."""
    for tool in (COMPILER, QEMU):
        if not shutil.which(tool):
            raise Unavailable(f"{tool} is not installed")
    root = sysroot()
    env = {k: v for k, v in os.environ.items() if not re.fullmatch(r"\w*FLAGS|\w+_PATH|CPATH", k)}
    env["PKG_CONFIG_SYSROOT_DIR"] = str(root)
    env["PKG_CONFIG_LIBDIR"] = f"{root}/usr/lib/aarch64-linux-gnu/pkgconfig"
    settings = [f"BUILD={BUILD}", f"CC={COMPILER} --sysroot={root}", f"EMULATOR={QEMU} -L {root}"]
    command = ["make", "-s", f"-j{os.cpu_count()}", *settings, *targets]
    done = subprocess.run(command, cwd=CHECKOUT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


class ArmUser(User):
    """Runs everything on that machine, whose only files of this one are in `folder`."""

    def __init__(self) -> None:
        cross_make("all", f"{BUILD}/test-driver/libcuda.so.1")
        super().__init__()
        self.runs_package_clients = False
        self.env["PATH"] = "/usr/bin:/bin"
        self.binary = Path(shutil.copy(CHECKOUT / BUILD / "cudafetch", self.folder))
        shutil.copy(CHECKOUT / BUILD / "test-driver/libcuda.so.1", self.driver)
        self._root = self.folder / "root"
        shutil.copytree(sysroot(), self._root, symlinks=True)
        for name in ("mnt", "proc", "dev", self.folder.relative_to("/")):
            (self._root / name).mkdir(parents=True, exist_ok=True)
        trial = super().spawn(*self._enter(), "true").wait(None)
        if trial.code:
            self.close()
            raise Unavailable(f"a private binfmt_misc needs Linux 6.7 and namespaces: {trial.err}")

    def _enter(self) -> list[Word]:
        rule = f":qemu:M::{_MAGIC}:{_MASK}:{shutil.which(QEMU)}:F"
        script: list[Word] = ["sh", "-ec", _ENTER, "sh", self._root, self.folder, rule]
        inside = [*UNPRIVILEGED, f"--root={self._root}", f"--wd={self.home}"]
        return ["unshare", "--map-root-user", "--mount", *script, *inside]

    def spawn(self, *command: Word, env: Variables | None = None, cwd: Word = "") -> Process:
        return super().spawn(*self._enter(), *command, env=env, cwd=cwd)
