"""doctor on a project: what the compilers of its build say, with the variables that they get."""

import json
import os
import shutil

import pytest
from support import Mirror
from support.binaries.elf import compile_c, put
from support.machines.environments import put_toolkit
from support.machines.make_believe import Machine
from support.run.doctor import SITE, Report, venv
from support.sources import components

MATH = "include/crt/math_functions.h"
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


def extension(cudafetch, project, headers):
    put(venv(cudafetch) / "torch/version.py", "__version__ = '2.9.0'\ncuda = '13.0'\n")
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
def test_torch_needs_architectures_where_it_has_no_gpu(cudafetch, examine, toolkit, project):
    extension(cudafetch, project, cudafetch.home / "headers")
    cudafetch.env["CPATH"] = cudafetch.home / "headers"
    cudafetch.use_driver("13.0", gpus="")
    assert "set TORCH_CUDA_ARCH_LIST" in examine(project).notes
    assert "TORCH_CUDA" not in examine(project, after="export TORCH_CUDA_ARCH_LIST=8.0").notes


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
def test_a_header_from_outside_the_prefix_is_unchecked(
    cudafetch, examine, toolkit, project, mirror
):
    mirror.cuda("13.0.3")
    put(project / "sparse.cu", "#include <cuda_runtime.h>\n#include <cusparse.h>")
    cudafetch.env["NVCC_APPEND_FLAGS"] = f"-I{put(cudafetch.home / 'system/cusparse.h').parent}"
    ((name, reason),) = unchecked(examine(project)).items()
    assert name == "cusparse.h" and "`cudafetch install --with cusparse" in reason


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
    cudafetch.use_source(Mirror(tmp_path / "with-cublas").cuda("13.0.3"))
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


@pytest.mark.parametrize(
    ("text", "clashing"),
    [
        ("extern double cospi(double x);", "cospi"),
        ("extern float sinpif(float x);", "sinpi"),
        ("extern double cospi(double x); extern double rsqrt(double x);", "cospi, rsqrt"),
        ("extern double cospi(double x) __THROW;", None),
        ("#if !__NV_GLIBC_PROVIDES_IEC_60559_FUNCS\nextern double cospi(double x);\n#endif", None),
    ],
)
def test_doctor_blames_the_headers_that_an_install_patches_for_a_new_glibc(
    cudafetch, mirror, examine, tmp_path, text, clashing
):
    source = """#include <stdio.h>
        size_t confstr(int name, char *text, size_t size) {
            return snprintf(text, size, "glibc 2.42");
        }"""
    new_glibc = f"export LD_PRELOAD={compile_c(tmp_path / 'glibc.so', source)}"
    cudafetch.use_driver("12.4")
    system = put_toolkit(tmp_path / "cuda", "12.4")
    cudafetch.env["PATH"] = f"{system}/bin:{cudafetch.env['PATH']}"
    header = put(system / MATH, text)
    if clashing:
        examine(after=new_glibc).only("glibc-conflict", header, "2.42", f"declares {clashing} ")
    else:
        assert examine(after=new_glibc).ids == []

    node = {"format": 1, "platform": "x86-64", "driver": {"state": "absent"}, "glibc": "2.42"}
    mirror.add("12.4.1", "cuda_nvcc", extra={MATH: text})
    cudafetch.install("12.4", "--host", put(tmp_path / "node.json", json.dumps(node)))
    installed = (cudafetch.prefix / MATH).read_text()
    assert (installed != text) == bool(clashing)
    put(header, installed)
    assert examine(after=new_glibc).ids == []


@pytest.mark.real_compiler
def test_a_named_prefix_whose_host_compiler_is_gone(cudafetch, examine, real_nvcc, tmp_path):
    compiler = put(tmp_path / "it's/g++", '#!/bin/sh\nexec /usr/bin/g++ "$@"\n', 0o755)
    cudafetch(*real_nvcc, "--ccbin", compiler, "--no-verify")
    compiler.unlink()
    assert examine().ids == []
    fix = examine("--prefix", cudafetch.prefix).only("host-compiler", cudafetch.prefix)
    assert fix == f"cudafetch install --prefix {cudafetch.prefix}"
    cudafetch(*fix.split()[1:])
    report = examine("--prefix", cudafetch.prefix)
    assert report.ids == [] and f"as if {cudafetch.prefix} were activated" in report.notes
