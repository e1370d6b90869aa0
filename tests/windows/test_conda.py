"""The conda recipes, built for win-64 by rattler-build and installed by micromamba.exe."""

import os
import re
import shutil
import subprocess

import pytest
from support import CHECKOUT
from support.downloads.clients import client, windows_environment
from support.windows.powershell import powershell
from support.windows.toolkit import check_verified
from support.windows.wine import native

MISSING = "CUDA 12.4 is not installed in this environment"


@pytest.fixture(scope="module")
def channel(tmp_path_factory, windows_dist):
    folder = tmp_path_factory.mktemp("channel")
    build = [client("rattler-build"), "build", "--target-platform", "win-64", "--test", "skip"]
    build += ["--output-dir", folder, "--variant", "cuda=12.4"]
    env = os.environ | {"CUDAFETCH_RELEASE": str(windows_dist)}
    for recipe in ("cudafetch", "cudafetch-toolkit"):
        subprocess.run([*build, "--recipe", CHECKOUT / "recipes" / recipe], env=env, check=True)
    return folder


class Micromamba:
    def __init__(self, user, channel):
        self.user, self.prefix = user, user.home / "my env"
        self.program = windows_environment("micromamba") / "Library/bin/micromamba.exe"
        self.channel = ["--override-channels", "--channel", f"file:///Z:{channel}"]
        user.env |= {"MAMBA_ROOT_PREFIX": native(user.home / "mamba")}
        user.env |= {"MAMBA": native(self.program), "ENVIRONMENT": native(self.prefix)}
        # Wine's cmd misreads a %%~A that ends a line, as one does in micromamba's own script.
        user.run(self.program, "shell", "hook", "--shell", "cmd.exe")
        scripts = shutil.move(user.home / "mamba/condabin", user.home / "scripts")
        user.env["CONDA_BAT"] = native(scripts / "micromamba.bat")
        script = scripts / "_micromamba_activate.bat"
        script.write_bytes(re.sub(rb"(\w+=%%~A)", rb'"\1"', script.read_bytes()))

    def __call__(self, command, *arguments, **options):
        words = [command, "--yes", "--prefix", native(self.prefix), *arguments]
        return self.user.run(self.program, *words, **options)

    def add(self, *arguments, **options):
        return self("create", *self.channel, "cudafetch-toolkit=12.4", *arguments, **options)

    def in_cmd(self, script, **options):
        return self.user.batch(f'call "%CONDA_BAT%" activate "%ENVIRONMENT%"\n{script}', **options)

    def in_powershell(self, script, **options):
        start = "& $env:MAMBA shell activate -s powershell -p $env:ENVIRONMENT | Out-String | iex\n"
        return powershell(self.user, start + script, **options)


@pytest.fixture
def micromamba(cudafetch, mirror, channel):
    return Micromamba(cudafetch, channel)


def test_the_toolkit_is_installed_activated_and_removed(micromamba):
    added = micromamba.add("--json")
    assert added.json["success"]
    assert "CUDA 12.4.1" in added.err and "To activate it" not in added.err
    toolkit = native(micromamba.prefix / "opt/cuda")
    show = "echo [%CUDA_PATH%]\n"
    in_cmd = micromamba.in_cmd(f'{show}call "%CONDA_BAT%" deactivate\n{show}')
    assert in_cmd.text == f"[{toolkit}]\n[]\n"
    assert micromamba.in_powershell("$env:CUDA_PATH").text == f"{toolkit}\n"

    micromamba("remove", "cudafetch-toolkit", "--no-prune-deps")
    left = [path for path in micromamba.prefix.rglob("*") if path.is_file()]
    assert not [path for path in left if re.search("messages|toolkit|prefix", path.name)]
    assert not (micromamba.prefix / "opt").exists()


def test_a_failure_shows_its_cause_until_the_printed_command_is_run(micromamba, tmp_path):
    added = micromamba.add(env={"CUDAFETCH_FROM": tmp_path / "nowhere"})
    activation = micromamba.in_cmd("")
    for text in (added.text, activation.err, micromamba.in_powershell("").err):
        assert MISSING in text and "nowhere" in text
    command = re.search(r"^  (cudafetch install 12\.4 .*)\r", activation.err, re.M)[1]
    micromamba.in_cmd(command)
    done = micromamba.in_cmd("echo %CUDA_PATH%")
    assert done.text == native(micromamba.prefix / "opt/cuda") + "\n"
    assert not list(micromamba.prefix.rglob("failure.txt"))


def test_a_refusal_is_repeated_and_under_pixi_nvcc_says_it_too(cudafetch, micromamba):
    cudafetch.use_driver("12.2")
    assert "newer than this driver" in micromamba.add().text
    for shell in (micromamba.in_cmd, micromamba.in_powershell):
        result = shell("nvcc --version", expect=1, PIXI_ENVIRONMENT_NAME="default")
        assert result.err.count("newer than this driver") == 2


def test_another_release_in_its_place_counts_as_missing(cudafetch, micromamba):
    micromamba.add()
    cudafetch.install("11.8", "--prefix", micromamba.prefix / "opt/cuda")
    assert MISSING in micromamba.in_cmd("").err


def test_the_clients_offline_setting_is_followed(micromamba, server):
    assert MISSING in micromamba.add(env={"CONDA_OFFLINE": "True"}).text
    assert not server.requests


def test_the_package_s_program_installs_the_large_wheels(cudafetch, channel, real_wheels):
    micromamba = Micromamba(cudafetch, channel)
    micromamba("create", *micromamba.channel, "cudafetch")
    (cudafetch.binary,) = micromamba.prefix.rglob("cudafetch.exe")
    check_verified(cudafetch)
