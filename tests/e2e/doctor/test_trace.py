"""doctor --trace: the user's command runs, and the real loader says what it looked for."""

import json
import os
import shlex
import signal
import sys

import pytest
from support.binaries.elf import compile_c, put, put_library
from support.machines.make_believe import Machine
from support.run.doctor import Report, venv
from support.run.runner import wait_until

# Opens each word. "?NAME" may fail, "NAME#SYMBOL" also looks for a symbol, and "fork" forks.
OPEN = """
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int count, char **words) {
    for (int i = 1; i < count; i++) {
        char *name = strtok(words[i], "#"), *symbol = strtok(NULL, "#");
        if (!strcmp(name, "fork")) {
            if (fork())
                return wait(NULL) < 0;
            continue;
        }
        void *library = dlopen(name + (*name == '?'), RTLD_NOW);
        if (!library && *name != '?')
            return fprintf(stderr, "%s\\n", dlerror()) > 0;
        if (symbol)
            dlsym(library, symbol);
    }
    return 0;
}"""


@pytest.fixture(autouse=True)
def machine(cudafetch, tmp_path):
    cudafetch.under = Machine(tmp_path).enter()
    cudafetch.use_driver("13.0")


@pytest.fixture(scope="module")
def opener(tmp_path_factory):
    return compile_c(tmp_path_factory.mktemp("opener") / "open", OPEN, "-ldl")


@pytest.fixture
def trace(cudafetch):
    return lambda *command, **options: Report(cudafetch, "--trace", "--", *command, **options)


@pytest.fixture
def lib(cudafetch, tmp_path):
    """A folder on LD_LIBRARY_PATH."""
    cudafetch.env["LD_LIBRARY_PATH"] = f"{tmp_path}/lib:{cudafetch.env['LD_LIBRARY_PATH']}"
    return tmp_path / "lib"


def reasons(report):
    return " ".join(each["reason"] for each in report.json["unchecked"])


@pytest.mark.quick
def test_a_library_that_is_opened_by_name_and_never_found(trace, opener):
    report = trace(opener, "libcublas.so.12")
    fix = report.only("library-missing", "libcublas.so.12", opener)
    assert fix == "cudafetch doctor --fix --trace -- YOUR_COMMAND"
    assert report.json["command"] == {"exit_status": 1, "signal": None}


@pytest.mark.parametrize(
    "script", ['"$0" fork "$1"', 'cd /; "$0" "$1"; true', 'exec "$0" "$1"', '"$0" "$1" & wait']
)
def test_child_processes_are_seen(trace, opener, script):
    trace("sh", "-c", script, opener, "libcufft.so.11").only("library-missing", "libcufft.so.11")


def test_all_of_a_file_s_needs_are_named_though_the_loader_stops_at_one(trace, opener, tmp_path):
    plugin = put_library(tmp_path, "plugin.so", "libcurand.so.10", "libcudart.so.11.0")
    assert trace(opener, plugin).missing == {
        "libcurand.so.10": ("curand", [11]),
        "libcudart.so.11.0": ("cudart", [11]),
    }


def test_a_program_that_cannot_start_for_want_of_a_library(trace, tmp_path):
    library = compile_c(tmp_path / "away/libcudart.so.12", "")
    program = compile_c(tmp_path / "program", "int main(void) { return 0; }", library)
    report = trace("sh", "-c", f"exec {program}")
    report.only("library-missing", "libcudart.so.12", program)
    assert report.json["command"]["exit_status"] == 127


@pytest.mark.parametrize(
    "words",
    [
        "?libcufft.so.11 {wheel}",
        "?{plugin} {wheel} {plugin}",
        "?/nowhere/libcublas.so.12 libcublas.so.12",
        "?libcublas.so.13 libcublas.so.12",
        "libcublas.so.12 ?libcublas.so.13",
        "libcublas.so.12 ?{other}",
        "?libcublas.so libcublas.so.12",
        "libcublas.so.12#cublasNewerCall",
        "?libfoo.so.1 libcublas.so.12",
    ],
)
def test_a_probe_beside_a_success_is_no_fault(trace, opener, lib, tmp_path, words):
    put_library(lib, "libcublas.so.12")
    wheel = put_library(tmp_path / "wheel", "libcufft.so.11")
    plugin = put_library(tmp_path, "plugin.so", "libcufft.so.11")
    other = put_library(tmp_path, "libcublas.so.13")
    report = trace(opener, *words.format(wheel=wheel, plugin=plugin, other=other).split())
    assert (report.ids, report.json["unchecked"]) == ([], [])
    assert report.json["resolved"]


