"""doctor on a project: what the compilers of its build say, with the variables that they get."""

import os
import shutil

import pytest
from support.binaries.elf import put, put_library
from support.machines.make_believe import Machine
from support.run.doctor import SITE, Report, venv
from support.sources import components

TORCH_HEADERS = ["cusparse.h", "cublas_v2.h", "cublasLt.h", "cusolverDn.h"]
CMAKE = "cmake_minimum_required(VERSION 3.18)\nproject(app LANGUAGES CXX CUDA)\n"
# The real compiler, which claims a version that no nvcc accepts.
FUTURE_GCC = """#!/bin/sh
[ "$1" = --version ] && exec echo 'g++ (GCC) 99.1.0 Free Software Foundation'
exec /usr/bin/g++ -U__GNUC__ -D__GNUC__=99 "$@"
"""


@pytest.fixture
def examine(cudafetch, tmp_path):
    """Runs doctor after some shell commands, on a machine that has no CUDA of its own."""
    machine = Machine(tmp_path).enter()
    cudafetch.use_driver("13.0")

    def run(*arguments, after=":"):
        shell = ["sh", "-ec", f'{after}; exec "$@"', "sh"]
        return Report(cudafetch, *arguments, under=machine + shell)

    return run


@pytest.fixture
def toolkit(cudafetch, real_nvcc):
    """A prefix with the real nvcc, on PATH."""
    cudafetch(*real_nvcc, "--no-verify")
    cudafetch.env["PATH"] = f"{cudafetch.prefix}/bin:{cudafetch.env['PATH']}"
    return cudafetch.prefix


@pytest.fixture
def project(tmp_path):
    return put(tmp_path / "project/main.cu", "#error doctor must not compile this\n").parent


@pytest.fixture
def future_gcc(tmp_path):
    put(tmp_path / "future/g++", FUTURE_GCC, 0o755)
    return put(tmp_path / "future/gcc", FUTURE_GCC, 0o755)


def with_torch(cudafetch, cuda, codes=None):
    site = venv(cudafetch)
    put(site / "torch/version.py", f"__version__ = '2.9.0'\ncuda = '{cuda}'\n")
    if codes:
        flags = ";".join(f"-gencode;arch=compute_0,code={code}" for code in codes.split())
        put(site / "torch/include/ATen/cuda/CUDAConfig.h", f'#define NVCC_FLAGS_EXTRA "{flags}"')


def extension(cudafetch, project, headers):
    with_torch(cudafetch, "13.0")
    put(project / "setup.py", "raise SystemExit('doctor must not run this')\nCUDAExtension('x')")
    for name in TORCH_HEADERS:
        put(headers / name)


def unchecked(report):
    return {each["name"]: each["reason"] for each in report.json["unchecked"]}


@pytest.mark.real_compiler
def test_torch_passes_cc_to_nvcc(cudafetch, examine, toolkit, project, future_gcc, tmp_path):
    extension(cudafetch, project, tmp_path / "headers")
    cudafetch.env |= {"CC": future_gcc, "CXX": future_gcc.with_name("g++")}
    cudafetch.env["CPATH"] = tmp_path / "headers"
    fix = examine(project).only("host-compiler", "torch passes CC", "gcc 99.1.0")
    assert fix.startswith("export CC=/usr/bin/gcc") and " CXX=/usr/bin/g++" in fix
    report = examine(project, after=fix)
    assert (report.ids, unchecked(report)) == ([], {})


@pytest.mark.real_compiler
def test_torch_has_a_limit_of_its_own_for_cxx(cudafetch, examine, toolkit, project, tmp_path):
    extension(cudafetch, project, tmp_path / "headers")
    put(
        cudafetch.env["VIRTUAL_ENV"] / SITE / "torch/utils/cpp_extension.py",
        "\nCUDA_GCC_VERSIONS: VersionMap = {\n    '13.0': ((6, 0, 0), (16, 0)),\n}\n",
    )
    cxx = put(tmp_path / "g++", FUTURE_GCC.replace("-U__GNUC__ -D__GNUC__=99", ""), 0o755)
    cudafetch.env |= {"CXX": cxx, "CPATH": tmp_path / "headers"}
    assert " CXX=/usr/bin/g++" in examine(project).only("host-compiler", "up to gcc 15 as CXX")


@pytest.mark.real_compiler
def test_cmake_passes_cudahostcxx_and_not_cc(cudafetch, examine, toolkit, project, future_gcc):
    put(project / "CMakeLists.txt", CMAKE)
    cudafetch.env |= {"CC": future_gcc, "CUDAHOSTCXX": future_gcc.with_name("g++")}
    fix = examine(project / "CMakeLists.txt").only("host-compiler", "CMake passes CUDAHOSTCXX")
    assert examine(project, after=fix).ids == []


