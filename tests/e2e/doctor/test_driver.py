"""doctor on the driver: each test shows the failure, the finding, and that its advice cures it."""

import json

import pytest
from support.binaries.elf import compile_c, put, put_library
from support.machines.make_believe import MULTIARCH, Machine, place_driver, place_refusing_driver
from support.run.doctor import Report, venv
from support.run.runner import TEST_DRIVER, machine_has_driver

OPEN_DRIVER = """
#include <dlfcn.h>
#include <stdio.h>
int main(int count, char **words) {
    void *library = dlopen(words[1], RTLD_NOW);
    int (*init)(unsigned) = library ? dlsym(library, "cuInit") : 0;
    return init ? printf("cuInit %d", init(0)) < 0 : puts(dlerror()) < 0;
}"""


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.fixture(scope="module")
def opener(tmp_path_factory):
    """A program that opens the library that it is given, and prints what cuInit says."""
    return compile_c(tmp_path_factory.mktemp("opener") / "opener", OPEN_DRIVER, "-ldl")


@pytest.fixture
def attempt(cudafetch, machine, opener):
    """Runs shell commands on the machine and then the opener. The machine's root needs no sudo."""

    def run(commands=":", name="libcuda.so.1"):
        script = f'PATH=$PATH:/sbin; sudo() {{ "$@"; }}; {commands}; {opener} {name}'
        return cudafetch.spawn(*machine.enter(), "sh", "-ec", script).wait().out

    return run


def examine(cudafetch, machine, *arguments):
    return Report(cudafetch, *arguments, under=machine.enter())


@pytest.mark.quick
def test_a_healthy_machine_gets_no_finding(cudafetch, machine):
    machine.card()
    machine.kernel_module("550.90.07")
    machine.driver(MULTIARCH, "550.90.07")
    cudafetch.env["LD_LIBRARY_PATH"] = "/usr/local/nvidia/lib:/usr/local/nvidia/lib64:"
    assert examine(cudafetch, machine).ids == []
    assert "No fault" in cudafetch("doctor", under=machine.enter()).out


def test_a_jetson_without_its_driver_is_sent_to_jetpack(cudafetch, machine, tmp_path):
    source = """#include <string.h>
        #include <sys/utsname.h>
        int uname(struct utsname *names) { return !strcpy(names->machine, "aarch64"); }"""
    machine.write("/etc/nv_tegra_release", "# R35 (release), REVISION: 4.1\n")
    arm = ["env", f"LD_PRELOAD={compile_c(tmp_path / 'arm.so', source)}"]

    assert "nvidia-l4t-cuda" in Report(cudafetch, under=machine.enter() + arm).only(
        "driver-missing"
    )
    machine.write("/run/.containerenv")
    assert "--runtime nvidia" in Report(cudafetch, under=machine.enter() + arm).only(
        "driver-missing"
    )


def test_no_driver_is_a_fault_only_where_there_is_a_card(cudafetch, machine):
    report = examine(cudafetch, machine)
    assert report.ids == [] and "unknown" in report.notes
    machine.card()
    assert "docker" not in examine(cudafetch, machine).only("driver-missing")
    machine.write("/.dockerenv")
    assert "--gpus" in examine(cudafetch, machine).only("driver-missing")


@pytest.mark.quick
def test_a_stub_in_front_of_the_driver(cudafetch, machine, attempt, tmp_path):
    stubs = place_refusing_driver(tmp_path / "lib64/stubs", "0", "0.0", 34)
    cudafetch.env["LD_LIBRARY_PATH"] = f"{stubs}:{TEST_DRIVER}"
    assert attempt() == "cuInit 34"
    fix = examine(cudafetch, machine).only("driver-stub", stubs, "LD_LIBRARY_PATH", TEST_DRIVER)
    assert attempt(fix) == "cuInit 0"


