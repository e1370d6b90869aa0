"""Written by cudafetch. Sees whether a file that is about to be loaded needs a CUDA library.

A running process cannot change the loader's search path. But the loader searches for no library
that is loaded already, so those that a file needs are loaded first, by their paths.
"""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:  # `hook.part` supplies it
    import cudafetch_hook as hook

# How the paths of the packages begin, below site-packages, that open libraries from native code
CONSUMERS = tuple("@CONSUMERS@".split())  # noqa: SIM905
DRIVER = "libcuda.so.1"
CUDA_NAMES = ("libcu", "libnv", "libnccl", "libnpp")
PT_LOAD, PT_DYNAMIC, DT_NEEDED, DT_STRTAB, DT_RPATH, DT_RUNPATH = 1, 2, 1, 5, 15, 29

finished = {""}  # paths and names whose needs are loaded


def text_at(file: int, offset: int, size: int = 256) -> str:
    text, end, _ = os.pread(file, size, offset).partition(b"\0")
    return os.fsdecode(text) if end or len(text) < size else text_at(file, offset, size * 16)


def read_dynamic(file: int) -> "list[tuple[int, str]]":
    header = os.pread(file, 64, 0)
    size = 56 * memoryview(header).cast("H")[28] * header.startswith(b"\x7fELF\x02")
    words = memoryview(os.pread(file, size, memoryview(header).cast("Q")[4])).cast("Q")
    segments = [(words[i] & 0xFFFFFFFF, *words[i + 1 : i + 5]) for i in range(0, len(words), 7)]
    _, offset, _, _, size = next(each for each in segments if each[0] == PT_DYNAMIC)
    words = memoryview(os.pread(file, min(size, 1 << 16), offset)).cast("Q")
    entries = list(zip(words[::2], words[1::2]))
    table = dict(entries)[DT_STRTAB]
    _, offset, address, _, _ = next(
        each for each in segments if each[0] == PT_LOAD and 0 <= table - each[2] < each[4]
    )
    wanted = (DT_NEEDED, DT_RPATH, DT_RUNPATH)
    return [(t, text_at(file, table - address + offset + at)) for t, at in entries if t in wanted]


def read_file(path: str) -> "list[tuple[int, str]]":
    with open(path, "rb", 0) as file:
        return read_dynamic(file.fileno())


def read(path: str) -> "tuple[list[str], list[str], list[str]]":
    """What a library needs, its RPATH and its RUNPATH. A damaged one is the loader's to report."""
    entries = hook.attempt(read_file, path) or []
    origin = os.path.dirname(path)
    rpath, runpath = (
        [each.replace("${ORIGIN}", "$ORIGIN").replace("$ORIGIN", origin) for each in listed if each]
        for listed in (dict(entries).get(tag, "").split(":") for tag in (DT_RPATH, DT_RUNPATH))
    )
    return [name for tag, name in entries if tag == DT_NEEDED], rpath, runpath


def find(name: str, folders: "list[str]") -> str:
    return next((f"{f}/{name}" for f in folders if f and os.access(f"{f}/{name}", os.F_OK)), "")


def follow(path: str, seen: "set[str]", inherited: "tuple[str, ...]" = ()) -> None:
    """Supplies what the file needs, unless its own run path leads to a copy (ld.so(8))."""
    if path in seen or path in finished:
        return
    seen.add(path)
    needed, rpath, runpath = read(path)
    inherited = inherited if runpath else (*dict.fromkeys(rpath), *inherited)
    for name in needed:
        if name in seen or name in finished:  # the loader takes a name once
            continue
        own = name if "/" in name else find(name, runpath or list(inherited))
        if not own and name.startswith(CUDA_NAMES):
            hook.part("libraries").supply(name, seen)
        elif "/" not in name:
            seen.add(name)
        follow(own or find(name, hook.library_path), seen, inherited)


def prepare(path: str) -> None:
    seen: set[str] = set()
    inside = path.rpartition("-packages/")[2]
    if inside.startswith(CONSUMERS):
        hook.part("libraries").supply_consumer(inside, seen)
    follow(path, seen)
    # A package's own copy of a CUDA library is yet to be loaded, and that may fail.
    finished.update([each for each in seen if not each.startswith(CUDA_NAMES)])


def choose(request: "str | bytes | os.PathLike[str]", mode: int = 0) -> str:
    """What ctypes is to open in place of `request`, or ""."""
    if not request or mode & os.RTLD_NOLOAD:
        return ""
    name = os.fsdecode(request)
    is_cuda = name.startswith(CUDA_NAMES) and "/" not in name
    ours: str = hook.part("libraries").take(name) if is_cuda else ""
    if not ours:
        prepare(os.path.abspath(name) if "/" in name else find(name, hook.library_path))
    return ours


def is_out_of_reach(path: str, soname: str) -> bool:
    """Whether the linker found a file of ours, such as a stub, whose name ctypes could not open."""
    if not os.path.realpath(path).startswith(os.path.realpath(hook.root) + "/"):
        return False
    name = DRIVER if soname == "libcuda.so" else soname  # ours only leads to the driver
    ours = name.startswith(CUDA_NAMES) and hook.attempt(lambda: hook.part("libraries").locate(name))
    return not ours and not find(name, hook.library_path)
