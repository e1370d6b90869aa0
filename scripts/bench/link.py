"""One link that all connections share: a relay on loopback, which passes a set number of bytes."""

import fcntl
import os
import socket
import threading
import time
from contextlib import suppress

CHUNK = 256 << 10
SLACK = 0.004  # seconds of the link's time that a late thread may still use


class SharedLink:
    """Connections to `port` reach `target`. splice moves their bytes, so that it costs little."""

    def __init__(self, target: int, rate: float) -> None:
        self._target, self._rate = target, rate
        self._lock, self._free_at = threading.Lock(), 0.0
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        while True:
            client, _ = self._listener.accept()
            server = socket.create_connection(("127.0.0.1", self._target))
            for ends in ((client, server), (server, client)):
                ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _wait_for_turn(self, size: int) -> None:
        with self._lock:
            self._free_at = max(self._free_at, time.monotonic() - SLACK) + size / self._rate
            due = self._free_at
        time.sleep(max(0, due - time.monotonic()))

    def _carry(self, source: socket.socket, sink: socket.socket) -> None:
        outlet, inlet = os.pipe()
        fcntl.fcntl(inlet, fcntl.F_SETPIPE_SZ, CHUNK)
        with suppress(OSError):
            while size := os.splice(source.fileno(), inlet, CHUNK):
                self._wait_for_turn(size)
                while size:
                    size -= os.splice(outlet, sink.fileno(), size)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
        os.close(outlet)
        os.close(inlet)
