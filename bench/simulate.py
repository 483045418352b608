"""--simulate beside valgrind's own tools, on real programs."""

import os
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Figure, paired_commands
from tests.support.product import PMUSTAT, TOP

VALGRIND = ("valgrind", "-q", "--trace-children=yes")
CACHEGRIND = (*VALGRIND, "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null")
CALLGRIND = (*VALGRIND, "--tool=callgrind", "--callgrind-out-file=/dev/null")
SIMULATE = ("--simulate", "-e", "instructions")
QUERY = ("with recursive n(i) as (values(1) union all select i + 1 from n where i < 100000) "
         "select count(distinct i * i % 9973) from n")


def programs(scratch: Path) -> dict[str, list[str]]:
    (scratch / "text").write_bytes(b"".join(map(Path.read_bytes, sorted(TOP.glob("lib/*/*.c")))))
    return {
        "xz": ["xz", "-k", "-c", "-T1", str(scratch / "text")],
        "python3": ["/usr/bin/python3", "-c", "import json; json.dumps([*range(200000)])"],
        "sqlite3": ["sqlite3", ":memory:", QUERY],
        "gcc": ["gcc", "-O1", "-S", "-o", os.devnull, f"-I{TOP}/include", f"{TOP}/core/count.c"],
    }


def run() -> Iterator[Figure]:
    environment = os.environ | {"PYTHONHASHSEED": "0"}
    with tempfile.TemporaryDirectory() as scratch:
        for name, command in programs(Path(scratch)).items():
            ours, cachegrind, callgrind, gate = paired_commands(
                [PMUSTAT, *SIMULATE, "--", *command], [*CACHEGRIND, *command],
                [*CALLGRIND, *command],
                [PMUSTAT, "compare", *SIMULATE, "--fail-above", "instructions=0.1%",
                 *[shlex.join(command)] * 2], runs=1, warm_up=0, env=environment)
            yield Figure(f"instructions of {name}", ours.wall_ms, "ms", "cachegrind",
                         cachegrind.wall_ms, times_less=1.7)
            yield Figure("", ours.wall_ms, "ms", "callgrind", callgrind.wall_ms, times_less=3)
            yield Figure("  a gate on two commands", gate.wall_ms, "ms", "callgrind twice",
                         2 * callgrind.wall_ms, times_less=3)
