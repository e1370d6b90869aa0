"""What the end-to-end tests are built from. docs/dev/testing.md has an overview."""

from .archives import File, Hardlink, Special, Symlink, noise, shared_library
from .mirror import Archive, Mirror
from .runner import CHECKOUT, DATA, MANIFESTS, Cudafetch, Result, snapshot, wait_until
from .server import Authority, Fault, Server
from .wheelhouse import Wheelhouse

__all__ = [
    "CHECKOUT",
    "DATA",
    "MANIFESTS",
    "Archive",
    "Authority",
    "Cudafetch",
    "Fault",
    "File",
    "Hardlink",
    "Mirror",
    "Result",
    "Server",
    "Special",
    "Symlink",
    "Wheelhouse",
    "noise",
    "shared_library",
    "snapshot",
    "wait_until",
]