def test_another_major_is_no_substitute_for_one_that_is_needed(trace, opener, lib, tmp_path):
    put_library(lib, "libcublas.so.13")
    plugin = put_library(tmp_path, "plugin.so", "libcublas.so.12")
    assert list(trace(opener, f"?{plugin}", "libcublas.so.13").missing) == ["libcublas.so.12"]
    assert list(trace(opener, "libcublas.so.13", "libcublas.so.12").missing) == ["libcublas.so.12"]


def test_a_success_in_another_process_makes_up_for_nothing(trace, opener, tmp_path):
    wheel = put_library(tmp_path, "libcufft.so.11")
    script = f"{opener} libcufft.so.11; {opener} {wheel}; true"
    trace("sh", "-c", script).only("library-missing", "libcufft.so.11")


def test_of_several_majors_that_are_tried_one_is_asked_for(cudafetch, trace, opener):
    cudafetch.use_driver("12.4")
    names = ["?libnvrtc.so.13", "?libnvrtc.so.12", "?libnvrtc.so.11.2", "libnvrtc.so"]
    assert list(trace(opener, *names).missing) == ["libnvrtc.so.12"]


def test_a_shared_soname_that_leads_to_the_other_major(trace, opener, lib, tmp_path):
    put_library(lib, "libcudart.so.12")
    put_library(lib, "libcublas.so.11")
    wrong = put_library(lib, "libcusolver.so.11", "libcublas.so.11")
    plugin = put_library(tmp_path, "plugin.so", "libcudart.so.12", "libcusolver.so.11")
    trace(opener, plugin).only("library-wrong-major", wrong)


def test_what_ctypes_opens_is_judged_for_the_package_that_needs_it(cudafetch, trace, opener):
    site = venv(cudafetch)
    put(site / "onnxruntime/capi/build_and_package_info.py", "cuda_version = '13.0'\n")
    provider = put_library(site / "onnxruntime/capi", "libonnxruntime_providers_cuda.so")
    put(site / "nvidia_cudnn_cu12-9.1.0.dist-info/METADATA")
    wrong = put_library(site / "nvidia/cudnn/lib", "libcudnn.so.9")
    trace(opener, provider, wrong).only("library-wrong-major", wrong, provider.name)
    assert trace(opener, wrong).ids == []

    runtime = put_library(site / "nvidia/cuda_runtime/lib", "libcudart.so.12")
    other = put_library(site / "other", "module.so", runtime.name, runpath=str(runtime.parent))
    assert trace(opener, provider, other, wrong).ids == []


def test_what_cupy_only_probes_for_is_no_fault(cudafetch, trace, opener):
    site = venv(cudafetch)
    put(site / "cupy_cuda12x-14.3.0.dist-info/METADATA")
    module = put_library(site / "cupy_backends/cuda/api", "runtime.cpython-311.so")
    script = f"{opener} $1 libcutensor.so.2; true"
    assert trace("sh", "-c", script, "sh", module).ids == []
    assert trace("sh", "-c", script).ids == ["library-missing"]


def test_one_product_s_libraries_from_two_releases(trace, opener, lib, tmp_path):
    stray = put_library(lib, "libcublasLt.so.12", trailer="older")
    put_library(tmp_path / "wheel", "libcublasLt.so.12")
    front = put_library(tmp_path / "wheel", "libcublas.so.12", stray.name, runpath="$ORIGIN")
    fix = trace(opener, front).only("library-mixed", stray, front)
    assert trace("sh", "-c", f"{fix}; {opener} {front}").ids == []


def test_two_majors_are_a_fault_only_if_the_command_fails(trace, opener, lib):
    both = [put_library(lib, "libcudart.so.12"), put_library(lib, "libcublas.so.13")]
    assert "both CUDA 12 and CUDA 13" in trace(opener, *both).notes
    trace(opener, *both, "libfoo.so").only("library-mixed", *both)


def test_a_library_that_lacks_a_version(trace, opener, lib, tmp_path):
    name = "libnvJitLink.so.12"
    old = put_library(lib, name, defines=["OLD"])
    user = put_library(tmp_path, "libcusparse.so.12", name, needs={name: "NEW"})
    trace(opener, user).only("library-too-old", old, "NEW")


def test_a_symbol_that_no_library_has(trace, opener, tmp_path):
    broken = compile_c(tmp_path / "libcudart.so.12", "void gone(void); void f(void) { gone(); }")
    trace(opener, broken).only("dependency-missing", "undefined symbol: gone")


def test_a_damaged_library_is_not_called_missing(trace, opener, lib):
    empty = put(lib / "libcublas.so.12")
    trace(opener, "libcublas.so.12").only("file-damaged", empty)


