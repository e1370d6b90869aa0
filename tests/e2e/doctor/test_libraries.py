"""doctor on libraries, and --fix: each test shows the failure, the finding and the cure."""

import random

import pytest
from support import Mirror, snapshot
from support.binaries.elf import compile_c, elf_library, put, put_library
from support.machines.make_believe import Machine
from support.run.doctor import Report, venv

LOAD = """
#include <dlfcn.h>
#include <stdio.h>
int main(int count, char **words) {
    for (int i = 1; i < count; i++)
        if (!dlopen(words[i], RTLD_NOW))
            return puts(dlerror()) < 0;
    return printf("loaded") < 0;
}"""


@pytest.fixture(autouse=True)
def machine(cudafetch, tmp_path):
    """Every command runs where there is no system CUDA to stand in for a missing library."""
    machine = Machine(tmp_path)
    cudafetch.use_driver("13.0")
    return machine


@pytest.fixture(scope="module")
def loader(tmp_path_factory):
    return compile_c(tmp_path_factory.mktemp("loader") / "load", LOAD, "-ldl")


@pytest.fixture
def load(cudafetch, machine, loader):
    """Says what the real loader makes of a file, after these shell commands."""

    def run(path, commands=":"):
        script = f'{commands}; "$0" "$1"'
        return cudafetch.spawn(*machine.enter(), "sh", "-ec", script, loader, path).wait().out

    return run


@pytest.fixture
def examine(cudafetch, machine):
    return lambda *arguments: Report(cudafetch, *arguments, under=machine.enter())


@pytest.fixture
def fix(cudafetch, machine):
    """Runs --fix, and returns the command that activates what it made."""

    def run(*arguments, expect=0):
        options = ["--fix", "--prefix", cudafetch.prefix]
        run.result = cudafetch("doctor", *options, *arguments, expect=expect, under=machine.enter())
        return f". {cudafetch.prefix}/activate.sh"

    return run


def prepend(cudafetch, folder):
    cudafetch.env["LD_LIBRARY_PATH"] = f"{folder}:{cudafetch.env['LD_LIBRARY_PATH']}"


@pytest.mark.quick
def test_all_that_is_missing_is_named_at_once(cudafetch, examine, tmp_path):
    needed = ["libcudnn.so.8", "libcurand.so.10", "libcufft.so.10", "libcudart.so.11.0"]
    report = examine(put_library(tmp_path, "provider.so", *needed, "libnvrtc.so.11.2"))
    report.only("library-missing", *needed)
    assert report.missing == {
        "libcudnn.so.8": ("cudnn", [11]),
        "libcurand.so.10": ("curand", [11]),
        "libcufft.so.10": ("cufft", [11]),
        "libcudart.so.11.0": ("cudart", [11]),
        "libnvrtc.so.11.2": ("nvrtc", [11]),
    }


def test_a_major_that_cannot_be_known_is_left_open(examine, tmp_path):
    examine(put_library(tmp_path, "a.so", "libcusolver.so.11")).only("library-missing", "11 or 12")


@pytest.mark.quick
def test_cuda_12_s_library_goes_beside_cuda_13(cudafetch, mirror, examine, fix, load, tmp_path):
    cudafetch.install("13.0")
    program = put_library(tmp_path, "app.so", "libcublasLt.so.12")
    assert "libcublasLt.so.12: cannot open" in load(program, f". {cudafetch.prefix}/activate.sh")
    assert "--fix" in examine(program).only("library-missing", "cublas, CUDA 12")

    before = snapshot(cudafetch.prefix)
    fix(program, "--dry-run", expect=1)
    assert "add libcublas 12.4" in fix.result.text and snapshot(cudafetch.prefix) == before

    assert load(program, fix(program)) == "loaded"
    assert "release 13.0" in cudafetch.shell('"$PREFIX/bin/nvcc" --version').out
    assert "so.12" in (cudafetch.prefix / "lib64/libcublasLt.so.12").resolve().name


