"""An install in a Python environment takes libraries from the wheels that are there."""

import base64
import hashlib
import json
import os
import shutil

import pytest
from support import shared_library, snapshot
from support.channel import Channel
from support.clients import NOBODY
from support.consumers import site_packages
from support.elf import put
from support.environments import make_venv

PLANNED = "12.4.1.1"  # of every archive in 12.4.1
LIBRARY = "nvidia/cublas/lib/libcublas.so.12"
HEADER = "nvidia/cublas/include/cublas.h"
CUBLAS_ARCHIVE = r"/libcublas-.*\.tar\.xz$"
LONG_AGO_NS = 1_700_000_000_123_456_789


class Venv:
    def __init__(self, root):
        self.root = make_venv(root)
        self.site = site_packages(root)
        self.prefix = root / "opt/cuda"

    def add(self, name, version, files, requires=()):
        """As pip does it: the files of an earlier version are deleted, and none is rewritten."""
        self.uninstall(name)
        info = f"{name.replace('-', '_')}-{version}.dist-info"
        metadata = "".join(f"Requires-Dist: {line}\n" for line in requires)
        lines = [f"{info}/RECORD,,", "nvidia/__pycache__/__init__.cpython-311.pyc,,"]
        for path, content in {**files, f"{info}/METADATA": metadata.encode()}.items():
            os.utime(put(self.site / path, content, 0o640), ns=(LONG_AGO_NS, LONG_AGO_NS))
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
            lines.append(f"{path},sha256={digest.decode()},{len(content)}")
        return put(self.site / info / "RECORD", "\r\n".join(sorted(lines)) + "\r\n")

    def add_library(self, name="cublas", version=PLANNED, major=12, soname="12"):
        mark = f"the wheel of {name} {version}".encode()
        file = f"lib{name}.so.{soname}"
        files = {
            f"nvidia/{name}/lib/{file}": shared_library(file, [], mark),
            f"nvidia/{name}/include/{name}.h": mark,
        }
        return self.add(f"nvidia-{name}-cu{major}", version, files)

    def add_torch(self, cuda, *requires):
        files = {"torch/version.py": f"__version__ = '2.5.1'\ncuda = '{cuda}'\n".encode()}
        self.add("torch", "2.5.1", files, requires)

    def uninstall(self, name):
        for info in self.site.glob(f"{name.replace('-', '_')}-*.dist-info"):
            for line in (info / "RECORD").read_text().splitlines():
                (self.site / line.split(",")[0]).unlink(missing_ok=True)
            shutil.rmtree(info)

    def state(self):
        files = (path for path in (self.site / "nvidia").rglob("*") if path.is_file())
        return {p: (p.read_bytes(), p.stat().st_mode, p.stat().st_mtime_ns) for p in files}


@pytest.fixture(autouse=True)
def _user(cudafetch, server):
    cudafetch.use_driver("12.4")
    put(cudafetch.home / ".config/cudafetch/config.yaml", "no-verify: true\n")


@pytest.fixture
def venv(cudafetch, tmp_path):
    venv = Venv(tmp_path / "venv")
    venv.add_library()
    cudafetch.env["VIRTUAL_ENV"] = venv.root
    return venv


def install(cudafetch, *arguments, **options):
    return cudafetch("install", "--json", *arguments, **options).json


def borrowed(report):
    return {loan["name"]: loan["version"] for loan in report["borrowed"]}


def cublas_in(prefix):
    """Where its cuBLAS came from, in the words of its header."""
    return (prefix / "include/cublas.h").read_text().strip("/* \n")


FROM_WHEEL, FROM_ARCHIVE = f"the wheel of cublas {PLANNED}", "libcublas 12.4.1"


