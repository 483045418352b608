"""Reading what pmustat printed in a guest."""

from tests.support.product import json_lines

STAT = "pmustat stat --json"
# `loop N` runs 2N instructions in user mode, after a start-up of fewer than this.
STARTUP = 200_000


def rows(step):
    """The objects that a successful step printed, other than metrics."""
    return [row for row in json_lines(step.ok().stdout + step.stderr) if "metric" not in row]


def failed_checks(step):
    """What `pmustat info --json` found wrong."""
    [info] = rows(step)
    return [check for check in info["checks"] if not check["ok"]]


def assert_exact_loop(row, iterations):
    assert row["status"] == "exact" and 0 < row["count"] - 2 * iterations < STARTUP, row
