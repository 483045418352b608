"""What the model's events count, and reading what pmustat and perf printed."""

from tests.support.product import json_lines

STAT = "pmustat stat --json"
PERF = "perf stat -x';'"
# `loop N` runs 2N instructions in user mode, after a start-up of fewer than this.
STARTUP = 200_000
# For each 1000 instructions. A small core takes 1600 cycles.
RATES = {"instructions": 1000, "cycles": 2000, "branches": 200, "branch-misses": 10,
         "cache-references": 20, "cache-misses": 5}


def raw_rate(event, umask, extra=0):
    """Of an event that the model has no rate of its own for."""
    return 1 + (event + 3 * umask + extra) % 97


def objects(step):
    return json_lines(step.ok().stdout + step.stderr)


def events(step):
    """What pmustat reported, by event."""
    return {row["event"]: row for row in objects(step) if "event" in row and "metric" not in row}


def perf_rows(step):
    """(event, count, share of the time) for each number that `perf stat -x';'` printed."""
    lines = [line.split(";") for line in step.ok().stderr.splitlines() if line[:1].isdigit()]
    return [(line[2], float(line[0]), float(line[4]) / 100) for line in lines]


def assert_true(row, iterations, rate, status="exact"):
    """ROW is from `loop ITERATIONS` in user mode, for an event of that RATE."""
    error = row["count"] * 1000 / rate - 2 * iterations
    assert row["status"] == status, row
    assert 0 <= error < STARTUP if status == "exact" else abs(error) < iterations / 25, row


def taking(count, pin="", event="branches"):
    """A prefix that takes that many general counters on every CPU."""
    return f"pmustat stat -o /dev/null -a -e '{{{','.join([event] * count)}}}{pin}' --"
