"""conda-forge's real compat libraries, against kernel drivers that /proc only claims to have."""

import os

import pytest
from support import real
from support.downloads.real_sources import channel_of
from support.machines.make_believe import Machine
from support.run.shells import under_run
from support.sources.channel import Channel

# The library's branch: its release, and the older branches in its note
LIBRARIES = {
    "575": ("12.9", ["535", "550", "560", "565", "570"]),
    "595": ("13.2", ["535", "570", "580", "590"]),
}
KERNELS = {"470": "470.256.02", "535": "535.104.05", "580": "580.95.05"}


def arguments_for(library, tmp_path):
    release = LIBRARIES[library][0]
    runtime = Channel(tmp_path / "runtime").cuda(f"{release}.0", ["cuda_cudart"])
    sources = ["--from", runtime, "--from", channel_of(real.DRIVERS[library][0])]
    return [release, "--forward-compat", "--only", "cudart", *sources]


def boot(cudafetch, tmp_path, kernel):
    """With the real libcuda of that branch, where one can be had."""
    machine = Machine(tmp_path / kernel)
    machine.kernel_module(KERNELS[kernel])
    cudafetch.under = machine.enter()
    if kernel in real.DRIVERS:
        folder = real.driver(kernel)
        machine.kernel_module((folder / "libcuda.so.1").resolve().name.removeprefix("libcuda.so."))
        cudafetch.use_driver_in(folder)
    else:
        cudafetch.use_driver("13.0", gpus="NVIDIA A100:80")


@pytest.mark.parametrize(
    ("library", "kernel", "outcome"),
    [
        ("575", "470", "refused"),
        ("575", "535", "used"),
        ("575", "580", "not needed"),
        ("595", "470", "refused"),
        ("595", "535", "used"),
        ("595", "580", "used"),
    ],
)
def test_a_real_library_is_judged_rightly(
    cudafetch, shared_store, tmp_path, library, kernel, outcome
):
    cudafetch.env["CUDAFETCH_CACHE"] = shared_store
    release, branches = LIBRARIES[library]
    arguments = arguments_for(library, tmp_path)
    cudafetch.install(*arguments)
    assert sorted(os.listdir(cudafetch.prefix / "activation/compat")) == branches

    boot(cudafetch, tmp_path, kernel)
    result = cudafetch("install", *arguments, "--prefix", cudafetch.prefix, expect=None)
    assert result.code == (3 if outcome == "refused" else 0), result.err
    assert ("and not on 470" in " ".join(result.err.split())) == (outcome == "refused")

    # What the real loader gives a program, and what that library says of itself.
    ask = "import ctypes as c; v = c.c_int(); c.CDLL('libcuda.so.1').cuDriverGetVersion(c.byref(v))"
    environment = under_run(cudafetch, cudafetch.prefix)
    answer = cudafetch.shell('python3 -c "$1; print(v.value)"', ask, env=environment).out
    major, minor = map(int, release.split("."))
    own = {"470": 11040, "535": 12020, "580": 13000}[kernel]
    assert int(answer) == (major * 1000 + minor * 10 if outcome == "used" else own)


@pytest.mark.parametrize("library", LIBRARIES)
def test_the_catalog_agrees_with_the_library_s_note(cudafetch, tmp_path, library):
    arguments = [*arguments_for(library, tmp_path), "--dry-run", "--driver", "418.67"]
    error = " ".join(cudafetch.install(*arguments, expect=3).err.split())
    assert f"branches {', '.join(LIBRARIES[library][1])}, and not on 418" in error
