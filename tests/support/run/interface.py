"""What scripts can see of a binary: its commands' options, and the keys of its JSON."""

import re
from typing import Any

from support.run.runner import Cudafetch

# Run in this order, with the test driver and a source that has 11.8 and 12.4.
COMMANDS = [
    "",
    "detect",
    "install 11.8 --no-verify --prefix cuda --dry-run",
    "install 11.8 --no-verify --prefix cuda",
    "install 12.4 --no-verify --prefix cuda --with cublas@11",
    "install 12.4 --driver 12.2",
    "install 12.4 --prefix cuda",
    "verify --prefix cuda",
    "list",
    "list --available",
    "doctor cuda/lib64/libcublas.so",
    "doctor --fix cuda/lib64/libcublas.so",
    "lock 12.4",
    "mirror usb 12.4",
    "jupyter mine",
    "rollback",
    "cache info",
    "cache verify",
    "completion bash",
    "manual",
    "remove",
    "cache clean",
    "run",
]


def _keys(value: Any, path: str = "") -> set[str]:
    if isinstance(value, list):
        return {key for item in value for key in _keys(item, f"{path}[]")}
    if isinstance(value, dict):
        return {key for name, item in value.items() for key in _keys(item, f"{path}.{name}")}
    return {path}


def observe(cudafetch: Cudafetch) -> dict[str, dict[str, Any]]:
    """For each command line: its exit code, its JSON keys, and the options in its help."""
    found = {}
    for line in COMMANDS:
        result = cudafetch(*line.split(), "--json", expect=None)
        options = re.findall(r"^  (?:-\w, )?(--[\w-]+)", cudafetch(*line.split(), "-h").out, re.M)
        found[line] = {"code": result.code, "keys": sorted(_keys(result.json)), "options": options}
    return found
