"""Starting and reading four software events from C, against PAPI, libperf and the bare kernel."""

import functools
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.harness import COLD_S, PAPI, Figure, compile_c, installed, interleave
from tests.lab import builds, cache
from tests.support.product import BUILD

INSTALLED_ARCHIVE = BUILD / "packaging/libpmustat.a"
LIBRARIES = ("pmustat", "papi", "libperf", "bare", "careful")


def medians(program: Path, names: Sequence[str], runs: int,
            pause_s: float = 0) -> list[dict[str, float]]:
    """By library: the ns to start, and the ns for a read."""
    trials = [functools.partial(cache.run, program, name) for name in names]
    results = interleave(trials, runs, warm_up=0 if pause_s else 1, pause_s=pause_s)
    return [{name: statistics.median(float(line.split()[field]) for line in lines)
             for name, lines in zip(names, results)} for field in (0, 1)]


def run() -> Iterator[Figure]:
    cache.run("ninja", "-C", BUILD, INSTALLED_ARCHIVE.relative_to(BUILD))
    program = installed(compile_c("library", INSTALLED_ARCHIVE, *builds.libperf(), *PAPI), "copy")
    start_ns, read_ns = medians(program, LIBRARIES, 101)
    cold_ns, _ = medians(program, ("pmustat", "libperf"), 5, COLD_S)

    start = functools.partial(Figure, "start four events", start_ns["pmustat"] / 1e3, "us")
    yield start("libperf", start_ns["libperf"] / 1e3, within=1.1)
    yield start("PAPI", start_ns["papi"] / 1e3, times_less=10)
    yield start("floor: system calls", start_ns["bare"] / 1e3)
    yield start("floor: noticing forks", start_ns["careful"] / 1e3)
    yield Figure("the same, cold", cold_ns["pmustat"] / 1e3, "us", "libperf",
                 cold_ns["libperf"] / 1e3)
    read = functools.partial(Figure, "read four events", read_ns["pmustat"], "ns")
    yield read("libperf", read_ns["libperf"], times_less=2.5)
    yield read("PAPI", read_ns["papi"])
    yield read("one grouped read()", read_ns["bare"], within=1.05)
