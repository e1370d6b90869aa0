"""What the benchmark installs and compares with: real packages on nginx, and the peers' programs.

Everything is fetched or made once, in the tests' cache.
"""

import http.client
import json
import lzma
import os
import shutil
import socket
import ssl
import struct
import subprocess
import sys
import time
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from support import Authority, real, real_sources
from support.channel import Channel
from support.mirror import Mirror
from support.packages import CACHE, Conda, Wheel, cached
from support.released import RELEASES
from support.repack import Component, fingerprint, pack
from support.wheel_index import WheelIndex

RELEASE = "12.4"
WHEEL_RELEASE = "13.0"  # no earlier wheel has an nvcc
TORCH_BUILD = (
    "nvcc",
    "cublas",
    "cusparse",
    "cusolver",
    "curand",
    "cufft",
    "nvrtc",
    "nvtx",
    "nvjitlink",
)
CONDA_CUDNN = "9.10"
WHEEL_CUDNN = Wheel("nvidia-cudnn-cu13==9.28.1.4")
# They are decoded and dropped, so they need not be RELEASE's own.
STATIC = Conda("libcublas-static", "12.6")
# The dictionary of `xz -6`, whose match finder would take 25 minutes over cuBLAS.
XZ = {"dict_size": 8 << 20, "mf": lzma.MF_HC4, "depth": 2}
CAP = 25_000_000  # bytes a second
PEERS = ("pixi=0.69.0", "uv=0.12.21", "xz=5.8", "zstd", "isa-l")
SO_MAX_PACING_RATE = 47  # Linux's; Python has no name for it

NGINX = """
daemon off;
{user}
pid nginx.pid;
error_log stderr crit;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    sendfile on;
    tcp_nodelay on;
    root "{root}";
    autoindex on;
    index index.json;
    types {{ application/vnd.pypi.simple.v1+json json; }}
    default_type application/octet-stream;
    log_format arrival "$msec $request_time $request_method $uri";
    server {{
        listen 127.0.0.1:{free};
        listen 127.0.0.1:{capped};
        listen 127.0.0.1:{secure} ssl http2;
        ssl_protocols TLSv1.3;
        ssl_certificate server.pem;
        ssl_certificate_key server.key;
        access_log secure.log arrival if=$https;
        rewrite ^(.*)/simple(/.*) $1$2;
    }}
}}
"""


@cache
def peer(name: str) -> Path:
    def fill(folder: Path) -> None:
        places = ["--root-prefix", str(folder / "root"), "--prefix", str(folder / "env")]
        channels = ["--override-channels", "--channel", "conda-forge"]
        command = ["micromamba", "create", "--yes", "--quiet", *places, *channels, *PEERS]
        subprocess.run(command, check=True)
        shutil.rmtree(folder / "root")

    return cached(f"bench/peers-{fingerprint(PEERS)}", fill) / "env/bin" / name


def released() -> Path:
    return RELEASES[0].binary(optimised=True)


def conda_channel(large: bool = False) -> Path:
    """The records keep only their dependency on cuda-version, so that all take the same files."""
    packages = real_sources.conda_packages(RELEASE, *(TORCH_BUILD if large else ()))
    packages.append(Conda(f"cuda-version={RELEASE}"))
    if large:
        packages += [
            Conda(f"{name}={CONDA_CUDNN}", RELEASE) for name in ("libcudnn", "libcudnn-dev")
        ]

    def fill(folder: Path) -> None:
        channel = Channel(folder, index="repodata.json.zst")
        for package in packages:
            record = json.loads((package.tree() / "info/index.json").read_text())
            depends = [spec for spec in record["depends"] if spec.startswith("cuda-version")]
            channel.adopt(package.file(), record | {"depends": depends, "constrains": []})

    return cached(f"bench/conda-{fingerprint(packages)}", fill)


def wheel_index(large: bool = False) -> Path:
    if not large:
        return real_sources.wheel_index(WHEEL_RELEASE)
    toolkit = real.wheels(WHEEL_RELEASE, *TORCH_BUILD)

    def fill(folder: Path) -> None:
        index = WheelIndex(folder, ("html", "json"))
        for wheel in [*sorted(toolkit.iterdir()), WHEEL_CUDNN.file()]:
            index.adopt(wheel)

    return cached(f"bench/index-{fingerprint((toolkit.name, WHEEL_CUDNN))}", fill)


