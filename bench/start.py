"""A whole run of `stat` on a command that does nothing."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.harness import COLD_S, Figure, compile_c, installed, paired_commands
from tests.lab import builds, cache
from tests.support.product import PMUSTAT, TOP
from tests.support.static import static_file

RELEASE = "7eed10d"
ARGUMENTS = ["stat", "-e", "task-clock,page-faults", "true"]
ENVIRONMENT = {"PATH": "/usr/bin:/bin"}


def released() -> Path:
    def build(root: Path) -> None:
        with tempfile.TemporaryDirectory() as source:
            cache.run("git", "archive", "-o", f"{source}/source.tar", RELEASE, cwd=TOP)
            cache.run("tar", "-xf", "source.tar", cwd=source)
            cache.run("meson", "setup", "build", cwd=source)
            cache.run("ninja", "-C", "build", "pmustat", cwd=source)
            shutil.copy(Path(source, "build/pmustat"), root)

    return cache.cached("released-command", [RELEASE], build) / "pmustat"


def run() -> Iterator[Figure]:
    ours = {"stat true": installed(Path(PMUSTAT), "dynamic"),
            "stat true, the static file": installed(static_file(), "static")}
    tools = ("perf", builds.perf(), compile_c("floor"), installed(released(), "released"),
             *ours.values())
    debian, lean, floor, release, *usages = paired_commands(
        *([tool, *ARGUMENTS] for tool in tools), runs=300, env=ENVIRONMENT)
    for name, usage in zip(ours, usages):
        yield Figure(name, usage.wall_ms, "ms", "Debian's perf 6.1", debian.wall_ms, times_less=5)
        yield Figure(name, usage.wall_ms, "ms", "perf 6.12", lean.wall_ms, times_less=3.5)
        yield Figure(name, usage.wall_ms, "ms", "release 0.1.0", release.wall_ms, within=1.05)
        yield Figure(name, usage.wall_ms, "ms", "floor: system calls", floor.wall_ms)
        yield Figure("  peak memory", usage.peak_mb, "MB", "Debian's perf 6.1", debian.peak_mb,
                     times_less=4)

    cold, lean, floor = paired_commands(
        *([tool, *ARGUMENTS] for tool in (ours["stat true"], *tools[1:3])), runs=5, warm_up=0,
        pause_s=COLD_S, env=ENVIRONMENT)
    yield Figure("stat true, cold", cold.wall_ms, "ms", "perf 6.12", lean.wall_ms)
    yield Figure("stat true, cold", cold.wall_ms, "ms", "floor: system calls", floor.wall_ms)
