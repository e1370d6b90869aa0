"""Many kills, and many installs at once."""

import random
import shutil
import signal
import time
from collections import Counter

import pytest
from support import CHECKOUT, Fault
from support.sources.server import ARCHIVES
from support.sources.upgrade import LARGE, NEW, OLD


@pytest.mark.parametrize("before", [None, OLD], ids=["install", "upgrade"])
def test_two_hundred_kills_each_leave_a_whole_prefix_or_none(cudafetch, origin, releases, before):
    def start():
        """Every other run has a full store, so that the prefix's short phase gets its share."""
        shutil.rmtree(cudafetch.prefix, ignore_errors=True)
        if not warm:
            shutil.rmtree(cudafetch.cache, ignore_errors=True)
        if before:
            cudafetch.install(before)
        return cudafetch.start_install(NEW), time.monotonic()

    duration = {}
    for warm in (False, True):
        install, began = start()
        install.popen.wait()
        duration[warm] = time.monotonic() - began
        install.wait()

    moments, left = random.Random(20), Counter()
    while left.total() < 200:
        warm = left.total() % 2 == 1
        install, _ = start()
        time.sleep(moments.uniform(0, duration[warm]))
        install.signal()
        code = install.wait(None).code
        assert code in (0, -signal.SIGKILL)
        held = releases.held_by(cudafetch.prefix)
        assert held in (before, NEW)
        if code:
            left[held] += 1
        cudafetch.install(NEW)
        assert releases.held_by(cudafetch.prefix) == NEW
    print("the kills left", left)
    cudafetch("cache", "verify")


@pytest.fixture(params=["plain", "ThreadSanitizer"])
def build(request, cudafetch):
    if request.param == "ThreadSanitizer":
        cudafetch.binary = CHECKOUT / "build/tsan/cudafetch"
        # gcc 12's ThreadSanitizer cannot start under new kernels' wider address randomisation.
        cudafetch.under = ["setarch", "--addr-no-randomize"]


@pytest.mark.usefixtures("build")
def test_sixty_four_installs_at_once_download_each_archive_once(cudafetch, origin, releases):
    origin.inject("cublas", Fault(rate=LARGE // 2), times=None)
    prefixes = [cudafetch.home / f"cuda{number}" for number in range(64)]
    for install in [cudafetch.start_install(NEW, "--prefix", prefix) for prefix in prefixes]:
        install.wait()
    assert {releases.held_by(prefix) for prefix in prefixes} == {NEW}
    for path in {request.path for request in origin.asked()}:
        sent = sum(request.sent for request in origin.requests if request.path == path)
        assert sent == (releases.root / path.lstrip("/")).stat().st_size, path


@pytest.mark.usefixtures("build")
@pytest.mark.parametrize("ranges", [True, False])
def test_one_install_meets_fault_after_fault(cudafetch, origin, releases, ranges):
    origin.ranges = ranges
    origin.inject(r"cudart", Fault(status=503))
    origin.inject(r"nvcc", Fault(cut_at=100))
    for fault in (Fault(cut_at=LARGE // 3), Fault(flip_at=LARGE // 2), Fault(cut_at=LARGE // 2)):
        origin.inject("cublas", fault)
    cudafetch.install(NEW)
    assert releases.held_by(cudafetch.prefix) == NEW


@pytest.mark.usefixtures("build")
def test_one_failure_stops_the_other_downloads(cudafetch, origin, releases):
    origin.inject("cublas", Fault(rate=LARGE // 100), times=None)
    origin.inject(f"nvcc.*{ARCHIVES}", Fault(status=404), times=None)
    cudafetch.install(NEW, expect=4)
    assert origin.sent() < LARGE // 2
    assert releases.held_by(cudafetch.prefix) is None
