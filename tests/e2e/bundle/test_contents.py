"""Which libraries `bundle` takes, from where, and what it says of them."""

import hashlib
import json
import shutil

import pytest
from support import snapshot
from support.binaries.elf import as_arm, compile_c, elf_library, put, put_library
from support.binaries.fatbin import fatbin
from support.machines.installed_wheels import Venv
from support.sources.channel import Channel

pytestmark = [
    pytest.mark.linux_only("its files are ELF; tests/windows has the bundle of a program's DLLs"),
    pytest.mark.usefixtures("source"),
]

BLAS, LT, FFT = "libcublas.so.12", "libcublasLt.so.12", "libcufft.so.11"
NVRTC, BUILTINS = "libnvrtc.so.12", "libnvrtc-builtins.so.12.4"
OPENER = """
#include <dlfcn.h>
int main(int count, char **words)
{
    while (*++words)
        if (!dlopen(*words + (**words == '?'), RTLD_NOW) && **words != '?')
            return 9;
}
"""


@pytest.fixture
def app(cudafetch):
    """Makes a library that links these, and has the names `opens` among its constants."""

    def make(*needed, opens=(), name="libapp.so", **options):
        trailer = "".join(f"\0{each}\0" for each in opens)
        return put_library(cudafetch.home / "build", name, *needed, trailer=trailer, **options)

    return make


def bundle(cudafetch, *words, **options):
    return cudafetch("bundle", "-o", "out", "--json", *words, **options).json


def device_code(targets):
    code = ",".join(map(str, fatbin(targets, "12.4")))
    return f'__attribute__((section(".nv_fatbin"), aligned(8))) const char code[] = {{{code}}};'


def libraries(cudafetch):
    return {path.name for path in (cudafetch.home / "out/lib").iterdir()}


def versions(done):
    return {file["component"]: file["version"] for file in done["files"] if "component" in file}


@pytest.mark.quick
def test_a_bundle_has_what_is_needed_with_licences_and_digests(cudafetch, app):
    cudafetch.install("12.4", "--with", "nvrtc,cufft")
    shown = cudafetch("bundle", app(BLAS, NVRTC, "libcuda.so.1", "libm.so.6"), "-o", "out")
    assert "Driver:  CUDA 12.0 (525.60.13) or later; CUDA 12.4 (550.54.14) to compile" in shown.out
    assert "Loading: passed" in shown.out and not shown.err
    assert libraries(cudafetch) == {BLAS, LT, NVRTC, BUILTINS}

    out = cudafetch.home / "out"
    for name in libraries(cudafetch):
        copy, original = out / "lib" / name, cudafetch.prefix / "lib64" / name
        assert copy.read_bytes() == original.read_bytes()
        assert not copy.is_symlink() and not copy.samefile(original)
    listed = json.loads((out / "cudafetch-bundle.json").read_text())["files"]
    assert {file["path"] for file in listed} == snapshot(out).keys() - {"cudafetch-bundle.json"}
    assert "Attachment A" in (out / "licenses/cublas-12.4.1.1/LICENSE").read_text()
    for file in listed:
        assert file["sha256"] == hashlib.sha256((out / file["path"]).read_bytes()).hexdigest()


def test_the_same_input_gives_the_same_bytes_from_a_prefix_or_a_source(cudafetch, app):
    program = app(BLAS, NVRTC)
    cudafetch.use_driver("12.2")  # the builder's own driver has no say
    assert bundle(cudafetch, program)["fetched"] == ["libcublas 12.4.1.1", "cuda_nvrtc 12.4.1.1"]
    assert not cudafetch("list", "--json").json["prefixes"]

    cudafetch.use_no_driver()
    cudafetch.install("12.4", "--with", "nvrtc")
    other = cudafetch.home / "it's $another: one"
    assert not cudafetch("bundle", program, "-o", other, "--json").json["fetched"]
    assert snapshot(other) == snapshot(cudafetch.home / "out")


def test_a_bundle_of_a_bundle_keeps_the_versions_and_licences(cudafetch, app):
    program = app(BLAS, runpath="$ORIGIN/lib")
    cudafetch("bundle", program, "-o", "build")
    assert not bundle(cudafetch, program, "--offline", "--cache", "empty")["warnings"]
    first = snapshot(cudafetch.home / "build")
    del first[program.name]
    assert snapshot(cudafetch.home / "out") == first


