"""Kills, full disks, rivals and damage: the prefix is the old one or the new one, whole."""

import itertools
import os
import re
import signal

import pytest
from support import Fault, snapshot, wait_until
from support.machines.machine import UNPRIVILEGED
from support.sources.upgrade import LARGE, NEW, OLD

FIRST_OR_UPGRADE = pytest.mark.parametrize("before", [None, OLD], ids=["first", "upgrade"])


def assert_states_the_space(error):
    assert len(re.findall(r"\d ?(?:[kMG]i?)?B\b|\d bytes", error)) >= 2
    assert "need" in error
    assert "free" in error


def stored(cudafetch, releases, name):
    (path,) = cudafetch.cache.glob(f"v1/trees/{releases.cublas.sha256}-*/files/**/{name}")
    return path


@FIRST_OR_UPGRADE
@pytest.mark.parametrize(
    "moment",
    ["date */staging/*/padding.bin", "*link */generations/*/padding.bin"],
    ids=["extracting", "linking"],
)
def test_an_install_that_is_killed_changes_nothing(
    cudafetch, origin, releases, faulty_libc, before, moment
):
    if before:
        cudafetch.install(before)
    cudafetch.install(NEW, env=faulty_libc(kill_at=moment), expect=-signal.SIGKILL)
    assert releases.held_by(cudafetch.prefix) == before
    cudafetch.install(NEW)
    assert releases.held_by(cudafetch.prefix) == NEW


@FIRST_OR_UPGRADE
@pytest.mark.quick
def test_a_kill_before_each_step_of_the_switch(cudafetch, origin, releases, faulty_libc, before):
    for step in itertools.count():
        cudafetch.prefix = cudafetch.home / f"cuda{step}"
        if before:
            cudafetch.install(before)
        fault = faulty_libc(kill_at=f"rename {cudafetch.prefix}*", kill_skip=step)
        if cudafetch.install(NEW, env=fault, expect=None).code != -signal.SIGKILL:
            break
        assert releases.held_by(cudafetch.prefix) in (before, NEW)
        cudafetch.install(NEW)
        assert releases.held_by(cudafetch.prefix) == NEW
    assert step > 0 and releases.held_by(cudafetch.prefix) == NEW


@FIRST_OR_UPGRADE
@pytest.mark.parametrize("full", ["cache", "prefix"])
def test_a_disk_that_is_too_small(cudafetch, origin, releases, mounts, before, full):
    disk = cudafetch.home / "disk"
    mounts.disk(disk, "1g")
    if full == "cache":
        cudafetch.env["CUDAFETCH_CACHE"] = disk / "cache"
    else:
        cudafetch.prefix = disk / "cuda"
    if before:
        cudafetch.install(before)
    mounts.resize(disk, "4m")

    error = cudafetch.install(NEW, expect=1).err
    assert str(disk) in error
    assert_states_the_space(error)
    assert releases.held_by(cudafetch.prefix, mounts.view(cudafetch.prefix)) == before
    if full == "cache":
        assert not origin.asked(re.escape(releases.cublas.location))

    mounts.resize(disk, "1g")
    cudafetch.install(NEW)
    assert releases.held_by(cudafetch.prefix, mounts.view(cudafetch.prefix)) == NEW


def test_a_disk_that_fills_during_the_download(cudafetch, origin, releases, mounts):
    mounts.disk(cudafetch.cache, "1g")
    cudafetch.install(OLD)
    origin.inject(re.escape(releases.cublas.location), Fault(stall_at=1000))
    install = cudafetch.start_install(NEW)
    assert origin.stalled.wait(60)
    mounts.resize(cudafetch.cache, "4m")
    origin.resume()

    assert_states_the_space(install.wait(1).err)
    assert releases.held_by(cudafetch.prefix) == OLD
    mounts.resize(cudafetch.cache, "1g")
    cudafetch.install(NEW)
    assert releases.held_by(cudafetch.prefix) == NEW


def install_at_once(cudafetch, origin, releases, prefixes, **options):
    """Slows the download, so that the installs overlap."""
    origin.inject(re.escape(releases.cublas.location), Fault(rate=2 * LARGE), times=None)
    for install in [cudafetch.start_install(NEW, "--prefix", p, **options) for p in prefixes]:
        install.wait()
    assert {releases.held_by(prefix) for prefix in prefixes} == {NEW}


def test_four_prefixes_at_once_share_one_download(cudafetch, origin, releases):
    install_at_once(cudafetch, origin, releases, [cudafetch.home / name for name in "abcd"])
    assert origin.sent(re.escape(releases.cublas.location)) == releases.cublas.size


def test_two_installs_into_one_prefix(cudafetch, origin, releases):
    install_at_once(cudafetch, origin, releases, [cudafetch.prefix] * 2)


