"""A whole run of `stat` on a command that does nothing."""

from collections.abc import Iterator

from bench.harness import Figure, paired_commands
from tests.lab import builds
from tests.support.product import PMUSTAT


def run() -> Iterator[Figure]:
    arguments = ["stat", "-e", "task-clock,page-faults", "true"]
    ours, debian, lean = paired_commands(
        *([tool, *arguments] for tool in (PMUSTAT, "perf", builds.perf())), runs=200,
        env={"PATH": "/usr/bin:/bin"})
    name = " ".join(arguments)
    yield Figure(name, ours.wall_ms, "ms", "Debian's perf 6.1", debian.wall_ms, times_less=5)
    yield Figure(name, ours.wall_ms, "ms", "perf 6.12", lean.wall_ms, times_less=3)
    yield Figure("peak memory", ours.peak_mb, "MB", "Debian's perf 6.1", debian.peak_mb,
                 times_less=4)