def test_a_wheel_is_not_fetched_or_copied(cudafetch, server, venv):
    assert borrowed(install(cudafetch)) == {"nvidia-cublas-cu12": PLANNED}
    assert server.asked() and not server.asked(CUBLAS_ARCHIVE)
    assert (venv.prefix / "lib64/libcublas.so").read_bytes() == (venv.site / LIBRARY).read_bytes()
    # Where the disk has reflinks, neither has a second name.
    links = (venv.prefix / "bin/ptxas").stat().st_nlink
    assert (venv.site / LIBRARY).stat().st_nlink == links
    assert not install(cudafetch)["changed"]


def test_no_command_changes_the_wheels_files(cudafetch, venv):
    before = venv.state()
    for command in (
        "install",
        "install",
        "install --with curand",
        "doctor --fix",
        "rollback",
        "cache verify",
        "cache clean",
        "remove",
        "cache clean",
    ):
        cudafetch(*command.split(), expect=None if "doctor" in command else 0)
        assert venv.state() == before, command
    assert not venv.prefix.exists()


def test_doctor_does_not_mind_the_wheels_modes(cudafetch, venv):
    install(cudafetch)
    assert "lost its mode" not in cudafetch("doctor", expect=None).text


def test_a_silent_change_is_found_without_touching_the_file(cudafetch, venv):
    install(cudafetch)
    header = venv.site / HEADER
    header.write_bytes(header.read_bytes().upper())
    os.utime(header, ns=(LONG_AGO_NS, LONG_AGO_NS))
    before = venv.state()
    cudafetch("remove")
    assert venv.state() == before


def edit(venv, record):
    (venv.site / HEADER).write_bytes((venv.site / HEADER).read_bytes().upper())


def rewrite(change):
    return lambda venv, record: record.write_text(change(record.read_text()))


def replace_with_link(venv, record):
    (venv.site / HEADER).symlink_to((venv.site / HEADER).rename(venv.root / "elsewhere.h"))


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (edit, f"{HEADER} does not match its RECORD"),
        (lambda venv, record: (venv.site / LIBRARY).unlink(), f"{LIBRARY} is missing"),
        (replace_with_link, f"{HEADER} is not a regular file"),
        (lambda venv, record: record.unlink(), "RECORD"),
        (rewrite(lambda text: text[: text.index(LIBRARY)]), "its RECORD is incomplete"),
        (rewrite(lambda text: text.replace("sha256=", "md5=")), "has no SHA-256"),
        (rewrite(lambda text: text.replace(HEADER, "nvidia/../../x.h")), "leads outside"),
        (lambda venv, record: venv.add("nvidia-cublas-cu12", PLANNED, {}), "it has no library"),
    ],
)
def test_a_wheel_that_fails_its_record_is_fetched(cudafetch, venv, spoil, why):
    venv.add_library("curand", soname="10")
    spoil(venv, venv.add_library())
    done = cudafetch("install", "--with", "curand", "--json")
    assert "passed over the Python environment's nvidia-cublas-cu12" in done.err and why in done.err
    assert list(borrowed(done.json)) == ["nvidia-curand-cu12"]
    assert cublas_in(venv.prefix) == FROM_ARCHIVE
    assert not install(cudafetch, "--with", "curand")["changed"]


@pytest.mark.parametrize(
    ("version", "major", "torch", "arguments", "is_taken"),
    [
        ("12.4.0.1", 12, None, [], False),
        (
            "12.4.0.1",
            12,
            ("12.4", "nvidia-cublas-cu12 (==12.4.0.1) ; os_name == 'posix'"),
            [],
            True,
        ),
        ("12.4.0.1", 12, ("12.4", "nvidia-cublas-cu12==12.4.0.2"), [], False),
        ("12.4.0.1", 12, ("12.4", "nvidia-cublas-cu12==12.4.0.1"), ["--with=cublas=12.4.1"], False),
        ("12.2.2.1", 12, ("12.2", "nvidia-cublas-cu12==12.2.2.1"), [], False),
        (PLANNED, 11, None, [], False),
        (PLANNED, 12, None, ["--static"], False),
    ],
)
def test_which_versions_suit(cudafetch, venv, version, major, torch, arguments, is_taken):
    venv.uninstall("nvidia-cublas-cu12")
    venv.add_library(version=version, major=major)
    if torch:
        venv.add_torch(*torch)
    install(cudafetch, "12.4", *arguments)
    assert cublas_in(venv.prefix) == (
        f"the wheel of cublas {version}" if is_taken else FROM_ARCHIVE
    )


