"""Attaching to a process with many threads, reading them and letting go."""

import os
import resource
import subprocess
from collections.abc import Iterator

from bench.harness import Figure, compile_c, paired_commands
from tests.lab import builds
from tests.support.product import PMUSTAT


def run() -> Iterator[Figure]:
    # perf runs out of descriptors unless this is done for it.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    program = compile_c("sleepers")
    # Each open interrupts its thread's last CPU, which costs more from another. Make that alike.
    cpus = sorted(os.sched_getaffinity(0))
    for threads in 1000, 10000:
        with subprocess.Popen(["taskset", "-c", str(cpus[0]), program, str(threads)],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            if not process.stdout or not process.stdout.readline():
                raise RuntimeError(f"cannot start {threads} threads")
            ours, perf = paired_commands(
                *([tool, "stat", "-e", "task-clock", "-p", process.pid, "--", "true"]
                  for tool in (PMUSTAT, builds.perf())), runs=21,
                preexec_fn=lambda: os.sched_setaffinity(0, cpus[-1:]))
        yield Figure(f"stat -p, {threads:,} threads", ours.wall_ms, "ms", "perf 6.12", perf.wall_ms,
                     times_less=1)
