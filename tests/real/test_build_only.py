"""Real projects built with a --build-only prefix, and then run against whole libraries."""

from pathlib import Path

import pytest
from support import DATA
from support.downloads import consumers, real_sources
from support.machines.make_believe import Machine
from support.run.shells import program

TORCH_BUILD = ("nvcc", "cublas", "cusparse", "cusolver", "curand", "cufft", "nvrtc", "nvtx")
BLAS = """
#include <cublasLt.h>
extern "C" size_t blas_version() { return cublasLtGetVersion(); }
"""


@pytest.fixture
def conda_forge(cudafetch, serve):
    server = serve(real_sources.channel("12.4", *TORCH_BUILD, "nvjitlink"))
    cudafetch.use_built_in(conda_forge=server)
    cudafetch.use_driver("12.4")
    return server


def without_system_cuda(cudafetch, tmp_path, script, *arguments, **options):
    command = [*Machine(tmp_path).enter(), "sh", "-ec", script, cudafetch.prefix, *arguments]
    return cudafetch.spawn(*command, **options)


def test_programs_build_and_then_run_against_a_full_prefix(cudafetch, conda_forge, tmp_path):
    done = cudafetch("12.4", "--build-only", "--prefix", cudafetch.prefix, "--json").json
    assert conda_forge.sent(r"\.conda$") < 70_000_000
    assert set(done["verify"].values()) == {"passed"}
    assert "not loaded: the stubs of cublas" in done["verify_details"]["libraries"]
    assert "was not started" in done["verify_details"]["link"]
    again = cudafetch("verify", "--cublas", "--prefix", cudafetch.prefix, "--json").json
    assert again["verify"]["cublas"] == "skipped"

    script = """
        "$0/bin/nvcc" "$1/report.cu" -lcublas -lcublasLt -ldl -o by-nvcc
        cmake -S "$1" -B build -DCMAKE_CUDA_COMPILER="$0/bin/nvcc" -DCMAKE_CUDA_ARCHITECTURES=86
        cmake --build build
        . "$0/activate.sh"
        "$2" doctor
        ! ./by-nvcc && ! build/report
    """
    arguments = [DATA / "cmake_project", cudafetch.binary]
    built = without_system_cuda(cudafetch, tmp_path, script, *arguments).wait()
    assert "is build-only" in built.text
    assert built.err.count("cannot open shared object file") == 2

    full = tmp_path / "full"
    source = "conda-forge"
    cudafetch("12.4", "--only", "cublas", "--prefix", full, "--from", source)
    for name in ("by-nvcc", "build/report"):
        dynamic = cudafetch.shell('readelf -d "$1"', name).out
        assert "[libcublasLt.so.12]" in dynamic and "/stubs" not in dynamic
        ran = cudafetch("run", "--prefix", full, "--", f"./{name}").out.split()
        assert ran[0] == "12.4" and ran[1].startswith("120")
        assert Path(ran[2]).samefile(full / "lib64/libcublasLt.so.12")

    cudafetch("install", "--prefix", cudafetch.prefix, "--from", source)
    assert cudafetch.shell("./by-nvcc").out.split()[2].startswith(f"{cudafetch.prefix}/lib64/")


def test_a_torch_extension_builds_and_gets_torchs_own_cublas(cudafetch, conda_forge, tmp_path):
    venv = consumers.environment("torch-2.5.1")
    cudafetch("12.4", "--build-only", "--with", "torch-build", "--prefix", cudafetch.prefix)
    assert conda_forge.sent(r"\.conda$") < 80_000_000

    (cudafetch.home / "blas.cpp").write_text(BLAS)
    code = f"""
import ctypes
from torch.utils.cpp_extension import load
sources = [{str(DATA / "torch_extension.cu")!r}, "blas.cpp"]
module = load("twice", sources, extra_ldflags=["-lcublas", "-lcublasLt", "-lcusparse"])
print(module.nvcc, ctypes.CDLL(module.__file__).blas_version())
print(*{{line.split()[-1] for line in open("/proc/self/maps") if "libcublasLt" in line}})
"""
    script = 'PATH=$PATH:$2 CUDA_HOME=$0 "$1/bin/python" -c "$3"'
    arguments = [venv, Path(program("ninja")).parent, code]
    env = {"TORCH_CUDA_ARCH_LIST": "8.6"}
    built = without_system_cuda(cudafetch, tmp_path, script, *arguments, env=env).wait(timeout=3600)
    versions, mapped = built.out.splitlines()
    assert versions == "(12, 4) 120405"
    assert Path(mapped).samefile(
        consumers.site_packages(venv) / "nvidia/cublas/lib/libcublasLt.so.12"
    )
