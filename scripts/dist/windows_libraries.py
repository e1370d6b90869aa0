"""Builds the static libraries that cudafetch.exe links, from Debian's source packages.

    windows_libraries.py FOLDER

FOLDER gets include/, lib/ and licenses/. Each library is built once, however many checkouts ask
at a time.
"""

import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from support.downloads.packages import debian_sources

TARGET = "x86_64-w64-mingw32"
CFLAGS = "-O2 -w -ffunction-sections -fdata-sections -D_WIN32_WINNT=0x0A00"
# `build NAME FLAGS FILE...` makes libNAME.a, and `headers FILE...` installs those.
PRELUDE = """
build() {
    name=$1 flags=$2; shift 2
    printf '%s\\n' "$@" | xargs -P "$JOBS" -I @ $TARGET-gcc $CFLAGS $flags -c @ -o @.obj
    rm -f "$OUT/lib/lib$name.a"
    $TARGET-ar qcs "$OUT/lib/lib$name.a" "${@/%/.obj}"
}
headers() { cp -R "$@" "$OUT/include"; }
"""


@dataclass(frozen=True)
class Library:
    source: str  # Debian's name
    license: str  # the file that has it
    script: str  # for bash, in the unpacked source


# Most of their own build systems take longer to configure than these few files take to compile.
LIBRARIES = [
    Library(
        "bzip2",
        "LICENSE",
        """build bz2 '' {blocksort,bzlib,compress,crctable,decompress,huffman,randtable}.c
        headers bzlib.h""",
    ),
    Library(
        "curl",
        "COPYING",
        """build curl "-Ilib -Iinclude -DBUILDING_LIBCURL -DCURL_STATICLIB -DHTTP_ONLY \
            -DUSE_SCHANNEL -DUSE_WINDOWS_SSPI -DHAVE_LIBZ -DENABLE_IPV6 -DUNICODE -D_UNICODE" \
            lib/{.,vtls,vauth,vquic}/*.c
        headers include/curl""",
    ),
    Library(
        "jansson",
        "LICENSE",
        """cp android/jansson_config.h src
        touch src/jansson_private_config.h
        build jansson '-Isrc -DHAVE_STDINT_H -DUSE_WINDOWS_CRYPTOAPI -DHAVE_ATOMIC_BUILTINS' src/*.c
        headers src/jansson{,_config}.h""",
    ),
    Library(
        "libarchive",
        "COPYING",
        """printf '#define %s 1\\n' __LIBARCHIVE_CONFIG_H_INCLUDED HAVE_{ZLIB_H,LIBZ,BZLIB_H} |
            cat - contrib/android/config/windows_host.h >libarchive/config.h
        cd libarchive
        build archive "-I. -I$OUT/include -DHAVE_CONFIG_H -DLIBARCHIVE_STATIC" \
            archive_{acl,check_magic,cmdline,entry,entry_sparse,entry_xattr,random,read}.c \
            archive_read_support_{filter_{gzip,bzip2,program},format_{ar,raw,tar}}.c \
            archive_{string,string_sprintf,util,virtual,windows}.c filter_fork_windows.c
        headers archive{,_entry}.h""",
    ),
    Library(
        "libisal",
        "LICENSE",
        """make -j"$JOBS" -f Makefile.unx arch=mingw host_cpu=x86_64 CC=$TARGET-gcc \
            AR=$TARGET-ar AS=nasm units='crc igzip' lib isa-l.h
        cp bin/isa-l.a "$OUT/lib/libisal.a"
        mv include isa-l
        headers isa-l isa-l.h""",
    ),
    Library(
        "libyaml",
        "License",
        """version=$(dpkg-parsechangelog -S Version | cut -d - -f 1)
        IFS=. read -r major minor patch <<<"$version"
        printf '#define YAML_VERSION_%s\\n' "MAJOR $major" "MINOR $minor" "PATCH $patch" \
            "STRING \\"$version\\"" >src/config.h
        build yaml '-Iinclude -DHAVE_CONFIG_H -DYAML_DECLARE_STATIC' src/*.c
        headers include/yaml.h""",
    ),
    Library(
        "libzstd",
        "LICENSE",
        """build zstd -DZSTD_DISABLE_ASM lib/{common,decompress}/*.c
        headers lib/zstd{,_errors}.h""",
    ),
    Library(
        "xz-utils",
        "COPYING",
        """./configure --host=$TARGET --prefix="$OUT" --disable-{shared,encoders,nls} \
            --disable-dependency-tracking CFLAGS="$CFLAGS"
        make -j"$JOBS" -C src/liblzma install""",
    ),
]
# What Debian builds for MinGW itself, by the package that has its licence.
PREBUILT = {"mingw-w64": "mingw-w64-common", "zlib": "libz-mingw-w64-dev"}


def copy_license(file: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, folder)


def build(library: Library, source: Path, out: Path) -> None:
    print(f"windows: building {source.name}", file=sys.stderr)
    env = {"PATH": os.environ["PATH"], "TARGET": TARGET, "CFLAGS": CFLAGS, "OUT": str(out)}
    env["JOBS"] = os.environ.get("JOBS") or str(os.cpu_count())
    command = ["bash", "-euo", "pipefail", "-c", f"exec 2>&1\n{PRELUDE}{library.script}"]
    done = subprocess.run(command, cwd=source, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{done.stdout[-4000:]}windows: cannot build {source.name}")


def build_all(folder: Path) -> None:
    for name in ("include", "lib"):
        (folder / name).mkdir(exist_ok=True)
    for library in LIBRARIES:
        stamp = folder / f"{library.source}-{zlib.crc32(library.script.encode()):08x}.built"
        if stamp.exists() and any(folder.glob(f"licenses/{library.source}-*")):
            continue
        with tempfile.TemporaryDirectory(dir=folder) as work:
            debian_sources(Path(work), library.source)
            (source,) = filter(Path.is_dir, Path(work).iterdir())
            if not stamp.exists():
                build(library, source, folder)
            copy_license(source / library.license, folder / "licenses" / source.name)
        stamp.touch()
    for name, package in PREBUILT.items():
        copy_license(Path("/usr/share/doc", package, "copyright"), folder / "licenses" / name)
    # A description of the format, no more.
    header = Path("/usr/include/elf.h").read_text().replace("#include <bits/auxv.h>", "")
    (folder / "include/elf.h").write_text(header)


def main() -> None:
    folder = Path(sys.argv[1]).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        build_all(folder)


if __name__ == "__main__":
    main()
