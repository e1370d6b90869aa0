"""Checks that each folder of src/ includes only the layers below it (docs/architecture.md)."""

import re
import sys
from pathlib import Path

LOWER = ["os", "plan", "loader", "net", "unpack", "host", "source", "store", "activate"]
MAY_USE = {
    "base": [],
    "os": [],
    "plan": [],
    "loader": ["os"],
    "net": ["os"],
    "unpack": ["os"],
    "host": ["plan", "loader", "os"],
    "source": ["plan", "net", "unpack", "os"],
    "store": ["plan", "net", "unpack", "os"],
    "activate": ["plan"],
    "prefix": ["plan", "store", "unpack", "activate", "loader", "os"],
    "verify": ["plan", "host", "loader", "os"],
    "install": [*LOWER, "prefix", "verify"],
    "doctor": [*LOWER, "prefix", "verify", "install"],
    "cli": [*LOWER, "prefix", "verify", "install", "doctor"],
}
# Headers that only the named layers may include.
RESERVED = {
    "curl/": ["net"],
    "archive": ["unpack"],
    "openssl/": ["base", "cli"],
    "dlfcn.h": ["os"],
    "unistd.h": ["os"],
}


def faults(path: Path, layer: str) -> list[str]:
    found = []
    for quote, header in re.findall(r'^#include ([<"])([^>"]+)', path.read_text(), re.MULTILINE):
        if quote == '"':
            allowed = header.split("/")[0] in ["base", layer, *MAY_USE[layer]]
        else:
            allowed = all(layer in v for k, v in RESERVED.items() if header.startswith(k))
        if not allowed:
            found.append(f"{path}: {layer} may not include {header}")
    return found


def main() -> int:
    paths = [path for layer in MAY_USE for path in Path("src", layer).rglob("*.[ch]")]
    found = [fault for path in paths for fault in faults(path, path.parts[1])]
    found += [f"{path}: not in any layer" for path in set(Path("src").rglob("*.[ch]")) - {*paths}]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
