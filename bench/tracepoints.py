"""How soon the prompt returns after counting tracepoints, which the kernel is slow to release.

pmustat leaves the release to a detached child. The kernel's work is no less for that, and a run
that starts meanwhile waits for it, so the time until that child has gone is reported too.
"""

import contextlib
import ctypes
import functools
import os
import statistics
import time
from collections.abc import Iterator, Sequence

from bench.harness import Figure, interleave, measure, mount_tracefs_privately
from tests.lab import builds
from tests.support.product import PMUSTAT

PR_SET_CHILD_SUBREAPER = 36
CALLS = "read write openat close mmap munmap brk execve lseek ioctl".split()
EVENTS = ",".join(f"syscalls:sys_enter_{call}" for call in CALLS)


@contextlib.contextmanager
def _adopting_orphans() -> Iterator[None]:
    prctl = ctypes.CDLL(None).prctl
    prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    try:
        yield
    finally:
        prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(0))


def _prompt_and_release_ms(command: Sequence[object]) -> tuple[float, float]:
    prompt_ms, returned = measure(command).wall_ms, time.monotonic()
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    return prompt_ms, prompt_ms + (time.monotonic() - returned) * 1e3


def run() -> Iterator[Figure]:
    mount_tracefs_privately()
    for name, repeats, runs in ("ten tracepoints", 1, 7), ("the same, -r 10", 10, 3):
        trials = [functools.partial(_prompt_and_release_ms,
                                    [tool, "stat", "-r", repeats, "-e", EVENTS, "true"])
                  for tool in (PMUSTAT, builds.perf())]
        with _adopting_orphans():
            results = interleave(trials, runs, warm_up=0)
        ours, perf = ([statistics.median(run[end] for run in each) for end in (0, 1)]
                      for each in results)
        yield Figure(f"{name}: to the prompt", ours[0], "ms", "perf 6.12", perf[0], times_less=20)
        yield Figure(f"{name}: until the kernel is done", ours[1], "ms", "perf 6.12", perf[1])
