"""One plan draws on several sources, and what a prefix holds is never swapped for a poorer copy."""

import json
import re
import shutil

import pytest
from support import Fault, Mirror, Wheelhouse, snapshot
from support.binaries.elf import put
from support.sources.channel import SUBDIR, Channel
from support.sources.components import compiler_set, library
from support.sources.upgrade import KINDS

MATH = "include/crt/math_functions.h"


def kinds(result):
    return {artifact["part"]: artifact["kind"] for artifact in result.json["artifacts"]}


def host(cudafetch, **facts):
    facts = {"format": 1, "platform": "x86-64", "driver": {"state": "absent"}} | facts
    return put(cudafetch.home / "node.json", json.dumps(facts))


@pytest.fixture
def bundle(cudafetch, serve, tmp_path):
    server = serve(Channel(tmp_path / "channel").bundle("11.8.0"))
    cudafetch.use_source(server)
    return server


@pytest.mark.quick
def test_an_archive_that_holds_several_packages_is_copied_once(cudafetch, bundle):
    size = next((bundle.root / SUBDIR).glob("*.conda")).stat().st_size
    made = cudafetch("mirror", "usb", "11.8", "--only", "runtime")
    assert len(bundle.asked()) == 1
    assert "Fetching 1 archive," in made.err
    plan = cudafetch.install("11.8", "--only", "runtime", "--dry-run").out
    assert re.search(rf"^{size // 1000}(\.\d)? kB in all", plan, re.M)


def test_two_packages_of_one_archive_have_two_keys(cudafetch, bundle):
    plans = [cudafetch.install("11.8", "--only", name, "--json") for name in ("cublas", "cufft")]
    assert plans[0].json["key"] != plans[1].json["key"]


@pytest.mark.parametrize("again", [["--with", "cufft"], ["12.4", "--with", "cufft"], []])
@pytest.mark.linux_only("its hosts run Linux")
def test_a_prefix_remembers_the_glibc_of_its_hosts(cudafetch, mirror, again):
    mirror.add("12.4.1", "cuda_nvcc", extra={MATH: "double rsqrt(double x);\n"})
    cudafetch.install("12.4", "--host", host(cudafetch, glibc="2.42"))
    patched = (cudafetch.prefix / MATH).read_text()
    assert cudafetch.install(*again, "--json").json["changed"] == bool(again)
    assert (cudafetch.prefix / MATH).read_text() == patched != "double rsqrt(double x);\n"


@pytest.mark.linux_only("its hosts run Linux")
def test_a_prefix_remembers_the_gpus_and_platform_of_its_hosts(cudafetch, tmp_path):
    source = Mirror(tmp_path / "arm").cuda("12.4.1", platforms=["linux-sbsa"])
    for label in ("9.10.2", "9.12.0"):
        members = library("cudnn", "9", [], label)
        source.add(
            label, "cudnn", members, product="cudnn", variant="cuda12", platform="linux-sbsa"
        )
    cudafetch.use_source(source)
    facts = {"driver": {"state": "working", "cuda": "12.4"}, "gpus": [{"name": "V100", "sm": 70}]}
    cudafetch.install("--host", host(cudafetch, platform="arm-server", **facts))
    (cudafetch.home / "node.json").unlink()

    added = cudafetch.install("--with", "cudnn", "--json").json
    assert added["platform"] == "arm-server" and added["artifacts"][-1]["version"] == "9.10.2.1"


@pytest.mark.linux_only("its hosts run Linux")
def test_hosts_are_remembered_and_forgotten_though_no_package_changes(cudafetch, mirror):
    old = ["--host", host(cudafetch, glibc="2.17", driver={"state": "working", "cuda": "12.4"})]
    receipt = cudafetch.generation / ".recipe.json"
    cudafetch.install("12.4")
    cudafetch.install("12.4", *old)
    assert "2.17" in json.loads(receipt.read_text())["hosts"][0]
    assert "no longer plans for its --host" in cudafetch.install("12.4", "--gpu", "8.6").err
    assert "hosts" not in json.loads(receipt.read_text())


@pytest.mark.linux_only("its hosts run Linux")
def test_another_release_must_suit_the_hosts_until_others_are_given(cudafetch, mirror):
    cudafetch.install(
        "11.8", "--host", host(cudafetch, driver={"state": "working", "cuda": "12.2"})
    )
    assert cudafetch.install("latest", "--json").json["release"] == "12.2.2"
    assert "Plans for: 1 host " in cudafetch("info", "--prefix", cudafetch.prefix).out
    refusal = cudafetch.install("13.0", expect=3).err
    assert "a host of this prefix" in refusal and "--host FILE" in refusal
    cudafetch("mirror", "usb", "13.0", "--prefix", cudafetch.prefix)
    upgraded = host(cudafetch, driver={"state": "working", "cuda": "13.0"})
    assert cudafetch.install("13.0", "--host", upgraded, "--json").json["release"] == "13.0.2"


@pytest.fixture(params=["wheels", "conda"])
def two_glibcs(request, cudafetch, tmp_path):
    """cuDNN 9.1 for glibc 2.17, and 9.8 for 2.27."""
    source = KINDS[request.param](tmp_path / "source").cuda("12.4.1")
    for version, minor in (("9.1.0.70", 17), ("9.8.0.87", 27)):
        files = {"lib/libcudnn.so.9": version}
        if request.param == "wheels":
            members = {f"nvidia/cudnn/{name}": content for name, content in files.items()}
            source.wheel(
                "nvidia-cudnn-cu12", version, members, tag=f"py3-none-manylinux_2_{minor}_x86_64"
            )
        else:
            source.package(
                "cudnn", version, files, ["cuda-version >=12,<13", f"__glibc >=2.{minor},<3.0.a0"]
            )
    cudafetch.use_source(source)