@pytest.mark.parametrize(("toolkit", "is_taken"), [("12.4.0", True), ("12.40.0", False)])
def test_the_toolkits_wheel_pins_too(cudafetch, venv, toolkit, is_taken):
    venv.add_library(version="12.4.0.1")
    venv.add("cuda-toolkit", toolkit, {}, ["nvidia-cublas-cu12==12.4.0.1.*; extra == 'cublas'"])
    assert bool(borrowed(install(cudafetch))) == is_taken


@pytest.mark.parametrize(
    ("version", "is_taken"), [("9.1.0.70", True), ("9.12.0.1", False), ("8.9.2.26", False)]
)
def test_torchs_cudnn_if_it_can_stand_in(cudafetch, mirror, venv, version, is_taken):
    mirror.cudnn("9.10.2")
    venv.add_library("cudnn", version, soname=version[0])
    venv.add_torch("12.4", f"nvidia-cudnn-cu12=={version}")
    assert ("nvidia-cudnn-cu12" in borrowed(install(cudafetch, "--with", "cudnn"))) == is_taken


def test_the_compiler_keeps_its_own_runtime(cudafetch, venv):
    library = shared_library("libcudart.so.12")
    venv.add("nvidia-cuda-runtime-cu12", PLANNED, {"nvidia/x/lib/libcudart.so.12": library})
    assert list(borrowed(install(cudafetch))) == ["nvidia-cublas-cu12"]
    assert (venv.prefix / "lib64/libcudadevrt.a").exists()


def test_what_came_from_an_archive_stays(cudafetch, venv):
    venv.uninstall("nvidia-cublas-cu12")
    install(cudafetch)
    venv.add_library()
    assert not install(cudafetch)["changed"]


def test_the_prefix_outlives_the_wheel(cudafetch, server, venv):
    install(cudafetch)
    before = snapshot(venv.prefix)
    venv.uninstall("nvidia-cublas-cu12")
    assert not install(cudafetch, "--offline")["changed"]
    assert snapshot(venv.prefix) == before

    install(cudafetch, "--with", "curand")
    assert cublas_in(venv.prefix) == FROM_ARCHIVE
    cudafetch("rollback")
    assert snapshot(venv.prefix) == before


def test_the_next_install_follows_an_upgrade(cudafetch, server, venv):
    install(cudafetch)
    venv.add_library(version="12.4.9.1")
    venv.add_torch("12.4", "nvidia-cublas-cu12==12.4.9.1")
    assert cublas_in(venv.prefix) == FROM_WHEEL
    assert install(cudafetch, "--offline")["changed"]
    assert cublas_in(venv.prefix) == "the wheel of cublas 12.4.9.1"
    cudafetch("rollback")
    assert cublas_in(venv.prefix) == FROM_WHEEL


def test_a_repair_needs_no_source_and_no_activation(cudafetch, venv):
    install(cudafetch)
    (venv.prefix / "include/cublas.h").unlink()
    install(cudafetch, "--offline", "--prefix", venv.prefix, env={"VIRTUAL_ENV": None})
    assert cublas_in(venv.prefix) == FROM_WHEEL


def test_an_edit_through_the_hard_link_is_repaired_from_the_archive(cudafetch, venv):
    install(cudafetch)
    if not (venv.site / HEADER).samefile(venv.prefix / "include/cublas.h"):
        pytest.skip("this disk has reflinks")
    edit(venv, None)
    before = venv.state()
    assert "repaired the prefix" in str(install(cudafetch)["notes"])
    assert cublas_in(venv.prefix) == FROM_ARCHIVE
    assert venv.state() == before


