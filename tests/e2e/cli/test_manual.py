"""--help, --version, the man page, completion, and what a typing mistake brings."""

import re
import shutil

import pytest
from support.downloads.packages import Unavailable
from support.platforms import ON_WINDOWS


def commands(cudafetch):
    section = cudafetch("--help").out.split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\S+)", section, re.M)


def options(cudafetch, command):
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", cudafetch(command, "--help").out, re.M))


def need(program):
    if not shutil.which(program):
        raise Unavailable(f"{program} is not installed")
    return shutil.which(program)


@pytest.mark.quick
def test_help_fits_a_terminal_of_80_columns(cudafetch):
    pages = [cudafetch("--help"), *(cudafetch("help", name) for name in commands(cudafetch))]
    assert not [line for page in pages for line in page.out.splitlines() if len(line) > 80]


@pytest.mark.linux_only("it compares with this machine's libraries")
def test_the_version_names_the_libraries(cudafetch):
    versions = dict(re.findall(r"^ *(\S+) (\d+\.\d+)", cudafetch("--version").out, re.M))
    libraries = {"libcurl", "OpenSSL", "libarchive", "liblzma", "zstd", "ISA-L", "jansson"}
    assert versions.keys() == {"cudafetch", "libyaml", *libraries}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("isntall 12.4", "cudafetch install"),
        ("rolback", "cudafetch rollback"),
        ("12.4 --prefx=there", "--prefix"),
        ("12.4 -offline", "--offline"),
        ("12.4 --no-verify --with cuftt", "cufft"),
        ("completion tcsh", "bash|zsh|fish"),
    ],
)
def test_a_mistake_suggests_the_nearest(cudafetch, mirror, typed, meant):
    assert meant in cudafetch(*typed.split(), expect=2).err.partition("try:")[2]


def test_the_man_page_has_every_command_and_option(cudafetch):
    page = cudafetch.shell('"$CUDAFETCH" manual | "$1" -man -ww -Tascii -P-cbou', need("groff"))
    assert not page.err
    assert not re.search(r"@[A-Z]+@|`", page.out)
    for command in commands(cudafetch):
        assert re.search(rf"^ {{7}}{command}\b", page.out, re.M)
        for option in options(cudafetch, command):
            assert re.search(rf"^ {{7}}(-\w, )?{option}\b", page.out, re.M)


# Each prints what the shell offers after the text in $1. bash and zsh need a terminal, so zsh's
# own pseudo-terminal types into them, and then has them put every match on the line.
TYPE_INTO = r"""
    zmodload zsh/zpty
    zpty shell "$2"
    zpty -w shell "$3; cudafetch() { printf '<%s>' \"\$@\"; exit; }; echo rea''dy"
    zpty -r shell seen '*ready*'
    zpty -w shell "cudafetch $1"$'\C-t'
    zpty -r shell
"""
START = {
    "bash": ("bash --norc", r"""source ./script; bind '"\C-t": insert-completions'"""),
    "zsh": (
        "zsh -f",
        "fpath+=$PWD; autoload compinit; compinit -u -D; zle -C all complete-word all;"
        "all() { _main_complete; compstate[insert]=all }; bindkey '^T' all",
    ),
}


@pytest.fixture(params=["bash", "zsh", "fish"])
def offered(request, cudafetch):
    shell, home = request.param, cudafetch.home
    for name in ("script", "_cudafetch"):
        (home / name).write_text(cudafetch("completion", shell).out)
    (home / "my-folder").mkdir()
    (home / "my-file").touch()

    def ask(typed):
        if shell == "fish":
            script = 'source ./script; complete -C "cudafetch $argv[1]"'
            lines = cudafetch.spawn(need("fish"), "-c", script, "--", typed).wait().out
            return {line.split("\t")[0].rstrip("/") for line in lines.splitlines()}
        command = [need("zsh"), "-fc", TYPE_INTO, "zsh", typed, *START[shell]]
        screen = cudafetch.spawn(*command, env={"TERM": "dumb"}).wait(None, timeout=60).out
        words = re.findall(r"<([^<>\s]+)>", screen)[typed.count(" ") :]
        return {word.rstrip("/=") for word in words}

    return ask


def test_completion_offers_commands_and_releases(cudafetch, offered):
    assert offered("") >= {*commands(cudafetch), "11.8", "13.0"}
    assert offered("--prefix there rol") == {"rollback"}
    assert offered("install 11.") == {f"11.{minor}" for minor in range(9)}
    assert offered("cache ") == {"info", "verify", "clean"}


def test_completion_offers_only_the_options_of_the_command(cudafetch, offered):
    assert offered("lock --") == options(cudafetch, "lock")
    assert offered("cache verify --") == options(cudafetch, "cache")
    assert offered("12.4 --") == options(cudafetch, "install")


def test_completion_offers_values(offered):
    assert offered("add cuff") == offered("drop 12.4 cuff") == {"cufft"}
    assert offered("12.4 --with cufft,cuda") == {"cufft,cudart", "cufft,cuda-gdb"}
    assert offered("env --format d") == ({"dotenv"} if ON_WINDOWS else {"docker", "dotenv"})
    assert offered("12.4 --prefix my-") == {"my-folder"}
    assert offered("lock -o my-") == {"my-folder", "my-file"}