def test_a_second_run_does_not_break_a_program_in_the_folder(cudafetch, app):
    folder, second = cudafetch.home / "build", app(FFT)
    first = put_library(folder / "plugins/gpu", "libplugin.so", LT)
    cudafetch("bundle", first, "-o", "build")
    before = snapshot(folder)
    assert f"{first} needs it" in cudafetch("bundle", second, "-o", "build", expect=2).err
    assert snapshot(folder) == before
    first.unlink()
    cudafetch("bundle", second, "-o", "build")
    assert not (folder / "lib" / LT).exists()


def test_cudnn_brings_its_parts_and_what_they_open(cudafetch, app):
    done = bundle(cudafetch, app("libcudnn.so.9", "libcudart.so.12"))
    parts = {f"libcudnn{part}.so.9" for part in ("", "_graph", "_ops", "_adv", "_heuristic")}
    assert libraries(cudafetch) == parts | {"libcudart.so.12", LT, NVRTC, BUILTINS}
    assert not done["warnings"] and done["loads"] == "passed"


def test_what_is_lacking_is_of_the_prefix_s_release(cudafetch, app):
    cudafetch.install("12.2")
    before = snapshot(cudafetch.prefix)
    assert set(versions(bundle(cudafetch, app(BLAS, FFT))).values()) == {"12.2.2.1"}
    assert snapshot(cudafetch.prefix) == before


def test_of_several_prefixes_the_one_in_the_run_path_counts(cudafetch, app):
    cudafetch("12.4", "--no-verify")
    cudafetch.install("12.2")
    program = app(BLAS, FFT, runpath=f"{cudafetch.prefix}/lib64")
    assert set(versions(bundle(cudafetch, program)).values()) == {"12.2.2.1"}
    named = bundle(cudafetch, program, "--prefix", "~/.local/share/cudafetch/cuda-12.4")
    assert set(versions(named).values()) == {"12.4.1.1"}


def test_the_prefix_s_copy_goes_before_one_that_merely_lies_in_the_system(cudafetch, app, machine):
    machine.write(f"/usr/lib/{BLAS}", elf_library(BLAS))
    cudafetch.under = machine.enter()
    cudafetch.install("12.4")
    assert not bundle(cudafetch, app(BLAS))["fetched"]
    assert b"libcublas 12.4.1" in (cudafetch.home / "out/lib" / BLAS).read_bytes()


def test_after_build_only_it_takes_neither_a_stub_nor_the_system_s(
    cudafetch, app, machine, tmp_path
):
    machine.write(f"/usr/lib/{BLAS}", elf_library(BLAS))
    cudafetch.under = machine.enter()
    names = ["cuda_nvcc", "cuda_cudart", "cuda_cccl", "libcublas"]
    cudafetch.use_built_in(conda_forge=Channel(tmp_path / "channel").cuda("12.4.1", names))
    cudafetch.install("12.4", "--build-only")
    assert bundle(cudafetch, app(BLAS))["fetched"] == ["libcublas 12.4.1.1"]
    assert libraries(cudafetch) == {BLAS, LT}
    assert b"libcublas 12.4.1" in (cudafetch.home / "out/lib" / BLAS).read_bytes()


@pytest.mark.parametrize(
    ("folder", "content"),
    [
        ("stubs", elf_library(FFT)),
        ("lib", elf_library(FFT, trailer="You are running using the stub version of it\0")),
        ("lib", elf_library("libcufft.so.10")),
        ("lib", elf_library("libcuda.so.1")),
        ("lib", b""),
    ],
    ids=["stub", "copied stub", "another major", "driver", "empty"],
)
def test_a_bad_copy_on_the_path_is_passed_over(cudafetch, app, folder, content):
    bad = put(cudafetch.home / folder / FFT, content)
    done = bundle(cudafetch, app(FFT), env={"LD_LIBRARY_PATH": bad.parent})
    assert versions(done) == {"cufft": "12.4.1.1"}


