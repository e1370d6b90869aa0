"""What doctor is pointed at: a library's name from an error message, or a Python environment."""

import pytest
from support.binaries.elf import put, put_library
from support.machines.make_believe import Machine
from support.run.doctor import SITE, Report, venv


@pytest.fixture(autouse=True)
def machine(cudafetch, tmp_path):
    cudafetch.under = Machine(tmp_path).enter()
    cudafetch.use_driver("13.0")


@pytest.fixture
def project(cudafetch):
    """A uv project whose .venv is not active, and lacks a library."""
    root = cudafetch.home / "project"
    put(root / ".venv/pyvenv.cfg", "home = /usr/bin\n")
    put(root / ".venv/bin/python", "#!/bin/sh\n", 0o755)
    put_library(root / ".venv" / SITE / "package", "module.so", "libcublasLt.so.12")
    (root / "src").mkdir()
    return root


@pytest.mark.parametrize(
    "typed",
    [
        "libcublas.so.12",
        "libcublas.so.12:",
        "'libcublas.so.12'",
        "OSError: libcublas.so.12: cannot open shared object file: No such file or directory",
    ],
)
def test_a_name_as_it_is_pasted(cudafetch, typed):
    fix = Report(cudafetch, typed).only("library-missing", "cublas, CUDA 12")
    assert fix == "cudafetch doctor --fix libcublas.so.12"


def test_a_name_that_is_found_says_where(cudafetch, tmp_path):
    library = put_library(tmp_path, "libcublas.so.12")
    report = Report(cudafetch, library.name, env={"LD_LIBRARY_PATH": tmp_path})
    assert report.ids == [] and f"is {library}, through LD_LIBRARY_PATH" in report.notes


def test_a_name_that_is_found_and_lacks_what_it_needs(cudafetch, tmp_path):
    put_library(tmp_path, "libcublas.so.12", "libcublasLt.so.12")
    report = Report(cudafetch, "libcublas.so.12", env={"LD_LIBRARY_PATH": tmp_path})
    assert list(report.missing) == ["libcublasLt.so.12"]


@pytest.mark.quick
def test_fix_by_name(cudafetch, mirror):
    cudafetch("doctor", "--fix", "--prefix", cudafetch.prefix, "libcublasLt.so.12")
    assert (cudafetch.prefix / "lib64/libcublasLt.so.12").exists()


@pytest.mark.parametrize("typed", ["libcuda.so", "libcuda.so cannot found!"])
def test_the_driver_s_bare_name(cudafetch, typed):
    assert Report(cudafetch, typed).ids == ["libcuda-so-missing"]
    assert "cannot find libcuda.so" in cudafetch("doctor", typed, expect=1).out


def test_names_that_no_toolkit_has(cudafetch):
    assert Report(cudafetch, "libcuda.so.1").ids == []
    Report(cudafetch, "libnvidia-ml.so.1").only("driver-incomplete", "comes with NVIDIA's driver")
    Report(cudafetch, "libGL.so.77").only("dependency-missing", "not one of the CUDA libraries")
    cudafetch.use_no_driver()
    Report(cudafetch, "libcuda.so.1").only("driver-missing", "comes with NVIDIA's driver")


def test_a_path_that_does_not_exist_is_no_name(cudafetch):
    assert "no file" in cudafetch("doctor", "build/libmine.so", expect=2).err


@pytest.mark.parametrize(
    ("folder", "operands"),
    [(".", []), ("src", []), ("..", ["project/.venv"]), ("..", ["project/.venv/bin/python"])],
)
def test_a_project_s_venv_that_is_not_active(cudafetch, project, folder, operands):
    report = Report(cudafetch, *operands, cwd=project / folder)
    report.only("library-missing", "libcublasLt.so.12")
    assert report.json["environment"] == str(project / ".venv")
    assert str(project / ".venv") in report.notes


def test_the_active_environment_wins_over_a_project_s(cudafetch, project):
    venv(cudafetch)
    assert Report(cudafetch, cwd=project).ids == []
    assert Report(cudafetch, ".venv", cwd=project).ids == ["library-missing"]


def test_fix_installs_into_the_project_s_venv(cudafetch, mirror, project):
    prefix = cudafetch("doctor", "--fix", "--json", cwd=project).json["prefix"]
    assert prefix.startswith(f"{project}/.venv/")
