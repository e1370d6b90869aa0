"""NVIDIA's real CUDA 13.0 for Windows, as a source."""

import zipfile
from pathlib import Path

from support import Cudafetch, Mirror, real
from support.downloads.cache import cached
from support.platforms import WINDOWS
from support.sources.archives import pairs, zip_bytes
from support.sources.mirror import top_folder

PRODUCTS = {"nvidia_cuda_runtime": "cuda_cudart", "nvidia_nvvm": "libnvvm"}
PRODUCTS |= {"nvidia_cublas": "libcublas"}


def wheels() -> Path:
    return real.wheels("13.0", "nvcc", "cublas", "nvrtc", platform="win_amd64")


def zips() -> Path:
    """The wheels' files in the layout of NVIDIA's redistributables."""

    def fill(folder: Path) -> None:
        for wheel in wheels().glob("nvidia_*.whl"):
            project, version = wheel.name.split("-")[:2]
            name = PRODUCTS.get(project, project.removeprefix("nvidia_"))
            with zipfile.ZipFile(wheel) as archive:
                members = {
                    path.removeprefix("nvidia/cu13/").replace("x86_64", "x64"): archive.read(path)
                    for path in archive.namelist()
                    if path.startswith("nvidia/cu13/") and not path.endswith("/")
                }
            if name == "libcublas":
                members["lib/x64/cublasLt.lib"] = b"!<arch>\n"  # no wheel has it
            data = zip_bytes(pairs(members, top_folder(name, version, WINDOWS)))
            Mirror(folder).add("13.0.2", name, data=data, version=version, platform=WINDOWS)

    return cached(f"wine/redist-{wheels().name}", fill)


def check_verified(cudafetch: Cudafetch) -> None:
    """Installs the real toolkit of its source, with no MSVC, and checks each step."""
    cudafetch.use_driver("13.0")
    report = cudafetch("install", "--prefix", cudafetch.prefix, "--json").json
    assert report["release"].startswith("13.0")
    steps = {"libraries": "passed", "compile": "passed", "link": "skipped", "run": "passed"}
    assert report["verify"] == steps
    assert "NVRTC" in report["verify_details"]["compile"]
    assert "nvcc was not tried" in report["verify_details"]["link"]
    assert "launch ptx sm_86" in cudafetch.driver_calls()
    assert "link       skipped" in cudafetch("verify", "--prefix", cudafetch.prefix).out
    version = cudafetch("run", "--prefix", cudafetch.prefix, "--", "nvcc", "--version")
    assert "release 13.0" in version.out
