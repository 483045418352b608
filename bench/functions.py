"""--function beside the bpftrace script that gives the same answer.

bpftrace cannot read a counter, so both measure time: the calls of one function, and their total.
The usual script has a return probe, which replaces the return address. The second script leaves
the stack alone, as pmustat does, with a probe on the return instruction.
"""

import functools
import re
import statistics
import subprocess
import time
from collections.abc import Iterator

from bench.harness import COLD_S, WARM_S, Figure, compile_c, interleave, mount_tracefs_privately
from tests.lab.cache import run as run_command
from tests.support.product import PMUSTAT

CALLS = 50_000
SCRIPT = """uprobe:{program}:probed {{ @start[tid] = nsecs; }}
{end} /@start[tid]/ {{ @total = sum(nsecs - @start[tid]); @calls = count(); }}"""


@functools.cache
def _program() -> str:
    """Compiled once to find its return instruction, and again to name that."""
    options = "probed", "-fno-omit-frame-pointer"
    listing = run_command("objdump", "--disassemble=probed", compile_c(*options))
    start, = re.findall(r"^(\w+) <probed>:", listing, re.M)
    end, = re.findall(r"^ *(\w+):.*\tret", listing, re.M)
    return str(compile_c(*options, f'-DRETURN_AT="{int(end, 16) - int(start, 16)}"'))


def _times(end: str | None, calls: int) -> tuple[float, float, float]:
    """Milliseconds until the program starts, nanoseconds for a call, milliseconds in all.

    END is bpftrace's probe at the end of a call, or None for pmustat.
    """
    command = ([PMUSTAT, "-e", "task-clock", "--function", "probed", _program(), calls]
               if end is None else
               ["bpftrace", "-e", SCRIPT.format(program=_program(), end=end),
                "-c", f"{_program()} {calls}"])
    before_ns = time.monotonic_ns()
    output = run_command(*command, stdin=subprocess.DEVNULL)
    whole_ms = (time.monotonic_ns() - before_ns) / 1e6
    start_ns, end_ns = map(int, output.split("probed:")[1].split()[:2])
    return (start_ns - before_ns) / 1e6, (end_ns - start_ns) / calls, whole_ms


def _medians(calls: int, *ends: str | None, cold: bool = False) -> list[list[float]]:
    def trial(end: str | None) -> tuple[float, float, float]:
        # bpftrace runs for long enough that the kernel turns its hooks for tasks' events off.
        if not cold:
            run_command(PMUSTAT, "-e", "task-clock", "true")
        return _times(end, calls)

    trials = [functools.partial(trial, end) for end in ends]
    return [[statistics.median(figure) for figure in zip(*results)]
            for results in interleave(trials, runs=5, pause_s=COLD_S if cold else WARM_S)]


def run() -> Iterator[Figure]:
    mount_tracefs_privately()
    usual = f"uretprobe:{_program()}:probed"
    ours, theirs = _medians(1, None, usual)
    yield Figure("until the command starts", ours[0], "ms", "bpftrace", theirs[0], times_less=5)
    yield Figure("until the prompt", ours[2], "ms", "bpftrace", theirs[2])
    ours, theirs = _medians(1, None, usual, cold=True)
    yield Figure("until the command starts, cold", ours[0], "ms", "bpftrace", theirs[0])
    ours, theirs, alike = _medians(CALLS, None, usual, f"uprobe:{_program()}:probed_return")
    yield Figure("for each call", ours[1], "ns", "bpftrace, uretprobe", theirs[1], within=1)
    yield Figure("for each call", ours[1], "ns", "bpftrace, on the ret", alike[1], within=1)