@pytest.mark.real_compiler
def test_cmake_does_not_look_in_cuda_home(cudafetch, examine, real_nvcc, project, mirror):
    cudafetch(*real_nvcc, "--no-verify")
    put(project / "CMakeLists.txt", CMAKE)
    cudafetch.env["CUDA_HOME"] = cudafetch.prefix
    fix = examine(project).only("nvcc-missing", "CMake does not look")
    assert fix == f"export CUDACXX={cudafetch.prefix}/bin/nvcc"
    cudafetch.use_driver("12.4")
    cudafetch.use_source(mirror)
    assert not any("CUDACXX" in each["fix"] for each in examine(project).json["findings"])


@pytest.mark.real_compiler
@pytest.mark.parametrize(
    ("variable", "value", "said"),
    [
        ("NVCC_APPEND_FLAGS", "-arch=sm_35", "Unsupported gpu architecture"),
        ("NVCC_PREPEND_FLAGS", "-lnowhere", "cannot find -lnowhere"),
        ("CUDAARCHS", "61-real;86", "compute_61"),
    ],
)
def test_a_variable_breaks_the_build(cudafetch, examine, toolkit, project, variable, value, said):
    put(project / "CMakeLists.txt", CMAKE)
    cudafetch.env[variable] = value
    assert examine(project).only("build-fails", said) == f"unset {variable}"


@pytest.mark.real_compiler
def test_torch_gives_the_c_plus_plus_compiler_only_one_folder(
    cudafetch, examine, toolkit, project, tmp_path
):
    """This is conda's layout."""
    root = cudafetch.env["CUDA_HOME"] = tmp_path / "conda"
    headers = root / "targets/x86_64-linux/include"
    shutil.copytree(toolkit / "include", headers)
    for name in ("nvvm", "lib64"):
        (root / name).symlink_to(toolkit / name)
    (root / "bin").mkdir()
    for path in (toolkit / "bin").iterdir():
        if path.name != "nvcc.profile":
            (root / "bin" / path.name).symlink_to(path)
    profile = (toolkit / "bin/nvcc.profile").read_text()
    put(root / "bin/nvcc.profile", profile.replace("$(TOP)/include", str(headers)))
    extension(cudafetch, project, headers)

    fix = examine(project).only("torch-build", f"only {root}/include", headers)
    assert examine(project, after=fix).ids == []

    other = shutil.copytree(headers, tmp_path / "system", copy_function=os.symlink)
    (other / "cuda.h").unlink()
    put(other / "cuda.h", "#define CUDA_VERSION 11080")
    cudafetch.env["CPLUS_INCLUDE_PATH"] = other
    assert examine(project).only("torch-build", "the headers of CUDA 11.8 elsewhere") == fix


@pytest.mark.real_compiler
def test_the_headers_that_sources_include_are_named_with_their_components(
    cudafetch, examine, toolkit, project, mirror
):
    names = [*components.compiler_set("13.0.3"), "cuda_nvml_dev", "cuda_profiler_api"]
    cudafetch.use_source(mirror.cuda("13.0.3", names))
    put(project / "setup.py", "setup()")
    put(project / "vendored/nvtx3/nvToolsExt.h")
    put(project / "examples/demo.cu", "#include <cufft.h>")
    put(
        project / "src/wrap.hpp",
        "\ufeff#ifndef WRAP\r\n#define WRAP\r\n  #  include <nvml.h> // for the clocks\r\n"
        '#if CUDA_VERSION >= 4000\n#include "cuda_profiler_api.h"\n#endif\n'
        "/*\n#include <cudnn.h>\n*/\n#ifdef USE_NCCL\n#include <nccl.h>\n#endif\n"
        "#include <nvtx3/nvToolsExt.h>\n#include <thrust/sort.h>\n#endif\n",
    )
    report = examine(project)
    fix = report.only(
        "headers-missing",
        "2 CUDA headers",
        "nvml.h, from the component nvml",
        "cuda_profiler_api.h, from the component profiler-api",
    )
    assert fix == f"cudafetch install --with nvml,profiler-api --prefix {toolkit}"
    assert set(unchecked(report)) == {"nccl.h", "cufft.h"}


@pytest.mark.real_compiler
def test_a_header_from_outside_the_prefix_is_unchecked(cudafetch, examine, toolkit, project):
    put(project / "sparse.cu", "#include <cuda_runtime.h>\n#include <cusparse.h>")
    cudafetch.env["NVCC_APPEND_FLAGS"] = f"-I{put(cudafetch.home / 'system/cusparse.h').parent}"
    assert list(unchecked(examine(project))) == ["cusparse.h"]


@pytest.mark.quick
def test_a_lone_source_leads_to_its_own_headers(examine, project):
    put(project / "main.cu", '#include "clocks.cuh"')
    put(project / "clocks.cuh", '#include "clocks.cuh"\n#include <nvml.h>')
    put(project / "other.cu", "#include <cufft.h>")
    assert examine(project / "main.cu").only("nvcc-missing") == "cudafetch install --with nvml"