def test_a_folder_of_stubs_that_has_only_the_bare_name(cudafetch, machine, attempt, tmp_path):
    stub = compile_c(tmp_path / "it's $stubs/stubs/libcuda.so", "int cuInit() { return 34; }")
    driver = place_driver(tmp_path / "a `driver`", bare=True)
    cudafetch.env["LD_LIBRARY_PATH"] = f"{stub.parent}:{driver}"
    assert attempt(name="libcuda.so") == "cuInit 34"
    fix = examine(cudafetch, machine).only("stubs-on-path", stub, "LD_LIBRARY_PATH")
    assert attempt(fix, "libcuda.so") == "cuInit 0"


def test_an_empty_file_in_front_of_the_driver(cudafetch, machine, attempt, tmp_path):
    empty = put(tmp_path / "left/libcuda.so.1")
    cudafetch.env["LD_LIBRARY_PATH"] = f"{empty.parent}:{TEST_DRIVER}"
    assert "file too short" in attempt()
    assert attempt(examine(cudafetch, machine).only("driver-damaged", empty, "empty")) == "cuInit 0"


@pytest.mark.parametrize(
    ("version", "result", "why"),
    [("520.61.05", 803, "550.90.07"), ("580.65.06", 804, "data-centre")],
)
def test_a_compat_library_that_cannot_work(cudafetch, machine, attempt, version, result, why):
    machine.kernel_module("550.90.07")
    machine.driver(MULTIARCH, "550.90.07")
    place_refusing_driver(machine.path("/usr/local/cuda/compat"), version, "11.8", result)
    machine.configure_loader("00-compat.conf", "/usr/local/cuda/compat")
    assert attempt() == f"cuInit {result}"
    fix = examine(cudafetch, machine).only(
        "driver-compat", version, why, "/etc/ld.so.conf.d/00-compat.conf", "linux-gnu/libcuda.so.1"
    )
    assert attempt(fix) == "cuInit 0"


def test_a_compat_library_that_works_is_left_alone(cudafetch, machine):
    machine.kernel_module("535.104.05")
    machine.driver(MULTIARCH, "535.104.05")
    machine.driver("/usr/local/cuda/compat", "580.65.06")
    machine.configure_loader("00-compat.conf", "/usr/local/cuda/compat")
    assert examine(cudafetch, machine).ids == []


def test_an_upgrade_without_a_reboot(cudafetch, machine, attempt):
    machine.kernel_module("550.90.07")
    machine.driver(MULTIARCH, "550.107.02")
    cudafetch.env["TEST_DRIVER_FAIL"] = "cuInit=803"
    assert attempt() == "cuInit 803"
    report = examine(cudafetch, machine)
    assert report.only("driver-mismatch", "550.107.02", "550.90.07") == "sudo reboot"


def test_the_uvm_device_is_missing_or_stuck(cudafetch, machine, attempt):
    machine.kernel_module("550.90.07")
    machine.driver(MULTIARCH, "550.90.07")
    cudafetch.env["TEST_DRIVER_FAIL"] = "cuInit=999"
    assert attempt() == "cuInit 999"
    assert "sudo nvidia-modprobe" in examine(cudafetch, machine).only("driver-uvm", "is missing")
    machine.write("/dev/nvidia-uvm")
    assert "sudo rmmod nvidia_uvm" in examine(cudafetch, machine).only("driver-uvm", "suspend")


def test_a_driver_that_hangs(cudafetch, machine):
    cudafetch.use_driver(hang="cuInit")
    cudafetch.env["CUDAFETCH_DRIVER_TIMEOUT"] = "1"
    examine(cudafetch, machine).only("driver-broken", "did not answer")


def test_a_variable_hides_the_gpus(cudafetch, machine, attempt):
    cudafetch.use_driver()
    cudafetch.env["CUDA_VISIBLE_DEVICES"] = ""
    assert attempt() == "cuInit 100"
    assert attempt(examine(cudafetch, machine).only("gpu-not-visible")) == "cuInit 0"


def test_a_driver_that_the_loader_was_not_told_of(cudafetch, machine, attempt):
    machine.driver("/usr/lib64-nvidia")
    cudafetch.env["LD_LIBRARY_PATH"] = "/usr/local/nvidia/lib"
    assert "No such file" in attempt()
    fix = examine(cudafetch, machine).only("driver-unreachable", "/usr/local/nvidia/lib")
    assert attempt(fix) == "cuInit 0"