def test_cudnn_8_goes_beside_cudnn_9(cudafetch, mirror, examine, fix, load, tmp_path):
    parts = {"lib/libcudnn.so.8": elf_library("libcudnn.so.8")}
    parts["lib/libcudnn_ops_infer.so.8"] = elf_library("libcudnn_ops_infer.so.8")
    mirror.cudnn("9.10.2").add("8.9.7", "cudnn", parts, product="cudnn", variant="cuda12")
    cudafetch.install("12.4", "--with", "cudnn")
    old = put_library(tmp_path, "old.so", "libcudnn_ops_infer.so.8", "libcudart.so.12")
    assert examine(old).missing["libcudnn_ops_infer.so.8"] == ("cudnn", [12])

    activate = fix(old)
    assert load(old, activate) == "loaded"
    assert load(put_library(tmp_path, "new.so", "libcudnn.so.9"), activate) == "loaded"


def test_without_a_toolkit_only_libraries_are_added(cudafetch, mirror, fix, load, tmp_path):
    program = put_library(tmp_path, "app.so", "libcusolver.so.11", "libcudart.so.12")
    venv(cudafetch)
    activate = fix(program)
    assert load(program, activate) == "loaded"
    assert not (cudafetch.prefix / "bin/nvcc").exists()
    assert cudafetch.shell(f'{activate}; echo "${{CUDA_HOME-unset}}"').out == "unset\n"


def test_a_toolkit_can_follow_the_libraries(cudafetch, mirror, fix, load, tmp_path):
    program = put_library(tmp_path, "app.so", "libcudart.so.11.0")
    activate = fix(program)
    assert cudafetch.install("--json").json["release"] == "13.0.2"
    assert (cudafetch.prefix / "bin/nvcc").exists()
    assert load(program, activate) == "loaded"


def test_the_toolkit_stays_though_the_source_has_only_the_libraries(
    cudafetch, mirror, fix, tmp_path
):
    cudafetch.install("12.4")
    before = snapshot(cudafetch.prefix / "bin")
    cudafetch.use_source(Mirror(tmp_path / "other").cuda("11.8.0"))
    fix(put_library(tmp_path, "app.so", "libcufft.so.10"), "--json")
    assert fix.result.json["findings"] == [] and len(fix.result.json["plan"]) == 1
    assert snapshot(cudafetch.prefix / "bin") == before


def test_what_the_driver_cannot_run_is_not_fetched(cudafetch, server, examine, fix, tmp_path):
    cudafetch.use_driver("12.2")
    program = put_library(tmp_path, "app.so", "libcudart.so.13")
    assert examine(program).ids == ["driver-too-old", "library-missing"]
    fix(program, expect=3)
    assert "580" in fix.result.err
    assert not server.asked() and not cudafetch.prefix.exists()


def test_a_library_of_cuda_10_cannot_be_had(cudafetch, mirror, examine, fix, tmp_path):
    program = put_library(tmp_path, "app.so", "libcudart.so.10.2")
    assert "rebuild" in examine(program).only("library-missing", "CUDA 10")
    fix(program, expect=1)
    assert not cudafetch.prefix.exists()


def test_a_link_from_one_major_to_another(cudafetch, examine, tmp_path):
    put_library(tmp_path / "lib", "libcublas.so.12")
    (tmp_path / "lib/libcublas.so.11").symlink_to("libcublas.so.12")
    program = put_library(tmp_path, "app.so", "libcublas.so.11", runpath="$ORIGIN/lib")
    fix = examine(program).only("library-wrong-soname", "is really libcublas.so.12", "RUNPATH")
    assert fix.startswith(f"rm {tmp_path}/lib/libcublas.so.11 && cudafetch doctor --fix")


def test_a_soname_that_two_majors_share(cudafetch, examine, tmp_path):
    put_library(tmp_path / "lib", "libcusolver.so.11", "libcublas.so.11")
    for name in ("libcublas.so.11", "libcudart.so.12"):
        put_library(tmp_path / "lib", name)
    prepend(cudafetch, tmp_path / "lib")
    program = put_library(tmp_path, "app.so", "libcusolver.so.11", "libcudart.so.12")
    examine(program).only("library-wrong-major", "for CUDA 11, where CUDA 12")


