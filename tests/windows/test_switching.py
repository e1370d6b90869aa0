"""A prefix with no links changes by renames, and a kill or a refusal at any one loses nothing."""

import re
import shutil

import pytest
from support import wait_until
from support.binaries.elf import put
from support.platforms import WINDOWS
from support.run.runner import snapshot
from support.windows.programs import compile_c
from support.windows.wine import native, wine

WAITER = """
#include <stdio.h>
#include <windows.h>
int main(void)
{
    fclose(fopen("running", "w"));
    while (GetFileAttributesA("running") != INVALID_FILE_ATTRIBUTES)
        Sleep(50);
}
"""
CHANGES = {
    "upgrade": ["install", "13.0", "--no-verify"],
    "addition": ["install", "--with", "cufft", "--no-verify"],
    "rollback": ["rollback"],
    "removal": ["remove"],
}


def mine(prefix):
    """Where the user's own file is, in the toolkit or among what was kept."""
    return [path for path in prefix.rglob("mine.txt") if path.read_text() == "mine"]


def toolkit(prefix):
    return {path: digest for path, digest in snapshot(prefix).items() if "mine" not in path}


class Change:
    """One of CHANGES, which can be tried again and again from the same start."""

    def __init__(self, cudafetch, faulty_exe, name, tmp_path):
        self.cudafetch, self.exe, self.saved = cudafetch, faulty_exe, tmp_path / "saved"
        self.words = [*CHANGES[name], "--prefix", cudafetch.prefix]
        cudafetch.install("13.0", "--with", "cufft", "--prefix", tmp_path / "fills-the-cache")
        cudafetch.install("12.4", "--with", "cufft", "--prefix", tmp_path / "fills-the-cache")
        cudafetch.install("11.8")
        cudafetch.install("12.4")
        (cudafetch.prefix / "bin/mine.txt").write_text("mine")
        shutil.copytree(cudafetch.prefix, self.saved)
        self.old = toolkit(cudafetch.prefix)
        self.attempt(0, FAULT_LOG=tmp_path / "renames")
        self.new = toolkit(cudafetch.prefix)
        self.renames = (tmp_path / "renames").read_text(errors="replace").splitlines()
        assert self.old != self.new
        assert len(self.renames) > 10

    def attempt(self, expect, **faults):
        shutil.rmtree(self.cudafetch.prefix, ignore_errors=True)
        shutil.copytree(self.saved, self.cudafetch.prefix)
        env = {name: str(value) for name, value in faults.items()}
        return self.cudafetch.run(self.exe, *self.words, env=env, expect=expect)

    def state(self):
        """After the next command, even one that only reads."""
        self.cudafetch("list", "--prefix", self.cudafetch.prefix)
        found = toolkit(self.cudafetch.prefix)
        assert found in (self.old, self.new)
        assert mine(self.cudafetch.prefix)
        return "old" if found == self.old else "new"

    def finish(self):
        self.cudafetch(*self.words)
        assert toolkit(self.cudafetch.prefix) == self.new
        assert len(mine(self.cudafetch.prefix)) == 1


@pytest.fixture(params=CHANGES)
def change(request, cudafetch, mirror, faulty_exe, tmp_path):
    return Change(cudafetch, faulty_exe, request.param, tmp_path)


def test_a_kill_before_any_rename_leaves_the_old_toolkit_or_the_new(change):
    states = []
    for number in range(1, len(change.renames) + 1):
        change.attempt(137, FAULT_KILL_AT=number)
        states.append(change.state())
        if states[-1] == "old":
            change.finish()
    assert states == sorted(states, reverse=True)
    assert set(states) == {"old", "new"}


def test_a_rename_that_stays_refused_is_explained_and_undone(change):
    failures = 0
    for number in range(1, len(change.renames) + 1):
        result = change.attempt(None, FAULT_REFUSE_AT=number, FAULT_REFUSALS=10)
        if result.code:
            failures += 1
            assert "(error 32)" in result.err
            assert toolkit(change.cudafetch.prefix) == change.old
        assert change.state() == ("old" if result.code else "new")
    assert failures > 4


