"""A bundle's DLLs go beside the program, where Wine's loader then finds them."""

import shutil

import pytest
from support import snapshot
from support.binaries import pe
from support.platforms import WINDOWS
from support.windows.wine import native

LT, BLAS = "cublasLt64_12.dll", "cublas64_12.dll"
NVRTC, BUILTINS = "nvrtc64_120_0.dll", "nvrtc-builtins64_124.dll"
EULA = "The following portions of the SDK are distributable: cublas.dll, cublasLt.dll, nvrtc.dll"


@pytest.mark.usefixtures("from_cmd")
def test_the_dlls_go_beside_the_program(cudafetch, mirror, lister, tmp_path):
    packages = {
        "libcublas": [pe.write(tmp_path / LT), pe.write(tmp_path / BLAS, [LT])],
        "cuda_nvrtc": [
            pe.write(tmp_path / NVRTC, constants=[BUILTINS]),
            pe.write(tmp_path / BUILTINS),
        ],
    }
    for name, files in packages.items():
        members = {f"bin/{path.name}": path.read_bytes() for path in files}
        mirror.add("12.4.1", name, members | {"LICENSE": EULA}, platform=WINDOWS)
    (folder := cudafetch.home / "app").mkdir()
    shutil.copy(lister.dll, folder)
    app = pe.write(folder / "app.exe", [lister.dll.name, BLAS.upper()], delayed=[NVRTC])

    done = cudafetch("bundle", app, "-o", folder, "--json").json
    dlls = {file["path"].lower() for file in done["files"] if "component" in file}
    assert dlls == {name.lower() for name in (LT, BLAS, NVRTC, BUILTINS)}
    assert done["loads"] == "passed"
    assert done["warnings"] == [
        f"licenses/nvrtc-12.4.1.1/LICENSE does not list {BUILTINS} as distributable"
    ]
    assert native(folder / LT) in cudafetch.follow(f'"{native(app)}"').out.splitlines()

    first = snapshot(folder)
    cudafetch.install("12.4", "--only", "cublas,nvrtc")
    assert not cudafetch("bundle", folder, "-o", folder, "--json").json["fetched"]
    assert snapshot(folder) == first

    pe.write(app, [lister.dll.name, LT])
    other = pe.write(folder / "other.exe", delayed=[NVRTC])
    assert "other.exe needs it" in cudafetch("bundle", app, "-o", folder, expect=2).err
    other.unlink()
    cudafetch("bundle", app, "-o", folder)
    assert {path.name for path in folder.glob("*.dll")} == {LT, lister.dll.name}


def test_a_toolkit_in_a_named_folder_is_not_taken_for_the_user_s(cudafetch, mirror, tmp_path):
    files = [pe.write(tmp_path / LT), pe.write(tmp_path / "tool.exe", [LT])]
    members = {f"bin/{path.name}": path.read_bytes() for path in files}
    mirror.add("12.4.1", "libcublas", members, platform=WINDOWS)
    folder = cudafetch.home / "build"
    cudafetch.install("12.4", "--only", "cublas", "--prefix", folder / "cuda")
    pe.write(folder / "app.exe")
    assert "No CUDA library is needed" in cudafetch("bundle", folder, "-o", "out").out
