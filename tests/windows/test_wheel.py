"""The win_amd64 wheel, installed by Windows Python's own pip, and the module in it."""

import re
import zipfile

import pytest
from support.downloads.clients import windows_environment
from support.platforms import WINDOWS
from support.windows.programs import compile_c
from support.windows.toolkit import check_verified
from support.windows.wine import WindowsUser, native

ENSURE = """
import ctypes, json, os, cudafetch
kit = cudafetch.ensure("12.4", prefix=os.environ["WHERE"], options=["--no-verify"])
answer = ctypes.CDLL("answer.dll").answer()
print(json.dumps([str(kit.nvcc), answer, kit.environment, "CUDA_PATH" in os.environ]))
"""


@pytest.fixture(scope="module")
def venv(tmp_path_factory, windows_dist):
    user = WindowsUser(tmp_path_factory.mktemp("pip"))
    venv = user.home / "Zoë & 李's venv"
    root = windows_environment("python=3.12")
    user.run(root / "python.exe", "-m", "venv", "--without-pip", native(venv))
    # Straight from its wheel, since installing pip takes longer than all the rest.
    (pip,) = root.glob("Lib/ensurepip/_bundled/pip-*.whl")
    options = ["--no-index", "--find-links", native(windows_dist)]
    user.run(venv / "Scripts/python.exe", native(pip / "pip"), "install", *options, "cudafetch")
    return venv


def test_the_wheel_and_the_zip_have_a_licence_for_each_library(cudafetch, windows_dist):
    linked = {"curl", "libarchive", "jansson", "xz", "libzstd", "libisal", "libyaml", "bzip2"}
    (wheel,), (download,) = windows_dist.glob("*-win_amd64.whl"), windows_dist.glob("*.zip")
    for path in (wheel, download):
        with zipfile.ZipFile(path) as archive:
            names = [name.partition("licenses/cudafetch/")[2] for name in archive.namelist()]
        assert {name.split("/")[0].split("-")[0] for name in names} >= {*linked, "zlib", "mingw"}


def test_curl_is_debian_13_s_with_its_updates(cudafetch, windows_dist):
    with zipfile.ZipFile(windows_dist / "cudafetch-windows-x86_64.zip") as archive:
        listed = archive.read("share/licenses/cudafetch/LIBRARIES").decode()
    version = re.search(r"^curl-([\d.]+)-\d+\+deb13u\d+$", listed, re.M)[1]
    assert f"libcurl {version}" in cudafetch("--version").out.replace("/", " ")


def test_the_command_and_the_module_run_and_give_their_status(cudafetch, mirror, venv):
    cudafetch.use_driver("12.2")
    for command in (["cudafetch"], [venv / "Scripts/python.exe", "-m", "cudafetch"]):
        env = {"WINEPATH": f"{native(venv / 'Scripts')};{cudafetch.env['WINEPATH']}"}
        assert "newer than" in cudafetch.run(*command, "12.4", env=env, expect=3).err


def test_the_command_installs_the_large_wheels(cudafetch, real_wheels, venv):
    cudafetch.binary = venv / "Scripts/cudafetch.exe"
    check_verified(cudafetch)


def test_ensure_gives_the_environment_and_makes_dlls_loadable(cudafetch, mirror, venv, tmp_path):
    (tmp_path / "answer.c").write_text("int answer(void) { return 42; }\n")
    library = compile_c(tmp_path / "answer.dll", "-shared", tmp_path / "answer.c")
    mirror.add("12.4.1", "libcublas", {"bin/answer.dll": library.read_bytes()}, platform=WINDOWS)
    root = native(cudafetch.prefix)
    env = {"WHERE": root, "MINE": "a=b\né%"}
    result = cudafetch.run(venv / "Scripts/python.exe", "-c", ENSURE, env=env)
    nvcc, answer, environment, leaked = result.json
    assert (nvcc, answer, leaked) == (f"{root}\\bin\\nvcc.exe", 42, False)
    assert environment["PATH"].startswith(f"{root}\\bin;")
    assert (environment["CUDA_PATH"], environment["MINE"]) == (root, env["MINE"])
