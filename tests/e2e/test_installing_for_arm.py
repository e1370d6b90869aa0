"""An install for an ARM --host, made on x86-64, is as good as one made on ARM."""

import json

from support import Mirror
from support.archives import File, Symlink
from support.elf import as_arm, elf_library, put
from support.shells import entries, under_run

# Each needs the next, so torch's own nvJitLink is safe only if all three stay off the path.
CHAIN = {
    "libcusolver": ("libcusolver.so.11", ["libcusparse.so.12"]),
    "libcusparse": ("libcusparse.so.12", ["libnvJitLink.so.12"]),
    "libnvjitlink": ("libnvJitLink.so.12", []),
}


def test_the_libraries_of_torchs_wheels_are_not_shadowed(cudafetch, tmp_path):
    source = Mirror(tmp_path / "arm").cuda("12.4.1", platforms=["linux-sbsa"])
    for component, (soname, needed) in CHAIN.items():
        members = {
            f"lib/{soname}.0.1": File(as_arm(elf_library(soname, needed)), 0o755),
            f"lib/{soname}": Symlink(f"{soname}.0.1"),
        }
        source.add("12.4.1", component, members, platform="linux-sbsa")
    cudafetch.use_source(source)
    node = {"format": 1, "platform": "arm-server", "driver": {"state": "absent"}}
    host = put(tmp_path / "node.json", json.dumps(node))
    cudafetch.install("12.4", "--with", "cusolver", "--host", host)

    def on_library_path(**env):
        folders = entries(under_run(cudafetch, cudafetch.prefix, env))
        return {
            soname
            for soname, _ in CHAIN.values()
            if any((cudafetch.prefix / folder / soname).exists() for folder in folders)
        }

    venv = put(tmp_path / "venv/pyvenv.cfg", "home = /nowhere/bin\n").parent
    put(venv / "lib/python3.11/site-packages/nvidia/nvjitlink/lib/libnvJitLink.so.12")
    assert len(on_library_path()) == 3
    assert on_library_path(VIRTUAL_ENV=venv) == set()
