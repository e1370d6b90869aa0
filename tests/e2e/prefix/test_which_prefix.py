"""The commands agree on which prefix is meant, as docs/ states it."""

import os
import shlex

import pytest
from support import snapshot
from support.binaries.elf import put, put_library
from support.machines.environments import make_venv
from support.machines.make_believe import Machine
from support.run.doctor import Report

pytestmark = pytest.mark.usefixtures("mirror")

COMMANDS = ["env", "remove --dry-run", "install --with cufft --no-verify --dry-run"]


@pytest.mark.parametrize(
    ("variables", "meant"),
    [
        ({"VIRTUAL_ENV": "a"}, "a/opt/cuda"),
        ({"CUDAFETCH_ACTIVE": "cuda"}, "cuda"),
        ({"VIRTUAL_ENV": "a", "CUDAFETCH_ACTIVE": "a/opt/cuda"}, "a/opt/cuda"),
        ({"VIRTUAL_ENV": "a", "CUDAFETCH_ACTIVE": "b/opt/cuda"}, "a/opt/cuda"),
        (
            {"VIRTUAL_ENV": "a", "CUDAFETCH_ACTIVE": "b/opt/cuda", "CUDAFETCH_PREFIX": "cuda"},
            "cuda",
        ),
    ],
)
@pytest.mark.quick
def test_every_command_means_the_same_prefix(cudafetch, variables, meant):
    for root in (*(make_venv(cudafetch.home / name) / "opt/cuda" for name in "ab"), "cuda"):
        cudafetch.install("12.4", "--only", "cudart", "--prefix", root)
    env = {name: cudafetch.home / path for name, path in variables.items()}
    found = {cudafetch(*words.split(), "--json", env=env).json["prefix"] for words in COMMANDS}
    assert found == {str(cudafetch.home / meant)}


NVCC = ["--", "nvcc", "--version"]


@pytest.fixture
def project(cudafetch, unverified):
    return lambda name, text: put(cudafetch.home / name / "cudafetch.yaml", text).parent


def test_no_project_takes_over_the_prefix_in_the_user_s_settings(cudafetch, project):
    put(cudafetch.home / ".config/cudafetch/config.yaml", "no-verify: true\nprefix: ~/cuda\n")
    cudafetch("install", "13.0")
    before = snapshot(cudafetch.home / "cuda")
    for release in ("11.8", "12.4"):
        folder = project(release, f"version: {release}\n")
        assert f"release {release}" in cudafetch("run", *NVCC, cwd=folder).out
    assert snapshot(cudafetch.home / "cuda") == before
    assert "release 13.0" in cudafetch("run", *NVCC).out


def test_a_forgotten_variable_does_not_give_a_project_another_release(cudafetch, project):
    cudafetch.install("13.0")
    options = {"env": {"CUDAFETCH_PREFIX": cudafetch.prefix}, "expect": 2}
    folder = project("app", "version: 11.8\n")
    for words in (["run", *NVCC], ["env"]):
        result = cudafetch(*words, cwd=folder, **options)
        assert "CUDAFETCH_PREFIX" in result.err and not result.out

    project("app", "version: 13\n")
    assert "release 13.0" in cudafetch("run", *NVCC, cwd=folder, env=options["env"]).out


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder to another user")
def test_a_checkout_that_is_mounted_in_a_container(cudafetch, project):
    cudafetch("install", "13.0")
    folder = project("app", "version: 12.4\n")
    (folder / "build").mkdir()
    cudafetch.shell("chown -R 61001 app")

    result = cudafetch("run", *NVCC, cwd=folder / "build", expect=2)
    assert f"CUDAFETCH_PROJECT={folder}" in result.err and not result.out
    named = {"CUDAFETCH_PROJECT": folder}
    assert "release 12.4" in cudafetch("run", *NVCC, cwd=folder / "build", env=named).out
    assert "release 12.4" in cudafetch("run", *NVCC, cwd=folder).out


def test_doctor_judges_the_project_s_nvcc_with_and_without_fix(cudafetch, project, tmp_path):
    folder = project("app", "version: 12.4\n")
    put(folder / "Makefile", "app: app.cu\n\tnvcc -o app app.cu\n")
    put(folder / "app.cu", "#include <cuda_runtime.h>\n")
    cudafetch("install", cwd=folder)
    options = {"cwd": folder, "under": Machine(tmp_path).enter()}
    plain, fixing = (Report(cudafetch, *fix, ".", **options) for fix in ([], ["--fix"]))
    assert fixing.json["findings"] == plain.json["findings"]
    assert "nvcc-missing" not in fixing.ids and not fixing.json["plan"]


def test_doctor_s_advice_in_a_project_lasts(cudafetch, project, tmp_path):
    folder = project("app", "version: 12.4\n")
    module = put_library(folder, "app.so", "libcufft.so.11", "libcublas.so.11")
    cudafetch("install", cwd=folder)
    options = {"cwd": folder, "under": Machine(tmp_path).enter()}
    fix = Report(cudafetch, module, **options).only("library-missing")
    assert fix == f"put cufft,cublas@11 under with: in {folder}/cudafetch.yaml"

    project("app", "version: 12.4\nwith: cufft,cublas@11\n")
    cudafetch("run", "true", cwd=folder)
    assert not Report(cudafetch, module, **options).ids


@pytest.mark.parametrize("cure", [["doctor", "--fix", "app.so"], ["install", "--with", "curand"]])
def test_a_library_on_top_of_a_site_s_toolkit(cudafetch, project, server, tmp_path, cure):
    site = tmp_path / "site"
    cudafetch("install", "12.4", "--prefix", site, "--cache", tmp_path / "site-cache")
    put_library(cudafetch.home, "app.so", "libcublas.so.12", "libcurand.so.10")
    machine = Machine(tmp_path)
    read_only = f'mount --bind -o ro {site} {site}; . {site}/activate.sh; exec "$@"'
    under = [*machine.enter(), "sh", "-ec", read_only, "sh"]
    server.requests.clear()

    result = cudafetch(*cure, "--json", under=under)
    mine = result.json["prefix"]
    assert cure[0] == "doctor" or f"it adds to the read-only {site}" in result.err
    assert {each.path.split("/")[3] for each in server.asked() if ".tar" in each.path} == {
        "libcurand"
    }

    script = f". {mine}/activate.sh; command -v nvcc; ldd app.so"
    for start in (under, machine.enter()):
        seen = cudafetch.spawn(*start, "sh", "-ec", script).wait().out
        assert seen.startswith(f"{site}/bin/nvcc\n")
        assert f"libcublas.so.12 => {site}/" in seen and f"libcurand.so.10 => {mine}/" in seen


def test_doctor_s_cure_for_a_venv_s_toolkit_that_is_too_new(cudafetch, project, tmp_path):
    venv = cudafetch.env["VIRTUAL_ENV"] = make_venv(cudafetch.home / "venv")
    cudafetch("install", "13.0")
    cudafetch.use_driver("12.2")
    under = [*Machine(tmp_path).enter(), "sh", "-c", f'. {venv}/bin/activate; exec "$@"', "sh"]
    fix = Report(cudafetch, under=under).only("toolkit-unsuitable")
    cudafetch(*shlex.split(fix)[1:], under=under)
    assert not Report(cudafetch, under=under).ids
