"""A whole run of `stat` by the static file."""

from collections.abc import Iterator

from bench.harness import Figure, paired_commands
from tests.lab import builds
from tests.support.static import static_file


def run() -> Iterator[Figure]:
    arguments = ["stat", "-e", "task-clock,page-faults", "true"]
    tools = (static_file(), "perf", builds.perf())
    ours, debian, lean = paired_commands(*([tool, *arguments] for tool in tools), runs=400,
                                         env={"PATH": "/usr/bin:/bin"})
    name = " ".join(arguments)
    yield Figure(name, ours.wall_ms, "ms", "Debian's perf 6.1", debian.wall_ms, times_less=5)
    yield Figure(name, ours.wall_ms, "ms", "perf 6.12", lean.wall_ms, times_less=3.5)
