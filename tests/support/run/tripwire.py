"""Keeps every run on loopback: a proxy that forwards nothing, and fails the test that uses it."""

import functools
import threading
from collections.abc import Mapping
from socketserver import StreamRequestHandler, ThreadingTCPServer

LOOPBACK = ("127.0.0.1", "127.0.0.2", "localhost", "::1")

_requests: list[str] = []


class _Handler(StreamRequestHandler):
    def handle(self) -> None:
        _requests.append(self.rfile.readline().decode(errors="replace").strip())
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.1 403 Tests stay on loopback\r\nContent-Length: 0\r\n\r\n")


@functools.cache
def _url() -> str:
    server = ThreadingTCPServer(("127.0.0.1", 0), _Handler)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_address[1]}"


def armed(env: Mapping[str, str]) -> dict[str, str]:
    """The environment with the tripwire. Any proxy variable that a test sets outranks these."""
    own_proxy = any(name.lower() in ("http_proxy", "https_proxy") for name in env)
    return {"ALL_PROXY": _url(), "NO_PROXY": "" if own_proxy else ",".join(LOOPBACK), **env}


def check() -> None:
    __tracebackhide__ = True
    caught, _requests[:] = _requests[:], []
    if caught:
        raise AssertionError(f"a request was meant for another machine: {caught}")
