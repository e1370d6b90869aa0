"""Environments from public bug reports that the scoreboard's cases do not cover."""

import dataclasses
import textwrap

import pytest
from support import real
from support.binaries.elf import put_library
from support.downloads import scoreboard
from support.downloads.linked_environment import link
from support.downloads.packages import Wheel
from support.downloads.scoreboard import CURRENT, Row
from support.machines.workstation import Workstation, scratch_environment


@pytest.fixture
def environment():
    with scratch_environment() as environment:
        yield environment


@pytest.fixture
def station_for(cudafetch, tmp_path, shared_store, environment):
    cudafetch.use_source(scoreboard.source())
    cudafetch.env["CUDAFETCH_CACHE"] = shared_store
    return lambda row: Workstation(cudafetch, tmp_path, row, environment.root)


def variant(name, **changes):
    return dataclasses.replace(CURRENT[name], **changes)


def fix(station, *arguments):
    station.run("doctor", "--fix", "--prefix", station.cudafetch.prefix, *arguments)
    station.activate()
    assert station.fault() == ""


def install(station, *arguments):
    station.run("install", "--prefix", station.cudafetch.prefix, "--no-verify", *arguments)
    station.activate()


@pytest.mark.parametrize("version", ["4.5.0", "4.9.4"])
def test_an_install_gives_ctranslate2_the_cublas_that_it_cannot_reach_in_a_wheel(
    cudafetch, station_for, environment, version
):
    station = station_for(variant("ctranslate2", version=version))
    station.set_up(environment, station.row.wheels(), variable=False)
    assert "libcublas.so.12 is not found" in station.fault()
    assert "libcublas.so.12" in station.doctor().missing

    cudafetch.use_source(real.mirror(real.cuda("12.4")))
    install(station, "12.4")
    assert station.fault() == ""


@pytest.mark.parametrize("wheels", [False, True])
def test_tensorflow_2_16_gets_cuda_12_and_cudnn_8(cudafetch, station_for, environment, wheels):
    pins = (("numpy", "1.26.4"), ("keras", "3.3.3"))
    station = station_for(variant("tensorflow", version="2.16.1", extras="", pins=pins))
    cuda = scoreboard.nvidia_wheels(12)
    del cuda["nvidia-cudnn-cu12"]
    station.set_up(environment, station.row.wheels() | (cuda if wheels else {}))
    assert "Cannot dlopen" in station.fault()
    assert "libcudnn.so.8" in station.doctor().missing

    specs = [wheel.spec for wheel in cuda.values()]
    libraries = real.wheel_folder(*specs, "nvidia-cudnn-cu12==8.9.7.29")
    fix(station, "--from", libraries, "--from", scoreboard.compiler_source())


def test_tensorflow_for_cuda_12_steers_an_install_under_a_newer_driver(
    cudafetch, station_for, environment
):
    station = station_for(CURRENT["tensorflow"])
    station.set_up(environment, station.row.without_nvidia())
    station.use_driver_for("13.0")
    cudafetch.use_source(real.mirror(real.cuda("12.4"), real.cuda("13.0")))
    plan = station.run("install", "--dry-run").text
    assert "CUDA 12.4.1" in plan and "13.0.3" not in plan


def test_a_cluster_s_older_cudnn_is_named_beside_the_wheel_s(station_for, environment):
    station = station_for(CURRENT["tensorflow"])
    station.set_up(environment, station.row.wheels())
    older = Wheel(station.row.older).tree() / "nvidia/cudnn/lib"
    station.prepend_libraries([older])
    station.rule_out(older)
    assert f"loaded {older}/libcudnn.so.9" in station.fault()
    (finding,) = station.doctor().json["findings"]
    assert str(older) in finding["message"] and "site-packages/nvidia/cudnn" in finding["message"]


def test_bitsandbytes_with_no_torch_to_load_cuda_for_it(station_for, environment):
    library = environment.site / "bitsandbytes/libbitsandbytes_cuda132.so"
    probe = f"import ctypes; ctypes.CDLL('{library}')"
    station = station_for(variant("bitsandbytes", probe=probe, without=("torch",)))
    station.set_up(environment, station.row.wheels())
    assert "libcudart.so.13: cannot open" in station.fault()
    assert set(station.doctor().missing) == {
        "libcudart.so.13",
        "libcublas.so.13",
        "libcublasLt.so.13",
    }
    fix(station)


