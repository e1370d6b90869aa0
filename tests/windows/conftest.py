"""cudafetch.exe under Wine. `make test-windows` runs these; see docs/dev/testing.md."""

import os
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import Mirror
from support.binaries.elf import put
from support.downloads import real_sources
from support.downloads.clients import windows_environment
from support.downloads.packages import Wheel
from support.platforms import WINDOWS
from support.sources.components import all_components
from support.windows.programs import compile_c, with_stand_in
from support.windows.toolkit import wheels
from support.windows.wine import EXE, WindowsUser, native

HERE = Path(__file__).parent
REPLACED = {"MoveFileExW": "faulty_move", "Sleep": "faulty_sleep"}


@pytest.fixture
def cudafetch(tmp_path):
    user = WindowsUser(tmp_path)
    user.prefix = tmp_path / "Zoë & 李's tools (x64)" / "cuda"
    yield user
    user.close()


@pytest.fixture(scope="session")
def usual_mirror(tmp_path_factory):
    """Each archive has a header, and a file in bin that says which release it is of."""
    mirror = Mirror(tmp_path_factory.mktemp("mirror"))
    for label in ("11.8.0", "12.4.1", "13.0.2"):
        for name in all_components(label):
            members = {f"include/{name}.h": label, f"bin/{name}.exe": label, "LICENSE": label}
            if name == "cuda_cudart":
                members |= {"include/cuda_runtime.h": label, "lib/x64/cudart.lib": label}
            mirror.add(label, name, members, platform=WINDOWS)
    return mirror


@pytest.fixture(scope="session")
def faulty_exe(tmp_path_factory):
    """A copy of cudafetch.exe that imports faults.c in place of kernel32.dll."""
    folder = tmp_path_factory.mktemp("faulty")
    return with_stand_in(EXE, "KERNEL32", HERE / "faults.c", REPLACED, folder)


class Printer:
    """print_arguments.c, and what it has printed."""

    def __init__(self, folder):
        self.path = compile_c(folder / "print.exe", "-municode", HERE / "print_arguments.c")

    @staticmethod
    def arguments(result):
        return [line[1:-1] for line in f"\n{result.out}".partition("\n\n")[0].splitlines()[1:]]

    @staticmethod
    def variables(text):
        return dict(re.findall(r"^\[([^=\n]+)=(.*)\]$", text, re.MULTILINE))


@pytest.fixture(scope="session")
def printer(tmp_path_factory):
    return Printer(tmp_path_factory.mktemp("printer"))


@pytest.fixture(scope="session")
def lister(tmp_path_factory):
    """list_modules.c in its two forms."""
    folder, source = tmp_path_factory.mktemp("lister"), HERE / "list_modules.c"
    exe = compile_c(folder / "list_modules.exe", source)
    return SimpleNamespace(exe=exe, dll=compile_c(exe.with_suffix(".dll"), "-shared", source))


@pytest.fixture
def from_cmd(cudafetch):
    """Advice is then for cmd, which `follow` can type it into."""
    cudafetch.env["PROMPT"] = "$P$G"


class Venv:
    def __init__(self, cudafetch):
        self.cudafetch, self.root = cudafetch, cudafetch.home / "my venv"
        self.site, self.python = self.root / "Lib/site-packages", self.root / "Scripts/python.exe"
        self.base = windows_environment("python=3.12") / "python.exe"
        cudafetch.run(self.base, "-m", "venv", "--without-pip", native(self.root))

    def install(self, *specs):
        for spec in specs:
            tree = Wheel(spec, "win_amd64", "3.12").tree()
            shutil.copytree(tree, self.site, copy_function=os.link, dirs_exist_ok=True)

    def attempt(self, code):
        """What Python prints. onnxruntime's log is in UTF-16."""
        script = put(self.cudafetch.home / "attempt.py", code)
        return self.cudafetch.run(self.python, native(script), expect=None).text.replace("\0", "")


@pytest.fixture
def venv(cudafetch):
    return Venv(cudafetch)


@pytest.fixture
def real_wheels(cudafetch, serve, shared_store):
    cudafetch.use_source(serve(real_sources.index_of(wheels())))
    cudafetch.env["CUDAFETCH_CACHE"] = shared_store
