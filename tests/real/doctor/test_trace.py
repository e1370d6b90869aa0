"""doctor --trace on real programs, on a machine with a driver and no toolkit."""

import pytest
from support.downloads import consumers
from support.machines.make_believe import MULTIARCH, Machine
from support.run.doctor import Report

ONNX = """
import onnxruntime, onnxruntime.datasets
model = onnxruntime.datasets.get_example("sigmoid.onnx")
onnxruntime.InferenceSession(model, providers=["CUDAExecutionProvider"])
"""


@pytest.fixture
def trace(cudafetch, tmp_path):
    machine = Machine(tmp_path)
    machine.driver(MULTIARCH, "580.65.06", bare=True)

    def run(name, code):
        python = consumers.environment(name) / "bin/python"
        return Report(cudafetch, "--trace", "--", python, "-Bc", code, under=machine.enter())

    return run


@pytest.mark.parametrize(
    ("name", "code"),
    [("torch-2.5.1", "import torch"), ("jax-0.6.2", "import jax; jax.devices()")],
)
def test_a_healthy_environment_gets_no_finding(trace, name, code):
    report = trace(name, code)
    assert report.ids == []
    paths = {each["name"]: each["path"] for each in report.json["resolved"]}
    assert "site-packages/nvidia/" in paths["libcublas.so.12"]


def test_jax_without_nvidia_s_wheels(trace):
    report = trace("jax-0.6.2-local", "import jax; jax.devices()")
    assert report.ids == ["library-missing"] and "libcudart.so.12" in report.missing


def test_onnxruntime_falls_back_on_the_processor_and_exits_with_0(trace):
    report = trace("onnxruntime-gpu-1.18.1", ONNX)
    assert report.json["command"]["exit_status"] == 0
    assert report.missing["libcurand.so.10"] == ("curand", [11]) and len(report.missing) == 6


def test_cupy_s_optional_libraries_are_not_asked_for(trace):
    missing = trace("cupy-13.6.0", "import cupy; cupy.show_config()").missing
    assert "libnvrtc.so.12" in missing and not [name for name in missing if "tensor" in name]
