"""NVIDIA's real driver libraries, which tell their version with no GPU and no kernel module."""

import pytest
from support import real
from support.run.runner import machine_has_driver


@pytest.mark.parametrize(
    ("driver", "ceiling", "release", "needed"),
    [("470", "11.4", "11.8", "520.61"), ("535", "12.2", "12.4", "550.54")],
)
def test_a_release_too_new_is_refused(cudafetch, server, mirror, driver, ceiling, release, needed):
    mirror.cuda("11.4.4")
    cudafetch.use_driver_in(real.driver(driver))
    error = cudafetch(release, expect=3).err
    assert f"driver {driver}." in error
    assert needed in error
    assert f"cudafetch {ceiling}" in error
    assert not server.asked()


@pytest.mark.parametrize(
    ("driver", "release"),
    [("535", "12.2.2"), ("575", "12.4.1"), ("590", "13.0.2"), ("595", "13.0.2")],
)
def test_the_newest_release_that_fits_is_picked(cudafetch, mirror, driver, release):
    cudafetch.use_driver_in(real.driver(driver))
    assert cudafetch.install("--dry-run", "--json").json["release"] == release


@pytest.mark.skipif(machine_has_driver(), reason="this machine's driver lies behind the stub")
def test_the_stub_is_no_driver(cudafetch, mirror):
    cudafetch.use_driver_in(real.driver("stub"))
    assert "driver" in cudafetch.install(expect=2).err
    assert cudafetch.install("13.0", "--json").json["release"] == "13.0.2"
