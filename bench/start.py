"""A whole run of `stat` on a command that does nothing."""

from collections.abc import Iterator

from bench.harness import Figure, compile_c, paired_commands
from tests.lab import builds
from tests.support.product import PMUSTAT


def run() -> Iterator[Figure]:
    arguments = ["stat", "-e", "task-clock,page-faults", "true"]
    tools = (PMUSTAT, "perf", builds.perf(), compile_c("floor"))
    ours, debian, lean, floor = paired_commands(*([tool, *arguments] for tool in tools), runs=400,
                                                env={"PATH": "/usr/bin:/bin"})
    name = " ".join(arguments)
    yield Figure(name, ours.wall_ms, "ms", "Debian's perf 6.1", debian.wall_ms, times_less=5)
    yield Figure(name, ours.wall_ms, "ms", "perf 6.12", lean.wall_ms, times_less=3)
    yield Figure(name, ours.wall_ms, "ms", "bare system calls", floor.wall_ms)
    yield Figure("peak memory", ours.peak_mb, "MB", "Debian's perf 6.1", debian.peak_mb,
                 times_less=4)