def test_fix_adds_the_library_and_runs_the_command_once(cudafetch, mirror, opener):
    command = ["sh", "-c", f"echo ran >>runs; {opener} libcublasLt.so.12"]
    options = ["doctor", "--fix", "--prefix", cudafetch.prefix, "--trace"]
    assert "add libcublas" in cudafetch(*options, "--dry-run", "--", *command, expect=1).out
    assert not cudafetch.prefix.exists()
    assert "not run again" in cudafetch(*options, "--", *command).out
    assert (cudafetch.home / "runs").read_text() == "ran\nran\n"
    cudafetch.shell(f'. "$PREFIX/activate.sh"; {shlex.join(command)}')


def test_fix_exposes_a_wheel_s_library(cudafetch, opener):
    folder = venv(cudafetch) / "nvidia/cublas/lib"
    put_library(folder, "libcublasLt.so.12")
    put_library(folder, "libcublas.so.12", "libcublasLt.so.12", runpath="$ORIGIN")
    cudafetch("doctor", "--fix", "--prefix", cudafetch.prefix, "--trace", opener, "libcublas.so.12")
    cudafetch.shell(f'. "$PREFIX/activate.sh"; {opener} libcublas.so.12')


def test_input_and_output_pass_through(cudafetch):
    script = "echo typed | \"$CUDAFETCH\" doctor $1 --trace -- sh -c 'cat; echo said >&2; exit 7'"
    plain = cudafetch.shell(script)
    assert plain.out.startswith("typed\n") and plain.err == "said\n"
    assert "exited with status 7" in plain.out and "No fault" not in plain.out
    as_json = cudafetch.shell(script, "--json")
    assert as_json.err == "typed\nsaid\n" and as_json.json["command"]["exit_status"] == 7
    assert not list(cudafetch.env["TMPDIR"].iterdir())


@pytest.mark.parametrize("number", [3, 10, 11, 1022, 1023])
def test_the_log_stays_out_of_a_script_s_own_files(cudafetch, trace, opener, number):
    script = f"exec {number}>mine; {opener} libcublas.so.12; echo mine >&{number}"
    starter = "import subprocess, sys; subprocess.run(sys.argv[1:], close_fds=True)"
    report = trace(sys.executable, "-c", starter, "bash", "-c", script)
    assert (cudafetch.home / "mine").read_text() == "mine\n"
    report.only("library-missing", "libcublas.so.12")


REOPEN = "files = [os.open('mine', FLAGS) for _ in range(20)]"
TAKE_DESCRIPTORS = {
    "closerange": f"os.closerange(3, 65536); {REOPEN}",
    "one by one": f"[libc.close(n) for n in range(3, 2000)]; {REOPEN}",
    "a system call": f"libc.syscall(436, 3, 100, 0); {REOPEN}",
    "every number": "fd = os.open('mine', FLAGS); [os.dup2(fd, n) for n in range(3, 1024)]",
    "daemon": f"os.fork() and os._exit(os.wait()[1]); os.closerange(0, 4096); {REOPEN}",
}


@pytest.mark.parametrize("start", ["exec", "exec <&- >&-; exec", "LD_PRELOAD=libm.so.6 exec"])
@pytest.mark.parametrize("way", TAKE_DESCRIPTORS)
def test_a_program_that_reuses_descriptors_keeps_its_files_and_is_still_traced(
    cudafetch, trace, way, start
):
    program = f"""
import ctypes, os
libc, FLAGS = ctypes.CDLL(None), os.O_WRONLY | os.O_CREAT | os.O_APPEND
{TAKE_DESCRIPTORS[way]}
libc.dlopen(b"libcublas.so.12", os.RTLD_NOW)
"""
    script = f'ulimit -n 2048; {start} "$@"'
    report = trace("sh", "-c", script, "sh", sys.executable, "-c", program)
    assert (cudafetch.home / "mine").read_text() == ""
    report.only("library-missing", "libcublas.so.12")


def test_a_process_that_cannot_reach_the_log_prints_none_of_it(cudafetch):
    script = 'mount -t tmpfs none "$TMPDIR"; /bin/echo mine >mine 2>&1'
    unshare = ["unshare", "--mount", "--propagation=unchanged"]
    cudafetch("doctor", "--trace", "--", *unshare, "sh", "-ec", script)
    assert (cudafetch.home / "mine").read_text() == "mine\n"


def test_a_program_that_is_built_with_a_sanitizer_still_starts(cudafetch, trace, tmp_path):
    program = compile_c(tmp_path / "checked", OPEN, "-ldl", "-fsanitize=address")
    cudafetch.env["ASAN_OPTIONS"] = "detect_leaks=0"
    trace(program, "libcublas.so.12").only("library-missing", "libcublas.so.12")


def test_what_cannot_be_seen_is_unchecked(trace, opener, tmp_path):
    static = compile_c(tmp_path / "static", "int main(void) { return 0; }", "-static")
    assert "logged nothing" in reasons(trace(static))
    assert "without LD_DEBUG" in reasons(trace("env", "-i", opener, "?libcublas.so.12"))


