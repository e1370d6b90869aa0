"""NVIDIA's own Windows packages, with the test driver as nvcuda.dll, and real Windows Python."""

import shutil
import zipfile

import pytest
from support import real
from support.binaries import pe
from support.binaries.elf import put
from support.downloads.clients import windows_environment
from support.platforms import WINDOWS
from support.run.doctor import Report
from support.windows.toolkit import check_verified, wheels, zips
from support.windows.wine import native

LOAD = """
import ctypes, ctypes.wintypes, os
library = ctypes.CDLL("cublasLt64_13.dll")
path = ctypes.create_unicode_buffer(1000)
ctypes.windll.kernel32.GetModuleFileNameW(ctypes.wintypes.HMODULE(library._handle), path, 1000)
print(library.cublasLtGetVersion() // 10000, ascii(path.value), ascii(os.environ["CUDA_PATH"]))
"""


@pytest.fixture(scope="module")
def python():
    return windows_environment("python=3.12") / "python.exe"


def test_the_wheels_install_and_the_kernel_is_right(cudafetch, real_wheels):
    check_verified(cudafetch)


def test_the_same_files_install_as_zips(cudafetch, serve):
    cudafetch.use_source(serve(zips()))
    check_verified(cudafetch)


def test_the_download_installs_the_large_wheels(cudafetch, real_wheels, windows_dist):
    shutil.unpack_archive(windows_dist / "cudafetch-windows-x86_64.zip", cudafetch.home / "tool")
    cudafetch.binary = cudafetch.home / "tool/bin/cudafetch.exe"
    check_verified(cudafetch)


def test_a_wrong_answer_fails_and_installs_nothing(cudafetch, real_wheels):
    cudafetch.use_driver("13.0", compute_nothing="ptx")
    result = cudafetch("13.0", "--only", "nvcc", "--prefix", cudafetch.prefix, expect=None)
    assert result.code and "the answer is wrong" in result.err
    assert not cudafetch.prefix.exists()


def test_a_release_that_is_too_new_is_refused(cudafetch, real_wheels):
    cudafetch.use_driver("12.4")
    result = cudafetch("13.0", expect=3)
    assert "needs 580 or later" in result.err
    assert "upgrading the Windows driver" in result.err


def test_libraries_need_no_compiler_and_no_driver(cudafetch, real_wheels):
    report = cudafetch("13.0", "--only", "cublas", "--prefix", cudafetch.prefix, "--json").json
    assert (report["verify"]["libraries"], report["warnings"]) == ("passed", [])


def test_cuda_11_has_a_32_bit_dll_that_is_not_loaded(cudafetch):
    runtime = real.wheel_folder("nvidia-cuda-runtime-cu11==11.8.89", platform="win_amd64")
    cudafetch.use_source(runtime)
    report = cudafetch("11.8", "--only", "cudart", "--prefix", cudafetch.prefix, "--json").json
    assert report["verify"]["libraries"] == "passed"
    assert (cudafetch.prefix / "bin/cudart32_110.dll").exists()
    assert Report(cudafetch, cudafetch.prefix / "bin").ids == []


def test_doctor_judges_the_real_toolkit(cudafetch, real_wheels):
    cudafetch.use_driver("13.0")
    cudafetch.install("13.0")
    report = Report(cudafetch, "--prefix", cudafetch.prefix)
    assert (report.ids, report.json["unchecked"]) == ([], [])
    assert "nvcc 13.0" in report.notes and "MSVC 14.20 to 14.49" in report.notes
    for version, faults in {"14.44.35207": [], "14.50.35717": ["host-compiler"]}.items():
        cl = pe.write(cudafetch.home / f"VC/Tools/MSVC/{version}/bin/Hostx64/x64/cl.exe")
        prompt = {"WINEPATH": native(cl.parent)}
        assert Report(cudafetch, "--prefix", cudafetch.prefix, env=prompt).ids == faults
    source = put(cudafetch.home / "a.cu", "#include <cufft.h>")
    report = Report(cudafetch, "--prefix", cudafetch.prefix, source)
    assert "cufft" in report.only("headers-missing", "cufft.h")
    cudafetch.use_driver("12.4")
    Report(cudafetch, "--prefix", cudafetch.prefix).only("toolkit-unsuitable", "nvcc.exe")


def test_a_dll_whose_dependency_is_absent_fails_by_name(cudafetch, mirror):
    (wheel,) = wheels().glob("nvidia_cublas*")
    with zipfile.ZipFile(wheel) as archive:
        members = {"bin/nvblas64_13.dll": archive.read("nvidia/cu13/bin/x86_64/nvblas64_13.dll")}
    mirror.add("13.0.2", "libcublas", members | {"bin/cut.dll": b"MZ"}, platform=WINDOWS)
    result = cudafetch("13.0", "--only", "cublas", expect=None)
    assert "needs cublas64_13.dll, which the prefix lacks" in result.err
    assert "cut.dll is " in result.err


def expected(prefix):
    return f"13 {native(prefix / 'bin/cublasLt64_13.dll')!a} {native(prefix)!a}\n"


def test_activated_python_loads_cublaslt_from_the_prefix(cudafetch, real_wheels, python):
    """Outside an environment there is no hook, so the script asks for the search of PATH."""
    cudafetch.install("13.0")
    (cudafetch.home / "load.py").write_text(LOAD.replace('.dll")', '.dll", winmode=0)'))
    script = f'call "%CUDA%\\activate.bat"\n{native(python)} load.py'
    assert cudafetch.batch(script, CUDA=native(cudafetch.prefix)).out == expected(cudafetch.prefix)


def test_a_venv_finds_its_toolkit_activated_or_not(cudafetch, real_wheels, python, printer):
    venv = cudafetch.prefix.parent / "venv"
    prefix, own = venv / "opt/cuda", venv / "Scripts/python.exe"
    cudafetch.run(python, "-m", "venv", "--without-pip", native(venv))
    before = {path: path.read_bytes() for path in venv.rglob("*") if path.is_file()}
    (cudafetch.home / "load.py").write_text(LOAD)
    cudafetch.run(own, "load.py", expect=1)

    cudafetch("13.0", "--no-verify", env={"VIRTUAL_ENV": native(venv)})
    assert cudafetch.run(own, "load.py").out == expected(prefix)
    script = 'call "%VENV%\\Scripts\\{}.bat" >nul\n' + native(printer.path)
    script = f"{script.format('activate')}\necho ----\n{script.format('deactivate')}"
    inside, outside = map(
        printer.variables, cudafetch.batch(script, VENV=native(venv)).out.split("----")
    )
    assert inside["PATH"].startswith(native(prefix / "bin"))
    assert "CUDA_PATH" not in outside and "opt\\cuda" not in outside["PATH"]

    shutil.move(prefix, venv / "away")
    assert cudafetch.run(own, "-c", "print(1)").text == "1\n"
    shutil.move(venv / "away", prefix)
    cudafetch("remove", "--prefix", prefix)
    assert {path: path.read_bytes() for path in venv.rglob("*") if path.is_file()} == before
