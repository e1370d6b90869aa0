"""Checks that no string in src/ names a product outside the catalog and the files of quirks.

nvcc is exempt: it is the program that cudafetch sets up and runs, and most messages speak of it.
"""

import re
import sys
from pathlib import Path

TOKEN = re.compile(r"""#include.*|/\*[\s\S]*?\*/|'(?:\\.|[^'\\])'|"((?:\\.|[^"\\\n])*)\"""")
# Words of plain English, the compiler's own folders and headers, and its host compiler.
EXEMPT = {"nvcc", "crt", "nvvm", "cccl", "runtime", "full", "torch-build", "gcc"}


def main() -> int:
    names = set(re.findall(r'\.name = "([^"]+)"', Path("src/catalog/products.c").read_text()))
    product = re.compile(rf"(?:\b|lib|cuda_)({'|'.join(names - EXEMPT)})", re.IGNORECASE)
    faults = [
        f"{path}: {token[0]} names {found[1]}"
        for path in sorted(Path("src").rglob("*.[ch]"))
        if path.parts[1] != "catalog" and path.stem != "quirks"
        for token in TOKEN.finditer(path.read_text())
        if token[1] and (found := product.search(token[1]))
    ]
    print(*faults, sep="\n", end="\n" * bool(faults), file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
