"""doctor and activation on packages that open CUDA's libraries by name, as small stand-ins.

Each stand-in has the real package's file names and metadata, and really calls dlopen.
tests/real/doctor/test_scoreboard.py has the packages themselves.
"""

import pytest
from support.binaries.elf import compile_c, elf_library, put, put_library
from support.machines.make_believe import Machine
from support.run.doctor import Report, venv
from support.sources import components

OPEN = """
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
__attribute__((constructor)) static void start(void) {
    const char *names[] = {NAMES};
    for (unsigned i = 0; i < sizeof names / sizeof *names; i++) {
        struct link_map *library = dlopen(names[i], RTLD_NOW);
        puts(library ? library->l_name : dlerror());
    }
}"""
LOAD = """
#include <dlfcn.h>
#include <stdio.h>
int main(int count, char **words) { return !dlopen(words[1], RTLD_NOW) && puts(dlerror()) < 0; }"""
NOT_FOUND = "cannot open shared object file"
OF_TENSORFLOW = ["libcudart.so.12", "libcublas.so.12", "libcublasLt.so.12", "libcufft.so.11"]
OF_TENSORFLOW += ["libcusparse.so.12", "libcusolver.so.11"]


@pytest.fixture(autouse=True)
def machine(cudafetch, tmp_path):
    cudafetch.use_driver("13.0")
    return Machine(tmp_path)


@pytest.fixture
def site(cudafetch):
    return venv(cudafetch)


@pytest.fixture
def load(cudafetch, machine, tmp_path):
    """What the real loader makes of a file, after these shell commands."""
    loader = compile_c(tmp_path / "load", LOAD, "-ldl")

    def run(path, commands=":"):
        script = f'{commands}; "$0" "$1"'
        return cudafetch.spawn(*machine.enter(), "sh", "-ec", script, loader, path).wait().out

    return run


@pytest.fixture
def examine(cudafetch, machine):
    return lambda *arguments: Report(cudafetch, *arguments, under=machine.enter())


@pytest.fixture
def activate(cudafetch):
    return f". {cudafetch.prefix}/activate.sh"


@pytest.fixture
def fix(cudafetch, machine, activate):
    def run(*arguments, expect=0):
        options = ["--fix", "--prefix", cudafetch.prefix]
        cudafetch("doctor", *options, *arguments, expect=expect, under=machine.enter())
        return activate

    return run


def opener(path, *names):
    source = OPEN.replace("NAMES", ", ".join(f'"{name}"' for name in names))
    return compile_c(path, source, "-ldl")


def metadata(site, name, *requirements):
    lines = "".join(f"Requires-Dist: {each}\n" for each in requirements)
    put(site / f"{name}.dist-info/METADATA", f"Metadata-Version: 2.1\n{lines}\nIts README.\n")


def wheel(site, folder, version, *names, major=12):
    metadata(site, f"nvidia_{folder}_cu{major}-{version}")
    for name in names:
        put_library(site / f"nvidia/{folder}/lib", name, trailer=version)
    return site / f"nvidia/{folder}/lib"


def ctranslate2(site, major=12):
    metadata(site, "ctranslate2-4.9.4")
    path = site / "ctranslate2.libs/libctranslate2-e65c96ad.so.4.9.4"
    return opener(path, f"libcublas.so.{major}")


def tensorflow(site, cudnn="libcudnn.so.9"):
    if cudnn.endswith("9"):
        extra = "nvidia-cudnn-cu12<10.0,>=9.10.2.21", "nvidia-cublas-cu12<13.0,>=12.5.3.2"
        metadata(site, "tensorflow-2.22.1", *(f'{each}; extra == "and-cuda"' for each in extra))
    else:
        info = "[('cuda_version', '12.3'), ('cudnn_version', '8'), ('is_cuda_build', True)]"
        put(site / "tensorflow/python/platform/build_info.py", f"build_info = {info}\n")
    return opener(site / "tensorflow/libtensorflow_framework.so.2", *OF_TENSORFLOW, cudnn)


def system_toolkit(machine, major, *names):
    folder = f"/usr/local/cuda-{major}.0/lib64"
    for name in (f"libcudart.so.{major}", *names):
        machine.write(f"{folder}/{name}", elf_library(name))
    machine.configure_loader("cuda.conf", folder)
    return folder


