"""Older toolkits on a glibc whose math.h clashes with their headers, in a real newer Debian."""

import os
import shutil

import pytest
from support import real
from support.machines import debian

CLANG = {"trixie": "19", "forky": "21"}


def install_in(suite, release, cudafetch, tmp_path, *options):
    """Installs a real nvcc in that Debian. Returns the report, and the command that enters it."""
    source = real.mirror(real.cuda(release, "nvcc"))
    cudafetch.use_source(source)
    tree = debian.tree(suite, "g++-13", f"clang-{CLANG[suite]}")
    inside = debian.enter(tree, tmp_path, cudafetch.binary.parent, source)
    install = [release, "--only", "nvcc", "--prefix", cudafetch.prefix, "--json", *options]
    return cudafetch(*install, under=inside).json, inside


@pytest.mark.parametrize(("suite", "release"), [("trixie", "12.9"), ("forky", "13.1")])
def test_clang_is_the_host_compiler_on_a_new_glibc(cudafetch, tmp_path, suite, release):
    clang = tmp_path / "clang++"  # left alone, it takes a libstdc++ that is too new for this nvcc
    gcc = f"/usr/lib/gcc/{os.uname().machine}-linux-gnu/13"
    clang.write_text(f'#!/bin/sh\nexec clang++-{CLANG[suite]} --gcc-install-dir={gcc} "$@"\n')
    clang.chmod(0o755)

    report, _ = install_in(suite, release, cudafetch, tmp_path, "--ccbin", clang)
    assert report["compiler"] == str(clang)
    assert report["verify"]["compile"] == report["verify"]["link"] == "passed"


@pytest.mark.parametrize(("suite", "clash"), [("trixie", "cospi"), ("forky", "rsqrt")])
def test_cuda_12_compiles_once_its_header_is_mended(cudafetch, tmp_path, suite, clash):
    header = cudafetch.prefix / "include/crt/math_functions.h"

    mended, inside = install_in(suite, "12.4", cudafetch, tmp_path)
    assert mended["verify"]["compile"] == mended["verify"]["link"] == "passed"
    assert "math_functions.h" in mended["notes"][0]

    (original,) = cudafetch.cache.glob("v1/trees/*/files/*/include/crt/math_functions.h")
    assert original.read_bytes() != header.read_bytes()
    nvcc = [cudafetch.prefix / "bin/nvcc", "-c", tmp_path / "empty.cu", "-o", tmp_path / "empty.o"]
    (tmp_path / "empty.cu").touch()
    cudafetch.spawn(*inside, *nvcc).wait(0)
    shutil.copyfile(original, header)
    failure = cudafetch.spawn(*inside, *nvcc).wait(None)
    assert failure.code != 0
    assert "exception specification is incompatible" in failure.err
    assert clash in failure.err


def test_nothing_is_touched_on_an_older_glibc(cudafetch):
    glibc = cudafetch("detect", "--json").json["glibc"]
    if tuple(map(int, glibc.split("."))) >= (2, 41):
        pytest.skip(f"this machine has glibc {glibc}")
    cudafetch.use_source(real.mirror(real.cuda("12.4", "nvcc")))

    assert cudafetch.install("12.4", "--only", "nvcc", "--json").json["notes"] == []
    (original,) = cudafetch.cache.glob("v1/trees/*/files/*/include/crt/math_functions.h")
    assert original.read_bytes() == (cudafetch.prefix / "include/crt/math_functions.h").read_bytes()