def test_a_project_without_cuda_needs_no_nvcc(examine, tmp_path):
    put(tmp_path / "app/CMakeLists.txt", "project(app CXX)\n# enable_language(CUDA)\n")
    put(tmp_path / "app/main.cpp", "#ifdef GPU\n#include <cuda.h>\n#endif\n")
    put(tmp_path / "app/env/pyvenv.cfg")
    put(tmp_path / "app/env/kernel.cu")
    assert examine(tmp_path / "app").ids == []


def test_a_project_that_names_its_own_compiler_is_not_judged(examine, project):
    build = put(project / "CMakeLists.txt", f"set(CMAKE_CUDA_COMPILER /opt/nvcc)\n{CMAKE}")
    report = examine(project)
    assert report.ids == [] and "CMAKE_CUDA_COMPILER" in unchecked(report)[str(build)]


def test_the_profiler_s_headers_come_with_nvcc(cudafetch, mirror):
    mirror.add("12.4.1", "cuda_profiler_api")
    cudafetch.install("12.4", "--only", "nvcc")
    assert (cudafetch.prefix / "include/cuda_profiler_api.h").exists()


@pytest.mark.parametrize("activate", [True, False])
def test_our_nvcc_came_without_the_device_runtime(cudafetch, mirror, examine, activate):
    members = components.contents("cuda_cudart", "12.4.1")
    del members["lib/libcudadevrt.a"]
    mirror.add("12.4.1", "cuda_cudart", members)
    cudafetch.install("12.4")
    cudafetch.env["CUDAFETCH_PREFIX"] = cudafetch.prefix
    report = examine(after=f". {cudafetch.prefix}/activate.sh" if activate else ":")
    fix = report.only("toolkit-incomplete", "libcudadevrt.a")
    mirror.add("12.4.1", "cuda_cudart")
    cudafetch(*fix.split()[1:], "--no-verify")
    assert examine().ids == []


@pytest.mark.parametrize(
    ("cuda", "codes", "sm", "fix"),
    [
        ("12.4", None, 120, "CUDA 12.8 or later"),
        ("12.4", "sm_50 sm_86 sm_90", 120, "CUDA 12.8 or later"),
        ("12.8", "sm_75 sm_120 compute_120", 61, "sm_61, with CUDA 12.9 or older"),
        ("12.8", "sm_90a compute_90a", 100, "built for sm_100"),
        ("12.4", "sm_86", 89, None),
        ("12.4", "sm_90 compute_90", 120, None),
    ],
)
def test_torch_has_no_code_for_the_gpu(cudafetch, examine, cuda, codes, sm, fix):
    with_torch(cudafetch, cuda, codes)
    cudafetch.use_driver("13.0", gpus=f"Card:{sm}")
    report = examine()
    if fix:
        assert fix in report.only("gpu-unsupported", f"Card (sm_{sm})")
        assert "cudafetch install" not in report.notes
    else:
        assert report.ids == []


def test_torch_cannot_use_the_card_for_the_display(cudafetch, examine):
    with_torch(cudafetch, "12.4", "sm_50 sm_86")
    cudafetch.use_driver("12.4", gpus="GT 710:35,RTX 3090:86")
    report = examine()
    assert report.ids == [] and "no code for GT 710" in report.notes


def test_the_hpc_sdk_has_the_library(cudafetch, mirror, examine, tmp_path):
    sdk = tmp_path / "hpc_sdk/Linux_x86_64/24.5"
    cudafetch.env["CUDA_HOME"] = put(sdk / "cuda/12.4/version.json").parent
    library = put_library(sdk / "math_libs/12.4/lib64", "libcublas.so.12")
    module = put_library(tmp_path, "module.so", "libcublas.so.12")
    examine(module).only("library-unreachable", library.parent)
    plan = cudafetch("doctor", "--dry-run", "--json", module, expect=1).json["plan"]
    assert not [step for step in plan if step.startswith("add ")]


@pytest.mark.real_compiler
def test_the_hpc_sdk_has_the_header(cudafetch, examine, real_nvcc, project, tmp_path):
    root = tmp_path / "hpc_sdk/cuda/13.0"
    root.parent.mkdir(parents=True)
    cudafetch(*real_nvcc[:-1], root, "--no-verify")
    cudafetch.env["PATH"] = f"{root}/bin:{cudafetch.env['PATH']}"
    folder = put(tmp_path / "hpc_sdk/math_libs/13.0/include/cublas_v2.h").parent
    put(project / "main.cu", "#include <cublas_v2.h>")
    assert examine(project).only("headers-missing", folder) == f"export CPATH={folder}"
    put(project / "CMakeLists.txt", CMAKE)
    assert examine(project).ids == []


@pytest.mark.parametrize(
    ("variable", "arguments", "warns"),
    [("CC", ["--with", "torch-build"], True), ("CC", [], False), ("CUDAHOSTCXX", [], True)],
)
def test_install_warns_of_a_compiler_that_a_build_would_pass(
    cudafetch, mirror, future_gcc, variable, arguments, warns
):
    cudafetch.env[variable] = future_gcc
    text = " ".join(cudafetch.install("12.4", *arguments).err.split())
    assert ("gcc 99.1.0" in text and f"export {variable}=/usr/bin/g" in text) == warns