@pytest.mark.parametrize("major", [11, 12])
@pytest.mark.quick
def test_ctranslate2_says_in_its_library_which_cublas_it_opens(
    mirror, site, examine, fix, load, major
):
    library = ctranslate2(site, major)
    assert NOT_FOUND in load(library)
    examine().only("library-missing", f"libcublas.so.{major}", "ctranslate2")
    assert NOT_FOUND not in load(library, fix())


def test_a_wheel_that_ctranslate2_cannot_reach_holds_nothing_back(
    cudafetch, mirror, site, examine, load, activate
):
    library = ctranslate2(site)
    folder = wheel(site, "cublas", "12.9.1", "libcublas.so.12", "libcublasLt.so.12")
    other_major = put_library(site / "nvidia/cu13/lib", "libcublas.so.13").parent
    examine().only("library-unreachable", folder)
    cudafetch.install("12.4")
    assert load(library, activate) == f"{folder}/libcublas.so.12\n"
    assert str(other_major) not in cudafetch.shell(f"{activate}; echo $LD_LIBRARY_PATH").out
    assert examine("--prefix", cudafetch.prefix).ids == []


@pytest.mark.parametrize("cudnn", ["8.9.7", "9.10.2"])
def test_tensorflow_s_own_files_give_its_majors(mirror, site, examine, fix, load, cudnn):
    mirror.cudnn("8.9.7").cudnn("9.10.2")
    library = tensorflow(site, f"libcudnn.so.{cudnn[0]}")
    assert set(examine().missing) == {*OF_TENSORFLOW, f"libcudnn.so.{cudnn[0]}"}
    assert NOT_FOUND not in load(library, fix())


def test_tensorflow_without_cuda_needs_nothing(site, examine):
    tensorflow(site)
    put(site / "tensorflow/python/platform/build_info.py", "x = [('is_cuda_build', False)]")
    assert examine().ids == []


def test_an_install_beside_tensorflow_takes_its_major_and_hides_nothing(
    cudafetch, mirror, site, load, activate
):
    mirror.cudnn("9.10.2")
    library = tensorflow(site)
    result = cudafetch.install("--with", "runtime,cudnn", "--json").json
    assert result["release"].startswith("12.") and "TensorFlow 2.22.1" in str(result["reasons"])
    assert NOT_FOUND not in load(library, activate)

    warnings = cudafetch.install("13.0", "--only", "nvcc", "--dry-run", "--json").json["warnings"]
    assert "built for CUDA 12, and cannot use the libraries of CUDA 13" in str(warnings)


def test_a_cudnn_older_than_tensorflow_accepts(mirror, machine, site, examine, fix, load):
    mirror.cudnn("9.10.2")
    library = tensorflow(site)
    folder = system_toolkit(machine, 12, *OF_TENSORFLOW)
    machine.write(f"{folder}/libcudnn.so.9.1.0", elf_library("libcudnn.so.9"))
    machine.path(f"{folder}/libcudnn.so.9").symlink_to("libcudnn.so.9.1.0")
    assert "--fix" in examine().only("library-too-old", "it is 9.1.0", "needs 9.10 or later")
    assert f"{folder}/libcudnn" not in load(library, fix())


def test_onnxruntime_opens_cudnn_and_cufft_later(site, examine):
    folder = site / "onnxruntime/capi"
    put_library(folder, "libonnxruntime_providers_cuda.so", "libcublas.so.13", "libcudart.so.13")
    put(folder / "build_and_package_info.py", "cuda_version = '13.0'\n")
    assert {"libcudnn.so.9", "libcufft.so.12"} < set(examine().missing)


def test_the_system_s_cudnn_9_is_not_taken_for_a_linked_8(cudafetch, site, examine, tmp_path):
    provider = "libonnxruntime_providers_cuda.so"
    put_library(site / "onnxruntime/capi", provider, "libcublas.so.11", "libcudnn.so.8")
    system = put_library(tmp_path / "lib", "libcudnn.so.9").parent
    cudafetch.env["LD_LIBRARY_PATH"] = f"{cudafetch.env['LD_LIBRARY_PATH']}:{system}"
    report = examine()
    assert report.ids == ["library-missing"] and "libcudnn.so.8" in report.missing


