"""`add`, `drop` and `upgrade` outside a project change what is named, and nothing else."""

import shutil

import pytest
from support import snapshot
from support.binaries.elf import put
from support.machines.environments import make_venv
from support.sources.channel import Channel
from support.sources.components import library

pytestmark = pytest.mark.usefixtures("mirror", "unverified")


def info(cudafetch, *words):
    return cudafetch("info", "--json", *words).json


def changes(result):
    return {each["name"]: (each["from"], each["to"]) for each in result.json["changes"]}


def patch_cublas(mirror, label):
    members = library("cublas", "12", [], label)
    mirror.add(label, "libcublas", members, product="cublas", variant="cuda12")


@pytest.mark.quick
def test_drop_undoes_add_and_needs_no_source(cudafetch, mirror):
    cudafetch.install("12.4.0")
    before = snapshot(cudafetch.prefix)
    added = cudafetch("add", "cufft", "curand", "--json")
    assert changes(added) == {name: (None, "12.4.0.1") for name in ("cufft", "nvjitlink", "curand")}
    assert (cudafetch.prefix / "lib64/libcufft.so.11").exists()
    assert "Nothing to change" in cudafetch("add", "libcufft").out

    shutil.rmtree(mirror.root)
    mirror.root.mkdir()
    assert "- cufft 12.4.0.1" in cudafetch("drop", "cufft,curand").out
    assert snapshot(cudafetch.prefix) == before


@pytest.mark.parametrize("words", ["add cufft", "drop cublas", "upgrade"])
def test_a_dry_run_tells_the_same_and_changes_nothing(cudafetch, words):
    cudafetch.install("12.4.0")
    before = snapshot(cudafetch.prefix)
    planned = changes(cudafetch(*words.split(), "--dry-run", "--json"))
    assert planned and snapshot(cudafetch.prefix) == before
    assert changes(cudafetch(*words.split(), "--json")) == planned
    cudafetch("rollback")
    assert snapshot(cudafetch.prefix) == before


def test_dropping_a_component_leaves_the_same_major_s_runtime_library(cudafetch):
    cudafetch.install("12.4", "--with", "cufft@12")
    before = snapshot(cudafetch.prefix)
    cudafetch("add", "cufft")
    assert snapshot(cudafetch.prefix) != before
    cudafetch("drop", "cufft")
    assert snapshot(cudafetch.prefix) == before
    assert "contradicts" not in cudafetch.install().err


def test_a_dry_run_says_how_much_the_cache_lacks(cudafetch):
    assert "to fetch" not in cudafetch.install("12.4", "--dry-run").out
    cudafetch.install("12.4")
    assert "in all, none of it to fetch" in cudafetch.install("12.4", "--dry-run").out
    assert "B of it to fetch" in cudafetch.install("12.4", "--with", "cufft", "--dry-run").out


def test_the_prefix_keeps_its_options(cudafetch):
    cudafetch.install("12.4", "--with", "cufft,curand", "--static", "--expose", "cufft,curand")
    cudafetch("drop", "cufft")
    cudafetch("add", "npp")
    kept = snapshot(cudafetch.prefix)
    cudafetch("remove")
    cudafetch.install("12.4", "--with", "curand,npp", "--static", "--expose", "curand")
    assert kept == snapshot(cudafetch.prefix)


def test_what_another_component_needs_stays(cudafetch):
    cudafetch.install("12.4", "--with", "cusolver")
    result = cudafetch("drop", "cublas")
    assert "cublas stays, for cusolver" in result.err and "Nothing" not in result.out
    assert "cublas" in changes(cudafetch("drop", "cusolver", "--json"))


@pytest.mark.parametrize(
    ("name", "cause", "offer"),
    [
        ("cusparse", "is there for cusolver", "drop cusolver"),
        ("cusolvr", "has no cusolvr", "drop cusolver"),
        ("cufft", "has no cufft", "drop cufft@11"),
        ("nvcc,cublas,cusolver,cufft@11", "with no component", "remove --prefix"),
    ],
)
def test_what_cannot_be_dropped(cudafetch, name, cause, offer):
    cudafetch.install("12.4", "--with", "cusolver,cufft@11")
    error = cudafetch("drop", name, "--json", expect=2).json["error"]
    assert cause in error["message"] and error["hint"].startswith(f"cudafetch {offer}")


