"""Checks that no struct, union or enum tag is defined twice in src/."""

import re
import sys
from collections import defaultdict
from pathlib import Path

COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
DEFINITION = re.compile(r"\b(?:struct|union|enum) (\w+) \{")
SYSTEM = re.compile(r"src/os/\w+/")


def main() -> int:
    places = defaultdict(list)
    for path in sorted(Path("src").rglob("*.[ch]")):
        for tag in DEFINITION.findall(COMMENT.sub("", path.read_text())):
            places[tag].append(str(path))
    # Only one system's folder in src/os is ever built.
    repeated = {
        tag: paths
        for tag, paths in places.items()
        if len(paths) > len({path.split("/")[2] for path in paths if SYSTEM.match(path)} or {""})
    }
    for tag, paths in repeated.items():
        print(f"the tag {tag} is defined in {' and '.join(paths)}: rename one", file=sys.stderr)
    return 1 if repeated else 0


if __name__ == "__main__":
    sys.exit(main())