def test_a_toolkit_of_the_system_gives_its_own_files_and_licence(cudafetch, app, source):
    put(cudafetch.home / "LICENSE", "Apache License\nVersion 2.0, for the user's own project")
    folder = cudafetch.home / "cuda/lib64"
    put_library(folder, BLAS, LT, runpath="$ORIGIN")
    put_library(folder, LT)
    program = app(BLAS, runpath=str(folder))
    done = bundle(cudafetch, program)
    assert not done["fetched"] and libraries(cudafetch) == {BLAS, LT}
    assert done["warnings"] == [
        f"found no licence for the libraries from {folder}; add it yourself"
    ]

    put(folder.parent / "EULA.txt", "The following portions of the SDK are distributable: x")
    assert bundle(cudafetch, program)["warnings"] == [
        f"licenses/cublas/EULA.txt does not list {name} as distributable" for name in (BLAS, LT)
    ]


def test_a_module_gets_its_environment_s_wheel(cudafetch):
    venv = Venv(cudafetch.home / "venv")
    record = venv.add_library("cufft", "11.0.2.54", soname="11")
    put(record.parent / "licenses/License.txt", "Redistribution and use in source and binary forms")
    module = put_library(venv.site / "unknown", "_fft.so", FFT, BLAS)
    done = bundle(cudafetch, module)
    assert versions(done) == {"cufft": "11.0.2.54", "cublas": "12.4.1.1"} and not done["warnings"]
    assert (cudafetch.home / "out/licenses/cufft-11.0.2.54/License.txt").exists()


def test_a_file_that_the_licence_does_not_list_is_named(cudafetch, app):
    done = bundle(cudafetch, app("libcusparse.so.12", "libcurand.so.10"), "libcudart.so.12")
    listed = {
        file["component"]: file["distributable"] for file in done["files"] if "version" in file
    }
    assert listed == {"cudart": True, "cusparse": True, "nvjitlink": False, "curand": None}
    assert sorted(warning.split()[4] for warning in done["warnings"]) == [
        "libcurand.so.10",
        "libnvJitLink.so.12",
    ]


def test_a_name_among_a_file_s_constants_counts_if_its_version_is_clear(cudafetch, app):
    opens = ["libcufft.so.10", FFT, "libcufft.so", "libcurand.so", "libcuda.so.1"]
    done = bundle(cudafetch, app("libcudart.so.12", opens=opens))
    assert libraries(cudafetch) == {"libcudart.so.12", FFT}
    (warning,) = done["warnings"]
    assert "may open libcurand, in a version that is not known" in warning


@pytest.mark.parametrize("call", ["cufftPlan1d", "cufftXtSetJITCallback"])
def test_cufft_brings_its_compilers_only_for_a_program_that_asks_for_them(cudafetch, call):
    cufft = compile_c(cudafetch.home / "lib" / FFT, f"void {call}() {{}}")
    source = f"void {call}(); int main() {{ {call}(); }}"
    bundle(cudafetch, compile_c(cudafetch.home / "app", source, cufft))
    more = {"libnvJitLink.so.12", NVRTC, BUILTINS} if "JIT" in call else set()
    assert libraries(cudafetch) == {FFT} | more


def test_a_bare_name_is_a_link_to_the_version_that_is_linked(cudafetch, app):
    bundle(cudafetch, "libcublas.so", app(BLAS))
    assert libraries(cudafetch) == {"libcublas.so", BLAS, LT}
    assert str((cudafetch.home / "out/lib/libcublas.so").readlink()) == BLAS


def test_a_folder_is_searched_and_its_libraries_are_followed(cudafetch, app):
    outside = put_library(cudafetch.home / "elsewhere", "libhelper.so", BLAS)
    app(outside.name, runpath=str(outside.parent))
    plugin = compile_c(cudafetch.home / "other" / FFT, "")
    compile_c(cudafetch.home / "build/bin/solver-1.2", "int main() {}", plugin)
    put(cudafetch.home / "build/libarm.so", as_arm(elf_library("libarm.so", [NVRTC])))
    put_library(cudafetch.home / "build", "libcurand.so.10")  # which nothing uses
    (warning,) = bundle(cudafetch, "build")["warnings"]
    assert libraries(cudafetch) == {BLAS, LT, FFT} and "libarm.so is" in warning