def test_under_wsl_a_linux_driver_package_hides_the_driver(cudafetch, machine, attempt):
    machine.driver("/usr/lib/wsl/lib")
    machine.configure_loader("zz-wsl.conf", "/usr/lib/wsl/lib")
    place_refusing_driver(machine.path(MULTIARCH), "535.104.05", "12.2", 100)
    assert attempt() == "cuInit 100"
    fix = examine(cudafetch, machine).only("driver-wsl-shadowed", "linux-gnu/libcuda.so.1")
    assert attempt(fix) == "cuInit 0"


def test_under_wsl_no_linux_driver_is_ever_advised(cudafetch, machine):
    machine.write("/dev/dxg")
    assert "in Windows" in examine(cudafetch, machine).only("driver-missing")


def test_under_wsl_cudnn_8_cannot_open_the_bare_name(cudafetch, machine, attempt):
    machine.driver("/usr/lib/wsl/lib")
    machine.configure_loader("ld.wsl.conf", "/usr/lib/wsl/lib")
    site = venv(cudafetch)
    put_library(site / "app", "libcudnn_cnn_infer.so.8")
    put_library(site / "app", "model.so", "libcudnn_cnn_infer.so.8", runpath="$ORIGIN")
    assert "No such file" in attempt(name="libcuda.so")
    examine(cudafetch, machine).only("libcuda-so-missing", "libcudnn_cnn_infer.so.8")

    cudafetch("doctor", "--fix", "--prefix", cudafetch.prefix, under=machine.enter())
    for name in ("libcuda.so", "libcuda.so.1"):
        assert attempt(f". {cudafetch.prefix}/activate.sh", name) == "cuInit 0"


def test_the_only_bare_name_is_32_bit(cudafetch, machine, attempt, tmp_path):
    machine.driver(MULTIARCH)
    compile_c(machine.path("/usr/lib/libcuda.so"), "", "-m32", "-nostdlib")
    source = put(tmp_path / "main.c", "int main() {}")
    link = f"gcc {source} -lcuda -o {tmp_path}/main 2>&1 && echo linked || true"
    assert "cannot find -lcuda" in attempt(link)
    examine(cudafetch, machine).only("libcuda-so-unlinkable", "libcuda.so is a 32-bit file")

    cudafetch("doctor", "--fix", "--prefix", cudafetch.prefix, under=machine.enter())
    assert "linked" in attempt(f". {cudafetch.prefix}/activate.sh; {link}")


def test_nvidia_s_cublas_hides_zluda_s(cudafetch, machine, attempt, tmp_path):
    cudafetch.use_driver("12.2", gpus="AMD Radeon:88", zluda="1")
    zluda = place_driver(tmp_path / "zluda")
    ours = compile_c(zluda / "libcublas.so.12", "int cuInit() { return 0; }")
    theirs = compile_c(tmp_path / "cuda/libcublas.so.12", "int cuInit() { return 1; }")
    cudafetch.env["LD_LIBRARY_PATH"] = f"{theirs.parent}:{zluda}"
    assert attempt(name=ours.name) == "cuInit 1"
    fix = examine(cudafetch, machine).only("zluda-shadowed", ours, theirs)
    assert attempt(fix, ours.name) == "cuInit 0"


def test_an_old_zluda_fails_on_an_attribute(cudafetch, machine):
    cudafetch.use_driver("12.2", gpus="AMD Radeon:88", zluda="1", fail_attributes="102")
    assert "NO_VMM" in examine(cudafetch, machine).only("gpu-attribute-unknown", "whisper.cpp")


def kernel(cudafetch, name, language, **more):
    folder = cudafetch.home / ".local/share/jupyter/kernels" / name
    specification = {"argv": [language], "display_name": name, "language": language, **more}
    return put(folder / "kernel.json", json.dumps(specification))


