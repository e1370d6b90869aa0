"""The commands agree on which prefix is meant, as docs/ states it."""

import pytest
from support.environments import make_venv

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
def test_every_command_means_the_same_prefix(cudafetch, variables, meant):
    for root in (*(make_venv(cudafetch.home / name) / "opt/cuda" for name in "ab"), "cuda"):
        cudafetch.install("12.4", "--only", "cudart", "--prefix", root)
    env = {name: cudafetch.home / path for name, path in variables.items()}
    found = {cudafetch(*words.split(), "--json", env=env).json["prefix"] for words in COMMANDS}
    assert found == {str(cudafetch.home / meant)}
