"""A whisper.cpp release on an AMD card, in small. The test driver plays ZLUDA's nvcuda.dll."""

import shutil
from pathlib import Path

import pytest
from support.binaries import pe
from support.binaries.elf import put
from support.run.doctor import Report
from support.windows.programs import compile_c
from support.windows.wine import native, python_of_advice
from support.windows.wine import test_driver as built_driver

BLAS, SPARSE = "cublas64_11.dll", "cusparse64_11.dll"
PROGRAM = """
#include <stdio.h>
__declspec(dllimport) const char *cublasMaker(void);
__declspec(dllimport) int cuInit(unsigned);
int main(void) { printf("cuInit %d, cuBLAS by %s\\n", cuInit(0), cublasMaker()); }
"""
WORKS, FAILS = "cuInit 0, cuBLAS by ZLUDA\n", "cuInit 0, cuBLAS by NVIDIA\n"

pytestmark = pytest.mark.usefixtures("from_cmd")


@pytest.fixture(scope="session")
def parts(tmp_path_factory):
    """As the real ones, NVIDIA's cuBLAS is linked under its file's name, ZLUDA's as cublas.dll."""
    folder = tmp_path_factory.mktemp("whisper")
    for name, maker in {BLAS: "NVIDIA", "cublas.dll": "ZLUDA"}.items():
        source = put(folder / "blas.c", f'const char *cublasMaker(void) {{ return "{maker}"; }}')
        compile_c(folder / name, "-shared", source)
    driver = shutil.copy(built_driver() / "nvcuda.dll", folder)
    compile_c(folder / "main.exe", put(folder / "main.c", PROGRAM), folder / BLAS, driver)
    return folder


class Release:
    def __init__(self, cudafetch, parts):
        self.parts = parts
        self.folder = cudafetch.home / "whisper's (cuBLAS) & co"
        self.zluda = cudafetch.home / "zluda"
        pe.write(self.folder / SPARSE)
        put(self.folder / "models/base.bin", "weights")
        shutil.copy(parts / BLAS, self.folder)
        self.program = Path(shutil.copy(parts / "main.exe", self.folder))
        cudafetch.use_driver("12.2", gpus="AMD Radeon:88", zluda="1")
        cudafetch.use_driver_in(None, keep=True)

    def add_zluda(self, naming, folder=None):
        """Returns its cuBLAS and its cuSPARSE."""
        folder = folder or self.zluda
        names = (BLAS, SPARSE) if naming == "nvidia" else ("cublas.dll", "cusparse.dll")
        pe.write(folder / names[1], own_name="cusparse.dll")
        pe.write(folder / "zluda.exe")
        shutil.copy(self.parts / "nvcuda.dll", folder)
        shutil.copy(self.parts / "cublas.dll", folder / names[0])
        return [folder / name for name in names]

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}


@pytest.fixture
def release(cudafetch, parts):
    return Release(cudafetch, parts)


def shadowed(report):
    return [each for each in report.json["findings"] if each["id"] == "zluda-shadowed"]


@pytest.mark.parametrize(
    ("naming", "way"),
    [("nvidia", "path"), ("fork", "path"), ("fork", "beside"), ("fork", "launcher")],
)
def test_following_the_advice_loads_zluda_s_cublas(cudafetch, release, naming, way):
    own = release.add_zluda(naming, release.folder if way == "beside" else None)
    operands = [native(release.program)]
    if way == "path":
        cudafetch.use_driver_in(release.zluda, keep=True)
    if way == "launcher":
        operands = [native(release.zluda / "zluda.exe"), "--", *operands, "-m", "base.bin"]
    else:
        assert cudafetch.run(release.program).out == FAILS
    before = release.files()

    report = Report(cudafetch, *operands)
    assert report.json["host"]["driver"]["zluda"]
    assert report.ids == ["zluda-shadowed"] * 2
    pairs = [[str(release.folder / name), str(own[at])] for at, name in enumerate((BLAS, SPARSE))]
    assert [finding["paths"] for finding in shadowed(report)] == pairs

    fixed = cudafetch.follow(shadowed(report)[0]["fix"])
    assert "No fault found" in fixed.out
    command = fixed.out.splitlines()[-1].strip()
    cudafetch.use_driver_in(None, keep=True)
    assert cudafetch.follow(command).out == WORKS
    assert release.files() == before

    if way == "path":
        cudafetch.use_driver_in(release.zluda, keep=True)
    assert {each["fix"] for each in shadowed(Report(cudafetch, *operands))} == {command}
    cudafetch("remove")
    assert not list(cudafetch.data.glob("cuda-*"))
    assert release.files() == before


