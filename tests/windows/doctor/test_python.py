"""Where Python finds a module's DLLs. conda-forge's Python tells whether doctor is right."""

import json
import os
import shutil
import zipfile

import pytest
from support.binaries import pe
from support.binaries.elf import put
from support.downloads.clients import windows_environment
from support.downloads.packages import Wheel
from support.run.doctor import Report
from support.windows.wine import native, python_of_advice

FFT = "cufft64_11.dll"

pytestmark = pytest.mark.usefixtures("from_cmd")

IMPORT = "import ctypes, package; print(ctypes.CDLL(package.__path__[0] + '/module.pyd').answer())"


def test_python_does_not_search_path(cudafetch, venv):
    pe.write(venv.site / "package/module.pyd", [FFT])
    library = pe.write(cudafetch.home / "toolkit/cufft64_11.dll")
    cudafetch.use_driver_in(library.parent)
    assert "FileNotFoundError" in venv.attempt(IMPORT)
    cudafetch.follow(Report(cudafetch, venv.root).only("library-unreachable", "since 3.8"))
    cudafetch.use_driver_in(None)
    assert venv.attempt(IMPORT) == "0\n"
    assert Report(cudafetch, venv.root).ids == []


def test_outside_an_environment_the_script_must_add_the_folder(cudafetch):
    module = pe.write(cudafetch.home / "package/module.pyd", [FFT])
    cudafetch.use_driver_in(pe.write(cudafetch.home / "toolkit/cufft64_11.dll").parent)
    call = python_of_advice(Report(cudafetch, module).only("library-unreachable"))
    python = windows_environment("python=3.12") / "python.exe"
    assert cudafetch.run(python, "-c", f"import os; {call}; {IMPORT}").out == "0\n"


def test_a_package_that_adds_the_toolkit_s_folder_by_itself(cudafetch, venv):
    pe.write(venv.site / "package/module.pyd", [FFT])
    code = "import os; os.add_dll_directory(os.environ['CUDA_PATH'] + '/bin')"
    put(venv.site / "package/__init__.py", code)
    pe.write(cudafetch.home / "toolkit/bin/cufft64_11.dll")
    cudafetch.env["CUDA_PATH"] = native(cudafetch.home / "toolkit")
    assert venv.attempt(IMPORT) == "0\n"
    assert Report(cudafetch, venv.root).ids == []


@pytest.fixture
def toolkit(cudafetch):
    """It is on PATH, and CUDA_PATH names it."""
    library = pe.write(cudafetch.home / "toolkit/bin" / FFT)
    cudafetch.env["CUDA_PATH"] = native(library.parents[1])
    cudafetch.use_driver_in(library.parent)


def installation(root, conda):
    """A Python of its own, and not a venv."""
    unwanted = ["lib", "include", "_tkinter.pyd"]  # micromamba for Linux damages the last
    ignore = shutil.ignore_patterns(*unwanted, *([] if conda else ["conda-meta"]))
    base = windows_environment("python=3.12")
    shutil.copytree(base, root, symlinks=True, ignore=ignore, copy_function=os.link)
    for library in [] if conda else root.glob("Library/bin/ffi*.dll"):
        shutil.copy(library, root)
    return root / "python.exe"


@pytest.mark.parametrize(
    "word",
    [
        r"MY VENV\scripts\Python.exe",
        r"my venv\Scripts\pythonw.exe",
        r"my venv\lib\Site-Packages\package",
        ".",
        "Could not find module '{module}' (or one of its dependencies).",
    ],
)
def test_each_way_to_name_it_fixes_the_venv(cudafetch, venv, toolkit, word):
    word = word.format(module=native(pe.write(venv.site / "package/module.pyd", [FFT])))
    cudafetch.follow(Report(cudafetch, word).only("library-unreachable"))
    assert venv.attempt(IMPORT) == "0\n"
    assert Report(cudafetch, word).ids == []


