"""The benchmark's cases: who runs what, over which link, and which target should hold."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import sources
from run import Command, Contender
from sources import Link, Site, peer

OURS = "cudafetch"


@dataclass(frozen=True)
class Case:
    """cudafetch should take at most `target` times as long as the fastest of the rivals."""

    job: str
    link: Link
    ours: Contender
    rivals: list[Contender]
    target: float
    target_mb: float | None = None  # to download
    runs: float = 1  # as a multiple of --runs: fewer for long cases
    others: list[Contender] = field(default_factory=list)  # shown, and not compared with


@dataclass(frozen=True)
class Setting:
    site: Site
    binary: Path

    def install(self, *words: str, name: str = OURS, binary: Path | None = None) -> Contender:
        command: Command = [binary or self.binary, *words, "--cache", "cache", "--quiet"]
        verifies = "--no-verify" not in words
        return Contender(name, [*command, "--prefix", "prefix"], verifies=verifies)

    def built_in(self, release: str, link: Link, *names: str) -> list[str]:
        """The options that put the built-in sources on loopback."""
        folders = {
            "--nvidia-archives": sources.archives(release, *names),
            "--nvidia-wheels": sources.nvidia_wheels(release, *names),
            "--conda-forge": sources.conda_channel(release, *names),
        }
        return [
            word for name, path in folders.items() for word in (name, self.site.url(path, link))
        ]

    def default(self, release: str, link: Link, *words: str, name: str = OURS) -> Contender:
        names = sources.TORCH_BUILD if "torch-build" in words else ()
        return self.install(release, *words, *self.built_in(release, link, *names), name=name)

    def conda_peers(self, release: str, link: Link, *names: str) -> list[Contender]:
        channel = sources.conda_channel(release, *names)
        url = self.site.url(channel, link)
        packages = sorted(path.name.rsplit("-", 2)[0] for path in channel.glob("*/*.conda"))
        manifest = f'[workspace]\nchannels = ["{url}"]\nplatforms = ["linux-64"]\n[dependencies]\n'
        manifest += "".join(f'{name} = "*"\n' for name in packages)
        pixi: Command = [peer("pixi"), "install", "--quiet", "--manifest-path", "prefix/pixi.toml"]
        micromamba: Command = [shutil.which("micromamba") or "micromamba", "create", "--yes"]
        micromamba += ["--quiet", "--no-rc", "--prefix", "./prefix", "--channel", url, *packages]
        return [
            Contender("pixi", pixi, {"prefix/pixi.toml": manifest}),
            Contender("micromamba", micromamba),
        ]

    def from_wheels(self, link: Link, *words: str, name: str = OURS) -> Contender:
        url = self.site.url(sources.wheel_index(), link) + "/simple"
        return self.install("13.0", "--from", url, *words, name=name)

    def uv(self, link: Link) -> Contender:
        """It is given exactly the wheels that cudafetch takes."""
        plan: Command = [self.binary, "lock", "13.0", "--from", sources.wheel_index(), "-o", "-"]
        names = [each["name"] for each in json.loads(subprocess.check_output(plan))["artifacts"]]
        url = self.site.url(sources.wheel_index(), link) + "/simple"
        uv: Command = [peer("uv"), "pip", "install", "--quiet", "--no-config", "--no-deps"]
        uv += ["--python", sys.executable, "--index-url", url, "--target", "prefix"]
        return Contender("uv", [*uv, *names])


def capped(setting: Setting) -> Case:
    ours, peers = setting.default("12.4", Link.CAPPED), setting.conda_peers("12.4", Link.CAPPED)
    return Case("`cudafetch 12.4`", Link.CAPPED, ours, peers, 0.5, runs=0.6)


def free(setting: Setting) -> Case:
    url = setting.site.url(sources.archives("12.4"), Link.FREE)
    name = "the last release"
    before = setting.install(
        "12.4", "--from", f"redist+{url}", name=name, binary=sources.released()
    )
    ours, peers = setting.default("12.4", Link.FREE), setting.conda_peers("12.4", Link.FREE)
    return Case("`cudafetch 12.4`", Link.FREE, ours, [before], 0.2, runs=0.4, others=peers)


def free_13(setting: Setting) -> Case:
    wheels = setting.from_wheels(Link.FREE, name="cudafetch --from wheels")
    return Case("`cudafetch 13.0`", Link.FREE, setting.default("13.0", Link.FREE), [wheels], 1.25)


def shared_13(setting: Setting) -> Case:
    peers = [*setting.conda_peers("13.0", Link.SHARED), setting.uv(Link.SHARED)]
    ours = setting.default("13.0", Link.SHARED)
    return Case("`cudafetch 13.0`", Link.SHARED, ours, peers, 1.1, runs=0.6)


def beside_torch(setting: Setting) -> Case:
    """The venv is ./prefix, made of hard links before the clock starts."""
    ours = setting.default("12.4", Link.SHARED, "--with", "torch-build")
    ours = replace(
        ours,
        command=["sh", "-c", 'VIRTUAL_ENV=$PWD/prefix exec "$@"', "sh", *ours.command[:-2]],
        before=["cp", "-al", sources.torch_environment(), "prefix"],
    )
    peers = setting.conda_peers("12.4", Link.SHARED, *sources.TORCH_BUILD)
    return Case("`--with torch-build` beside torch", Link.SHARED, ours, peers, 0.4, 150, 0.6)


def build_only(setting: Setting) -> Case:
    ours = replace(setting.default("12.4", Link.SHARED, "--build-only"), leaves=("cublas_v2.h",))
    peers = setting.conda_peers("12.4", Link.SHARED)
    return Case("`12.4 --build-only`", Link.SHARED, ours, peers, 0.7, 70)


def build_only_torch(setting: Setting) -> Case:
    ours = setting.default("12.4", Link.SHARED, "--build-only", "--with", "torch-build")
    peers = setting.conda_peers("12.4", Link.SHARED, *sources.TORCH_BUILD)
    job = "`12.4 --build-only --with torch-build`"
    return Case(job, Link.SHARED, replace(ours, leaves=("cusolverDn.h",)), peers, 0.25, runs=0.6)


def multi_block(setting: Setting) -> Case:
    archives = sources.archives("13.0")
    url = setting.site.url(archives, Link.FREE)
    ours = setting.install("13.0", "--only", "cublas", "--from", url, "--no-verify")
    test: Command = ["xz", "--test", "--threads=1", sources.largest(archives)]
    xz = Contender("xz on one thread", test, leaves=())
    job = "A multi-block `.tar.xz`, `--no-verify`"
    return Case(job, Link.FREE, replace(ours, leaves=("libcublasLt.so.",)), [xz], 0.7, runs=0.6)


def conda(setting: Setting) -> Case:
    url = setting.site.url(sources.conda_channel("12.4"), Link.FREE)
    ours, peers = setting.install("12.4", "--from", url), setting.conda_peers("12.4", Link.FREE)
    return Case("12.4 from a conda channel", Link.FREE, ours, peers, 1.0)


def wheels(setting: Setting) -> Case:
    ours = setting.from_wheels(Link.FREE, "--no-verify")
    return Case("13.0 from wheels, `--no-verify`", Link.FREE, ours, [setting.uv(Link.FREE)], 0.9)


CASES: dict[str, Callable[[Setting], Case]] = {
    case.__name__.replace("_", "-"): case
    for case in (
        capped,
        free,
        free_13,
        shared_13,
        beside_torch,
        build_only,
        build_only_torch,
        multi_block,
        conda,
        wheels,
    )
}
