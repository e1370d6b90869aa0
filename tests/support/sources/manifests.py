"""Sources that hold manifests and no archive: NVIDIA's own, and made-up ones of the same shapes."""

import hashlib
import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from support.run.runner import MANIFESTS
from support.sources import components
from support.sources.mirror import top_folder

NVIDIAS = (MANIFESTS, MANIFESTS.with_name("manifests-extra"))

X86, SBSA, JETSON, PPC = "linux-x86_64", "linux-sbsa", "linux-aarch64", "linux-ppc64le"
RELEASES = ["11.4.2", "11.8.0", "12.0.1", "12.1.1", "12.2.2", "12.3.2", "12.4.1", "12.9.1"]
RELEASES += ["13.0.2", "13.0.3", "13.3.0", "13.5.0"]

# Version: the CUDA majors of its three-part manifest, and the one of its four-part manifest
CUDNN = {
    "8.7.0.84": ((10, 11), 10),
    "8.9.6.50": ((11, 12), 11),
    "8.9.7.29": ((11, 12), 12),
    "9.1.0.70": ((11, 12), None),
    "9.1.1.17": ((11, 12), None),
    "9.10.2.21": ((11, 12), None),
    "9.12.0.46": ((12, 13), None),
    "9.28.1.4": ((12, 13), None),
}
NCCL = ["2.29.2-cuda12.9", "2.29.2-cuda13.1", "2.32.6-cuda12.9", "2.32.6-cuda13.5"]


def _record(name: str, version: str, platform: str, variant: str = "", build: str = "") -> Any:
    """Two `build`s have one path, but different sizes and digests."""
    suffix = "zip" if platform.startswith("windows") else "tar.xz"
    path = f"{name}/{platform}/{top_folder(name, version, platform, variant)}.{suffix}"
    sha256 = hashlib.sha256(f"{path} {build}".encode()).hexdigest()
    return {"relative_path": path, "sha256": sha256, "size": str(int(sha256[:6], 16))}


def _entry(name: str, version: str, platforms: Iterable[str], **build: str) -> Any:
    records = {platform: _record(name, version, platform, **build) for platform in platforms}
    return {"name": name, "version": version, **records}


def _entry_with_variants(name: str, version: str, cudas: Iterable[object]) -> Any:
    variants = [f"cuda{cuda}" for cuda in cudas]
    records = {
        platform: {variant: _record(name, version, platform, variant) for variant in variants}
        for platform in (X86, SBSA)
    }
    return {"name": name, "version": version, "cuda_variant": [v[4:] for v in variants], **records}


def _toolkit(label: str) -> Any:
    release = components.numbers(label)[:2]
    platforms = [X86, SBSA, "windows-x86_64"]
    platforms += [PPC] * (release <= (12, 4))
    platforms += [JETSON] * ((11, 8) <= release < (13,) and release != (12, 3))
    names = [*components.all_components(label), "cuda_gdb"]
    names += ["libnvfatbin"] * (release >= (12, 4))
    manifest = {name: _entry(name, f"{label}.1", platforms) for name in names}
    for service in ("nvidia_driver", "fabricmanager", "nvidia_fs"):
        manifest[service] = _entry(service, "550.54.15", [X86, SBSA])
    manifest["driver_assistant"] = _entry("driver_assistant", "0.22", ["linux-all"])
    if release >= (13, 1):
        compat = _entry_with_variants("cuda_compat", "610.43.02", [label.rpartition(".")[0]])
        manifest["cuda_compat"] = compat
    return manifest | ({"release_label": label} if release >= (12, 2) else {})


def _synthetic() -> dict[tuple[str, str], Any]:
    found = {("cuda", label): _toolkit(label) for label in RELEASES}
    early = {"name": "Fabric Manager", "460.32.03": {X86: "fabricmanager-460.32.03.tar.gz"}}
    found["cuda", "11.2.2"] = {"fabricmanager": early}
    for version, (majors, sole) in CUDNN.items():
        found["cudnn", version.rpartition(".")[0]] = {
            name: _entry_with_variants(name, version, majors) for name in ("cudnn", "cudnn_samples")
        }
        if sole:
            found["cudnn", version] = {
                "cudnn": _entry("cudnn", version, [X86], variant=f"cuda{sole}")
            }
    for label in NCCL:
        version, _, cuda = label.partition("-")
        found["nccl", label] = {"nccl": _entry("nccl", version, [X86, SBSA], build=cuda)}
    found["cutensor", "1.7.0"] = {"libcutensor": _entry("libcutensor", "1.7.0.1", [X86])}
    found["cutensor", "2.3.1"] = {
        "libcutensor": _entry_with_variants("libcutensor", "2.3.1.0", (12, 13))
    }
    return found


class Manifests:
    """`Manifests.synthetic(folder)` or `Manifests.nvidias(folder)`, for `--from`."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def __fspath__(self) -> str:
        return str(self.root)

    @classmethod
    def synthetic(cls, root: Path) -> "Manifests":
        for (product, label), manifest in _synthetic().items():
            path = cls(root).path(product, label)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps({"release_date": "2024-04-03", **manifest}))
        return cls(root)

    @classmethod
    def nvidias(cls, root: Path) -> "Manifests":
        for folder in NVIDIAS:
            for path in folder.glob("*/redist/*.json"):
                copy = root / path.relative_to(folder)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
        return cls(root)

    def path(self, product: str, label: str) -> Path:
        return self.root / product / f"redist/redistrib_{label}.json"

    def read(self, product: str, label: str) -> Any:
        return json.loads(self.path(product, label).read_text())

    def labels(self, product: str) -> list[str]:
        paths = self.root.glob(f"{product}/redist/*.json")
        labels = sorted(path.stem.removeprefix("redistrib_") for path in paths)
        assert labels, f"there is no manifest of {product}"
        return labels
