"""Packs build/windows/cudafetch.exe as a zip and a wheel.

    windows.py LIBRARIES FOLDER

LIBRARIES is what windows_libraries.py filled. FOLDER gets both downloads, which hold the same
files: the program, its completion and the licences.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from support.run.runner import CHECKOUT
from support.windows.wine import EXE, wine

ZIP = "cudafetch-windows-x86_64.zip"


def make_tree(tree: Path, libraries: Path) -> None:
    licenses = tree / "share/licenses/cudafetch"
    shutil.copytree(libraries / "licenses", licenses)
    names = sorted(path.name for path in licenses.iterdir())
    lines = ["cudafetch.exe has these libraries linked in, from Debian's sources.", "", *names, ""]
    (licenses / "LIBRARIES").write_text("\n".join(lines))
    shutil.copy(CHECKOUT / "LICENSE", licenses)

    (tree / "bin").mkdir()
    shutil.copy(EXE, tree / "bin")
    # Only cudafetch.exe knows the choices that it has. Wine's server would hold a pipe open.
    (tree / "share/powershell").mkdir()
    with (tree / "share/powershell/cudafetch-completion.ps1").open("wb") as script:
        subprocess.run([wine(), EXE, "completion", "powershell"], stdout=script, check=True)


def make_zip(tree: Path, path: Path) -> None:
    date = time.gmtime(int(os.environ.get("SOURCE_DATE_EPOCH") or time.time()))[:6]
    with zipfile.ZipFile(path, "w") as archive:
        for file in sorted(filter(Path.is_file, tree.rglob("*"))):
            member = zipfile.ZipInfo.from_file(file, file.relative_to(tree))
            member.date_time = date
            archive.writestr(member, file.read_bytes(), zipfile.ZIP_DEFLATED)


def make_wheel(tree: Path, folder: Path) -> None:
    env = os.environ | {"CUDAFETCH_WHEEL_TREE": str(tree), "CUDAFETCH_WHEEL_PLATFORM": "win_amd64"}
    command = ["hatchling", "build", "--target", "wheel", "--directory", str(folder)]
    subprocess.run(command, cwd=CHECKOUT, env=env, stdout=subprocess.DEVNULL, check=True)


def main() -> None:
    libraries, folder = (Path(argument).absolute() for argument in sys.argv[1:])
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as tree:
        make_tree(Path(tree), libraries)
        make_zip(Path(tree), folder / ZIP)
        make_wheel(Path(tree), folder)


if __name__ == "__main__":
    main()
