"""Makes an installed tree self-contained, with the libraries and licences of a conda prefix."""

import argparse
import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

GLIBC = re.compile(r"(lib(c|dl|m|pthread|resolv|rt)|ld-linux.*)\.so\.\d+")
LIBRARIES = "lib/cudafetch"


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    license: str
    files: frozenset[str]
    # The package as published. In the prefix, its libraries have the builder's paths written in,
    # and OpenSSL would read its configuration from there on users' machines.
    unpacked: Path


def read_packages(conda: Path) -> list[Package]:
    records = (json.loads(path.read_text()) for path in sorted(conda.glob("conda-meta/*.json")))
    return [
        Package(
            record["name"],
            record["version"],
            record.get("license", ""),
            frozenset(record["files"]),
            Path(record["extracted_package_dir"]),
        )
        for record in records
    ]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def copy_libraries(elf: Path, folder: Path, packages: list[Package], tools: str) -> set[Package]:
    """Copies all that `elf` loads, but for glibc. Returns the packages that it came from."""
    used = set()
    for soname in output("patchelf", "--print-needed", elf).split():
        copy = folder / soname
        if GLIBC.fullmatch(soname) or copy.exists():
            continue
        owner = next((each for each in packages if f"lib/{soname}" in each.files), None)
        if not owner:
            sys.exit(f"{elf} needs {soname}, which no package has")
        output(f"{tools}strip", "--strip-unneeded", "-o", copy, owner.unpacked / "lib" / soname)
        set_run_path(copy, "$ORIGIN")
        used |= {owner} | copy_libraries(copy, folder, packages, tools)
    return used


def set_run_path(elf: Path, path: str) -> None:
    """DT_RPATH, unlike DT_RUNPATH, outranks a user's LD_LIBRARY_PATH with another OpenSSL in it."""
    output("patchelf", "--force-rpath", "--set-rpath", path, elf)


def check_glibc(elf: Path, glibc: str, tools: str) -> None:
    needs = re.findall(r"Name: GLIBC_(\S+)", output(f"{tools}readelf", "--version-info", elf))
    newest = [int(part) for part in glibc.split(".")]
    for need in needs:
        if not need[0].isdigit() or [int(part) for part in need.split(".")] > newest:
            sys.exit(f"{elf} needs GLIBC_{need}, which glibc {glibc} lacks")


def copy_licenses(folder: Path, packages: set[Package]) -> None:
    lines = ["cudafetch comes with these libraries, as conda-forge built them.", ""]
    for package in sorted(packages, key=lambda each: each.name):
        shutil.copytree(package.unpacked / "info/licenses", folder / package.name)
        lines.append(f"{package.name:<12} {package.version:<8} {package.license}")
    (folder / "LIBRARIES").write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conda", type=Path, required=True, help="the prefix it was built with")
    parser.add_argument("--glibc", required=True, help="the oldest that it must run on")
    parser.add_argument("--tools", default="", help="what comes before the names of binutils")
    parser.add_argument("--static", nargs="*", default=[], help="packages that are linked in")
    parser.add_argument("tree", type=Path)
    options = parser.parse_args()

    packages = read_packages(options.conda)
    program, folder = options.tree / "bin/cudafetch", options.tree / LIBRARIES
    folder.mkdir(parents=True)
    used = copy_libraries(program, folder, packages, options.tools)
    set_run_path(program, f"$ORIGIN/../{LIBRARIES}")
    for elf in (program, *folder.iterdir()):
        check_glibc(elf, options.glibc, options.tools)
    used |= {package for package in packages if package.name in options.static}
    copy_licenses(options.tree / "share/licenses/cudafetch", used)


if __name__ == "__main__":
    main()