def test_cudafetch_s_own_wheel_needs_no_cuda(site, examine):
    metadata(site, "cudafetch-0.3.0")
    assert examine().json["unchecked"] == []


def test_what_the_driver_cannot_run_is_not_offered(cudafetch, mirror, site, examine, fix, load):
    cudafetch.use_driver("12.4")
    put_library(site / "onnxruntime/capi", "libonnxruntime_providers_cuda.so", "libcublas.so.13")
    report = examine()
    assert report.ids == ["driver-too-old", "library-missing"]
    assert not any("cudafetch" in finding["fix"] for finding in report.json["findings"])

    library = ctranslate2(site)  # which can still be helped
    assert NOT_FOUND not in load(library, fix("--json", expect=1))


def test_jax_takes_the_wheels_of_its_own_major(site, examine):
    plugin = site / "jax_plugins/xla_cuda12"
    put_library(plugin, "xla_cuda_plugin.so")
    put(plugin / "__init__.py", '_load("cu13", ["libcublas.so.13", "libcufft.so.12"])')
    put(site / "nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc")
    wheel(site, "all", "12.9", *OF_TENSORFLOW, "libcudnn.so.9", "libcupti.so.12")
    assert examine().ids == []
    (site / "nvidia/all/lib/libcufft.so.11").unlink()
    assert list(examine().missing) == ["libcufft.so.11"]


def cupy(site):
    metadata(site, "cupy_cuda12x-14.3.0")
    put_library(site / "cupy_backends/cuda/libs", "_cutensor.cpython.so", "libcutensor.so.2")
    path = site / "cupy_backends/cuda/api/runtime.cpython-311-x86_64-linux-gnu.so"
    return opener(path, *OF_TENSORFLOW[1:], "libcurand.so.10", "libnvrtc.so.12")


def test_cupy_gets_its_libraries_and_the_headers(cudafetch, mirror, site, examine, fix, load):
    module = cupy(site)
    assert examine().ids == ["library-missing", "headers-missing"]
    assert NOT_FOUND not in load(module, fix())
    cudafetch.shell('. "$PREFIX/activate.sh"; test -f "$CUDA_PATH/include/cuda_runtime.h"')


def test_cuda_pathfinder_takes_the_newest_major_that_the_loader_has(
    cudafetch, mirror, machine, site, examine
):
    cupy(site)
    cudafetch.install("12.4", "--with", "runtime")
    assert examine("--prefix", cudafetch.prefix).ids == []
    system_toolkit(machine, 13, "libcublas.so.13")
    advice = examine("--prefix", cudafetch.prefix).only("library-wrong-major", "libcublas.so.13")
    assert advice.startswith("pip install 'cuda-toolkit[") and advice.endswith("==12.*'")


@pytest.fixture
def with_nvvm(mirror):
    nvvm = {"nvvm/lib64/libnvvm.so.4": elf_library("libnvvm.so.4")}
    for label in ("12.4.1", "13.0.2"):
        name = "cuda_nvcc" if label < "13" else "libnvvm"
        mirror.add(label, name, components.contents(name, label) | nvvm)


def test_numba_needs_nvvm_and_libdevice(cudafetch, with_nvvm, site, examine, fix):
    put(site / "numba/cuda/cudadrv/nvvm.py")
    metadata(site, "numba-0.68.1")
    assert list(examine().missing) == ["libnvvm.so.4"]
    cudafetch.shell(f'{fix()}; test -f "$CUDA_HOME/nvvm/libdevice/libdevice.10.bc"')


def test_numba_as_a_dependency_is_judged_only_when_named(site, examine):
    put(site / "numba/cuda/cudadrv/nvvm.py")
    put_library(site / "numba", "_helperlib.so")
    metadata(site, "numba-0.68.1")
    metadata(site, "librosa-0.11.0", "numba>=0.51.0")
    report = examine()
    assert report.ids == [] and "Numba 0.68.1 is another package's dependency" in report.notes
    assert "libnvvm.so.4" in examine(site / "numba").missing


