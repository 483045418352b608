"""A small build with known instructions, and what its rows must be, for any guest."""

from tests.support.product import json_lines

STARTUP = 400_000  # instructions, at most, for each process
COPY = "cd /tmp; for name in make cc ld; do cp /usr/bin/family $name; done"
# `loop N` runs 2N instructions.
BUILD = ("/tmp/make loop 1000000 fork { exec /tmp/cc loop 30000000 } "
         "fork { exec /tmp/cc thread { loop 20000000 } join } "
         "fork { exec /tmp/ld loop 20000000 } wait")
TRUTH = {"cc": (100_000_000, 2), "ld": (40_000_000, 1), "make": (2_000_000, 1)}
PER_PROGRAM = "pmustat stat --json --per-program"

STEPS = {
    "copy": COPY,
    "plain": f"pmustat stat --json -e instructions:u {BUILD}",
    "command": f"{PER_PROGRAM} -e instructions:u {BUILD}",
    "machine": f"{PER_PROGRAM} -a -e instructions:u {BUILD}",
}


def check_exact(steps):
    plain, rows, machine = (json_lines(steps[name].ok().stderr)
                            for name in ("plain", "command", "machine"))
    assert [row["program"] for row in rows] == list(TRUTH)
    for row in rows + [row for row in machine if row["program"] in TRUTH]:
        instructions, processes = TRUTH[row["program"]]
        assert (row["status"], row["processes"]) == ("exact", processes), row
        assert 0 < row["count"] - instructions < processes * STARTUP, row
    assert set(TRUTH) <= {row["program"] for row in machine}
    assert abs(sum(row["count"] for row in rows) - plain[0]["count"]) < 2000
