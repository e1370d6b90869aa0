"""Finding MSVC and compiling through it. Stand-ins play vswhere.exe and cl.exe; nvcc is real."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from support import real
from support.binaries import pe
from support.binaries.elf import put
from support.windows.powershell import powershell
from support.windows.programs import compile_c
from support.windows.toolkit import zips
from support.windows.wine import native

HERE = Path(__file__).parent
# Microsoft's takes the toolset from the first of these that is set, and otherwise its default.
VCVARS = r"""@set "toolset={default}"
@if defined VCToolsVersion set "toolset=%VCToolsVersion%"
@if defined VCVARS_USER_VERSION set "toolset=%VCVARS_USER_VERSION%"
@if "%~2"=="-vcvars_ver" set "toolset=%~3"
@if "%toolset%"=="14.44" set "toolset=14.44.35207"
@set "VCToolsVersion=%toolset%"
@set "PATH={tools}\%toolset%\bin\HostX64\x64;%PATH%"
@set "INCLUDE={tools}\%toolset%\include;%INCLUDE%"
@set "VSCMD_VER=18.0"
@set "Platform=x64"
@set toolset=
"""
LIMIT = '_EMIT_STL_ERROR(STL1002, "Unexpected compiler version, expected CUDA {} or newer.");'


class VisualStudio:
    def __init__(self, cudafetch, folder):
        self.cudafetch, self.programs = cudafetch, folder / "Program Files (x86)"
        self.root = folder / "Program Files/Microsoft Visual Studio/2022/Community"
        self.stand_in = compile_c(folder / "stand_in.exe", HERE / "stand_in.c")
        vswhere = self.programs / "Microsoft Visual Studio/Installer/vswhere.exe"
        asked = 'grep -q VC.Tools "$1" && grep -q prerelease "$1"'
        self.add(vswhere, f"{asked} && printf '%s\\r\\n' '{native(self.root)}'")
        self.vcvars = self.root / "VC/Auxiliary/Build/vcvarsall.bat"
        put(self.vcvars.with_name("vcvars64.bat"), '@call "%~dp0vcvarsall.bat" x64 %*\r\n')

    def add(self, program, script):
        program.parent.mkdir(parents=True)
        shutil.copy(self.stand_in, program)
        Path(f"{program}.sh").write_text(f"PATH='{os.environ['PATH']}'\n{script}\n")
        return program

    def toolset(self, version, script=None, cuda="11.0"):
        """The one that is added last is the default."""
        tools = self.root / "VC/Tools/MSVC"
        self.vcvars.write_text(VCVARS.format(default=version, tools=native(tools)), newline="\r\n")
        put(self.vcvars.with_name("Microsoft.VCToolsVersion.default.txt"), f"{version}\r\n")
        put(tools / version / "include/yvals_core.h", LIMIT.format(cuda))
        script = script or f'{sys.executable} {HERE}/cl.py {version} "$1"'
        return self.add(tools / f"{version}/bin/Hostx64/x64/cl.exe", script)

    def __call__(self, arguments, expect=0):
        """Wine sets that variable itself, so only cmd can change it."""
        command = f"{native(self.cudafetch.binary)} {arguments} --json"
        script = f'set "ProgramFiles(x86)={native(self.programs)}"\n{command}'
        return json.loads(self.cudafetch.batch(script, expect=expect).out)


@pytest.fixture
def studio(cudafetch, tmp_path):
    return VisualStudio(cudafetch, tmp_path)


@pytest.mark.parametrize(("release", "chosen"), [("11.8", "14.39"), ("12.4", "14.44")])
def test_the_newest_toolset_that_the_release_accepts_is_chosen(studio, mirror, release, chosen):
    for version in ("14.29.30133", "14.39.33519", "14.44.35207", "14.50.35717"):
        studio.toolset(version)
    assert len(studio("detect")["compilers"]) == 4
    assert f"/MSVC/{chosen}." in studio(f"{release} --dry-run")["compiler"]


def test_one_that_is_too_new_is_a_warning_unless_it_was_named(studio, mirror):
    compiler = studio.toolset("14.50.35717")
    (warning,) = studio("12.4 --dry-run --driver 12.4 --gpu sm_86")["warnings"]
    assert "MSVC 14.10 to 14.49" in warning
    error = studio(f'12.4 --dry-run --ccbin "{native(compiler.parent)}"', expect=3)["error"]
    assert "you chose MSVC 14.50" in error["message"]


def test_a_toolset_whose_headers_demand_a_newer_cuda_is_passed_over(studio, mirror, tmp_path):
    studio.toolset("14.44.35207", cuda="12.5")
    (warning,) = studio("12.4 --dry-run --driver 12.4 --gpu sm_86")["warnings"]
    assert "MSVC 14.10 to 14.49 (not 14.44.35207, which needs CUDA 12.5)" in warning
    studio.toolset("14.39.33519", cuda="11.6")
    assert "/MSVC/14.39." in studio("12.4 --dry-run")["compiler"]
    assert "/MSVC/14.44." in studio("13.0 --dry-run")["compiler"]
    assert [each["oldest_cuda"] for each in studio("detect")["compilers"]] == ["12.5", "11.6"]


@pytest.mark.parametrize(("default", "steered"), [("14.44.35207", False), ("14.38.33130", True)])
def test_activation_names_a_toolset_only_where_vcvars_would_take_another(
    studio, mirror, default, steered
):
    studio.toolset("14.44.35207")
    put(studio.vcvars.with_name("Microsoft.VCToolsVersion.v142.default.txt"), "14.29.30133")
    put(studio.vcvars.with_name("Microsoft.VCToolsVersion.v143.default.txt"), default)
    script = Path(studio("12.4 --no-verify")["prefix"], "activate.bat").read_text()
    assert ("VCVARS_USER_VERSION" in script) == steered


@pytest.fixture
def real_nvcc(cudafetch, shared_store):
    cudafetch.use_source(real.wheels("13.0", "nvcc", "nvrtc", platform="win_amd64"))
    cudafetch.env["CUDAFETCH_CACHE"] = shared_store
    cudafetch.use_driver("13.0")


@pytest.mark.needs("clang")
def test_nvcc_compiles_the_kernel_through_it(cudafetch, studio, real_nvcc):
    studio.toolset("14.39.33519")
    report = studio("install --only nvcc")
    assert report["verify_details"]["compile"] == "native code and PTX for sm_86"
    assert (report["verify"]["link"], report["verify"]["run"]) == ("passed", "passed")
    assert "launch cubin sm_86" in cudafetch.driver_calls()


def test_a_broken_one_fails_the_verification(studio, real_nvcc):
    studio.toolset("14.39.33519", "exit 2")
    error = studio("install --only nvcc", expect=None)["error"]
    assert "the kernel does not compile\nnvcc " in error["message"]


@pytest.mark.needs("clang")
def test_one_that_is_not_the_default_serves_the_verification_and_the_user(
    cudafetch, studio, real_nvcc
):
    """As on GitHub's image with Visual Studio 2026."""
    older = studio.toolset("14.44.35207", cuda="12.4")
    studio.toolset("14.51.36231", cuda="13.2")
    report = studio("install --only nvcc")
    assert report["verify"]["compile"] == "passed"

    put(cudafetch.home / "a.cu", "__global__ void kernel() {}")
    start = f'set "TEMP={native(cudafetch.home)}"\ncall {native(report["prefix"])}\\activate.bat'
    for build in (f'nvcc -ccbin "{native(older)}"', f'call "{native(studio.vcvars)}" x64\nnvcc'):
        cudafetch.batch(f"{start}\n{build} -ptx a.cu")
        (cudafetch.home / "a.ptx").unlink()