def test_a_toolkit_in_a_named_folder_is_not_taken_for_the_user_s_programs(cudafetch, app):
    cudafetch.install("12.4", "--with", "cusparse", "--prefix", "build/cuda")
    app(LT, runpath="$ORIGIN/cuda/lib64")
    assert not bundle(cudafetch, "build")["warnings"] and libraries(cudafetch) == {LT}


def test_the_user_s_own_library_is_not_taken_for_nvidia_s(cudafetch, app):
    own = app(FFT, name="libcheckpoint.so")
    bundle(cudafetch, app(own.name, runpath="$ORIGIN"), own)
    assert libraries(cudafetch) == {FFT}


def test_what_it_cannot_take_or_see_is_named(cudafetch, app):
    done = bundle(cudafetch, app("libnvinfer.so.10", "libhelper.so", f"/opt/{FFT}"))
    assert [warning.split()[0] for warning in done["warnings"]] == [
        "libnvinfer.so.10",
        "libhelper.so",
        f"/opt/{FFT}",
    ]


def test_a_program_that_needs_nothing_gets_an_empty_bundle(cudafetch):
    static = compile_c(cudafetch.home / "app", "int main() {}", "-static")
    assert "No CUDA library is needed" in cudafetch("bundle", static, "-o", "out").out
    assert not libraries(cudafetch)


def test_a_known_library_gets_what_it_opens_outside_python_too(cudafetch, app):
    bundle(cudafetch, app("libcudart.so.12", name="libonnxruntime_providers_cuda.so"))
    assert {"libcudnn.so.9", FFT, BLAS} < libraries(cudafetch)


@pytest.mark.parametrize(
    ("targets", "gpus", "for_ptx"),
    [
        (["sm_80"], "sm_80 to sm_89", "12.0"),
        (["sm_75", "sm_90a"], "sm_75, sm_90", "12.0"),
        (["sm_86", "compute_86"], "sm_86 and newer", "12.4"),
    ],
)
def test_the_device_code_says_which_gpus_and_which_major(cudafetch, targets, gpus, for_ptx):
    curand = compile_c(cudafetch.home / "link/libcurand.so.10", "")
    kernels = compile_c(cudafetch.home / "libkernels.so", device_code(targets), curand)
    assert f"GPUs:    {gpus}\n" in cudafetch("bundle", kernels, "-o", "out").out
    done = bundle(cudafetch, kernels)
    assert done["driver_for_ptx"]["cuda"] == for_ptx and versions(done) == {"curand": "12.4.1.1"}


def test_a_gpu_must_suit_both_majors_of_a_library(cudafetch, mirror, app):
    for label, targets in (("11.8.0", ["sm_70", "sm_80"]), ("12.4.1", ["sm_80", "sm_90"])):
        name = f"libcublasLt.so.{label[:2]}"
        blas = compile_c(cudafetch.home / label / name, device_code(targets)).read_bytes()
        mirror.add(label, "libcublas", {f"lib/{name}": blas})
        cudafetch.install(label, "--only", "cublas", "--prefix", f"build/cuda-{label}")
        app(name, name=f"libapp{label[:2]}.so", runpath=f"$ORIGIN/cuda-{label}/lib64")
    assert "GPUs:    sm_80 to sm_89\n" in cudafetch("bundle", "build", "-o", "out").out


def test_a_trace_takes_what_was_loaded_or_missed_and_not_what_was_probed(cudafetch):
    cudafetch.install("12.4", "--with", "nvrtc,curand")
    opener = compile_c(cudafetch.home / "opener", OPENER)
    names = ["?libnvrtc.so.13", NVRTC, "libcublas.so", f"?{FFT}", "?libcuda.so.1"]
    done = bundle(cudafetch, "--prefix", cudafetch.prefix, "--trace", "--", opener, *names)
    assert libraries(cudafetch) == {NVRTC, BUILTINS, "libcublas.so", BLAS, LT, FFT}
    assert done["fetched"] == ["libcufft 12.4.1.1"] and "had no GPU" in done["warnings"][0]

    shutil.rmtree(cudafetch.prefix)
    strict = [name.lstrip("?") for name in names[1:4]]
    cudafetch.spawn(opener, *strict, env={"LD_LIBRARY_PATH": "out/lib"}).wait()


