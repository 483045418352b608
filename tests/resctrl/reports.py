"""What a step in the guest printed: pmustat's JSON, with the marks and notes of guest.sh."""

from itertools import groupby

from tests.support.product import json_lines

UNIT = 64  # bytes for each unit that the made-up hardware counts
OCCUPANCY, TOTAL, LOCAL = "llc_occupancy", "mbm_total_bytes", "mbm_local_bytes"


class Output:
    def __init__(self, step):
        objects = json_lines(step.ok().stdout)
        self.marks = {each["mark"]: each["lines"] for each in objects if "mark" in each}
        self.notes = {each["note"]: each["text"] for each in objects if "note" in each}
        self.rows = [each for each in objects if "mark" not in each and "note" not in each]

    def reports(self, start=None, end=None):
        """The rows of each interval that lies wholly between two marks."""
        first, last = self.marks.get(start, 0), self.marks.get(end, len(self.rows))
        found, line = [], 0
        for _, rows in groupby(self.rows, lambda row: row.get("interval")):
            rows = list(rows)
            if first <= line and line + len(rows) <= last:
                found.append(rows)
            line += len(rows)
        return found

    def at(self, mark):
        return self.reports(end=mark)[-1]


def pick(rows, event=OCCUPANCY, **wanted):
    return [row for row in rows
            if row.get("event") == event and all(row[key] == wanted[key] for key in wanted)]


def one(rows, event=OCCUPANCY, **wanted):
    (row,) = pick(rows, event, **wanted)
    return row


def result(row):
    """A row's count in the hardware's units, and its status."""
    return None if row["count"] is None else row["count"] / UNIT, row["status"]


def socket_of(row):
    return int(str(row["socket"]).lstrip("S"))