@pytest.mark.needs("clang")
def test_the_program_loads_the_prefixs_cublaslt(cudafetch, studio, shared_store):
    cudafetch.use_source(zips())
    cudafetch.env["CUDAFETCH_CACHE"] = shared_store
    studio.toolset("14.44.35207")
    pe.write(cudafetch.home / "cublasLt64_13.dll")  # in the current folder, as llama.cpp's may be
    detail = studio("13.0")["verify_details"]["link"]
    assert re.fullmatch(r"cublasLt 13\d+, loaded from this prefix", detail)


@pytest.mark.needs("clang")
def test_letters_that_nvcc_cannot_take_are_named(cudafetch, studio, real_nvcc):
    studio.toolset("14.44.35207")
    cudafetch.env["CUDAFETCH_PREFIX"] = native(cudafetch.prefix)
    error = studio("install --only nvcc", expect=6)["error"]
    assert "letters outside ASCII, such as " in error["message"]
    assert "李" in error["message"] and "--prefix" in error["hint"]


def test_a_developer_prompt_keeps_its_own_toolset(cudafetch, studio, mirror, venv, printer):
    studio.toolset("14.44.35207")
    studio.toolset("14.51.36231")
    cudafetch.env["VIRTUAL_ENV"] = native(venv.root)
    root = native(studio("12.4 --no-verify")["prefix"])
    show = put(cudafetch.home / "show.py", "import os, sys; os.system(sys.argv[1])")
    for start in (
        f'call "{root}\\activate.bat"\n',
        f"{native(cudafetch.binary)} run -- ",
        f'"{native(venv.python)}" {native(show)} ',
    ):
        for prompt, expected in {None: "14.44", "14.39.33519": None}.items():
            shown = cudafetch.batch(start + native(printer.path), VCToolsVersion=prompt).out
            assert "CUDA_HOME" in printer.variables(shown)
            assert printer.variables(shown).get("VCVARS_USER_VERSION") == expected
    script = "& $env:SCRIPT; [string]$env:VCVARS_USER_VERSION"
    for prompt, expected in {None: "14.44\n", "14.39.33519": "\n"}.items():
        shown = powershell(cudafetch, script, SCRIPT=f"{root}\\activate.ps1", VCToolsVersion=prompt)
        assert shown.out == expected