def test_a_crash_is_told(trace):
    report = trace("sh", "-c", "kill -SEGV $$")
    assert report.json["command"] == {"exit_status": 139, "signal": 11}
    assert "crashed" in reasons(report)


def test_the_user_s_own_ld_debug_is_replaced(cudafetch, opener, tmp_path):
    theirs = f"LD_DEBUG=versions LD_DEBUG_OUTPUT={tmp_path}/theirs"
    script = f'{theirs} "$CUDAFETCH" doctor --trace -- {opener} libcublas.so.12'
    result = cudafetch.shell(script, expect=1)
    assert "libcublas.so.12 is missing" in result.out and "LD_DEBUG" in result.err


def test_a_process_that_outlives_the_command_keeps_its_log(cudafetch, trace):
    report = trace("sh", "-c", "sleep 300 & echo $! >pid")
    os.kill(int((cudafetch.home / "pid").read_text()), signal.SIGKILL)
    (folder,) = cudafetch.env["TMPDIR"].iterdir()
    assert f"remove {folder}" in reasons(report)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_command_and_the_report_still_comes(cudafetch, opener, number):
    script = f"{opener} libcublas.so.12; touch ready; exec sleep 100"
    process = cudafetch.start("doctor", "--fix", "--json", "--trace", "sh", "-c", script)
    wait_until((cudafetch.home / "ready").exists)
    process.popen.send_signal(number)
    document = json.loads(process.wait(-number).out)
    assert document["command"]["signal"] == number and document["plan"] == []
    assert [finding["id"] for finding in document["findings"]] == ["library-missing"]


def test_a_command_that_cannot_start(cudafetch, tmp_path):
    assert "cannot run absent" in cudafetch("doctor", "--trace", "--", "absent", expect=127).err
    cudafetch("doctor", "--trace", "--", put(tmp_path / "text"), expect=126)
    assert "needs a command" in cudafetch("doctor", "--trace", expect=2).err


def test_a_ctrl_c_that_the_command_handles_stops_nothing(cudafetch, opener):
    inner = f"trap 'touch caught' INT; touch ready; read _; {opener} libcublas.so.12"
    doctor = shlex.join([str(cudafetch.binary), "doctor", "--trace", "sh", "-c", inner])
    keys = r"until [ -e ready ]; do sleep 0.05; done; printf '\003\n'; sleep 0.2; echo"
    shown = cudafetch.shell(f'({keys}) | script -qec "exec $1" /dev/null', doctor, expect=1).out
    assert (cudafetch.home / "caught").exists()
    assert "libcublas.so.12 is missing" in shown and "interrupted" not in shown


def test_a_command_that_loads_without_end_is_read_up_to_a_limit(trace, tmp_path):
    source = """
        #include <dlfcn.h>
        int main(void) { for (int i = 0; i < 500001; i++) dlopen("libc.so.6", RTLD_NOW); }"""
    assert "first 500000 loads" in reasons(trace(compile_c(tmp_path / "loop", source, "-ldl")))


def test_another_package_s_module_of_the_same_name_is_no_substitute(trace, opener, tmp_path):
    good = put_library(tmp_path / "torch", "_C.so")
    bad = put_library(tmp_path / "extension", "_C.so", "libcudart.so.11.0")
    assert list(trace(opener, good, f"?{bad}").missing) == ["libcudart.so.11.0"]


def test_a_part_of_the_driver_counts_only_where_the_command_stops_at_it(trace, opener):
    went_on = trace(opener, "?libnvidia-ml.so.1", "libcuda.so.1", "libfoo.so")
    assert went_on.ids == [] and "went on without" in went_on.notes
    trace(opener, "libnvidia-ml.so.1").only("driver-incomplete", opener)


def test_a_run_path_that_leads_to_the_driver_s_stub(trace, opener, tmp_path):
    stub = put_library(tmp_path / "stubs", "libcuda.so.1")
    plugin = put_library(tmp_path, "plugin.so", stub.name, rpath=str(stub.parent))
    fix = trace(opener, plugin).only("driver-stub", stub, "RPATH of plugin.so")
    assert trace("sh", "-c", f"{fix}; {opener} {plugin}").ids == []


def test_fix_puts_the_right_major_in_front(cudafetch, opener, lib, tmp_path):
    wheels = venv(cudafetch) / "nvidia/cusolver/lib"
    for folder, blas in ((lib, "libcublas.so.11"), (wheels, "libcublas.so.12")):
        put_library(lib, blas)
        put_library(folder, "libcusolver.so.11", blas)
    plugin = put_library(tmp_path, "plugin.so", "libcublas.so.12", "libcusolver.so.11")
    command = ["--prefix", cudafetch.prefix, "--trace", "--", opener, plugin]
    cudafetch("doctor", "--fix", *command)
    assert Report(cudafetch, *command).ids == []