def test_one_of_two_versions_of_cudnn_is_dropped(cudafetch, mirror):
    mirror.cudnn("8.9.7").cudnn("9.10.2")
    cudafetch.install("13.0", "--with", "cudnn=8@12,cudnn=9@12")
    cudafetch("drop", "cudnn=8@12")
    names = {path.name for path in (cudafetch.prefix / "lib64").iterdir()}
    assert "libcudnn.so.9" in names and "libcudnn.so.8" not in names


def test_a_version_picks_among_several_prefixes(cudafetch):
    cudafetch("11.8")
    cudafetch("12.4")
    assert "several prefixes" in cudafetch("add", "cufft", expect=2).err
    cudafetch("add", "11.8", "cufft")
    assert "cufft" in info(cudafetch, "11.8")["components"]
    assert "cufft" not in info(cudafetch, "12.4")["components"]


def test_with_nothing_installed_add_offers_an_install(cudafetch):
    assert "try:  cudafetch install --with cufft\n" in cudafetch("add", "cufft", expect=2).err


def test_an_active_environment_gets_a_toolkit_of_its_own(cudafetch):
    cudafetch.install("12.4")
    venv = cudafetch.env["VIRTUAL_ENV"] = make_venv(cudafetch.home / "venv")
    assert cudafetch("add", "cufft", "--json").json["prefix"].endswith("venv/opt/cuda")
    assert (venv / "opt/cuda/include/cufft.h").exists()
    assert not (cudafetch.prefix / "include/cufft.h").exists()


def test_a_prefix_of_libraries_gets_no_compiler_unasked(cudafetch):
    cudafetch.install("--only", "cublas@11")
    cudafetch("add", "cufft@11")
    cudafetch("upgrade")
    assert info(cudafetch)["components"] == ["cublas@11", "cufft@11"]


def test_upgrade_stays_in_the_minor_and_takes_the_newest_of_the_rest(cudafetch, mirror):
    mirror.cudnn("9.1.0")
    cudafetch.install("12.4.0", "--with", "cudnn")
    assert changes(cudafetch("upgrade", "--json"))["CUDA"] == ("12.4.0", "12.4.1")

    mirror.cudnn("9.10.2")
    patch_cublas(mirror, "12.4.6")
    assert changes(cudafetch("add", "curand", "--json")) == {"curand": (None, "12.4.1.1")}
    assert changes(cudafetch("upgrade", "--json")) == {
        "cublas": ("12.4.1.1", "12.4.6.1"),
        "cudnn": ("9.1.0.1", "9.10.2.1"),
    }
    assert "Nothing to change" in cudafetch("upgrade").out


@pytest.mark.parametrize(("spec", "version"), [("cudnn", "9.10.2.1"), ("cudnn=8", "8.9.7.1")])
def test_upgrade_keeps_to_a_version_that_was_named(cudafetch, mirror, spec, version):
    mirror.cudnn("8.9.0")
    cudafetch.install("12.4", "--with", spec)
    mirror.cudnn("8.9.7").cudnn("9.10.2")
    result = cudafetch("upgrade", "--json")
    assert changes(result) == {"cudnn": ("8.9.0.1", version)}
    assert ("cudnn=8 keeps that" in result.err) == (spec == "cudnn")


def test_upgrade_never_goes_back_to_what_a_stale_source_has(cudafetch, mirror, tmp_path):
    stale = mirror.copy(tmp_path / "stale").cudnn("9.1.0")
    stale.manifest("12.4.1").unlink()
    mirror.cudnn("9.10.2")
    cudafetch.install("12.4", "--with", "cudnn")
    assert changes(cudafetch("upgrade", "--from", stale, "--json")) == {}


def test_upgrade_keeps_a_patch_that_is_newer_than_the_update_s(cudafetch, mirror, tmp_path):
    plain = mirror.copy(tmp_path / "plain")
    patch_cublas(mirror, "12.4.6")
    cudafetch.install("12.4.0")
    changed = changes(cudafetch("upgrade", "--from", plain, "--json"))
    assert "CUDA" in changed and "cublas" not in changed


def test_upgrade_does_not_swap_a_package_for_the_same_version(cudafetch, tmp_path):
    cudafetch.install("12.4", "--only", "cublas", "--from", Channel(tmp_path / "c").cuda("12.4.1"))
    assert not cudafetch("upgrade", "--json").json["changed"]


def test_a_new_prefix_follows_the_user_s_settings(cudafetch):
    put(cudafetch.home / ".config/cudafetch/config.yaml", "no-verify: true\nversion: 11.8\n")
    out = cudafetch("add", "cufft", "--prefix", cudafetch.prefix).out
    assert "CUDA 11.8.0 (nvcc, cublas, cufft)" in out and "To activate it" in out
