"""cudafetch built for ARM, with NVIDIA's ARM compiler, as a user who is not root."""

import shutil

import pytest
from support import CHECKOUT, real
from support.machines.arm import BUILD, ArmUser, cross_make


@pytest.fixture(scope="module")
def arm():
    user = ArmUser()
    user.use_driver("13.0", gpus="GH200:90")
    yield user
    user.close()


@pytest.fixture(scope="module")
def report(arm):
    wheels = real.wheels("13.0", "nvcc", platform="manylinux2014_aarch64")
    arm.use_source(shutil.copytree(wheels, arm.folder / "wheels"))
    return arm("install", "--only", "nvcc", "--prefix", arm.prefix, "--json", timeout=1800).json


def test_the_unit_tests_pass():
    assert "PASSED" in cross_make("units")


def test_it_is_an_arm_server_and_we_are_not_root(arm):
    assert arm.shell("uname -m; id -u").out == "aarch64\n1000\n"
    host = arm("detect", "--json").json
    assert (host["platform"], host["driver"]["cuda"]) == ("arm-server", "13.0")
    assert (CHECKOUT / BUILD / "share/man/man1/cudafetch.1").read_text().count("cudafetch") > 10


def test_the_real_compiler_installs_and_verifies(arm, report):
    assert {report["verify"][step] for step in ("libraries", "compile", "link", "run")} == {
        "passed"
    }
    assert "launch cubin sm_90" in arm.driver_calls()


def test_the_prefix_has_an_engine_for_arm_and_activates(arm, report):
    (engine,) = (arm.prefix / ".cudafetch/current").rglob("engine")
    assert engine.read_bytes()[18:20] == b"\xb7\x00"  # EM_AARCH64
    script = '. "$PREFIX/activate.sh"; command -v nvcc; nvcc --version'
    path, banner = arm.shell(script).out.split("\n", 1)
    assert path == f"{arm.prefix}/bin/nvcc"
    assert "release 13.0" in banner
    assert arm("doctor", "--prefix", arm.prefix, "--json").json["findings"] == []
