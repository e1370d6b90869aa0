"""Fills the home folder /mnt/home with all that $CUDAFETCH_BINARY can store.

It gets a cache and a host file; a lock file, a mirror and a prefix of 13.0.2 from each kind of
source; a conda environment with a toolkit; and a venv with one, to which a header, cuRAND, a kernel
and an exposed library are added.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from support.binaries.elf import put, put_library
from support.machines.environments import make_conda, make_kernel
from support.run.runner import Cudafetch
from support.sources.components import compiler_set
from support.sources.upgrade import KINDS

HOME, WORK = Path("/mnt/home"), Path("/mnt/work")

HOME.mkdir()
cudafetch = Cudafetch(WORK)
cudafetch.checks_advice = False
cudafetch.home = cudafetch.env["HOME"] = HOME
cudafetch.use_driver("13.0", gpus="A100:80")
put(HOME / "host.json", cudafetch("detect", "--json").out)
cudafetch.use_no_driver()

for kind, make in KINDS.items():
    source = make(WORK / kind)
    source.cuda("13.0.2", [*compiler_set("13.0.2"), "libcublas", "libcurand"])
    cudafetch.use_source(source.root)
    cudafetch("lock", "13.0", "-o", f"{kind}.lock")
    cudafetch("mirror", f"{kind}-mirror", "13.0")
    cudafetch("install", "--no-verify", "--lock", f"{kind}.lock", "--prefix", f"{kind}-prefix")

cudafetch.use_source(WORK / "redist")
make_conda(HOME / "conda")
cudafetch("13.0", "--no-verify", env={"CONDA_PREFIX": HOME / "conda"})

venv = cudafetch.env["VIRTUAL_ENV"] = HOME / "venv"
subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
shutil.copy(venv / "bin/activate", HOME / "activate.original")
make_kernel(HOME, "mine")
cudafetch("13.0", "--no-verify")
put(venv / "opt/cuda/include/mine.h", "mine")
cudafetch("install", "--with", "curand", "--no-verify")
cudafetch("jupyter", "mine")
(site,) = venv.glob("lib/python*/site-packages")
put_library(site / "nvidia/nvjpeg/lib", "libnvjpeg.so.11")
cudafetch("doctor", "--fix", put_library(HOME, "app.so", "libnvjpeg.so.11"), expect=None)
shutil.rmtree(WORK)