def xz_mirror() -> Path:
    """The conda packages' files in NVIDIA's layout, with cuBLAS's static libraries as there."""
    release = real.cuda(RELEASE)

    def archive(component: Component) -> Path:
        if component.name == "libcublas":
            component = replace(component, packages=(*component.packages, STATIC))
        key = f"bench/xz-{component.name}-{fingerprint((component, XZ))}"
        return cached(key, lambda folder: pack(component, release.label, folder, **XZ)) / "archive"

    def fill(folder: Path) -> None:
        print("compressing the .tar.xz archives, once; it takes minutes", file=sys.stderr)
        for component in release.components:
            data, version = archive(component), component.version()
            Mirror(folder).add(release.label, component.name, data=data, version=version)

    return cached(f"bench/mirror-{fingerprint((release, XZ))}", fill)


def read_through(source: Path) -> None:
    """Brings it into the page cache, or the first contender would wait for the disk."""
    files = [path for path in source.rglob("*") if path.is_file()]
    subprocess.run(["cat", *files], stdout=subprocess.DEVNULL, check=True)


def largest(folder: Path, pattern: str) -> Path:
    return max(folder.rglob(pattern), key=lambda path: path.stat().st_size)


def largest_member(archive: Path) -> Path:
    """The largest stream of a zip in a file of its own: as it is stored, or else as gzip."""

    def fill(folder: Path) -> None:
        with zipfile.ZipFile(archive) as members, archive.open("rb") as file:
            member = max(members.infolist(), key=lambda member: member.compress_size)
            file.seek(member.header_offset + 26)
            file.seek(sum(struct.unpack("<HH", file.read(4))), 1)
            data = file.read(member.compress_size)
        if member.compress_type == zipfile.ZIP_STORED:
            (folder / "stream.zst").write_bytes(data)
        else:
            trailer = struct.pack("<II", member.CRC, member.file_size % 2**32)
            (folder / "stream.gz").write_bytes(b"\x1f\x8b\x08" + bytes(7) + data + trailer)

    (stream,) = cached(f"bench/stream-{archive.name}", fill).iterdir()
    return stream


class Site:
    """The URL of any file in the cache. As a wheel index's usually does, it may end in /simple."""

    def __init__(self, folder: Path, free: int, capped: int, secure: int) -> None:
        self._ports = {False: free, True: capped}
        self.secure_port = secure
        self.secure_log = folder / "secure.log"
        self.bundle = folder / "bundle.pem"

    def url(self, path: Path, capped: bool = False) -> str:
        return f"http://127.0.0.1:{self._ports[capped]}/{path.relative_to(CACHE)}"

    def capped_rate(self, path: Path, piece: int = 8 << 20, pieces: int = 4) -> float:
        """Bytes a second for a client that asks for range after range on one connection."""
        with closing(http.client.HTTPConnection("127.0.0.1", self._ports[True])) as connection:
            start, received = time.perf_counter(), 0
            for at in range(0, piece * pieces, piece):
                wanted = {"Range": f"bytes={at}-{at + piece - 1}"}
                connection.request("GET", f"/{path.relative_to(CACHE)}", headers=wanted)
                received += len(connection.getresponse().read())
            return received / (time.perf_counter() - start)


def _write_bundle(site: Site, authority: Authority) -> None:
    """The system's certificates come too, since reading them is part of what a connection costs."""
    system = ssl.get_default_verify_paths().cafile
    site.bundle.write_text(
        (Path(system).read_text() if system else "") + authority.path.read_text()
    )


@contextmanager
def serve(folder: Path) -> Iterator[Site]:
    """The kernel caps the connections, since nginx's own limit starts afresh with each request."""
    with ExitStack() as stack:
        listeners = {
            name: stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            for name in ("free", "capped", "secure")
        }
        listeners["capped"].setsockopt(socket.SOL_SOCKET, SO_MAX_PACING_RATE, CAP)
        for listener in listeners.values():
            listener.setblocking(False)
        ports = {name: listener.getsockname()[1] for name, listener in listeners.items()}
        site = Site(folder, **ports)
        _write_bundle(site, Authority(folder))
        user = "user root;" if os.geteuid() == 0 else ""  # or its worker cannot read the cache
        (folder / "nginx.conf").write_text(NGINX.format(user=user, root=CACHE, **ports))
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        inherited = [listener.fileno() for listener in listeners.values()]
        nginx = subprocess.Popen(
            [program, "-e", "nginx.log", "-p", folder, "-c", "nginx.conf"],
            env={"NGINX": "".join(f"{number};" for number in inherited)},
            pass_fds=inherited,
        )
    try:
        yield site
    finally:
        nginx.terminate()
        nginx.wait()
