"""Searches each run's output, and all that it wrote, for the logins that it was given."""

import base64
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

_SHORTEST = 6  # a shorter one may be an ordinary word
_NAME = r"(?i:\w*(?:token|secret|password|sig|key)\w*)"
_FORMS = [
    r"://[^\s/:@]*:([^\s/]+)@",  # a password
    r"://([^\s/:@]+)@",  # a token in the user's place
    r"://[^\s\"']*?/t/([^\s/?#\"',\]]+)",
    rf"[?&]{_NAME}=([^\s&#\"',\]]+)",
    r"^\w*(?:TOKEN|SECRET|PASSWORD)=(.+)",  # a variable
    r"\bpassword\s+\"?([^\s\"]+)",  # netrc
]
_PAIR = r"://([^\s/:@]*:[^\s/]+)@"


def _settings_files(env: Mapping[str, str], cwd: Path) -> Iterator[Path]:
    home = Path(env.get("HOME", os.devnull))
    own = Path(env.get("XDG_CONFIG_HOME", home / ".config"), "cudafetch")
    yield Path(env.get("NETRC", home / ".netrc"))
    yield from (Path(value) for name, value in env.items() if name.endswith("_CONFIG"))
    for suffix in ("yaml", "yml"):
        yield own / f"config.{suffix}"
        yield from (folder / f"cudafetch.{suffix}" for folder in (cwd, *cwd.parents))


def _read(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes() if path.is_file() else b""
    return b""


def given(words: Sequence[str], env: Mapping[str, str], cwd: Path) -> set[str]:
    """The secrets in a run's arguments, variables, settings and netrc, also as HTTP sends them."""
    texts = [*words, *(f"{name}={value}" for name, value in env.items())]
    texts += [_read(cwd / path).decode(errors="replace") for path in _settings_files(env, cwd)]
    found = {
        unquote(value) for text in texts for form in _FORMS for value in re.findall(form, text)
    }
    pairs = (unquote(pair) for text in texts for pair in re.findall(_PAIR, text))
    found |= {base64.b64encode(pair.encode()).decode() for pair in pairs}
    return {value for value in found if len(value) >= _SHORTEST}


def _states(folder: Path) -> dict[Path, tuple[int, int, int]]:
    states = {}
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in (*folders, *files)):
            with suppress(OSError):
                info = path.lstat()
                is_folder = path.is_dir() and not path.is_symlink()
                states[path] = (
                    info.st_ino,
                    *((0, 0) if is_folder else (info.st_size, info.st_mtime_ns)),
                )
    return states


class Watch:
    """Make one before a run that writes below `folder`. With no secrets it reads nothing there."""

    def __init__(self, secrets: set[str], folder: Path) -> None:
        self._secrets, self._folder = secrets, folder
        self._before = _states(folder) if secrets else {}

    def check(self, output: str) -> None:
        __tracebackhide__ = True
        if not self._secrets:
            return
        self._search("the output", output)
        for path, state in _states(self._folder).items():
            if state != self._before.get(path):
                content = os.readlink(path) if path.is_symlink() else _read(path).decode("latin-1")
                self._search(str(path), f"{path.name}\n{content}")

    def _search(self, place: str, text: str) -> None:
        __tracebackhide__ = True
        plain = unquote(text.replace("\\/", "/"))
        for secret in self._secrets:
            if secret in text or secret in plain:
                raise AssertionError(f"the secret {secret} is in {place}")