def test_nvrtc_cannot_open_its_other_half(cudafetch, examine, fix, load):
    folder = venv(cudafetch) / "app"
    opens = """#include <dlfcn.h>
        #include <stdio.h>
        __attribute__((constructor)) static void start(void) {
            if (!dlopen("libnvrtc-builtins.so.11.1", RTLD_NOW)) printf("no built-ins, ");
        }"""
    compile_c(folder / "libnvrtc.so.11.1", opens, "-ldl")
    module = put_library(folder, "module.so", "libnvrtc.so.11.1", runpath="$ORIGIN")
    assert load(module) == "no built-ins, loaded"
    examine().only("library-missing", "libnvrtc-builtins.so.11.1 (nvrtc, CUDA 11)")

    put_library(folder, "libnvrtc-builtins.so.11.1")
    assert load(module) == "no built-ins, loaded"
    examine().only("library-unreachable", folder / "libnvrtc-builtins.so.11.1")
    assert load(module, fix()) == "loaded"


def test_a_wheel_s_library_is_exposed_with_no_download(cudafetch, server, examine, fix, load):
    site = venv(cudafetch)
    wheel = site / "nvidia/cublas/lib"
    put_library(wheel, "libcublas.so.11", "libcublasLt.so.11", runpath="$ORIGIN")
    put_library(wheel, "libcublasLt.so.11")
    put_library(site / "nvidia/cusparse/lib", "libcusparse.so.11")
    module = put_library(site / "app", "module.so", "libcusparse.so.11", "libcublas.so.11")
    assert "libcusparse.so.11: cannot open" in load(module)
    examine().only("library-unreachable", "present but unreachable", wheel / "libcublas.so.11")

    before = snapshot(site)
    assert load(module, fix()) == "loaded"
    assert not server.asked() and snapshot(site) == before


def test_a_prefix_that_is_not_activated_needs_only_that(cudafetch, mirror, examine, load, tmp_path):
    cudafetch("install", "12.4", "--no-verify")
    program = put_library(tmp_path, "app.so", "libcublas.so.12")
    assert load(program, examine(program).only("library-unreachable")) == "loaded"


def test_among_several_prefixes_the_one_that_was_mended_is_named(
    cudafetch, mirror, machine, examine, load, tmp_path
):
    for release in ("12.4", "13.0"):
        cudafetch("install", release, "--no-verify")
    program = put_library(tmp_path, "app.so", "libcublas.so.11")
    cudafetch("doctor", "--fix", program, under=machine.enter())
    advice = examine(program).only("library-unreachable")
    assert advice.endswith("cuda-11.8/activate.sh") and load(program, advice) == "loaded"


def test_the_fix_says_what_else_its_install_did(cudafetch, mirror, fix, tmp_path):
    cudafetch.install("12.4")
    (cudafetch.prefix / "include/cuda.h").unlink()
    fix(put_library(tmp_path, "app.so", "libcublasLt.so.11"), "--json")
    (note,) = [note for note in fix.result.json["notes"] if "include/cuda.h" in note]
    assert "repaired" in note and note in fix.result.err


def nvjitlink(folder, *minors):
    source = "".join(f"void __nvJitLinkComplete_12_{minor}(void) {{}}" for minor in minors)
    return compile_c(folder / "libnvJitLink.so.12", source, "-Wl,--default-symver")


def test_an_older_toolkit_hides_the_wheel_s_nvjitlink(cudafetch, examine, load, tmp_path):
    site = venv(cudafetch)
    wheel, old = nvjitlink(site / "nvidia/nvjitlink/lib", 1, 4), nvjitlink(tmp_path / "cuda", 1)
    cusparse = compile_c(
        site / "nvidia/cusparse/lib/libcusparse.so.12",
        "void __nvJitLinkComplete_12_4(void); void use(void) { __nvJitLinkComplete_12_4(); }",
        wheel,
        "-Wl,--enable-new-dtags,-rpath,$ORIGIN/../../nvjitlink/lib",
    )
    assert examine().ids == []

    prepend(cudafetch, old.parent)
    assert "undefined symbol: __nvJitLinkComplete_12_4" in load(cusparse)
    fix = examine().only("library-shadowed", old, wheel, "LD_LIBRARY_PATH", "Complete_12_4")
    assert load(cusparse, fix) == "loaded"
    wheel.unlink()
    examine().only("library-too-old", old)


