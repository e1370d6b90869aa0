"""Small archives with any members, well-formed or not.

Members are a mapping, or a list of pairs where a name must occur twice, from a name to its
content: `bytes`, `str`, or one of the classes below.
"""

import hashlib
import io
import lzma
import random
import stat
import struct
import tarfile
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class File:
    data: bytes | str
    mode: int = 0o644


@dataclass(frozen=True)
class Symlink:
    target: str


@dataclass(frozen=True)
class Hardlink:
    """`target` is written as given, so it includes the archive's top folder."""

    target: str


@dataclass(frozen=True)
class Special:
    """A member with no data. `kind` is `tarfile.DIRTYPE`, `CHRTYPE`, `FIFOTYPE`..."""

    kind: bytes
    mode: int = 0o755


Content = bytes | str | File | Symlink | Hardlink | Special
Members = Mapping[str, Content] | Iterable[tuple[str, Content]]


def pairs(members: Members, top: str = "") -> list[tuple[str, Content]]:
    """The members as a list, moved below the folder `top` if there is one."""
    items = members.items() if isinstance(members, Mapping) else members
    return [(f"{top}/{name}" if top else name, content) for name, content in items]


def _file(content: bytes | str | File) -> tuple[bytes, int]:
    file = content if isinstance(content, File) else File(content)
    return (file.data.encode() if isinstance(file.data, str) else file.data), file.mode


def tar_bytes(members: Members) -> bytes:
    """An uncompressed tar. The same members always give the same bytes."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for name, content in pairs(members):
            info, data = tarfile.TarInfo(name), b""
            info.mtime = 1_700_000_000
            if isinstance(content, Symlink):
                info.type, info.linkname, info.mode = tarfile.SYMTYPE, content.target, 0o777
            elif isinstance(content, Hardlink):
                info.type, info.linkname = tarfile.LNKTYPE, content.target
            elif isinstance(content, Special):
                info.type, info.mode = content.kind, content.mode
            else:
                data, info.mode = _file(content)
                info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def tar_xz_bytes(members: Members) -> bytes:
    return lzma.compress(tar_bytes(members), preset=0)


def zip_bytes(members: Members, compression: int = zipfile.ZIP_DEFLATED) -> bytes:
    """A zip of files and symbolic links, with their Unix modes in the central directory."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in pairs(members):
            if isinstance(content, Hardlink | Special):
                raise TypeError(f"a zip cannot hold {content}")
            if isinstance(content, Symlink):
                data, kind, mode = content.target.encode(), stat.S_IFLNK, 0o777
            else:
                kind, (data, mode) = stat.S_IFREG, _file(content)
            info = zipfile.ZipInfo(name)
            info.external_attr = (kind | mode) << 16
            archive.writestr(info, data, compression, compresslevel=1)
    return buffer.getvalue()


def noise(size: int, seed: int | str = 0) -> bytes:
    """Repeatable bytes that do not compress, to give an archive a known size."""
    return random.Random(seed).randbytes(size)


def digest(path: Path, algorithm: str = "sha256") -> str:
    state = hashlib.new(algorithm)
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            state.update(block)
    return state.hexdigest()


def shared_library(soname: str, needed: Iterable[str] = (), trailer: bytes = b"") -> bytes:
    """An x86-64 shared object with no code, which the loader accepts. `trailer` is appended."""
    dt_needed, dt_hash, dt_strtab, dt_symtab, dt_strsz, dt_syment, dt_soname = (
        1,
        4,
        5,
        6,
        10,
        11,
        14,
    )
    strings, dynamic = b"\0", []
    for tag, name in [*((dt_needed, name) for name in needed), (dt_soname, soname)]:
        dynamic.append((tag, len(strings)))
        strings += name.encode() + b"\0"

    symbols_at = 64 + 3 * 56  # after the file header and three program headers
    hash_at = symbols_at + 24
    dynamic_at = hash_at + 16
    dynamic_size = 16 * (len(dynamic) + 6)
    strings_at = dynamic_at + dynamic_size
    end = strings_at + len(strings)
    dynamic += [(dt_hash, hash_at), (dt_symtab, symbols_at), (dt_syment, 24)]
    dynamic += [(dt_strtab, strings_at), (dt_strsz, len(strings)), (0, 0)]

    def segment(kind: int, start: int, size: int, alignment: int) -> bytes:
        return struct.pack("<IIQQQQQQ", kind, 6, start, start, start, size, size, alignment)

    return b"".join(
        [
            b"\x7fELF\x02\x01\x01".ljust(16, b"\0"),
            struct.pack("<HHIQQQIHHHHHH", 3, 62, 1, 0, 64, 0, 0, 64, 56, 3, 64, 0, 0),
            segment(1, 0, end, 4096),  # PT_LOAD
            segment(2, dynamic_at, dynamic_size, 8),  # PT_DYNAMIC
            segment(0x6474E551, 0, 0, 16),  # PT_GNU_STACK
            bytes(24),
            struct.pack("<4I", 1, 1, 0, 0),
            *(struct.pack("<QQ", tag, value) for tag, value in dynamic),
            strings,
            trailer,
        ]
    )
