"""--function beside the bpftrace script that gives the same answer.

bpftrace cannot read a counter, so both measure time: the calls of one function, and their total.
"""

import functools
import subprocess
import time
from collections.abc import Iterator

from bench.harness import Figure, compile_c, mount_tracefs_privately, paired
from tests.lab.cache import run as run_command
from tests.support.product import PMUSTAT

CALLS = 200_000
SCRIPT = """uprobe:{0}:probed {{ @start[tid] = nsecs; }}
uretprobe:{0}:probed /@start[tid]/ {{ @total = sum(nsecs - @start[tid]); @calls = count(); }}"""


@functools.cache
def _program() -> str:
    return str(compile_c("probed", "-fno-omit-frame-pointer"))


def _times(tool: str, calls: int) -> tuple[float, float, float]:
    """Milliseconds until the program starts, nanoseconds for a call, milliseconds in all."""
    command = ([PMUSTAT, "-e", "task-clock", "--function", "probed", _program(), calls]
               if tool == "pmustat" else
               ["bpftrace", "-e", SCRIPT.format(_program()), "-c", f"{_program()} {calls}"])
    before_ns = time.monotonic_ns()
    output = run_command(*command, stdin=subprocess.DEVNULL)
    whole_ms = (time.monotonic_ns() - before_ns) / 1e6
    start_ns, end_ns = map(int, output.split("probed:")[1].split()[:2])
    return (start_ns - before_ns) / 1e6, (end_ns - start_ns) / calls, whole_ms


def _pair(calls: int, figure: int) -> list[float]:
    return paired(lambda: _times("pmustat", calls)[figure],
                  lambda: _times("bpftrace", calls)[figure], runs=5)


def run() -> Iterator[Figure]:
    mount_tracefs_privately()
    ours, theirs = _pair(1, 0)
    yield Figure("until the command starts", ours, "ms", "bpftrace", theirs, times_less=5)
    ours, theirs = _pair(1, 2)
    yield Figure("until the prompt", ours, "ms", "bpftrace", theirs)
    ours, theirs = _pair(CALLS, 1)
    yield Figure("for each call", ours, "ns", "bpftrace", theirs, within=1)
