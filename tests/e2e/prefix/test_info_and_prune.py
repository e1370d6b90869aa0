"""What is installed, how large and why; and how to get the space back."""

import os
import shutil
from pathlib import Path

import pytest
from support.binaries.elf import put
from support.sources.archives import noise

pytestmark = pytest.mark.usefixtures("mirror", "unverified")
MEGABYTE = 1_000_000


def install_project(cudafetch, folder, text="version: 12.4\n"):
    put(folder / "cudafetch.yaml", text)
    return Path(cudafetch("install", "--json", cwd=folder).json["prefix"])


def used(folder):
    """Bytes, with each file counted once however many names it has."""
    files = [Path(top, name).lstat() for top, _, names in os.walk(folder) for name in names]
    return sum({each.st_ino: each.st_size for each in files}.values())


@pytest.mark.quick
def test_info_has_each_package_s_version_size_source_and_reason(cudafetch, mirror, server):
    mirror.add("12.4.1", "libcusparse", extra={"lib/big.bin": noise(MEGABYTE)})
    mirror.add("13.0.2", "libcublas", extra={"lib/big.bin": noise(2 * MEGABYTE)})
    cudafetch.install("13.0")
    cudafetch.install("12.4", "--with", "cusolver")
    info = cudafetch("info", "--json").json
    packages = {each["name"]: each for each in info["packages"]}
    assert packages["libcublas"]["for"] == ["cublas", "cusolver"]
    assert all(each["for"] and each["source"] == server.url for each in packages.values())
    assert packages["libcusparse"]["version"] == "12.4.1.1"
    assert packages["libcusparse"]["size"] // MEGABYTE == 1
    assert info["rollback"]["release"] == "13.0.2" and info["rollback"]["size"] // MEGABYTE == 2
    (listed,) = cudafetch("list", "--json").json["prefixes"]
    assert listed["size"] == info["size"] > MEGABYTE

    text = cudafetch("info").out
    assert "1.0 MB  for cusolver\n" in text and "Rollback: CUDA 13.0.2" in text


def test_info_works_without_the_cache_and_on_a_project_that_is_out_of_date(cudafetch):
    folder = cudafetch.home / "app"
    install_project(cudafetch, folder)
    put(folder / "cudafetch.yaml", "version: 11.8\n")
    shutil.rmtree(cudafetch.cache)
    info = cudafetch("info", "--json", cwd=folder).json
    assert info["release"] == "12.4.1" and info["packages"][0]["size"] is None
    assert not cudafetch.cache.exists()


@pytest.mark.quick
def test_prune_removes_the_toolkit_of_a_deleted_or_moved_project(cudafetch, mirror):
    mirror.add("11.8.0", "libcublas", extra={"lib/big.bin": noise(5 * MEGABYTE)})
    work = cudafetch.home / "work"
    deleted = install_project(cudafetch, work / "client/deleted", "version: 11.8\n")
    moved, kept = (install_project(cudafetch, work / name) for name in ("moved", "kept"))
    shutil.rmtree(work / "client")
    (work / "moved").rename(work / "elsewhere")
    (work / "kept/cudafetch.yaml").unlink()  # as on another branch

    before = used(cudafetch.home)
    planned = cudafetch("prune", "--dry-run", "--json").json
    assert used(cudafetch.home) == before
    assert cudafetch("prune", "--json").json == planned
    assert set(map(Path, planned["removed"])) == {deleted, moved}
    assert not deleted.exists() and not moved.exists() and kept.exists()
    assert planned["freed"] == pytest.approx(before - used(cudafetch.home), rel=0.05)
    assert cudafetch("prune").out == "Freed 0 B\n"


def test_prune_keeps_the_user_s_files(cudafetch):
    prefix = install_project(cudafetch, cudafetch.home / "app")
    put(prefix / "include/mine.h", "mine")
    shutil.rmtree(cudafetch.home / "app")
    result = cudafetch("prune")
    (kept,) = prefix.rglob("mine.h")
    assert kept.read_text() == "mine" and ".cudafetch/kept" in result.err


@pytest.mark.parametrize("place", ["", "app", "deep/app"])
@pytest.mark.parametrize("mount_point_stays", [True, False])
def test_a_project_on_a_disk_that_is_not_mounted_keeps_its_toolkit(
    cudafetch, mounts, place, mount_point_stays
):
    disk = put(cudafetch.home / "media/other-disk/file").parents[1] / "usb"
    mounts.disk(disk, "1m")
    put(mounts.view(disk / place / "cudafetch.yaml"), "version: 12.4\n")
    cudafetch("install", env={"CUDAFETCH_PROJECT": disk / place})
    mounts.run("umount", disk)
    if not mount_point_stays:
        disk.rmdir()
    assert cudafetch("prune", "--json").json["removed"] == []
    assert "is gone" not in cudafetch("list").out


def test_a_project_that_was_deleted_from_a_mounted_disk_is_gone(cudafetch, mounts):
    disk = cudafetch.home / "usb"
    mounts.disk(disk, "1m")
    put(mounts.view(disk / "app/cudafetch.yaml"), "version: 12.4\n")
    cudafetch("install", env={"CUDAFETCH_PROJECT": disk / "app"})
    shutil.rmtree(mounts.view(disk / "app"))
    mounts.disk(disk, "1m")  # another one, as each node has its own scratch disk
    assert cudafetch("prune", "--json").json["removed"] == []
    mounts.run("umount", disk)
    assert len(cudafetch("prune", "--json").json["removed"]) == 1


@pytest.mark.parametrize("has_neighbour", [True, False])
def test_with_no_record_of_its_disk_an_empty_folder_may_be_a_mount_point(cudafetch, has_neighbour):
    prefix = install_project(cudafetch, cudafetch.home / "work/app")
    (prefix / ".cudafetch/place").unlink()  # as an earlier cudafetch left it
    shutil.rmtree(cudafetch.home / "work/app")
    if has_neighbour:
        put(cudafetch.home / "work/other")
    result = cudafetch("prune")
    assert prefix.exists() == ("cudafetch remove --prefix" in result.err) != has_neighbour


def test_rollbacks_go_only_when_asked_and_only_where_asked(cudafetch, mirror):
    mirror.add("13.0.2", "libcublas", extra={"lib/big.bin": noise(3 * MEGABYTE)})
    other = ["--prefix", cudafetch.home / "other"]
    for words in ["13.0"], ["12.4"], ["11.8", *other], ["12.4", *other]:
        cudafetch.install(*words)
    assert cudafetch("prune", "--json").json["freed"] == 0

    pruned = cudafetch("prune", "--rollbacks", "--prefix", cudafetch.prefix, "--json").json
    assert len(pruned["rollbacks"]) == 1 and pruned["freed"] // MEGABYTE == 3
    assert "no earlier state" in cudafetch("rollback", "--prefix", cudafetch.prefix, expect=1).err
    assert not cudafetch.install("--json").json["changed"]
    cudafetch("rollback", *other)


@pytest.mark.parametrize("command", ["prune", "cache clean"])
def test_a_read_only_cache_is_named_with_a_way_on(cudafetch, mirror, mounts, command):
    cudafetch.install("12.4")
    cudafetch("remove", "--prefix", cudafetch.prefix)
    mounts.make_read_only(cudafetch.cache)
    refusal = cudafetch(*command.split(), expect=1).err
    assert "Read-only file system" in refusal and "where you may write to the cache" in refusal
