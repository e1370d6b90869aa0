"""NVIDIA's real driver libraries and stub, on a machine with no GPU."""

import pytest
from support import real
from support.run.runner import machine_has_driver

pytestmark = pytest.mark.skipif(machine_has_driver(), reason="this machine's driver is preferred")


@pytest.mark.parametrize(
    ("branch", "cuda"),
    [("470", "11.4"), ("535", "12.2"), ("575", "12.9"), ("590", "13.1"), ("595", "13.2")],
)
def test_a_real_driver_is_detected_behind_the_real_stub(cudafetch, branch, cuda):
    folder = real.driver(branch)
    cudafetch.use_driver_in(f"{real.driver('stub')}:{folder}")
    driver = cudafetch("detect", "--json").json["driver"]
    assert (driver["state"], driver["cuda"]) == ("idle", cuda)
    assert (folder / "libcuda.so.1").resolve().name == f"libcuda.so.{driver['version']}"
    assert [file["kind"] for file in driver["files"]] == ["stub", "driver"]
