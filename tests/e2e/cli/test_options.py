"""An option is honoured or refused. One that a command takes and cannot use draws a warning."""

import pytest

pytestmark = pytest.mark.usefixtures("mirror")


@pytest.mark.parametrize("words", ["lock", "mirror usb"])
@pytest.mark.quick
def test_a_mistyped_prefix_is_not_taken_for_an_empty_one(cudafetch, words):
    cudafetch.use_driver("13.0")
    assert "no toolkit" in cudafetch(*words.split(), "--prefix", "typo", expect=2).err
    assert not list(cudafetch.home.glob("[cu]*"))
    assert (
        "warning: there is no toolkit" in cudafetch(*words.split(), "12.4", "--prefix", "typo").err
    )


def test_the_variable_may_name_a_prefix_that_is_yet_to_come(cudafetch):
    assert cudafetch("lock", "--driver", "12.4", env={"CUDAFETCH_PREFIX": "later"}).err == ""


def test_a_mirror_of_a_prefix_has_what_that_holds(cudafetch):
    key = cudafetch.install("11.8", "--with", "cufft", "--json").json["key"]
    cudafetch.use_driver("13.0")
    made = cudafetch("mirror", "usb", "--prefix", cudafetch.prefix, "--json").json
    assert made["releases"] == ["11.8.0"]
    copy = cudafetch.install("--from", "usb", "--with", "cufft", "--prefix", "copy", "--json")
    assert copy.json["key"] == key


@pytest.mark.parametrize("words", ["install --version 12.4", "--version 12.4", "12.4 --version"])
def test_the_version_option_is_not_the_release(cudafetch, words):
    assert "cudafetch install 12.4" in cudafetch(*words.split(), expect=2).err
    assert cudafetch("install", "--version").out.startswith("cudafetch ")


@pytest.mark.parametrize(
    ("words", "option"),
    [
        ("detect", "--prefix=cuda"),
        ("manual", "--cache=cache"),
        ("", "--from=usb"),
        ("env", "--from=usb"),
        ("cache info", "--prefix=cuda"),
        ("cache clean", "--prefix=typo"),
        ("list", "--driver=12.2"),
        ("list", "--from=usb"),
        ("list", "--prefix=typo"),
        ("list --available", "--prefix=cuda"),
        ("lock 12.4", "--ccbin=g++"),
    ],
)
def test_an_option_with_no_effect_draws_a_warning(cudafetch, words, option):
    cudafetch.install("12.4")
    assert "warning" not in cudafetch(*words.split()).err
    assert f"warning: {option.split('=')[0]} has no effect" in cudafetch(*words.split(), option).err