@pytest.mark.parametrize("naming", ["nvidia", "fork"])
def test_the_manual_copy_works_and_keeps_nvidia_s_file(cudafetch, release, naming):
    release.add_zluda(naming)
    cudafetch.use_driver_in(release.zluda, keep=True)
    for finding in shadowed(Report(cudafetch, release.folder)):
        cudafetch.follow(finding["by_hand"])
    assert cudafetch.run(release.program).out == WORKS
    assert Report(cudafetch, release.program).ids == []
    assert (release.folder / f"{BLAS}.nvidia").read_bytes() == (release.parts / BLAS).read_bytes()


def test_today_s_launcher_loads_its_own_dlls_first(cudafetch, release):
    blas, _ = release.add_zluda("nvidia")
    report = Report(cudafetch, release.zluda / "zluda.exe", "--", release.program)
    assert report.ids == []
    assert (str(blas), "the launcher") in [
        (each["path"], each["through"]) for each in report.json["resolved"]
    ]


def test_the_failing_attribute_is_explained(cudafetch, release):
    cudafetch.use_driver("12.2", gpus="AMD Radeon:88", zluda="1", fail_attributes="102")
    cudafetch.use_driver_in(None, keep=True)
    release.add_zluda("nvidia", release.folder)
    report = Report(cudafetch, release.program)
    assert "NO_VMM" in report.only("gpu-attribute-unknown", "attribute 102", "whisper.cpp")


def test_nvidia_s_cublas_is_not_fetched_for_zluda(cudafetch, release):
    blas, _ = release.add_zluda("fork")
    for name in (BLAS, SPARSE):
        (release.folder / name).unlink()
    cudafetch.use_driver_in(release.zluda, keep=True)
    report = Report(cudafetch, release.program)
    fixed = cudafetch.follow(report.only("zluda-shadowed", f"{BLAS} is not found", blas))
    assert cudafetch.follow(fixed.out.splitlines()[-1]).out == WORKS

    blas.unlink()
    assert "--fix" not in Report(cudafetch, release.program).only("zluda-shadowed", "has no")


def test_a_toolkit_in_front_of_zluda_on_path(cudafetch, release):
    release.add_zluda("nvidia")
    (toolkit := cudafetch.home / "toolkit").mkdir()
    (release.folder / SPARSE).unlink()
    (release.folder / BLAS).rename(toolkit / BLAS)
    cudafetch.env["WINEPATH"] = f"{native(toolkit)};{native(release.zluda)}"
    fix = Report(cudafetch, release.program).only("zluda-shadowed", toolkit / BLAS, "through PATH")
    assert cudafetch.follow(f'{fix}\n"{native(release.program)}"').out == WORKS


def test_the_overlay_follows_a_new_release_and_keeps_what_a_program_wrote(cudafetch, release):
    release.add_zluda("fork", release.folder)
    overlay = Path(cudafetch("doctor", "--fix", "--json", release.program).json["overlay"])
    put(overlay.with_name("transcript.txt"), "hello")
    release.program.unlink()
    release.program.write_bytes((release.parts / "main.exe").read_bytes() + b"newer")
    assert "--fix" in shadowed(Report(cudafetch, release.program))[0]["fix"]
    cudafetch("doctor", "--fix", release.program)
    assert overlay.read_bytes() == release.program.read_bytes()
    cudafetch("remove")
    assert [path.name for path in overlay.parent.iterdir()] == ["transcript.txt"]


