"""Counting inside the functions of tests/workloads/calls.c, and of programs built for one test."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.product import PMUSTAT, stat, workload

CALLS = workload("calls")
# The first use of a page of code or of the stack.
STRAY_FAULTS = 30


def naming(*functions):
    return [word for function in functions for word in ("--function", function)]


def by_function(rows, event):
    return {row["function"]: row for row in rows if row.get("event") == event}


def faults(functions, *command, **options):
    """The page faults of each function that a command runs."""
    return by_function(stat("-e", "page-faults", *naming(*functions), *command, **options),
                       "page-faults")


def assert_row(row, calls, count, own=None, status="exact"):
    assert (row["status"], row["calls"]) == (status, calls), row
    assert 0 <= row["count"] - count <= STRAY_FAULTS, row
    assert 0 <= row["self"] - (count if own is None else own) <= STRAY_FAULTS, row


def definitions():
    """The uprobes in tracefs, seen through a mount of its own."""
    return subprocess.run(["unshare", "-m", "sh", "-c", "mount -t tracefs tracefs /mnt && "
                           "cat /mnt/uprobe_events"], check=True, capture_output=True,
                          text=True).stdout


def build(program: Path, source, *options, compiler="gcc", language="c"):
    subprocess.run([compiler, "-O2", f"-I{Path(__file__).parents[1]}/workloads", "-x", language,
                    "-", "-x", "none", "-o", program, *options], input=source, text=True,
                   check=True)
    return program


@contextmanager
def counting(*arguments):
    """pmustat, once it counts; closing its input ends it."""
    with subprocess.Popen([PMUSTAT, "-j", *map(str, arguments), "sh", "-c", "echo; cat"], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          start_new_session=True) as process:
        process.stdout.readline()
        yield process