def test_a_dry_run_tells_what_it_would_take(cudafetch, server, venv):
    out = cudafetch("install", "--dry-run").out
    assert f"nvidia-cublas-cu12 {PLANNED}, from the Python environment" in out
    assert "libcublas" not in out
    assert not server.asked() and not venv.prefix.exists()


def test_a_lock_means_its_archives(cudafetch, venv):
    install(cudafetch)
    cudafetch("lock", "--prefix", venv.prefix, "-o", "from-prefix.lock")
    cudafetch("lock", "12.4", "-o", "plain.lock", env={"VIRTUAL_ENV": None})
    locks = [(cudafetch.home / name).read_text() for name in ("from-prefix.lock", "plain.lock")]
    assert locks[0] == locks[1]

    assert not borrowed(install(cudafetch, "--lock", "plain.lock"))
    assert cublas_in(venv.prefix) == FROM_ARCHIVE


def test_a_mirror_and_the_cache_hold_only_archives(cudafetch, venv, tmp_path):
    install(cudafetch)
    cudafetch("mirror", tmp_path / "copy", "--prefix", venv.prefix)
    for folder in (tmp_path / "copy", cudafetch.home):
        files = [path for path in folder.rglob("*") if path.is_file()]
        assert files and not any(b"the wheel of" in path.read_bytes() for path in files)

    cudafetch.install("12.4", "--from", tmp_path / "copy")  # outside the active environment
    assert cublas_in(cudafetch.prefix) == FROM_ARCHIVE


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_another_users_environment_lends_only_if_it_is_active(cudafetch, venv):
    os.chown(venv.site, NOBODY, NOBODY)
    arguments = ["12.4", "--dry-run", "--prefix", venv.root / "mine"]
    assert borrowed(install(cudafetch, *arguments))
    assert not borrowed(install(cudafetch, *arguments, env={"VIRTUAL_ENV": None}))


def test_an_earlier_release_must_leave_the_prefix_alone(cudafetch, venv):
    install(cudafetch)
    receipt = json.loads((venv.prefix / ".cudafetch/current/.recipe.json").read_text())
    assert receipt["format"] > 2


@pytest.fixture
def project(cudafetch):
    put(cudafetch.home / "cudafetch.yaml", "version: '12.4'\n")
    return Venv(cudafetch.home / ".venv")


def cublas_of_run(cudafetch):
    return cudafetch("run", "--", "sh", "-c", 'cat "$CUDA_HOME/include/cublas.h"').out.strip(
        "/* \n"
    )


def test_a_project_borrows_until_it_has_a_lock(cudafetch, project):
    project.add_library()
    assert cublas_of_run(cudafetch) == FROM_WHEEL
    shutil.rmtree(project.root)
    assert cublas_of_run(cudafetch) == FROM_WHEEL
    cudafetch("lock")
    assert cublas_of_run(cudafetch) == FROM_ARCHIVE


def test_a_project_gets_the_version_of_a_fresh_clone(cudafetch, project):
    project.add_library(version="12.4.0.1")
    project.add_torch("12.4", "nvidia-cublas-cu12==12.4.0.1")
    assert cublas_of_run(cudafetch) == FROM_ARCHIVE


def test_a_projects_venv_lends_to_no_other_prefix(cudafetch, project):
    project.add_library()
    cudafetch.install()
    assert cublas_in(cudafetch.prefix) == FROM_ARCHIVE


def test_stubs_are_not_replaced_by_a_loan_until_the_prefix_is_completed(cudafetch, venv, tmp_path):
    cudafetch.use_source(Channel(tmp_path / "channel").cuda("12.4.1"))
    library = venv.prefix / "lib64/libcublas.so.12"
    cudafetch("12.4", "--build-only")
    assert (venv.prefix / "lib64/stubs/libcublas.so").exists() and not library.exists()
    cudafetch("install")
    assert library.read_bytes() == (venv.site / LIBRARY).read_bytes()