@pytest.mark.parametrize("words", [["package"], [r"my venv\Scripts\python.exe", "package"]])
def test_a_module_that_was_built_in_place(cudafetch, venv, toolkit, words):
    pe.write(cudafetch.home / "package/module.pyd", [FFT])
    cudafetch.env["VIRTUAL_ENV"] = native(venv.root) if len(words) == 1 else None
    assert "No fault found" in cudafetch("doctor", "--fix", *words).out
    assert venv.attempt(IMPORT) == "0\n"
    assert Report(cudafetch, *words).ids == []


def test_an_activated_prefix_does_not_get_a_module_s_fix(cudafetch, mirror, venv, toolkit):
    cudafetch.install("12.4", "--only", "cudart")
    pe.write(venv.site / "package/module.pyd", [FFT])
    active = {"CUDAFETCH_ACTIVE": native(cudafetch.prefix)}
    assert "without activation" not in cudafetch("doctor", "--fix", venv.root, env=active).out
    assert venv.attempt(IMPORT) == "0\n"


def test_another_prefix_that_silences_the_hook_is_named(cudafetch, mirror, venv, toolkit):
    cudafetch.prefix = cudafetch.home / "other"  # a batch file holds only ASCII
    cudafetch.install("12.4", "--only", "cudart")
    pe.write(venv.site / "package/module.pyd", [FFT])
    cudafetch("doctor", "--fix", venv.root)
    enter = 'call "%OTHER%\\activate.bat"'
    names = {"OTHER": native(cudafetch.prefix), "VENV": native(venv.root)}
    found = cudafetch.follow(f'{enter}\ncudafetch doctor "%VENV%" --json', expect=1, **names)
    (finding,) = json.loads(found.out)["findings"]
    assert "--fix" not in finding["fix"]
    script = native(put(cudafetch.home / "attempt.py", IMPORT))
    cure = f'{enter}\ncall {finding["fix"]}\n"%VENV%\\Scripts\\python.exe" {script}'
    assert cudafetch.follow(cure, **names).out == "0\n"


def test_a_folder_with_two_venvs_raises_no_false_alarm(cudafetch, venv, toolkit):
    pe.write(venv.site / "package/module.pyd", [FFT])
    cudafetch("doctor", "--fix", venv.root)
    other = shutil.copytree(venv.root, cudafetch.home / "second", ignore=lambda *_: ["opt"])
    report = Report(cudafetch, ".")
    assert report.ids == []
    assert all(root.name in str(report.json["unchecked"]) for root in (venv.root, other))


def test_an_activated_venv_is_offered_the_fix(cudafetch, mirror, venv, toolkit):
    cudafetch.env["VIRTUAL_ENV"] = native(venv.root)
    cudafetch("12.4", "--only", "cudart")
    cudafetch.env["CUDAFETCH_ACTIVE"] = native(venv.root / "opt/cuda")
    pe.write(venv.site / "package/module.pyd", [FFT])
    assert Report(cudafetch).only("library-unreachable") == "cudafetch doctor --fix"
    assert "do not search PATH" in cudafetch("doctor", FFT).out


def test_the_hook_does_nothing_for_a_program_beside_the_venv(cudafetch, venv, toolkit):
    pe.write(venv.site / "package/module.pyd", [FFT])
    cudafetch("doctor", "--fix", venv.root)
    cudafetch.use_driver_in(None)
    app = pe.write(cudafetch.home / "app.exe", [FFT])
    (library,) = Report(cudafetch, ".").json["missing_libraries"]
    assert library["needed_by"] == [str(app)]


def test_a_command_from_pip_stands_for_its_environment(cudafetch, venv):
    pe.write(venv.site / "package/module.pyd", [FFT])
    cudafetch.run(venv.python, "-m", "ensurepip")
    assert list(Report(cudafetch, venv.root / "Scripts/pip3.exe").missing) == [FFT]


def test_a_conda_environment_that_is_not_active(cudafetch, toolkit):
    python = installation(cudafetch.home / "envs/ml", conda=True)
    pe.write(python.parent / "Lib/site-packages/package/module.pyd", [FFT])
    cudafetch.follow(Report(cudafetch, python).only("library-unreachable"))
    assert cudafetch.run(python, "-B", "-c", IMPORT).out == "0\n"
    assert Report(cudafetch, python.parent).ids == []


