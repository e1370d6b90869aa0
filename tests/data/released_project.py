"""Has $CUDAFETCH_BINARY install the project /mnt/home/app, and then deletes the source.

    released_project.py [venv] [lock] [prefix]

The project gets a venv, a lock file and a prefix of its choice if they are named. Its toolkit is
13.0.2, first without cuRAND and then with it. The user's settings name the source and the cache.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from support.binaries.elf import put
from support.run.runner import Cudafetch
from support.sources.components import compiler_set
from support.sources.mirror import Mirror

HOME, WORK = Path("/mnt/home"), Path("/mnt/work")
PROJECT = HOME / "app"

PROJECT.mkdir(parents=True)
cudafetch = Cudafetch(WORK)
cudafetch.checks_advice = False
cudafetch.home = cudafetch.env["HOME"] = HOME
cudafetch.use_driver("13.0")
cudafetch.use_settings_for_source()

source = Mirror(WORK / "source")
source.cuda("13.0.2", [*compiler_set("13.0.2"), "libcublas", "libcurand"])
settings = f"from: {source.root}\ncache: ~/store\nno-verify: true\n"
put(HOME / ".config/cudafetch/config.yaml", settings)

if "venv" in sys.argv:
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", PROJECT / ".venv"], check=True)
common = "version: 13.0\n" + "prefix: toolkit\n" * ("prefix" in sys.argv)
for text in (common, common + "with: [curand]\n"):
    put(PROJECT / "cudafetch.yaml", text)
    if "lock" in sys.argv:
        cudafetch("lock", cwd=PROJECT)
    cudafetch("run", "true", cwd=PROJECT)
put(HOME / "prefix.txt", cudafetch("env", "--json", cwd=PROJECT).json["prefix"])
shutil.rmtree(WORK)