def test_a_scanner_that_lets_go_costs_only_a_retry(change):
    change.attempt(0, FAULT_REFUSE_AT=len(change.renames) // 2, FAULT_REFUSALS=3)
    assert change.state() == "new"


def test_a_slow_scanner_is_waited_for_with_a_notice(cudafetch, mirror, faulty_exe, tmp_path):
    """Only the cache's trees, the generation and the top's entries are renamed as folders."""
    cudafetch.prefix = tmp_path / "cuda"
    words = ["12.4", "--only", "cudart", "--no-verify", "--prefix", cudafetch.prefix]
    cudafetch.run(faulty_exe, *words, env={"FAULT_LOG": tmp_path / "renames"})
    whole = snapshot(cudafetch.prefix)
    renames = (tmp_path / "renames").read_text(errors="replace").splitlines()
    held = [n for n, to in enumerate(renames, 1) if re.search(r"\\(\w+-shared|1|bin)$", to)]
    assert len(held) == 3
    for number in held:
        shutil.rmtree(cudafetch.prefix)
        shutil.rmtree(cudafetch.cache)
        faults = {"FAULT_REFUSE_AT": str(number), "FAULT_REFUSALS": "150"}
        assert "Waiting up to a minute" in cudafetch.run(faulty_exe, *words, env=faults).err
        assert snapshot(cudafetch.prefix) == whole


def test_python_can_clear_a_venv_that_has_a_toolkit(cudafetch, mirror, venv):
    cudafetch("12.4", "--no-verify", env={"VIRTUAL_ENV": native(venv.root)})
    cudafetch.run(venv.base, "-m", "venv", "--without-pip", "--clear", native(venv.root))
    assert not (venv.root / "opt").exists()


def test_when_even_the_way_back_is_refused_the_next_command_ends_the_switch(change):
    for number in (len(change.renames) // 3, len(change.renames) - 4):
        result = change.attempt(1, FAULT_REFUSE_AT=number, FAULT_REFUSALS=10**6)
        assert "may be holding a file" in result.err
        assert "closing the programs" in result.err
        change.state()


def test_the_prefix_has_no_links_and_shares_its_files_with_the_cache(cudafetch, mirror):
    cudafetch.install("12.4")
    assert not [path for path in cudafetch.prefix.rglob("*") if path.is_symlink()]
    (cached,) = cudafetch.cache.rglob("libcublas.h")
    assert cached.samefile(cudafetch.prefix / "include/libcublas.h")


def test_a_users_file_stays_in_place_within_a_release_and_is_kept_beyond(cudafetch, mirror):
    cudafetch.install("12.4")
    (cudafetch.prefix / "bin/mine.txt").write_text("mine")
    cudafetch.install("--with", "cufft")
    assert mine(cudafetch.prefix) == [cudafetch.prefix / "bin/mine.txt"]
    result = cudafetch.install("13.0")
    (kept,) = mine(cudafetch.prefix)
    assert "/.cudafetch/kept/" in str(kept)
    assert "kept a file" in result.err


def test_a_deleted_file_is_noticed_and_comes_back(cudafetch, mirror):
    cudafetch.install("12.4")
    whole = snapshot(cudafetch.prefix)
    (cudafetch.prefix / "include/libcublas.h").unlink()
    result = cudafetch("verify", "--prefix", cudafetch.prefix, expect=None)
    assert result.code and "include/libcublas.h is missing" in result.err
    assert cudafetch.install("--json").json["changed"]
    assert snapshot(cudafetch.prefix) == whole
    assert not cudafetch.install("--json").json["changed"]


def test_a_program_that_runs_from_another_prefix_is_no_obstacle(cudafetch, mirror, tmp_path):
    source = put(tmp_path / "wait.c", WAITER)
    members = {"bin/wait.exe": compile_c(tmp_path / "wait.exe", source).read_bytes()}
    mirror.add("12.4.1", "libcublas", members, platform=WINDOWS)
    other = cudafetch.home / "other"
    for prefix in (cudafetch.prefix, other):
        cudafetch.install("12.4", "--prefix", prefix)
    running = cudafetch.spawn(wine(), other / "bin/wait.exe")
    wait_until((cudafetch.home / "running").exists)
    remove = f'set "TMP={native(tmp_path / "tmp")}"\ncudafetch remove --prefix "%WHICH%"'
    cudafetch.follow(remove, WHICH=native(cudafetch.prefix))
    assert not cudafetch.prefix.exists() and list(tmp_path.glob("tmp/*.deleted"))

    (cudafetch.home / "running").unlink()
    running.wait()
    cudafetch.follow(remove, WHICH=native(other))
    assert not list(tmp_path.glob("tmp/*.deleted"))


def test_removal_leaves_nothing(cudafetch, mirror):
    cudafetch.install("12.4")
    cudafetch.install("13.0")
    cudafetch("remove", "--prefix", cudafetch.prefix)
    assert not cudafetch.prefix.exists()
    cudafetch("cache", "clean")
    assert not list(cudafetch.cache.rglob("*.h"))