def test_onnxruntime_s_libraries_that_no_file_names_are_listed(station_for, environment):
    station = station_for(CURRENT["onnxruntime-gpu"])
    station.set_up(environment, station.row.without_nvidia())
    assert {"libcudnn.so.9", "libcufft.so.12"} <= set(station.doctor().missing)


def test_torch_with_cusparselt_off_its_run_path(station_for, environment):
    station = station_for(CURRENT["torch"])
    wheels = station.row.wheels()
    (library,) = wheels.pop("nvidia-cusparselt-cu13").tree().rglob("libcusparseLt.so.0")
    station.set_up(environment, wheels)
    link(library, environment.site / "nvidia/elsewhere/lib" / library.name)
    assert "libcusparseLt.so.0: cannot open" in station.fault()
    assert set(station.doctor().missing) == {"libcusparseLt.so.0"}
    fix(station)


def test_torch_2_6_reaches_cusparselt_outside_nvidia_s_folder(station_for, environment):
    station = station_for(Row("torch", "2.6.0", 0, "import torch", vital=""))
    station.set_up(environment, station.row.wheels())
    assert (environment.site / "cusparselt/lib/libcusparseLt.so.0").exists()
    assert station.fault() == ""
    assert station.doctor().ids == []


def test_onnxruntime_for_cuda_11_does_not_keep_the_system_s_curand(
    cudafetch, station_for, environment
):
    pins = (("numpy", "1.26.4"),)
    # Once its provider has loaded, this version fails for want of a GPU.
    probe = f"try:{textwrap.indent(scoreboard.ONNXRUNTIME, '    ')}except Exception as error:\n"
    probe += "    assert 'no CUDA-capable device' in str(error), error\n"
    station = station_for(Row("onnxruntime-gpu", "1.18.1", 11, probe, "", pins=pins))
    station.set_up(environment, station.row.wheels())
    station.use_driver_for("12.4")
    station.install_system_toolkit(13)
    station.rule_out(scoreboard.toolkit(13))
    assert station.fault()
    assert "libcurand.so.10" in str(station.doctor().json["findings"])

    eleven = real.cuda("11.8", "cudart", "cublas", "cufft", "curand", "nvrtc")
    cudafetch.use_source(real.mirror(real.cuda("12.4"), eleven, real.cudnn("11", "8.9.6.50")))
    fix(station)


def test_a_cuda_12_library_does_not_keep_the_system_s_cusparse(station_for, tmp_path):
    module = put_library(tmp_path, "module.so", "libcudart.so.12", "libcusparse.so.12")
    station = station_for(Row("module", "1", 12, f"import ctypes; ctypes.CDLL('{module}')", ""))
    station.prepend_libraries(
        scoreboard.nvidia_wheels(12)["nvidia-cuda-runtime-cu12"].tree().glob("nvidia/*/lib")
    )
    station.install_system_toolkit(13)
    station.rule_out(scoreboard.toolkit(13))
    assert "lib64/libcusparse.so.12" in station.fault()
    (finding,) = station.doctor(module).json["findings"]
    assert "sudo" not in finding["fix"]
    fix(station, module)


def test_an_activated_toolkit_s_nvvm_wins_over_the_system_s(cudafetch, station_for, environment):
    probe = "import cuda.pathfinder; cuda.pathfinder.load_nvidia_dynamic_lib('nvvm')"
    station = station_for(Row("cuda-pathfinder", "1.10.2", 12, probe, vital=""))
    station.set_up(environment, station.row.wheels())
    station.install_system_toolkit(13)
    station.rule_out(scoreboard.toolkit(13))
    assert "libnvvm.so.4" in station.fault()

    cudafetch.use_source(real.mirror(real.cuda("12.4", "nvcc")))
    install(station, "12.4", "--only", "nvcc")
    assert station.fault() == ""
