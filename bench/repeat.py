"""Each run of `stat -r` on a command that does nothing, where opening the counters is slow."""

from collections.abc import Iterator, Sequence

from bench.harness import WARM_S, Figure, mount_tracefs_privately, paired_commands
from tests.lab import builds
from tests.support import cgroups
from tests.support.product import PMUSTAT

RUNS = 200


def figure(name: str, ours: Sequence[object], theirs: Sequence[object], runs: int = RUNS) -> Figure:
    """The start of each tool is spread over the runs."""
    common = "stat", "-r", runs, "-e", "page-faults"
    usages = paired_commands([PMUSTAT, *common, *ours, "true"],
                             [builds.perf(), *common, *theirs, "true"], runs=5, pause_s=WARM_S)
    return Figure(name, usages[0].wall_ms / runs, "ms", "perf 6.12", usages[1].wall_ms / runs)


def run() -> Iterator[Figure]:
    mount_tracefs_privately()
    tracepoint = "-e", "syscalls:sys_enter_read"
    yield figure("a run of true", [], [])
    yield figure("with a tracepoint", tracepoint, tracepoint, runs=20)
    yield figure("  and --regions, beside perf's total", [*tracepoint, "--regions"], tracepoint,
                 runs=20)
    yield figure("--per-program, beside perf's total", ["--per-program"], [])
    with cgroups.scratch() as top:
        for name in range(9):
            (top / str(name)).make()
        yield figure("ten cgroups", ["-G", top], ["-a", "--for-each-cgroup", f"{top.name[1:]}.*"])
