"""What a prefix keeps, says and refuses when it is changed after its first install."""

import os
import stat

import pytest
from support import Mirror

pytestmark = pytest.mark.usefixtures("mirror")


def names(result):
    return [artifact["name"] for artifact in result.json["artifacts"]]


@pytest.mark.quick
def test_a_file_that_replaced_ours_is_kept_by_the_repair(cudafetch):
    cudafetch.install("12.4")
    (cudafetch.prefix / "include/cuda.h").unlink()
    (cudafetch.prefix / "include/cuda.h").write_text("mine")

    assert "kept" in cudafetch.install("12.4").err
    (kept,) = cudafetch.prefix.glob(".cudafetch/kept/*/include/cuda.h")
    assert kept.read_text() == "mine" != (cudafetch.prefix / "include/cuda.h").read_text()


def test_files_added_by_hand_come_along_until_the_release_changes(cudafetch):
    cudafetch.install("12.4")
    (cudafetch.prefix / "include/cudnn.h").write_text("mine")
    for component in ("curand", "cufft"):
        cudafetch.install("--with", component)
    assert (cudafetch.prefix / "include/cudnn.h").read_text() == "mine"
    assert not (cudafetch.prefix / ".cudafetch/kept").exists()

    assert "include/cudnn.h" in cudafetch.install("11.8").err
    assert not (cudafetch.prefix / "include/cudnn.h").exists()


def test_a_repair_needs_no_source(cudafetch, tmp_path):
    cudafetch.install("12.4")
    (cudafetch.prefix / "include/cuda.h").unlink()
    cudafetch.install("--from", tmp_path / "gone")
    assert (cudafetch.prefix / "include/cuda.h").exists()


def test_adding_from_another_source_leaves_the_rest_alone(cudafetch, tmp_path):
    before = cudafetch.install("12.4", "--json").json["artifacts"]
    other = Mirror(tmp_path / "other").cuda("12.4.1")
    other.add("12.4.1", "libcublas", extra={"include/other.h": "x"})

    after = cudafetch.install("--with", "curand", "--from", other, "--json").json["artifacts"]
    assert [artifact for artifact in after if artifact["name"] != "libcurand"] == before


def test_a_pinned_cudnn_is_unpinned_by_naming_it_again(cudafetch, mirror):
    mirror.cudnn("8.9.7").cudnn("9.12.0", ["cuda12", "cuda13"])
    cudafetch.install("12.4", "--with", "cudnn=8")
    assert "--with cudnn " in cudafetch.install("13.0", expect=2).err
    cudafetch.install("13.0", "--with", "cudnn")
    assert (cudafetch.prefix / "lib64/libcudnn.so.9").exists()


def test_two_versions_of_cudnn_at_once_are_explained(cudafetch):
    assert "cudnn=8@12" in cudafetch.install("12.4", "--with", "cudnn=8,cudnn=9", expect=2).err


def test_an_open_choice_passes_over_a_release_that_lacks_a_component(cudafetch, mirror):
    mirror.cudnn("8.9.7")
    plan = cudafetch.install("--driver", "13.0", "--with", "cudnn=8", "--json").json
    assert plan["release"] == "12.4.1"
    assert "no cudnn=8 for CUDA 13" in plan["reasons"][-1]


def test_a_mirror_with_a_newer_companion_serves_its_toolkit(cudafetch):
    cudafetch("mirror", "usb", "11.8", "--with", "cublas@12")
    assert (
        cudafetch.install("--driver", "12.4", "--from", "usb", "--json").json["release"] == "11.8.0"
    )


def test_a_set_from_a_partial_source_says_what_it_lacks(cudafetch):
    cudafetch("mirror", "usb", "12.4")
    assert (
        "has no cufft, curand"
        in cudafetch.install("12.4", "--from", "usb", "--only", "runtime").err
    )


def test_a_companion_that_loses_its_name_is_reported(cudafetch, mirror):
    mirror.cudnn("8.9.7")
    result = cudafetch.install("12.4", "--with", "cudnn=8,cudnn=8@11")
    assert "libcudnn.so.8 is not CUDA 11's" in result.err


def test_a_lock_can_freeze_a_prefix_and_says_what_it_drops(cudafetch):
    held = cudafetch.install("11.8", "--with", "cufft", "--json")
    assert names(cudafetch("lock", "--prefix", cudafetch.prefix, "--json")) == names(held)
    cudafetch.install("--with", "curand")
    assert "no longer holds curand" in cudafetch.install("--lock", "cudafetch.lock").err


@pytest.mark.parametrize(
    ("component", "host"), [("cudnn", ["--gpu", "sm_61"]), ("cublas@13", ["--driver", "12.4"])]
)
def test_all_that_a_lock_pins_is_held_to_the_host(cudafetch, mirror, component, host):
    mirror.cudnn("9.12.0")
    cudafetch("lock", "12.4", "--with", component)
    cudafetch.install("--lock", "cudafetch.lock", *host, expect=3)


def test_an_accepted_newer_minor_holds_for_later_installs_of_it(cudafetch):
    cudafetch.use_driver("12.2")
    cudafetch.install("12.4", "--allow-newer-minor")
    assert "libcufft" in names(cudafetch.install("12.4", "--with", "cufft", "--json"))


def test_verify_refuses_a_node_whose_driver_is_older_than_was_accepted(cudafetch):
    cudafetch.install("12.4")
    cudafetch.use_driver("12.2")
    cudafetch("verify", "--prefix", cudafetch.prefix, expect=3)


def test_a_cache_filled_in_private_gives_a_prefix_that_others_can_read(cudafetch):
    cudafetch.shell('umask 077; "$CUDAFETCH" 12.4 --no-verify --prefix private')
    cudafetch.shell('umask 022; "$CUDAFETCH" 12.4 --no-verify --prefix "$PREFIX"')
    assert stat.S_IMODE((cudafetch.prefix / "bin/nvcc").stat().st_mode) == 0o555


def test_remove_in_an_environment_leaves_other_prefixes_alone(cudafetch):
    cudafetch.install("12.4")
    (cudafetch.home / "venv").mkdir()
    cudafetch("remove", env={"VIRTUAL_ENV": cudafetch.home / "venv"}, expect=2)
    assert (cudafetch.prefix / "bin/nvcc").exists()


def test_a_mirror_is_not_named_after_a_version_by_mistake(cudafetch):
    cudafetch("mirror", "12.4", "--driver", "12.4", expect=2)
    assert not os.path.exists(cudafetch.home / "12.4")


def test_each_repository_on_a_host_gets_its_own_login(cudafetch, mirror, serve):
    server = serve(mirror.root.parent, login="b:right")
    wrong = server.url.replace("//", "//a:wrong@") + "/other"
    right = server.url.replace("//", "//b:right@") + "/mirror"
    cudafetch.install("12.4", "--from", wrong, "--from", right)
    assert (cudafetch.prefix / "bin/nvcc").exists()