def test_a_julia_kernel_lacks_what_the_terminal_has(cudafetch, machine, tmp_path):
    cudafetch.env["LD_LIBRARY_PATH"] = driver = place_driver(tmp_path / "driver", bare=True)
    kernel(cudafetch, "python3", "python")
    kernel(cudafetch, "julia-1.6", "julia")
    examine(cudafetch, machine).only("jupyter-kernel", "jupyter julia-1.6", "LD_LIBRARY_PATH")
    kernel(
        cudafetch, "julia-1.6", "julia", env={"LD_LIBRARY_PATH": f"{driver}:${{LD_LIBRARY_PATH}}"}
    )
    assert examine(cudafetch, machine).ids == []


def test_a_running_jupyter_server_was_started_without_the_variable(cudafetch):
    cudafetch.use_driver()
    kernel(cudafetch, "python3", "python")
    assert "jupyter-kernel" not in Report(cudafetch).ids
    server = cudafetch.spawn("sleep", "60", env={"LD_LIBRARY_PATH": None}).popen
    put(cudafetch.home / f".local/share/jupyter/runtime/jpserver-{server.pid}.json", "{}")
    assert ("jupyter-kernel" in Report(cudafetch).ids) != machine_has_driver()


def test_the_report_holds_no_secret(cudafetch):
    cudafetch.use_driver(fail="cuInit=803")
    secrets = {"HF_TOKEN": "hunter2", "CUDAFETCH_FROM": "https://me:hunter2@127.0.0.1:1"}
    kernel(cudafetch, "julia", "julia", env={"TOKEN": "hunter2"})
    result = cudafetch("doctor", "--json", env=secrets, expect=1)
    assert result.json["host"]["driver"]["error_code"] == 803
    assert "hunter2" not in result.text


JIT = "libnvidia-ptxjitcompiler.so.1"


def driver_that_opens(machine, *names):
    """A real driver has these names among its strings."""
    machine.driver(MULTIARCH, "550.90.07")
    with machine.path(f"{MULTIARCH}/libcuda.so.550.90.07").open("ab") as file:
        file.write("\0".join(names).encode())
    return machine.path(MULTIARCH)


@pytest.mark.parametrize("name", [JIT, "libnvidia-nvvm.so.4"])
def test_a_part_of_the_driver_is_absent(cudafetch, machine, name):
    folder = driver_that_opens(machine, name)
    examine(cudafetch, machine).only("driver-incomplete", name)
    put_library(folder, name)
    assert examine(cudafetch, machine).ids == []


def test_the_ptx_compiler_is_there_and_does_not_load(cudafetch, machine):
    folder = driver_that_opens(machine)
    put(folder / JIT)
    examine(cudafetch, machine).only("driver-incomplete", f"{JIT} is empty", "221")
    put_library(folder, JIT, "libnvidia-gpucomp.so.550.90.07")
    examine(cudafetch, machine).only("driver-incomplete", "needs libnvidia-gpucomp.so.550.90.07")


def test_the_ptx_compiler_of_another_driver_wins(cudafetch, machine, tmp_path):
    put_library(driver_that_opens(machine, JIT), JIT)
    old = put_library(tmp_path / "old", JIT)
    old.symlink_to(old.rename(old.with_suffix(".535.104.05")))
    cudafetch.env["LD_LIBRARY_PATH"] = old.parent
    fix = examine(cudafetch, machine).only("driver-incomplete", "belongs to driver 535.104.05")
    shell = [*machine.enter(), "sh", "-ec", f'{fix}; exec "$@"', "sh"]
    assert Report(cudafetch, under=shell).ids == []


def test_the_ptx_compiler_has_lost_its_link(cudafetch, machine):
    library = put_library(driver_that_opens(machine, JIT), JIT)
    library.rename(library.with_suffix(".550.90.07"))
    fix = examine(cudafetch, machine).only("driver-incomplete", JIT)
    assert fix == f"export LD_PRELOAD={MULTIARCH}/libnvidia-ptxjitcompiler.so.550.90.07"