@pytest.mark.parametrize(("glibc", "version"), [("2.17", "9.1.0.70"), ("2.27", "9.8.0.87")])
@pytest.mark.linux_only("its hosts run Linux")
def test_the_build_that_loads_on_the_host_s_glibc(cudafetch, two_glibcs, glibc, version):
    cudafetch.install("12.4", "--only", "cudnn", "--host", host(cudafetch, glibc=glibc))
    assert (cudafetch.prefix / "lib64/libcudnn.so.9").read_text() == version


@pytest.mark.linux_only("its hosts run Linux")
def test_a_build_that_cannot_load_is_refused(cudafetch, two_glibcs):
    arguments = ["12.4", "--only", "cudnn=9.8", "--host", host(cudafetch, glibc="2.17")]
    assert "loads on glibc 2.17" in cudafetch.install(*arguments, expect=3).err


@pytest.mark.parametrize("version", [[], ["12.4"], ["12.4.1"]])
@pytest.mark.parametrize("pins", [True, False])
def test_wheels_do_not_replace_the_runtime_that_nvcc_needs(
    cudafetch, mirror, tmp_path, version, pins
):
    cudafetch.install("12.4", "--only", "nvcc")
    before = snapshot(cudafetch.prefix / "lib64")
    wheels = Wheelhouse(tmp_path / "wheels")
    if pins:
        wheels.cuda("12.4.1", ["libcublas"])
    wheels.add("12.4.1", "libcublas")
    wheels.add("12.4.1", "cuda_cudart", {"lib/libcudart.so.12": "no libcudadevrt.a"})

    added = kinds(cudafetch.install(*version, "--with", "cublas", "--from", wheels, "--json"))
    assert (added["cuda_cudart"], added["libcublas"]) == ("redist", "wheel")
    assert before.items() <= snapshot(cudafetch.prefix / "lib64").items()


def test_naming_the_release_takes_a_more_complete_copy(cudafetch, mirror, tmp_path):
    cudafetch.install("13.0", "--from", Wheelhouse(tmp_path / "wheels").cuda("13.0.2"))
    assert set(kinds(cudafetch.install("13.0", "--json")).values()) == {"redist"}


@pytest.mark.parametrize("second", KINDS)
@pytest.mark.parametrize("first", KINDS)
def test_the_compiler_from_one_source_and_cublas_from_another(
    cudafetch, serve, tmp_path, first, second
):
    compiler = KINDS[first](tmp_path / "compiler").cuda("13.0.2", compiler_set("13.0.2"))
    libraries = KINDS[second](tmp_path / "libraries").cuda("13.0.2", ["cuda_cudart", "libcublas"])
    sources = [f"--from={serve(source).url}" for source in (libraries, compiler)]
    chosen = cudafetch.install("13.0", *sources, "--json").json["artifacts"]

    def origins(part):
        return {
            f"--from={each['url']}".startswith(sources[0] + "/")
            for each in chosen
            if each["part"] == part
        }

    assert origins("libcublas") == {True}
    assert origins("cuda_nvcc") == origins("cuda_cudart") == {False}
    cudafetch("lock", "13.0", *sources)
    cudafetch.install("--lock", "cudafetch.lock", *sources, "--prefix=again", "--cache=empty")
    assert (cudafetch.home / "again/lib64/libcublas.so.13").exists()


def test_a_source_may_have_nothing_but_cudnn(cudafetch, mirror, tmp_path):
    other = Mirror(tmp_path / "other").cudnn("9.10.2")
    cudafetch.install("12.4", "--with", "cudnn", "--from", mirror, "--from", other)
    assert (cudafetch.prefix / "lib64/libcudnn.so.9").exists()


@pytest.mark.parametrize("what", ["redist/$", "redistrib_12.4.1", "libcublas-"])
@pytest.mark.parametrize(
    "fault", [Fault(status=404), Fault(status=401), Fault(status=410)], ids=str
)
def test_the_next_source_serves_whichever_step_fails(cudafetch, mirror, serve, what, fault):
    failing, sound = serve(mirror), serve(mirror)
    failing.inject(what, fault, times=None)
    result = cudafetch.install("12.4", "--from", failing.url, "--from", sound.url, "--json")
    assert result.json["release"] == "12.4.1"


def test_a_new_cudafetch_leaves_a_prefix_and_its_way_back_alone(cudafetch, mirror, tmp_path):
    cudafetch.install("11.8")
    cudafetch.install("12.4", "--with", "cuda_nvtx")
    version = cudafetch("--version").out.split()[1].encode()
    newer = shutil.copy(cudafetch.binary, tmp_path / "cudafetch")
    newer.write_bytes(newer.read_bytes().replace(version + b"\0", b"9" + version[1:] + b"\0"))
    cudafetch.binary = newer

    assert cudafetch.install("12.4", "--json").json["changed"] is False
    assert cudafetch("rollback", "--json").json["release"] == "11.8.0"
    cudafetch.install("--with", "cufft")
    assert '"cudafetch": "9' in (cudafetch.generation / ".recipe.json").read_text()