def test_an_older_nccl_is_noticed_though_its_symbols_have_no_versions(cudafetch, examine, tmp_path):
    nccl = compile_c(tmp_path / "libnccl.so.2", "void ncclCommRegister(void) {}")
    source = "void ncclCommRegister(void); int main() { ncclCommRegister(); }"
    program = compile_c(tmp_path / "train", source, nccl, f"-Wl,-rpath,{tmp_path}")
    assert examine(program).ids == []
    compile_c(nccl, "void ncclAllReduce(void) {}")
    examine(program).only("library-too-old", "ncclCommRegister")


def test_a_whole_environment_on_the_library_path(cudafetch, machine, examine, load, tmp_path):
    (tmp_path / "env/conda-meta").mkdir(parents=True)
    machine.write("/usr/lib/libtinfo.so.9", elf_library("libtinfo.so.9"))
    put_library(tmp_path / "env/lib", "libtinfo.so.9", "libnowhere.so")
    prepend(cudafetch, tmp_path / "env/lib")
    editor = put_library(tmp_path, "editor.so", "libtinfo.so.9")
    assert load(editor) != "loaded"
    assert load(editor, examine().only("environment-on-path", "libtinfo.so.9")) == "loaded"


def test_of_a_conda_environment_only_cuda_is_exposed(cudafetch, fix, load, tmp_path):
    root = cudafetch.env["CONDA_PREFIX"] = tmp_path / "env"
    (root / "conda-meta").mkdir(parents=True)
    for name in ("libcudart.so.11.0", "libprivate.so.1"):
        put_library(root / "lib", name)
    program = put_library(tmp_path, "app.so", "libcudart.so.11.0")
    activate = fix(program)
    assert load(program, activate) == "loaded"
    assert "No such file" in load("libprivate.so.1", activate)


def test_what_torch_loads_first_counts_for_its_extensions(cudafetch, examine):
    site = venv(cudafetch)
    put_library(site / "nvidia/cuda_runtime/lib", "libcudart.so.12")
    put_library(site / "torch/lib", "libtorch_global_deps.so", "libcudart.so.12")
    put_library(site / "vision", "_C.so", "libtorch.so", "libcudart.so.12")
    put_library(site / "bitsandbytes", "libbitsandbytes_cuda118.so", "libcudart.so.11.0")
    examine().only("library-unreachable", "libcudart.so.12")
    put(site / "torch/__init__.py", "def _preload_cuda_deps(): 'cuda_runtime', 'libcudart.so.*'")
    assert examine().ids == []


def test_a_file_is_read_and_never_run(examine, tmp_path):
    source = f"""#include <stdio.h>
        __attribute__((constructor)) void f() {{ fopen("{tmp_path}/ran", "w"); }}\n"""
    files = [
        compile_c(tmp_path / "x/libx.so", source),
        compile_c(tmp_path / "x/x", source + "int main() {}"),
    ]
    assert examine(*files, tmp_path / "x").ids == []
    assert not (tmp_path / "ran").exists()


def test_a_damaged_file_is_a_finding(cudafetch, examine, tmp_path):
    whole = compile_c(tmp_path / "libwhole.so", "int puts(); void f() { puts(0); }").read_bytes()
    cut = put(tmp_path / "cut/libcudart.so.12", whole[: len(whole) // 2])
    examine(cut).only("file-damaged", "cut short")
    examine(put_library(tmp_path, "a.so", cut.name, runpath="$ORIGIN/cut")).only(
        "file-damaged", cut
    )

    chance = random.Random(7)
    for number in range(300):
        spoilt = bytearray(whole)
        for _ in range(12):
            spoilt[chance.randrange(4, 1500)] = chance.choice([0, 1, 127, 255])
        put(tmp_path / f"many/lib{number}.so", bytes(spoilt))
    assert "file-damaged" in examine(*(tmp_path / "many").iterdir()).ids


def test_a_path_that_does_not_exist_is_wrong_usage(cudafetch, tmp_path):
    assert "nowhere" in cudafetch("doctor", tmp_path / "nowhere", expect=2).err
