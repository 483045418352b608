"""A small build with known instructions, and what its rows must be, for any guest."""

from tests.support.product import json_lines

STARTUP = 400_000  # instructions, at most, for each process
COPY = "cd /tmp; for name in make cc ld; do cp /usr/bin/family $name; done"


def build(scale):
    """The command, and each program's instructions and processes. `loop N` runs 2N."""
    million = scale * 1_000_000
    return (f"/tmp/make loop 1000000 fork {{ exec /tmp/cc loop {3 * million} }} "
            f"fork {{ exec /tmp/cc thread {{ loop {2 * million} }} join }} "
            f"fork {{ exec /tmp/ld loop {2 * million} }} wait",
            {"cc": (10 * million, 2), "ld": (4 * million, 1), "make": (2_000_000, 1)})


BUILD, TRUTH = build(1)
# The size of the environment changes the count, and su adds to it.
STAT = "env -i /usr/bin/pmustat stat --json"
PER_PROGRAM = f"{STAT} --per-program"

STEPS = {
    "copy": COPY,
    "plain": f"{STAT} -e instructions:u {BUILD}",
    "command": f"{PER_PROGRAM} -e instructions:u {BUILD}",
    "repeated": f"{PER_PROGRAM} -r 4 -e instructions:u {BUILD}",
    "machine": f"{PER_PROGRAM} -a -e instructions:u {BUILD}",
    "ordinary": "sysctl -w kernel.perf_event_paranoid=2; "
                f"su nobody -c '{PER_PROGRAM} -e instructions:u {BUILD}'",
}
# Instructions between two samples, for each task on each CPU; an instruction takes 1 ns.
PERIOD = 250_000


def check_sampled(steps, cpus):
    """Debian's Linux 6.12 writes no count at a task's exit."""
    plain, rows = (json_lines(steps[name].ok().stderr) for name in ("plain", "ordinary"))
    assert [row["program"] for row in rows] == [*TRUTH, "(unattributed)"]
    for row in rows[:-1]:
        instructions, processes = TRUTH[row["program"]]
        assert (row["status"], row["processes"]) == ("partial", processes), row
        assert -(processes + 1) * cpus * PERIOD < row["count"] - instructions, row
        assert row["count"] - instructions < processes * STARTUP, row
    assert abs(sum(row["count"] for row in rows) - plain[0]["count"]) < 2000, (plain, rows)


def check_exact(steps):
    plain, rows, repeated, machine = (json_lines(steps[name].ok().stderr)
                                      for name in ("plain", "command", "repeated", "machine"))
    assert [row["program"] for row in rows + repeated] == list(TRUTH) * 2
    for row in rows + repeated + [row for row in machine if row["program"] in TRUTH]:
        instructions, processes = TRUTH[row["program"]]
        assert (row["status"], row["processes"]) == ("exact", processes), row
        assert 0 < row["count"] - instructions < processes * STARTUP, row
    assert set(TRUTH) <= {row["program"] for row in machine}
    assert abs(sum(row["count"] for row in rows) - plain[0]["count"]) < 2000
