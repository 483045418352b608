"""What must hold of a report, whichever call failed."""

from tests.support.product import json_lines

STRAY_FAULTS = 10  # a loaded machine may take back a page of a workload's code


def check_rows(rows, expected, *keys, slack=0):
    """EXPECTED maps the values of KEYS in each row to its true count, or None for any count."""
    # A thread whose name cannot be read is still known by its id.
    rows = [row | {"thread": row.get("thread", "").rpartition("-")[2]} for row in rows]
    assert [tuple(row.get(key) for key in keys) for row in rows] == list(expected), "rows differ"
    for row, truth in zip(rows, expected.values()):
        number = row["count"] if "event" in row else row["value"]
        assert row["status"] == "exact" or row["reason"], f"no reason in {row}"
        if number is not None and truth is not None:
            assert (0 if row["status"] == "partial" else truth) <= number <= truth + slack, row


def reporting(expected, *keys, slack=0):
    def judge(outcome):
        rows = json_lines(outcome.stderr)
        if rows or not outcome.refused:
            check_rows(rows, expected, *keys, slack=slack)
    return judge