@pytest.mark.parametrize("command", ["false", "no-such-command"])
def test_a_command_that_fails_changes_nothing(cudafetch, app, command):
    bundle(cudafetch, app(BLAS))
    before = snapshot(cudafetch.home / "out")
    assert "command" in bundle(cudafetch, "--trace", "--", command, expect=1)["error"]["message"]
    assert snapshot(cudafetch.home / "out") == before


def test_a_dry_run_fetches_and_writes_nothing(cudafetch, app, source, serve):
    cudafetch.install("12.4")
    cudafetch.use_source(server := serve(source))
    shown = cudafetch("bundle", app(BLAS, FFT), "-o", "out", "--dry-run").out
    assert f"lib/{LT}" in shown and "to be fetched" in shown and "libcufft 12.4.1.1 (" in shown
    assert not server.asked(r"\.tar\.xz") and not (cudafetch.home / "out").exists()


def test_a_project_s_toolkit_must_be_up_to_date(cudafetch, app, unverified):
    put(cudafetch.home / "project/cudafetch.yaml", "version: 12.2\nwith: [cufft]\n")
    words = ["bundle", app(BLAS), "-o", "../out", "--json"]
    here = cudafetch.home / "project"
    assert "cudafetch install" in cudafetch(*words, cwd=here, expect=2).err
    cudafetch("install", cwd=here)
    assert versions(cudafetch(*words, cwd=here).json) == {"cublas": "12.2.2.1"}


def test_a_changed_file_of_the_prefix_is_never_shipped(cudafetch, app):
    cudafetch.install("12.4")
    changed = (cudafetch.prefix / "lib64" / LT).resolve()
    content = changed.read_bytes()
    changed.unlink()
    changed.write_bytes(content + b"patched")
    assert "has changed since" in bundle(cudafetch, app(BLAS), expect=5)["error"]["message"]
    assert not (cudafetch.home / "out").exists()


def test_a_copy_that_does_not_load_fails_the_command(cudafetch, app):
    folder = put_library(cudafetch.home / "lib", FFT, "libabsent.so.1").parent
    failed = bundle(cudafetch, app(FFT, runpath=str(folder)), expect=6)
    assert "libabsent.so.1" in failed["error"]["message"]


def test_two_builds_of_one_name_cannot_share_a_bundle(cudafetch, app):
    old = app("libcusolver.so.11", "libcudart.so.11.0", name="libold.so")
    new = app("libcusolver.so.11", "libcudart.so.12", name="libnew.so")
    assert "need different builds" in bundle(cudafetch, old, new, expect=2)["error"]["message"]


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["build/libapp.so"], 2, "needs a folder"),
        (["build/libapp.so", "-o", "-"], 2, "needs a folder"),
        (["-o", "out"], 2, "needs a program"),
        (["-o", "out", "--trace"], 2, "needs a command"),
        (["build/libapp.so", "-o", "script"], 2, "is not a folder"),
        (["absent", "-o", "out"], 2, "no file, folder or CUDA library called absent"),
        (["libcuda.so.1", "-o", "out"], 2, "comes with the driver"),
        (["script", "-o", "out"], 2, "so what it loads is unknown"),
        (["arm", "-o", "out"], 2, "so what it loads is unknown"),
        (["cut", "-o", "out"], 2, "so what it loads is unknown"),
        (["/dev/null", "-o", "out"], 2, "so what it loads is unknown"),
        (["empty", "-o", "out"], 2, "holds no program or library"),
        (["build/libapp.so", "-o", "out", "--prefix", "absent"], 2, "there is no toolkit"),
        (["libcublas.so", "-o", "out"], 2, "found no libcublas.so"),
        (["libcublas.so.10", "-o", "out"], 2, "publishes no archive"),
        (["libnccl.so.2", "-o", "out"], 2, "found no libnccl.so.2"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(cudafetch, app, words, code, message):
    library = app(BLAS).read_bytes()
    put(cudafetch.home / "script", "#!/bin/sh\n", 0o755)
    put(cudafetch.home / "arm", as_arm(library))
    put(cudafetch.home / "cut", library[:100])
    (cudafetch.home / "empty").mkdir()
    assert message in cudafetch("bundle", *words, expect=code).err
    assert not (cudafetch.home / "out").exists()
