"""What the end-to-end tests are built from. docs/dev/testing.md has an overview."""

from support.run.runner import CHECKOUT, DATA, MANIFESTS, Cudafetch, Result, snapshot, wait_until
from support.sources.archives import File, Hardlink, Special, Symlink, noise, shared_library
from support.sources.mirror import Archive, Mirror
from support.sources.server import Authority, Fault, Server
from support.sources.wheelhouse import Wheelhouse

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
