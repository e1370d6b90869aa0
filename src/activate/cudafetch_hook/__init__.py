"""Written by cudafetch, revision 2. A .pth file imports this as the environment's Python starts.

It sets the variables, and waits for native code to be loaded. The files in site-packages are links
into the prefix, so that they match its engine, and their bytecode stays outside it.

The hook runs inside any import: in several threads, in a signal handler, or across a fork. So it
takes no lock, not even a module's through `import`. Each caller does all the work that is not yet
finished, and only finished work is remembered.
"""

import _imp
import os
import sys

TYPE_CHECKING = False  # importing `typing` takes longer than the whole hook
if TYPE_CHECKING:
    from typing import Any

EDITS = "@EDITS@"  # as in activation/rules, where an @ is the prefix
RECORD = "_CUDAFETCH_HOOK_"  # and a variable's name: what the last hook put in that variable

bootstrap = sys.modules["_frozen_importlib"]
external = sys.modules["_frozen_importlib_external"]
root = ""
activated = False
library_path: "list[str]" = []
parts: "dict[str, Any]" = {}


def is_from_signal_handler(error: Exception) -> bool:
    try:
        signal, trace = sys.modules["_signal"], error.__traceback__
        handlers = map(signal.getsignal, range(1, signal.NSIG))
        functions = [getattr(each, "func", each) for each in handlers if callable(each)]
        codes = [getattr(each, "__code__", None) for f in functions for each in (f, f.__call__)]
        while trace and trace.tb_frame.f_code not in codes:
            trace = trace.tb_next
        return trace is not None
    except Exception:  # an audit hook may refuse a look at frames
        return False


def attempt(function: "Any", *arguments: object) -> "Any":
    """Gives None for a failure. What a signal handler raises meanwhile is the program's own."""
    try:
        return function(*arguments)
    except Exception as error:
        if is_from_signal_handler(error):
            raise
        return None


def part(name: str) -> "Any":
    """A module of this package. Fails if the prefix has gone since Python started."""
    if name not in parts:
        module = type(sys)(f"{__name__}.{name}")
        vars(module)["hook"] = this
        path = f"{os.path.dirname(__file__)}/{name}.py"
        exec(external.SourceFileLoader(module.__name__, path).get_code(None), vars(module))
        parts.setdefault(name, module)
    return parts[name]


def edit(action: str, variable: str, value: str) -> None:
    """A value of the user's stays, as does what a parent Python's program did after its hook."""
    old = os.environ.get(variable, os.defpath if variable == "PATH" else "")
    inherited = os.environ.get(RECORD + variable)
    new = value
    if action == "set" and old and old != inherited:
        return
    if action != "set" and old:
        separator = " " if action == "flag" else ":"
        ours, entries = value.split(separator), old.split(separator)
        if value == inherited and set(ours) <= set(entries):
            return
        new = separator.join([value, *[each for each in entries if each not in ours]])
    os.environ[RECORD + variable] = value
    os.environ[variable] = new


def watch_ctypes(native: "Any") -> None:
    def dlopen(name: "Any", *mode: int) -> "Any":
        ours = name is not None and attempt(lambda: part("needs").choose(name, *mode))
        return real(ours or name, *mode)

    real = parts.setdefault("dlopen", native.dlopen)
    if type(native.dlopen) is type(real):
        native.dlopen = dlopen
    if hasattr(sys.modules.get("ctypes"), "_dlopen"):
        vars(sys.modules["ctypes"])["_dlopen"] = native.dlopen


def watch_find_library(util: "Any") -> None:
    """It asks the linker, which LIBRARY_PATH leads to files that the loader will not find."""

    def get_soname(path: "Any") -> "Any":
        name = real(path)
        return None if name and attempt(lambda: part("needs").is_out_of_reach(path, name)) else name

    real, util._get_soname = util._get_soname, get_soname


def watch_creation(real: "Any") -> "Any":
    def prepare(origin: str) -> None:
        if "/" in origin and "/lib-dynload/" not in origin:
            part("needs").prepare(origin)

    def create(spec: "Any", *rest: object) -> "Any":
        attempt(prepare, getattr(spec, "origin", ""))
        module = real(spec, *rest)
        if spec.name == "_ctypes":
            attempt(watch_ctypes, module)
        return module

    return create


class Finder:
    """Finds only ctypes.util, as Python would, to see it once it has run."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "Any":
        def exec_module(module: object) -> None:
            del spec.loader.exec_module
            spec.loader.exec_module(module)
            attempt(watch_find_library, module)

        spec: Any = name == "ctypes.util" and external.PathFinder.find_spec(name, path)
        if not spec or not isinstance(spec.loader, external.FileLoader):
            return None
        spec.loader.exec_module = exec_module
        return spec


def start() -> None:
    global root, activated, library_path
    # This fails in a copy that resolved the links, which has no way to the prefix.
    root = os.path.normpath(os.path.join(__file__, "..", os.readlink(__file__), "../../.."))
    activated = os.path.isdir(os.environ.get("CUDAFETCH_ACTIVE", ""))
    library_path = os.environ.get("LD_LIBRARY_PATH", "").split(":")  # the loader reads it once
    if ":" in root or not os.path.isdir(root):
        return
    if not activated:
        for action, variable, value in map(str.split, EDITS.split(";")):
            attempt(edit, action, variable, value.replace("@", root))
    elif not os.path.samefile(os.environ["CUDAFETCH_ACTIVE"], root):
        return
    _imp.create_dynamic = watch_creation(_imp.create_dynamic)
    _imp.create_builtin = watch_creation(_imp.create_builtin)  # as _ctypes may be
    sys.meta_path.insert(0, Finder)
    for name, watch in (("_ctypes", watch_ctypes), ("ctypes.util", watch_find_library)):
        if name in sys.modules:
            attempt(watch, sys.modules[name])


this = sys.modules[__name__]
if sys.hexversion >= 0x03080000 and not os.environ.get("CUDAFETCH_DISABLE_HOOK"):
    attempt(start)
