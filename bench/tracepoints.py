"""How soon the prompt returns after counting tracepoints, which the kernel is slow to release.

pmustat leaves the release to a kernel worker. The kernel's work is no less for that, and a run that
starts meanwhile waits for it, so each run is followed by a pause.
"""

import functools
import statistics
import time
from collections.abc import Iterator, Sequence

from bench.harness import Figure, interleave, measure, mount_tracefs_privately
from tests.lab import builds
from tests.support.product import PMUSTAT

RELEASE_S = 1
CALLS = "read write openat close mmap munmap brk execve lseek ioctl".split()
EVENTS = ",".join(f"syscalls:sys_enter_{call}" for call in CALLS)


def _prompt_ms(command: Sequence[object]) -> float:
    prompt_ms = measure(command).wall_ms
    time.sleep(RELEASE_S)
    return prompt_ms


def run() -> Iterator[Figure]:
    mount_tracefs_privately()
    for name, repeats, runs in ("ten tracepoints", 1, 7), ("the same, -r 10", 10, 3):
        trials = [functools.partial(_prompt_ms, [tool, "stat", "-r", repeats, "-e", EVENTS, "true"])
                  for tool in (PMUSTAT, builds.perf())]
        ours, perf = (statistics.median(each) for each in interleave(trials, runs, warm_up=0))
        yield Figure(f"{name}: to the prompt", ours, "ms", "perf 6.12", perf, times_less=20)
