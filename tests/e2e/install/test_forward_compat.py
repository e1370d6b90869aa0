"""--forward-compat, on make-believe nodes whose kernel driver a test changes."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support import real, snapshot
from support.machines.make_believe import Machine
from support.run.doctor import Report
from support.run.shells import LOOK, Shell, entries, evaluate, modules, source, under_run
from support.sources import compat
from support.sources.channel import Channel
from support.sources.mirror import Mirror

pytestmark = pytest.mark.linux_only("NVIDIA has forward compatibility only for Linux")

FLAG = "--forward-compat"
LINKS = "activation/compat"
CUDA_OF = {"470.256.02": "11.4", "535.104.05": "12.2", "545.23.08": "12.3", "550.54.14": "12.4"}
CUDA_OF |= {"580.95.05": "13.0", "595.45.04": "13.2"}
OLD, UPGRADED = "535.104.05", "580.95.05"
NOTE_12_4 = compat.note("12.4", [470, 525, 535, 550])
NOTE_13_0 = compat.note("13.0", [535, 550, 570, 580])


@pytest.fixture
def node(cudafetch, tmp_path):
    """Moves the user to a node with this kernel driver and these GPUs."""
    machine = Machine(tmp_path)

    def move(version=OLD, gpus="NVIDIA A100-SXM4-80GB:80", **settings):
        machine.kernel_module(version)
        shutil.rmtree(machine.path("/proc/driver/nvidia/gpus"), ignore_errors=True)
        for number, gpu in enumerate(gpus.split(",")):
            information = f"Model: \t\t {gpu.partition(':')[0]}\nIRQ:   \t\t 42\n"
            machine.write(f"/proc/driver/nvidia/gpus/0000:0{number}:00.0/information", information)
        cudafetch.use_driver(CUDA_OF[version], gpus=gpus, **settings)
        cudafetch.under = machine.enter()

    move()
    return move


def add_driver(mirror, label="12.4.1", version="550.54.15", note=NOTE_12_4):
    return mirror.add(label, "nvidia_driver", compat.whole_driver(version, note), version=version)


@pytest.fixture
def drivers(mirror):
    add_driver(mirror)
    add_driver(mirror, "13.0.2", "580.95.05", NOTE_13_0)
    return mirror


@pytest.fixture
def installed(cudafetch, drivers, node):
    cudafetch.install("12.4", FLAG)
    return cudafetch.prefix


def uses_compat(environment):
    """Whether the first libcuda.so.1 on the path is a compat library."""
    files = (f"{folder}/libcuda.so.1" for folder in entries(environment))
    return Path(next(filter(os.path.exists, files))).resolve().parent.name == "compat"


def words(text):
    return " ".join(text.split())


@pytest.mark.quick
def test_only_the_compat_libraries_of_a_whole_driver_are_installed(installed):
    assert sorted(os.listdir(installed / "compat")) == [
        "libcuda.so.1",
        "libcuda.so.550.54.15",
        "libnvidia-ptxjitcompiler.so.1",
        "libnvidia-ptxjitcompiler.so.550.54.15",
    ]
    assert (installed / "compat/libcuda.so.1").read_bytes().startswith(b"\x7fELF")
    assert not [name for name in snapshot(installed) if "nvidia-smi" in name or "-ml." in name]
    assert (installed / "share/doc/forward_compat/LICENSE").exists()


def test_the_small_package_is_preferred_and_jetson_s_is_not_taken(cudafetch, drivers):
    drivers.add("12.4.1", "cuda_compat", {"compat/libcuda.so.1.1": b""}, platform="linux-aarch64")
    members = compat.libraries("580.95.05", NOTE_13_0, "compat")
    drivers.add("13.0.2", "cuda_compat", members, version="580.95.05", variant="cuda13.0")
    for release, name in [("12.4", "/nvidia_driver-"), ("13.0", "/cuda_compat-")]:
        (package,) = (
            each
            for each in cudafetch.install(release, FLAG, "--json").json["artifacts"]
            if each["name"] == "forward_compat"
        )
        assert name in package["url"]


def test_a_release_without_a_driver_takes_it_from_the_drivers_manifests(cudafetch, mirror):
    mirror.cuda("13.5.0")
    for version in ("620.60.01", "620.70.06", "625.10"):
        members = compat.libraries(version, compat.note("13.5", [580]), "compat")
        options = {"product": "nvidia-driver", "version": version, "variant": "cuda13.5"}
        mirror.add(version, "cuda_compat", members, **options)
    cudafetch.install("13.5", FLAG, "--driver", UPGRADED)
    assert (cudafetch.prefix / "compat/libcuda.so.620.70.06").exists()


def test_a_conda_channel_s_package_is_found_by_its_driver_s_branch(cudafetch, tmp_path):
    channel = Channel(tmp_path / "channel").cuda("12.4.1")
    for version in ("550.54.14", "550.54.15", "560.35.03"):
        members = compat.libraries(version, NOTE_12_4, "cuda-compat")
        channel.package("cuda-compat-impl", version, members)
    cudafetch.install("12.4", FLAG, "--driver", OLD, "--from", channel)
    assert (cudafetch.prefix / "compat/libcuda.so.1").resolve().name == "libcuda.so.550.54.15"


def test_locks_and_mirrors_carry_it(cudafetch, drivers, node, tmp_path):
    lock, copy = tmp_path / "cuda.lock", tmp_path / "copy"
    cudafetch("lock", "12.4", FLAG, "-o", lock)
    cudafetch("mirror", copy, "12.4", FLAG)
    for number, how in enumerate([["--lock", lock], ["--lock", lock, FLAG], ["12.4", FLAG]]):
        prefix = tmp_path / f"prefix{number}"
        cudafetch.install(*how, "--from", copy, "--prefix", prefix)
        assert uses_compat(under_run(cudafetch, prefix))
    cudafetch("lock", "12.2", "-o", lock)
    assert "fixes the release" in cudafetch.install("--lock", lock, FLAG, expect=2).err


def test_no_set_includes_it_and_it_is_a_component(cudafetch, drivers):
    cudafetch.install("12.4", "--only", "full")
    assert not (cudafetch.prefix / "compat").exists()
    cudafetch.install("12.4", "--with", "forward-compat", "--driver", OLD)
    assert (cudafetch.prefix / "compat/libcuda.so.1").exists()


def test_a_refusal_offers_it_for_a_data_centre_gpu(cudafetch, drivers, node, tmp_path):
    error = words(cudafetch("12.4", "--with", "cufft", expect=3).err)
    assert f"cudafetch 12.4 --with cufft {FLAG} your A100-SXM4-80GB can run it through" in error
    (tmp_path / "node.json").write_text(cudafetch("detect", "--json").out)
    cudafetch.under = ()
    cudafetch.use_no_driver()
    assert FLAG in cudafetch("12.4", "--host", tmp_path / "node.json", expect=3).err


@pytest.mark.parametrize(
    ("version", "gpus"),
    [
        (OLD, "NVIDIA GeForce RTX 3090:86"),
        (OLD, "NVIDIA A100-PCIE-40GB:80,NVIDIA TITAN V:70"),
        (OLD, "NVIDIA RTX A6000:86"),
        ("545.23.08", "NVIDIA A100-PCIE-40GB:80"),
    ],
)
def test_a_refusal_does_not_offer_what_may_not_work(cudafetch, drivers, node, version, gpus):
    node(version, gpus)
    assert FLAG not in cudafetch("12.4", expect=3).err


def test_a_refusal_does_not_offer_what_the_source_lacks(cudafetch, mirror, node):
    assert FLAG not in cudafetch("12.4", expect=3).err
    refusal = cudafetch("12.4.1", FLAG, expect=2).err
    assert "has no forward-compat" in refusal and f"without {FLAG}" in refusal


@pytest.mark.parametrize(
    ("version", "gpus", "used"),
    [
        (OLD, "Tesla T4:75", True),
        ("470.256.02", "Tesla T4:75", True),
        ("545.23.08", "Tesla T4:75", False),
        ("550.54.14", "Tesla T4:75", False),
        (UPGRADED, "Tesla T4:75", False),
        (OLD, "NVIDIA GeForce RTX 3090:86", False),
    ],
)
def test_each_node_decides_for_itself(cudafetch, installed, node, version, gpus, used):
    saved = cudafetch.home / "saved.sh"
    saved.write_text(cudafetch("env", "--prefix", installed).out)
    (cudafetch.home / "module").write_text(
        cudafetch("env", "--prefix", installed, "--format", "modulefile").out
    )
    inherited = under_run(cudafetch, installed)
    node(version, gpus)
    assert uses_compat(under_run(cudafetch, installed)) == used
    for step in (source(installed, "activate"), source(cudafetch.home, "saved")):
        assert uses_compat(*Shell(cudafetch, "dash").run(step, LOOK, env=inherited)) == used
    load = modules("load", cudafetch.home / "module")
    assert uses_compat(*Shell(cudafetch, "bash", strict=False).run(load, LOOK)) == used
    for name in ("json", "github"):
        assert (LINKS in cudafetch("env", "--prefix", installed, "--format", name).out) == used
    static = cudafetch.shell('sh "$PREFIX/activation/static.sh" run printenv LD_LIBRARY_PATH')
    assert uses_compat({"LD_LIBRARY_PATH": static.out.strip()}) == used


@pytest.mark.parametrize("shell", ["bash", "fish", "tcsh"])
def test_each_shell_gets_it_and_loses_it_again(cudafetch, installed, shell):
    steps = [evaluate(cudafetch.binary, installed), LOOK, source(installed, "deactivate"), LOOK]
    assert list(map(uses_compat, Shell(cudafetch, shell).run(*steps))) == [True, False]


def test_a_geforce_beside_other_gpus_must_be_hidden(cudafetch, installed, node):
    node(gpus="Tesla T4:75,NVIDIA GeForce GT 1030:61")
    assert not uses_compat(under_run(cudafetch, installed))
    assert uses_compat(under_run(cudafetch, installed, {"CUDA_VISIBLE_DEVICES": "0"}))


@pytest.mark.parametrize("name", ["dotenv", "systemd", "docker"])
def test_a_stored_format_leaves_it_out_and_says_what_to_do(cudafetch, installed, name):
    result = cudafetch("env", "--prefix", installed, "--format", name)
    assert f"{installed}/lib64" in result.out
    assert LINKS not in result.out
    command = words(result.err).partition("through: ")[2]
    assert f"{LINKS}/535" in cudafetch.shell(f"{command} printenv LD_LIBRARY_PATH").out


def test_the_library_s_own_list_outranks_the_catalog(cudafetch, mirror, node):
    add_driver(mirror, note=compat.note("12.4", [470, 525, 550]))
    error = cudafetch.install("12.4", FLAG, expect=6).err
    assert "its own list has the branches 470, 525, and not 535" in error
    assert not snapshot(cudafetch.prefix)


def test_a_library_with_no_note_is_judged_by_the_catalog(cudafetch, mirror, node):
    add_driver(mirror, note=None)
    cudafetch.install("12.4", FLAG)
    assert sorted(os.listdir(cudafetch.prefix / LINKS)) == ["470", "525", "535"]


@pytest.mark.parametrize(
    ("note", "cause"),
    [
        (NOTE_12_4[:-9], "its note on forward compatibility"),
        (NOTE_12_4.replace(b'"format":1', b'"format":2'), "reads only format 1"),
        (NOTE_12_4.replace(b"535", b'"../x"'), "not a list of branches"),
        (compat.note("12.2", [470]), "it is for CUDA 12.2, not for CUDA 12.4"),
    ],
)
def test_a_note_that_makes_no_sense_stops_the_install(cudafetch, mirror, note, cause):
    add_driver(mirror, note=note)
    assert cause in words(cudafetch.install("12.4", FLAG, expect=6).err)
    assert not snapshot(cudafetch.prefix)


def test_a_later_install_keeps_it_until_only_leaves_it_out(cudafetch, installed, node, tmp_path):
    empty = tmp_path / "no-source"
    for again in ([], [FLAG]):
        assert not cudafetch.install(*again, "--from", empty, "--json").json["changed"]
    cudafetch.install("--with", "cufft")
    assert cudafetch.install("latest", "--json").json["release"] == "13.0.2"
    assert (installed / "compat/libcuda.so.580.95.05").exists()
    assert FLAG in cudafetch.install("--only", "nvcc", expect=3).err
    node(UPGRADED)
    assert "does not use the compat library here" in words(cudafetch.install().err)
    cudafetch.install("--only", "nvcc")
    assert not (installed / "compat").exists()
    assert "forward-compat" in cudafetch("rollback", "--prefix", installed).out
    assert "forward-compat" in cudafetch("list", "--prefix", installed).out
    node(OLD)
    assert uses_compat(under_run(cudafetch, installed))


def test_the_default_prefix_remembers_it_too(cudafetch, drivers, node):
    cudafetch("12.4", FLAG, "--no-verify")
    assert "forward-compat" in cudafetch("12.4", "--with", "cufft", "--no-verify").out


def test_a_prefix_remembers_its_hosts_kernel_drivers(cudafetch, drivers, node, tmp_path):
    node("470.256.02")
    (tmp_path / "old.json").write_text(cudafetch("detect", "--json").out)
    node(UPGRADED)
    cudafetch.install("12.4", FLAG, "--host", tmp_path / "old.json")
    assert not cudafetch.install("--json").json["changed"]
    assert "forward-compat" in cudafetch.install("--with", "cufft").out
    (host,) = json.loads((cudafetch.prefix / ".cudafetch/current/.recipe.json").read_text())[
        "hosts"
    ]
    assert json.loads(host)["driver"]["kernel_module"] == "470.256.02"


def test_an_open_shell_loses_a_library_that_no_longer_suits(cudafetch, drivers, node):
    node("470.256.02")
    cudafetch.install("12.4", FLAG)
    before = under_run(cudafetch, cudafetch.prefix)
    assert uses_compat(before)
    cudafetch.install("13.0", "--driver", OLD)
    assert not uses_compat(before)


def test_an_activated_prefix_does_not_pass_for_a_newer_driver(cudafetch, installed, tmp_path):
    activated = under_run(cudafetch, installed)
    assert cudafetch("detect", "--json", env=activated).json["driver"]["cuda"] == "12.2"
    cudafetch.install("12.4", "--prefix", tmp_path / "other", env=activated, expect=3)


def test_list_shows_what_it_brings_within_reach(cudafetch, drivers, node):
    node("470.256.02")
    releases = cudafetch("list", "--available", FLAG, "--json").json["releases"]
    assert [each["release"] for each in releases if not each["usable"]] == ["13.0.2"]
    assert "and not on 470" in releases[-1]["reason"]


def test_doctor_judges_by_the_library_that_programs_get(cudafetch, drivers, node):
    cudafetch.install("13.0", FLAG, "--only", "cublas")
    activated = under_run(cudafetch, cudafetch.prefix)
    assert Report(cudafetch, env=activated).ids == []
    cudafetch("doctor", "--fix", "libcufft.so.12", env=activated)
    assert (cudafetch.prefix / "lib64/libcufft.so.12").exists()
    node("595.45.04")
    stale = {
        **activated,
        **cudafetch.environment(),
        "LD_LIBRARY_PATH": activated["LD_LIBRARY_PATH"],
    }
    fix = Report(cudafetch, env=stale).only("driver-compat", "803", "on another node")
    cudafetch.shell(f'{fix}; "$CUDAFETCH" doctor', env=stale)


def test_doctor_says_to_activate_a_toolkit_that_needs_it(cudafetch, installed):
    report = Report(cudafetch, env={"PATH": f"{installed}/bin:{cudafetch.env['PATH']}"})
    fixes = {finding["id"]: finding["fix"] for finding in report.json["findings"]}
    assert fixes["toolkit-newer-minor"] == f". {installed}/activate.sh"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (803, "does not match the loaded kernel module 535.104.05"),
        (804, "only on data-centre GPUs"),
    ],
)
def test_a_library_that_does_not_start_fails_the_install(cudafetch, drivers, node, code, cause):
    node(gpus="NVIDIA RTX A4000:86", fail=f"compat={code}")
    arguments = ["12.4", FLAG, "--only", "cudart", "--prefix", cudafetch.prefix]
    error = words(cudafetch(*arguments, expect=6).err)
    assert "the compat library 550.54.15" in error
    assert cause in error
    assert f"cuInit: {code}" in error
    assert not snapshot(cudafetch.prefix)


def test_the_test_driver_refuses_as_a_compat_library_does(cudafetch, installed, node):
    for version, gpus, cause in [
        (OLD, "Tesla T4:75", ""),
        (UPGRADED, "Tesla T4:75", "803"),
        (OLD, "GeForce RTX 3090:86", "804"),
    ]:
        node(version, gpus)
        cudafetch.env["LD_LIBRARY_PATH"] = installed / "compat"
        (file,) = cudafetch("detect", "--json").json["driver"]["files"]
        assert f"cuInit: {cause}" in file["problem"] if cause else not file["problem"]


@pytest.mark.real_compiler
def test_the_kernel_runs_through_it_until_the_driver_changes(cudafetch, real_nvcc, node, tmp_path):
    extra = Mirror(tmp_path / "extra")
    add_driver(extra, real.label("13.0"), "580.95.05", NOTE_13_0)
    sources = ["--from", cudafetch.env["CUDAFETCH_FROM"], "--from", extra]
    result = cudafetch(*real_nvcc, *sources, FLAG, "--require-gpu")
    assert "PTX on NVIDIA A100-SXM4-80GB, through the compat library 580.95.05" in words(result.out)
    verify = ["verify", "--prefix", cudafetch.prefix, "--require-gpu"]
    assert "through the compat library" in words(cudafetch(*verify).out)
    node("595.45.04")
    assert "compat library" not in words(cudafetch(*verify).out)
    node("545.23.08")
    assert "the kernel driver is 545.23.08" in words(cudafetch(*verify, expect=3).err)


def test_the_library_is_dropped_only_once_the_driver_is_new_enough(cudafetch, installed, node):
    drop = ["drop", "forward-compat", "--prefix", installed, "--no-verify"]
    assert "CUDA 12.4 needs forward-compat here" in cudafetch(*drop, expect=3).err
    assert (installed / LINKS).exists()
    cudafetch(*drop, "--allow-newer-minor", "--dry-run")
    node(UPGRADED)
    cudafetch(*drop)
    assert not (installed / LINKS).exists()


def test_remembered_hosts_keep_the_library_until_others_are_given(cudafetch, installed, node):
    host = cudafetch.home / "node.json"
    host.write_text(cudafetch("detect", "--json").out)
    cudafetch.install("--host", host)
    node(UPGRADED)
    drop = ["drop", "forward-compat", "--prefix", installed, "--no-verify"]
    assert "--host FILE" in cudafetch(*drop, expect=3).err
    host.write_text(cudafetch("detect", "--json").out)
    cudafetch(*drop, "--host", host)


def test_a_locked_project_s_dry_run_keeps_the_library_too(cudafetch, drivers, node):
    (project := cudafetch.home / "project").mkdir()
    (project / "cudafetch.yaml").write_text("version: 12.4\nforward-compat: true\n")
    cudafetch("lock", cwd=project)
    cudafetch("drop", "forward-compat", "--dry-run", cwd=project, expect=3)


def test_a_geforce_is_offered_a_release_without_the_library(cudafetch, drivers, node):
    node(gpus="NVIDIA GeForce RTX 3090:86")
    offer = cudafetch("13.0", FLAG, expect=3).err.partition("try:")[2]
    assert offer.split()[:2] == ["cudafetch", "12.2"] and FLAG not in offer