def test_the_prefix_s_nvvm_comes_before_the_system_s(
    cudafetch, with_nvvm, machine, site, load, activate, tmp_path
):
    system_toolkit(machine, 13, "libnvvm.so.4")
    cudafetch.install("12.4")
    found = load(opener(tmp_path / "pathfinder.so", "libnvvm.so.4"), activate)
    assert found.startswith(str(cudafetch.prefix))


def test_bitsandbytes_is_judged_by_the_library_that_it_would_choose(cudafetch, site, examine):
    for release, major in (("118", 11), ("124", 12), ("130", 13)):
        put_library(
            site / "bitsandbytes", f"libbitsandbytes_cuda{release}.so", f"libcublas.so.{major}"
        )
    assert set(examine().missing) == {"libcudart.so.13", "libcublas.so.13", "libcublasLt.so.13"}
    put(site / "torch/version.py", "__version__ = '2.7.0'\ncuda = '12.6'\n")
    assert "libcublas.so.12" in examine().missing
    cudafetch.env["BNB_CUDA_VERSION"] = "118"
    assert "libcublas.so.11" in examine().missing
    del cudafetch.env["BNB_CUDA_VERSION"]
    put(site / "torch/version.py", "__version__ = '2.7.0+cpu'\ncuda = None\n")
    assert examine().ids == []


def test_torch_preloads_only_what_its_source_lists(mirror, site, examine):
    members = components.library("cusparseLt", "0", [], "0.7.1")
    mirror.add("0.7.1", "libcusparse_lt", members, product="cusparselt", variant="cuda12")
    source = (
        'def _preload_cuda_deps(): return {"cuda_runtime": "libcudart.so.*[0-9]"MORE}\nif x: pass'
    )
    put_library(site / "nvidia/cuda_runtime/lib", "libcudart.so.12")
    put_library(site / "torch/lib", "libtorch_global_deps.so", "libcudart.so.12")
    put_library(site / "torch/lib", "libtorch_cuda.so", "libcusparseLt.so.0", "libcudart.so.12")
    put(site / "torch/__init__.py", source.replace("MORE", ""))
    examine().only("library-missing", "libcusparseLt.so.0 (cusparselt, CUDA 12)")
    put_library(site / "cusparselt/lib", "libcusparseLt.so.0")
    examine().only("library-unreachable", "libcusparseLt.so.0")
    put(
        site / "torch/__init__.py",
        source.replace("MORE", ', "cusparselt": "libcusparseLt.so.*[0-9]"'),
    )
    assert examine().ids == []


@pytest.mark.parametrize(
    ("name", "runtime"),
    [("libcurand.so.10", "libcudart.so.11.0"), ("libcusparse.so.12", "libcudart.so.12")],
)
def test_the_system_s_build_for_another_major_is_outranked_without_root(
    cudafetch, mirror, machine, site, examine, fix, load, name, runtime
):
    cudafetch.use_driver("12.4")
    folder = system_toolkit(machine, 13, name)
    compile_c(site / "app" / runtime, "")
    source = OPEN.replace("NAMES", f'"{name}"')
    needs = [compile_c(site / "link" / name, ""), site / "app" / runtime, "-Wl,-rpath,$ORIGIN"]
    module = compile_c(site / "app/module.so", source, *needs)
    (site / "link" / name).unlink()
    assert folder in load(module)
    advice = examine().only("library-wrong-major", "the build for CUDA 13", folder)
    assert advice.startswith("cudafetch doctor --fix")
    assert load(module, fix()).startswith(str(cudafetch.prefix))


@pytest.mark.parametrize(
    ("theirs", "finding"),
    [("9.1.0", "library-shadowed"), ("", "library-mixed"), ("9.12.0", None)],
    ids=["older", "of unknown age", "newer"],
)
def test_a_cluster_s_cudnn_in_front_of_the_wheel_s(
    cudafetch, site, examine, fix, load, tmp_path, theirs, finding
):
    own = compile_c(wheel(site, "cudnn", "9.10.2.21") / "libcudnn.so.9", "")
    other = put_library(tmp_path / "cluster", "libcudnn.so.9")
    if theirs:
        other.symlink_to(other.rename(other.with_name(f"libcudnn.so.{theirs}")))
    run_path = "-Wl,--enable-new-dtags,-rpath,$ORIGIN/../nvidia/cudnn/lib"
    module = compile_c(site / "app/m.so", OPEN.replace("NAMES", '"libcudnn.so.9"'), own, run_path)
    cudafetch.env["LD_LIBRARY_PATH"] = f"{other.parent}:{cudafetch.env['LD_LIBRARY_PATH']}"
    assert load(module) == f"{other}\n"
    if not finding:
        assert examine().ids == []
        return
    for commands in (examine().only(finding, own, other), fix()):
        assert own.samefile(load(module, commands).strip())


