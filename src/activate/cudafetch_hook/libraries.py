"""Written by cudafetch. Loads the libraries that the prefix's engine allows for this Python."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:  # `hook.part` supplies the first
    import cudafetch_hook as hook
    from cudafetch_hook import needs
else:
    needs = hook.part("needs")

LONGEST_VARIABLE = 32 * 1024  # in characters: Linux passes none of over 128 KiB to a program
END = b"end\n"


def engine_variables() -> "dict[str, str]":
    """Another thread may be changing them, and posix_spawn refuses some that a process can have."""
    pairs = [(name, os.environ.get(name, "")) for name in list(os.environ)]
    variables = {k: v for k, v in pairs if k.isidentifier() and 0 < len(v) < LONGEST_VARIABLE}
    return {**variables, "LD_LIBRARY_PATH": ":".join(hook.library_path)}


def ask_engine() -> "list[list[str]]":
    """Its lines, as engine/python_hook.h has them. Fails if it cannot run, or is cut short.

    `subprocess` would take longer to import than the engine to run, and may be half imported.
    """
    command = [f"{hook.root}/activation/engine", "python", sys.prefix]
    reading, writing = os.pipe()
    # The last is for a pipe that is itself 1, where the standard streams are closed.
    streams = [(os.POSIX_SPAWN_DUP2, *pair) for pair in ((writing, 1), (1, 2), (2, 1))]
    child, text = 0, b"\n"
    try:
        try:
            child = os.posix_spawn(command[0], command, engine_variables(), file_actions=streams)
        finally:
            os.close(writing)
        # The pipe itself need not end: a process that was forked meanwhile keeps it open.
        while not text.endswith(b"\n" + END):
            more = os.read(reading, 1 << 16)
            if not more:
                raise EOFError
            text += more
    finally:
        os.close(reading)
        if child:  # a program may ignore SIGCHLD, or reap every child itself
            hook.attempt(os.waitpid, child, 0)
    return [os.fsdecode(line).split("\t") for line in text.splitlines()]


def find_dlopen() -> None:
    """Without `import`: a child that is forked during that would wait for ever for its lock."""
    if "_ctypes" in sys.modules:
        hook.watch_ctypes(sys.modules["_ctypes"])
    else:
        hook.bootstrap.module_from_spec(hook.bootstrap._find_spec("_ctypes", None))


if "dlopen" not in hook.parts:
    find_dlopen()
real_dlopen = hook.parts["dlopen"]
answer = ask_engine()
folders = [fields[0] for kind, *fields in answer if kind == "folder"]
hidden = [fields[0] for kind, *fields in answer if kind == "hide"]
opened = [fields for kind, *fields in answer if kind == "opens"]

for kind, *fields in answer:
    if kind == "edit" and not hook.activated:
        hook.attempt(hook.edit, *fields)


def dlopen(name: str, mode: int = os.RTLD_LOCAL) -> bool:
    return bool(hook.attempt(real_dlopen, name, mode))


def locate(name: str) -> str:
    """In an activated shell the loader has our folders already, behind any that the user added."""
    if hook.activated and needs.find(name, hook.library_path):
        return ""
    return needs.find(name, folders)


def make_ready(path: str, seen: "set[str]") -> None:
    """Loads what the library needs, and what it will open by name and has no run path to."""
    folder, name = os.path.split(path)
    _, rpath, runpath = needs.read(path)
    needs.follow(path, seen)
    supply(needs.DRIVER, seen)
    if folder not in map(os.path.normpath, rpath + runpath) and not name.startswith("libcuda."):
        stem, _, version = name.partition(".so")
        for other in sorted(os.listdir(folder)):
            if other.startswith((f"{stem}-", f"{stem}_")) and f".so{version[:3]}" in other:
                supply(other, seen)


def supply(name: str, seen: "set[str]") -> None:
    """Loads our library of this name, if there is one. A failure shows when it is asked for."""
    if name not in seen:
        seen.add(name)
        path = locate(name)
        if path and not dlopen(name, os.RTLD_NOLOAD):
            make_ready(path, seen)
            dlopen(path)


def supply_consumer(inside: str, seen: "set[str]") -> None:
    """For a file below site-packages, loads what its package will open from native code."""
    supply(needs.DRIVER, seen)
    for start, library in opened:
        if inside.startswith(start) and "/" in library:
            needs.follow(library, seen)
        elif inside.startswith(start):
            supply(library, seen)


def asked_by_pathfinder() -> bool:
    frame = sys._getframe()
    while frame.f_back and not frame.f_globals.get("__name__", "").startswith("cuda.pathfinder"):
        frame = frame.f_back
    return frame.f_back is not None


def take(name: str) -> str:
    """The path that ctypes is to open for a name, or "" to leave that to the loader."""
    if name in hidden and asked_by_pathfinder():  # it tries each major, the newest first
        return f"{hook.root}/(passed over for the copy here)/{name}"  # no such file
    path = locate(name)
    if not path or dlopen(name, os.RTLD_NOLOAD):
        return ""
    make_ready(path, set())
    return path if dlopen(path) or not dlopen(name) else ""  # if both fail, ours has the reason
