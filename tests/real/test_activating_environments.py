"""Activation under the real conda, micromamba and Lmod, and in an older zsh."""

from itertools import product

import pytest
from support.binaries.elf import put
from support.downloads.clients import client
from support.run.shells import LOOK, Shell, Step, changes, entries, everywhere, program


def conda_hook(name, shell):
    """Defines the function `conda` or `micromamba`."""
    path = client("conda") if name == "conda" else program("micromamba")
    words = f"shell.{shell} hook" if name == "conda" else f"shell hook -s {shell}"
    commands = {"sh": f'eval "$({{}} {words})"', "fish": f"{{}} {words} | source"}
    return Step({**commands, "csh": f"{{}} {words} > ~/hook.csh; source ~/hook.csh"}, (path,))


# micromamba 2.9 cannot run a hook in tcsh.
@pytest.mark.parametrize(
    ("name", "shell"),
    [*product(["conda", "micromamba"], ["bash", "zsh", "fish"]), ("conda", "tcsh")],
)
def test_switching_environments_leaves_nothing_behind(cudafetch, mirror, tmp_path, name, shell):
    with_cuda, plain = tmp_path / "with-cuda", tmp_path / "plain"
    for environment in (with_cuda, plain):
        put(environment / "conda-meta/history")
    cudafetch("12.4", "--no-verify", env={"CONDA_PREFIX": with_cuda})

    def activate(environment):
        return [everywhere(f"{name} activate {{}}", environment), LOOK]

    deactivate = [everywhere(f"{name} deactivate"), LOOK]
    first, again, switched, back, after = Shell(cudafetch, shell, strict=False).run(
        *[conda_hook(name, shell), *activate(with_cuda), *activate(with_cuda)],
        *[*activate(plain), *deactivate, *deactivate],
        env={"MAMBA_ROOT_PREFIX": tmp_path / "root", "CUDA_HOME": "/mine"},
    )
    for inside in (first, again, back):
        assert inside["CUDA_HOME"] == f"{with_cuda}/opt/cuda"
        assert entries(inside, "PATH") == entries(first, "PATH")
        assert inside["LD_LIBRARY_PATH"] == first["LD_LIBRARY_PATH"]
    assert entries(first, "PATH")[0] == f"{with_cuda}/opt/cuda/bin"
    for outside in (switched, after):
        assert outside["CUDA_HOME"] == "/mine"
        assert "opt/cuda" not in str(outside)


def test_lmod_loads_and_unloads_the_modulefile(cudafetch, mirror, tmp_path):
    (lmod,) = client("lmod").parent.parent.glob("lmod/lmod/libexec/lmod")
    cudafetch.prefix = tmp_path / "it's cuda"
    cudafetch.install("12.4")
    put(tmp_path / "modules/cuda/12.4", cudafetch("env", "--format", "modulefile").out)
    start = {"MODULEPATH": tmp_path / "modules", "CUDA_HOME": "/a:/b", "LIBRARY_PATH": "/mine"}

    load, unload = (everywhere(f'eval "$({{}} bash {v} cuda)"', lmod) for v in ("load", "unload"))
    before, during, after = (
        {name: value for name, value in found.items() if not name.startswith(("_Mod", "__LMOD"))}
        for found in Shell(cudafetch, "bash").run(LOOK, load, LOOK, unload, LOOK, env=start)
    )
    assert changes(before, during) == cudafetch("env", "--json", env=start).json["variables"]
    assert changes(before, after) == {}


def test_an_interactive_zsh_5_8_activates_in_silence(cudafetch, mirror):
    """It takes a comment inside $(...) for a command, even in a sourced file."""
    cudafetch.install("12.4")
    script = '. "$1/activate.sh"; echo "$CUDA_HOME"; . "$1/deactivate.sh"; echo "${CUDA_HOME-none}"'
    result = cudafetch.spawn(client("zsh", "5.8"), "-fic", script, "zsh", cudafetch.prefix).wait()
    assert (result.out, result.err) == (f"{cudafetch.prefix}\nnone\n", "")
