"""Check the library's structure: python3 -m tests.lint.layers FILE..."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder of lib/ includes only from itself and from those before it.
LAYERS = ["base", "host", "probes", "tables", "events", "plan", "metrics", "sources", "meter",
          "describe", "regions"]

STATUS_TABLE = Path(__file__).parents[2] / "include/pmustat/status.h"
STATUS = rf"({'|'.join(re.findall(r'X.(PMUSTAT_[A-Z_]+),', STATUS_TABLE.read_text()))})\b"


def faults(path: Path, line: str) -> Iterator[str]:
    if re.search(rf" [<>]=? {STATUS}|{STATUS} [<>]=? |>status [<>]=? \w+->status", line):
        yield "statuses have no order; use pmustat_status_about() or pmustat_status_is_worse()"
    included = re.match(r'#include "(\w+)/(\w+/)?', line)
    if path.parts[0] != "lib" or not included:
        return
    own, other = path.parts[1], included[1]
    if own not in LAYERS or other not in LAYERS[:LAYERS.index(own) + 1]:
        yield f"{own} may not use {other}; the layers are {', '.join(LAYERS)}"
    elif own == "meter" and included[2]:
        yield "the meter knows sources only through sources/source.h"


def main(paths: list[Path]) -> int:
    found = [f"{path}:{number}: {fault}\n" for path in paths
             for number, line in enumerate(path.read_text().splitlines(), 1)
             for fault in faults(path, line)]
    print("".join(found), end="")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main([Path(name) for name in sys.argv[1:]]))
