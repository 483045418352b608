"""Starting and reading four software events from C, against PAPI, libperf and the bare kernel."""

import functools
import statistics
from collections.abc import Iterator

from bench.harness import Figure, compile_c, interleave
from tests.lab import builds, cache

LIBRARIES = ("pmustat", "papi", "libperf", "bare")


def run() -> Iterator[Figure]:
    program = compile_c("library", *builds.libperf(), "-lpapi", library=True)
    trials = [functools.partial(cache.run, program, name) for name in LIBRARIES]
    start_us, read_ns = {}, {}
    for name, lines in zip(LIBRARIES, interleave(trials, runs=31)):
        start_us[name] = statistics.median(float(line.split()[0]) for line in lines) / 1e3
        read_ns[name] = statistics.median(float(line.split()[1]) for line in lines)

    start = functools.partial(Figure, "start four events", start_us["pmustat"], "us")
    yield start("PAPI", start_us["papi"], times_less=10)
    yield start("libperf", start_us["libperf"])
    yield start("bare system calls", start_us["bare"])
    read = functools.partial(Figure, "read four events", read_ns["pmustat"], "ns")
    yield read("libperf", read_ns["libperf"], times_less=2.5)
    yield read("PAPI", read_ns["papi"])
    yield read("one grouped read()", read_ns["bare"], within=1.05)
