"""doctor's resolution against Wine's own loader, on seeded random layouts."""

import random
import shutil
from pathlib import Path

import pytest
from support.binaries import pe
from support.binaries.elf import put
from support.run.doctor import Report
from support.windows.wine import native, wine

ALTERED, PYTHON = "0x8", "0x1100"  # LoadLibraryEx's flags, as onnxruntime and as Python pass them
LAYOUTS = 30  # of each kind


class Layout:
    """Some DLLs that import each other, with copies in any of the folders that Windows searches."""

    def __init__(self, root, seed, own_folder, planted):
        self.random = random.Random(seed)
        windows = wine().parent / "prefix/drive_c/windows"
        self.current, self.home = root / "current", root / "python"
        self.path = [root / "first", root / "absent", root / "second"]
        folders = [own_folder, self.home, self.current, root / "first", root / "second"]
        folders += [root / "elsewhere", windows / "system32", windows]
        self.current.mkdir(parents=True)
        self.tag = f"cf{abs(hash(root))}"  # Windows' own folders are shared by all tests
        self.names = [f"{self.tag}_{number}.dll" for number in range(self.random.randint(1, 4))]
        for name in self.names:
            for folder in self.random.sample(folders, self.random.choice([1, 3, 4, 5, 6, 7])):
                planted.append(self.plant(folder / self.any_case(name)))

    def any_case(self, name):
        return self.random.choice([name, name, name.upper()])

    def imports(self, least=0):
        count = self.random.randint(least, min(2, len(self.names)))
        return [self.any_case(name) for name in self.random.sample(self.names, count)]

    def plant(self, path):
        (machine,) = self.random.choices([pe.AMD64, pe.I386, pe.ARM64], [30, 6, 1])
        (kind,) = self.random.choices(["sound", "text", "cut"], [40, 1, 1])
        pe.write(path, self.imports(), machine=machine)
        if kind in ("text", "cut"):
            path.write_bytes(b"not found\n" * 50 if kind == "text" else path.read_bytes()[:200])
        return path

    def ours(self, paths):
        """As Linux names them, in one case. Drive C is a folder of Wine's."""
        paths = (path.lower().replace("\\", "/").removeprefix("z:") for path in paths if path)
        return {path for path in paths if Path(path).name.startswith(self.tag)}


@pytest.fixture
def planted():
    paths = []
    yield paths
    for path in paths:
        path.unlink(missing_ok=True)


@pytest.mark.parametrize("kind", ["program", "dll", "module"])
def test_doctor_resolves_as_the_loader_does(cudafetch, lister, planted, tmp_path, kind):
    outcomes = []
    for seed in range(LAYOUTS):
        root = tmp_path / str(seed)
        own = root / ("venv/Lib/site-packages/package" if kind == "module" else "own")
        layout = Layout(root, f"{kind} {seed}", own, planted)
        if kind == "program":
            target = pe.write(own / "main.exe", [lister.dll.name, *layout.imports(1)])
            shutil.copy(lister.dll, own)
            command = [target]
        else:
            target = pe.write(own / f"main.{'dll' if kind == 'dll' else 'pyd'}", layout.imports(1))
            put(root / "venv/pyvenv.cfg", f"home = {native(layout.home)}\n")
            layout.home.mkdir(exist_ok=True)
            program = shutil.copy(lister.exe, layout.home / "python.exe")
            command = [program, native(target), ALTERED if kind == "dll" else PYTHON]
        options = {"cwd": layout.current, "env": {"WINEPATH": ";".join(map(native, layout.path))}}
        truth = cudafetch.run(*command, expect=None, **options)
        report = Report(cudafetch, target, **options)

        assert bool(report.ids) == bool(truth.code), f"seed {seed}"
        if not truth.code:
            resolved = layout.ours(each["path"] for each in report.json["resolved"])
            assert resolved == layout.ours(truth.out.splitlines()), f"seed {seed}"
        outcomes.append(bool(truth.code))
    assert min(outcomes.count(True), outcomes.count(False)) >= 3