@pytest.mark.parametrize("site", ["Python312/Lib", ".config/Python/Python312"])
def test_a_plain_python_gets_no_prefix_of_its_own(cudafetch, toolkit, site):
    python = installation(cudafetch.home / "Python312", conda=False)
    other = pe.write(cudafetch.home / "other/curand64_10.dll")
    cudafetch.env["WINEPATH"] += f";{native(other.parent)}"
    pe.write(cudafetch.home / site / "site-packages/package/module.pyd", [FFT, other.name])
    assert "FileNotFoundError" in cudafetch.run(python, "-B", "-c", IMPORT, expect=1).err
    calls = python_of_advice(Report(cudafetch, python).only("library-unreachable"))
    assert cudafetch.run(python, "-B", "-c", f"import os; {calls}; {IMPORT}").out == "0\n"
    assert "without activation" not in cudafetch("doctor", "--fix", python, expect=1).out
    assert not (python.parent / "opt").exists()


@pytest.mark.parametrize("folder", ["../my_project.libs", "libs"])
def test_a_package_that_brings_its_dlls(cudafetch, venv, folder):
    package = pe.write(venv.site / "package/module.pyd", [FFT]).parent
    pe.write(package / folder / FFT)
    code = f"import os; os.add_dll_directory(os.path.abspath(__path__[0] + '/{folder}'))"
    put(package / "__init__.py", code)
    assert venv.attempt(IMPORT) == "0\n"
    assert Report(cudafetch, venv.root).ids == []


def test_a_program_that_embeds_python(cudafetch):
    """PyInstaller's layout."""
    folder = pe.write(cudafetch.home / "app/app.exe").parent
    pe.write(folder / "_internal/python312.dll")
    pe.write(folder / "_internal/package/module.pyd", [FFT])
    assert list(Report(cudafetch, folder).missing) == [FFT]
    pe.write(folder / "_internal" / FFT)
    assert Report(cudafetch, folder).ids == []


def small_torch(venv, version):
    """Its own code for loading DLLs, on small ones."""
    wheel = Wheel(f"torch=={version}", "win_amd64", "3.12")
    with zipfile.ZipFile(wheel.file()) as archive:
        source = archive.read("torch/__init__.py").decode().replace("\r\n", "\n")
    loading = source[source.index('if sys.platform == "win32":') :].partition("\n\n\ndef ")[0]
    imports = "import builtins, ctypes, glob, os, platform, sys, textwrap, warnings\n"
    put(venv.site / "torch/__init__.py", imports + loading)
    put(venv.site / "torch/version.py", f"__version__ = '{version}'\ncuda = '12.4'\nxpu = None\n")
    return pe.write(venv.site / "torch/lib/cudart64_12.dll")


def test_large_torch_adds_neither_path_nor_the_toolkit(cudafetch, venv, toolkit):
    pe.write(small_torch(venv, "2.16.0").with_name("c10.dll"))
    pe.write(venv.site / "package/module.pyd", ["c10.dll", FFT])
    assert "Could not find module" in venv.attempt(f"import torch; {IMPORT}")
    cudafetch.follow(Report(cudafetch, venv.root).only("library-unreachable"))
    assert venv.attempt(f"import torch; {IMPORT}").startswith("0\n")


def test_large_an_older_torch_finds_its_own_needs_in_two_more_ways(cudafetch, venv, toolkit):
    def outcomes():
        missing = Report(cudafetch, venv.root).missing
        return venv.attempt("import torch; print('ok')") == "ok\n", FFT not in missing

    runtime = small_torch(venv, "2.5.1")
    pe.write(runtime.with_name("torch_cuda.dll"), [FFT])
    assert outcomes() == (True, True)
    cudafetch.use_driver_in(None)
    runtime.unlink()
    assert outcomes() == (False, False)
    cudafetch.env["CUDA_PATH_V12_4"] = cudafetch.env["CUDA_PATH"]
    assert outcomes() == (True, True)
