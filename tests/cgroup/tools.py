"""Running the product on cgroups, and running known work in them."""

import os
import subprocess
import time
from dataclasses import dataclass

from tests.support.product import PMUSTAT, json_lines, pmustat, workload

WORK = workload("cgroup_work")
SPIN = ["sh", "-c", "while :; do :; done"]
CPUS = sorted(os.sched_getaffinity(0))


class Method:
    """A way of counting. The fallback is reached as users reach it: by lacking CAP_BPF."""

    def __init__(self, name, *prefix):
        self.name = name
        self.prefix = ["env", *prefix]

    def run(self, *arguments, before=(), **options):
        first, *rest = [*before, *self.prefix, PMUSTAT, *arguments]
        return pmustat(*rest, program=first, **options)

    def stat(self, *arguments, **options):
        """The JSON objects of a run."""
        return json_lines(self.run("stat", "--json", *arguments, **options).stderr)

    def counts(self, *arguments, **options):
        """The objects of a run with one event, by cgroup."""
        return {row["cgroup"]: row for row in self.stat(*arguments, **options) if "event" in row}


@dataclass
class Row:
    event: str
    status: str
    count: int
    own: int
    id: int
    removed: bool
    path: str


class Reader:
    """tests/cgroup/reader.c, once its meter is open."""

    def __init__(self, process):
        self.process = process
        self._reply()

    def _reply(self):
        lines = []
        while (line := self.process.stdout.readline()) != b".\n":
            assert line, "the reader has ended"
            lines.append(os.fsdecode(line[:-1]))
        return lines

    def _ask(self, order):
        self.process.stdin.write(order)
        self.process.stdin.flush()
        return self._reply()

    def service(self):
        self._ask(b"s")

    def pause(self, paused):
        self._ask(b"p" if paused else b"c")

    def rows(self):
        fields = (line.split(" ", 6) for line in self._ask(b"r"))
        return [Row(event, status, int(count), int(own), int(number), removed == "1", path)
                for event, status, count, own, number, removed, path in fields]

    def read(self):
        """The rows of a meter with one event, by path."""
        return {row.path: row for row in self.rows()}


def visit(home, pages, *cgroups, rounds=1):
    """A command that faults PAGES pages in each of the cgroups, and prints the faults it took."""
    return [WORK, "visit", home.directory, rounds, pages, *(each.directory for each in cgroups)]


def output_of(command):
    return subprocess.run([*map(str, command)], check=True, capture_output=True, text=True).stdout


def fault(home, pages, cgroup):
    """Fault PAGES pages in the cgroup; return how many faults that was, by getrusage()."""
    faults = int(output_of(visit(home, pages, cgroup)))
    assert faults >= pages
    return faults


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def intervals(rows):
    """Objects with one event, as one {cgroup: object} for each interval."""
    found = {}
    for row in rows:
        found.setdefault(row["interval"], {})[row["cgroup"]] = row
    return list(found.values())
