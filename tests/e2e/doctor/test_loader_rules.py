"""doctor's account of what a file loads, against glibc's own, on random libraries and paths."""

import os
import random
import re
from pathlib import Path

import pytest
from support.binaries.elf import as_32_bit, as_arm, elf_library, put
from support.machines.make_believe import Machine

LOADER = Path("/lib64/ld-linux-x86-64.so.2")
NAMES = [f"lib{letter}.so.1" for letter in "abcdef"]
FOLDERS = ["one", "two", "three", "two/deep"]
CASES = 25

pytestmark = pytest.mark.skipif(not LOADER.exists(), reason="the generated files are for x86-64")


def search_path(chance, root, origin=True):
    entries = [str(root / folder) for folder in FOLDERS] * 2 + ["", "one", f"{root}/absent"]
    if origin:
        entries += ["$ORIGIN", "${ORIGIN}/../one", "$ORIGIN/deep", "$ORIGIN/../three/", "$ORIGINAL"]
    return ":".join(chance.choices(entries, k=chance.randint(1, 4)))


def random_library(chance, root, name):
    needed = chance.sample([other for other in NAMES if other != name], chance.randint(0, 3))
    return elf_library(
        chance.choices([name, None, chance.choice(NAMES)], [12, 2, 1])[0],
        [*needed, *(["libdl.so.2"] if chance.random() < 0.1 else [])],
        rpath=search_path(chance, root) if chance.random() < 0.5 else None,
        runpath=search_path(chance, root) if chance.random() < 0.4 else None,
        no_default_folders=chance.random() < 0.1,
        defines=chance.choices([["V1", "V2"], ["V1"]], [4, 1])[0],
        needs={other: chance.choice(["V1", "V2"]) for other in needed if chance.random() < 0.2},
    )


def random_layout(chance, root):
    """Returns the file to load."""
    for folder in [*FOLDERS, "one/glibc-hwcaps/x86-64-v2"]:
        (root / folder).mkdir(parents=True, exist_ok=True)
        for name in chance.sample(NAMES, 1 if "hwcaps" in folder else chance.randint(3, 6)):
            content, fate = random_library(chance, root, name), chance.random()
            if fate < 0.1 and folder != "one":
                (root / folder / name).symlink_to(root / "one" / name)
            else:
                spoilt = [content, as_32_bit(content), as_arm(content), b"", b"text" * 40]
                put(root / folder / name, chance.choices(spoilt, [80, 8, 4, 1, 1])[0])
    main = elf_library(
        None,
        chance.sample(NAMES, 3),
        rpath=search_path(chance, root) if chance.random() < 0.7 else None,
        runpath=search_path(chance, root) if chance.random() < 0.3 else None,
    )
    return put(root / "two/main.so", main)


def compare(cudafetch, main, library_path, under=()):
    """Returns what the real loader came to: "loaded", "version", "missing" or "damaged"."""
    options = {"env": {"LD_LIBRARY_PATH": library_path}, "cwd": main.parent.parent}
    trace = [*under, "env", "LD_TRACE_LOADED_OBJECTS=1", LOADER, main]
    real = cudafetch.spawn(*trace, **options).wait(None)
    report = cudafetch("doctor", "--json", main, expect=None, under=under, **options).json
    messages = "\n".join(finding["message"] for finding in report["findings"])

    def whole(path):
        return path and os.path.realpath(options["cwd"] / path).removeprefix("/.real")

    if damaged := re.search(r"libraries: (\S+): (file too short|invalid ELF header)", real.err):
        named = [f["paths"][0] for f in report["findings"] if f["id"] == "file-damaged"]
        assert whole(damaged[1]) in map(whole, named)
        return "damaged"

    lines = re.findall(r"^\t(?:(\S+) => )?(not found|\S+)", real.out, re.M)
    theirs = [
        (name, None) if path == "not found" else whole(path)
        for name, path in lines
        if not re.search("vdso|ld-linux", name + path)
    ]
    ours = [
        whole(each["path"]) or (each["name"], None)
        for each in report["resolved"]
        if "ld-linux" not in each["name"]
    ]
    if missing := [each for each in theirs if isinstance(each, tuple)]:
        # A real start ends here, and the trace's guesses from here on are its own.
        end = theirs.index(missing[0]) + 1
        assert ours[:end] == theirs[:end]
        return "missing"
    assert ours == theirs
    lacking = set(re.findall(r"version `(\w+)' not found", real.text))
    assert set(re.findall(r"lacks version (\w+)", messages)) == lacking
    assert bool(report["findings"]) == bool(lacking)
    return "version" if lacking else "loaded"


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.quick
def test_doctor_resolves_as_the_real_loader_does(cudafetch, tmp_path, seed):
    chance, outcomes = random.Random(seed), []
    for case in range(CASES):
        root = tmp_path / str(case)
        main = random_layout(chance, root)
        library_path = search_path(chance, root, origin=False) if chance.random() < 0.8 else None
        outcomes.append(compare(cudafetch, main, library_path))
    assert {"loaded", "missing"} <= set(outcomes)


@pytest.mark.parametrize("seed", range(100, 112))
def test_doctor_reads_the_cache_as_the_real_loader_does(cudafetch, tmp_path, seed):
    chance, machine = random.Random(seed), Machine(tmp_path)
    main = random_layout(chance, tmp_path / "files")
    folders = [tmp_path / "files" / folder for folder in chance.sample(FOLDERS, 3)]
    machine.configure_loader("random.conf", *folders)
    compare(cudafetch, main, None, machine.enter())