def test_two_releases_into_one_prefix_leave_one_of_them(cudafetch, origin, releases):
    for install in [cudafetch.start_install(label) for label in (OLD, NEW, OLD, NEW)]:
        install.wait()
    assert releases.held_by(cudafetch.prefix) in (OLD, NEW)


@pytest.mark.parametrize("names", ["abcd", "aaaa"], ids=["four prefixes", "one prefix"])
def test_installs_at_once_where_locks_fail(cudafetch, origin, releases, faulty_libc, names):
    prefixes = [cudafetch.home / name for name in names]
    install_at_once(cudafetch, origin, releases, prefixes, env=faulty_libc(locks=1))
    cudafetch("cache", "verify")


def test_a_killed_install_does_not_block_one_that_waits_for_it(cudafetch, origin, releases):
    origin.inject(re.escape(releases.cublas.location), Fault(stall_at=LARGE // 2))
    first = cudafetch.start_install(NEW)
    assert origin.stalled.wait(60)
    asked = len(origin.requests)
    second = cudafetch.start_install(NEW, "--prefix", cudafetch.home / "second")
    wait_until(lambda: len(origin.requests) > asked)
    first.signal()
    second.wait()
    assert releases.held_by(cudafetch.home / "second") == NEW


@pytest.mark.parametrize("damage", ["truncated", "edited", "deleted"])
def test_a_damaged_file_in_the_store_is_fetched_again(cudafetch, origin, releases, damage):
    cudafetch.install(NEW)
    path = stored(cudafetch, releases, "padding.bin")
    path.chmod(0o644)
    if damage == "truncated":
        os.truncate(path, 1000)
    elif damage == "edited":
        path.write_bytes(bytes(LARGE))
    else:
        path.unlink()

    cudafetch.install(NEW, "--prefix", cudafetch.home / "second")
    assert releases.held_by(cudafetch.home / "second") == NEW
    cudafetch.install(NEW)
    assert releases.held_by(cudafetch.prefix) == NEW


def test_a_partial_download_of_garbage_does_no_harm(cudafetch, origin, releases):
    part = cudafetch.cache / f"v1/downloads/{releases.cublas.sha256}.part"
    part.parent.mkdir(parents=True)
    part.write_bytes(b"garbage" * 1000)
    cudafetch.install(NEW)
    assert releases.held_by(cudafetch.prefix) == NEW


def test_a_read_only_store_serves_what_it_has_and_the_rest_is_fetched(
    cudafetch, origin, releases, mounts
):
    cudafetch.install(OLD, "--prefix", cudafetch.home / "first")
    mounts.make_read_only(cudafetch.cache)
    origin.requests.clear()
    cudafetch.install(OLD)
    assert not origin.asked()
    assert releases.held_by(cudafetch.prefix) == OLD
    cudafetch.install(NEW)
    assert releases.held_by(cudafetch.prefix) == NEW


def test_a_user_without_root_installs_upgrades_and_removes(cudafetch, origin, releases, mounts):
    cudafetch.under = [*mounts.enter, *UNPRIVILEGED]
    for label in (OLD, NEW, OLD):
        cudafetch.install(label)
        assert releases.held_by(cudafetch.prefix) == label
    cudafetch("remove", "--prefix", cudafetch.prefix)
    cudafetch("cache", "clean")
    assert not cudafetch.prefix.exists()
    assert not list(cudafetch.cache.glob("v1/trees/*"))


def test_a_prefix_that_the_user_may_not_write_fails_early(cudafetch, origin, mounts):
    cudafetch.under = [*mounts.enter, *UNPRIVILEGED]
    (cudafetch.home / "opt").mkdir(mode=0o555)
    cudafetch.prefix = cudafetch.home / "opt/cuda"
    result = cudafetch.install(NEW, expect=1)
    assert "--prefix" in result.err
    assert not origin.asked()


@pytest.mark.real_compiler
@pytest.mark.parametrize(("size", "options"), [("1g", "noexec"), ("4k", "exec")])
def test_verification_needs_no_usable_tmp(cudafetch, real_nvcc, mounts, size, options):
    mounts.disk(cudafetch.env["TMPDIR"], size, options)
    cudafetch.use_driver("13.0")
    assert cudafetch(*real_nvcc, "--json").json["verify"]["run"] == "passed"


@pytest.mark.real_compiler
def test_a_read_only_prefix_verifies(cudafetch, real_nvcc, mounts, shared_store):
    cudafetch(*real_nvcc, "--no-verify")
    for folder in (cudafetch.prefix, shared_store, cudafetch.home):
        mounts.make_read_only(folder)
    cudafetch.use_driver("13.0")
    cudafetch("verify", "--prefix", cudafetch.prefix, "--require-gpu")
    assert not snapshot(cudafetch.env["TMPDIR"])