def test_the_overlay_loses_a_dll_that_the_program_has_dropped(cudafetch, release):
    release.add_zluda("fork", release.folder)
    dropped = pe.write(release.folder / "old-backend.dll")
    overlay = Path(cudafetch("doctor", "--fix", "--json", release.program).json["overlay"])
    mine = pe.write(overlay.with_name("mine.dll"))
    assert overlay.with_name(dropped.name).exists()
    dropped.unlink()
    assert "--fix" in shadowed(Report(cudafetch, release.program))[0]["fix"]
    cudafetch("doctor", "--fix", release.program)
    assert not list(overlay.parent.glob("old-backend*")) and mine.exists()


def test_zluda_without_amd_s_runtime(cudafetch, release):
    pe.write(release.folder / "nvcuda.dll", ["amdhip64_6.dll"], exports=["cuInit"])
    (finding, *_) = Report(cudafetch, release.program).json["findings"]
    assert finding["id"] == "driver-broken"
    assert "needs amdhip64_6.dll" in finding["message"] and "HIP" in finding["fix"]


def test_no_overlay_where_the_cuda_code_is_in_a_sub_folder(cudafetch, release):
    blas, _ = release.add_zluda("nvidia")
    cudafetch.use_driver_in(release.zluda, keep=True)
    folder = pe.write(cudafetch.home / "ollama/ollama.exe").parent
    plugin = pe.write(folder / "lib/cuda/ggml-cuda.dll", {BLAS: ["cublasMaker"]})
    for _ in range(2):  # the second time, after an upgrade
        shutil.copy(release.parts / BLAS, plugin.parent)
        fix = Report(cudafetch, folder).only("zluda-shadowed")
        cudafetch.follow(fix)
        assert plugin.with_name(BLAS).read_bytes() == blas.read_bytes()
    assert Report(cudafetch, folder).ids == []
    assert len(list(plugin.parent.glob("*.nvidia*"))) == 2


def test_the_overlay_is_of_the_program_and_copies_its_settings(cudafetch, release):
    release.add_zluda("fork", cudafetch.home / "AMD")
    cudafetch.use_driver_in(cudafetch.home / "AMD", keep=True)
    pe.write(cudafetch.home / "unins000.exe")
    settings = put(release.folder / "main.exe.config", "mine")
    prefix = ["--prefix", cudafetch.prefix]
    overlay = Path(cudafetch("doctor", "--fix", "--json", ".", *prefix).json["overlay"])
    assert cudafetch.run(overlay / "main.exe").out == WORKS
    (overlay / settings.name).write_text("edited")
    assert settings.read_text() == "mine"


def test_a_program_that_is_rewritten_in_place_leaves_nothing(cudafetch, release):
    release.add_zluda("fork", release.folder)
    for _ in range(2):
        release.program.write_bytes(release.program.read_bytes() + b"newer")
        cudafetch("doctor", "--fix", release.program)
    cudafetch("remove")
    assert not list(cudafetch.data.glob("cuda-*"))


def test_python_does_not_find_zluda_on_path(cudafetch, release, venv):
    release.add_zluda("nvidia")
    cudafetch.use_driver_in(release.zluda, keep=True)
    module = pe.write(venv.site / "module.pyd", {BLAS: ["cublasMaker"], "nvcuda.dll": ["cuInit"]})
    load = f"import ctypes; print(ctypes.CDLL({native(module)!r}).answer())"
    assert "FileNotFoundError" in venv.attempt(load)
    report = Report(cudafetch, venv.root)
    assert report.ids == ["driver-unreachable", "zluda-shadowed"]
    driver, blas = (finding["fix"] for finding in report.json["findings"])
    cudafetch.follow(blas)
    assert Report(cudafetch, venv.root).ids == ["driver-unreachable"]
    call = python_of_advice(driver)
    assert venv.attempt(f"import os; {call}; {load}") == "0\n"
