"""Projects on real toolkits, as after a clone: one command builds each."""

import shutil

import pytest
from support import DATA, real
from support.binaries.elf import put

RELEASES = {"11.8": "11.8 11080", "12.4": "12.4 12040"}
MAKEFILE = """\
all:
\t@nvcc release.cu -o release && ./release && command -v nvcc
"""


@pytest.fixture
def projects(cudafetch, serve, shared_store):
    """The folder to build in for each release, and the server that only the settings name."""
    if not shutil.which("g++-11"):
        pytest.skip("CUDA 11.8 needs g++-11")
    server = serve(real.mirror(*map(real.cuda, RELEASES)))
    cudafetch.use_driver("13.0")
    cudafetch.use_settings_for_source()
    settings = f"from: {server.url}\ncache: {shared_store}\n"
    put(cudafetch.home / ".config/cudafetch/config.yaml", settings)
    for release in RELEASES:
        put(cudafetch.home / release / "cudafetch.yaml", f"version: {release}\n")
        put(cudafetch.home / release / "src/Makefile", MAKEFILE)
        shutil.copy(DATA / "release.cu", cudafetch.home / release / "src")
    return {release: cudafetch.home / release / "src" for release in RELEASES}, server


def assert_built(cudafetch, release, result):
    versions, nvcc = result.out.splitlines()
    assert versions == RELEASES[release]
    assert nvcc.startswith(f"{cudafetch.home}/.local/share/cudafetch/projects/{release}-")


def test_two_projects_build_in_turn(cudafetch, projects):
    folders, server = projects
    for turn in range(2):
        server.requests.clear()
        for release, folder in folders.items():
            result = cudafetch("run", "--", "make", cwd=folder, timeout=900)
            assert_built(cudafetch, release, result)
            assert ("Verifying" in result.err) == (turn == 0)
    assert not server.requests


def test_two_projects_build_at_the_same_time(cudafetch, projects):
    folders, _ = projects
    builds = {each: cudafetch.start("run", "--", "make", cwd=folders[each]) for each in folders}
    for release, build in builds.items():
        assert_built(cudafetch, release, build.wait(timeout=900))