def test_cudnn_and_nccl_say_in_their_own_files_which_cuda_they_are_for(
    cudafetch, mirror, examine, tmp_path
):
    mirror.cudnn("9.13.0", ["cuda13"]).nccl("2.32.6-cuda13.0")
    folder = tmp_path / "system"
    compile_c(folder / "libnccl.so.2", 'const char *banner = "NCCL version 2.21.5+cuda12.4";')
    opener(folder / "libcudnn_engines_precompiled.so.9", "libcublasLt.so.12")
    for name in ("libcudnn.so.9", "libcudart.so.12", "libcudart.so.13"):
        put_library(folder, name)
    cudafetch.env["LD_LIBRARY_PATH"] = f"{folder}:{cudafetch.env['LD_LIBRARY_PATH']}"
    for major, findings in ((12, []), (13, ["library-wrong-major"] * 2)):
        needed = f"libcudart.so.{major}", "libcudnn.so.9", "libnccl.so.2"
        assert examine(put_library(tmp_path, "app.so", *needed)).ids == findings


def test_faiss_takes_nothing_but_the_wheels(machine, site, examine):
    put_library(site / "faiss_gpu_cu12.libs", "libfaiss-6b43fd57.so", "libcudart.so.12")
    system_toolkit(machine, 12, "libcublas.so.12", "libcublasLt.so.12")
    advice = examine().only("library-missing", "lacks the wheels")
    assert advice == "pip install 'cuda-toolkit[cudart,cublas]==12.*'"
    wheel(site, "all", "12.9", *OF_TENSORFLOW)
    assert examine().ids == []


def test_what_cannot_be_judged_is_listed(cudafetch, site, examine):
    opener(site / "novel/_native.so", "libcublas.so.13", "libcublas.so.12")
    opener(site / "plain/_native.so", "libcurl.so.4")
    metadata(site, "by_ctypes-1.0", "nvidia-cufft-cu12>=11")
    metadata(site, "solver_cuda12-2.0")
    metadata(site, "monitor-1.0", "nvidia-ml-py", 'cupy-cuda12x; extra == "gpu"')
    report = examine()
    assert report.ids == []
    names = {each["name"] for each in report.json["unchecked"]}
    assert names == {"novel/_native.so", "by_ctypes 1.0", "solver_cuda12 2.0"}

    folder = put_library(cudafetch.home / "lib", "libcublas.so.12").parent
    cudafetch.env["LD_LIBRARY_PATH"] = f"{folder}:{cudafetch.env['LD_LIBRARY_PATH']}"
    assert "novel" not in str(examine().json["unchecked"])


def test_a_consumer_of_an_unknown_major_is_not_guessed_at(site, examine):
    put_library(site / "jax_plugins/xla_cuda19", "xla_cuda_plugin.so")
    put(site / "nvidia/cu19/nvvm/libdevice/libdevice.10.bc")
    assert [each["name"] for each in examine().json["unchecked"]] == ["JAX"]


@pytest.mark.parametrize(
    ("name", "component", "label"),
    [
        ("libnvrtc-builtins.so.12.1", "cuda_nvrtc", "12.1.1"),
        ("libcupti.so.11.7", "cuda_cupti", "11.7.1"),
        ("libnvToolsExt.so.1", "cuda_nvtx", "12.6.3"),
    ],
)
def test_a_name_comes_from_the_release_that_still_ships_it(
    mirror, fix, load, name, component, label
):
    mirror.cuda("12.9.1").cuda(label).add(label, component, {f"lib/{name}": elf_library(name)})
    assert load(name, fix(name)) == ""
