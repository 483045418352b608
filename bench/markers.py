"""What markers cost: idle, at a program's start, and counting, against PAPI and bare reads."""

import functools
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.harness import PAPI, Figure, compile_c, paired, paired_commands
from tests.lab import x86
from tests.lab.cache import run as output
from tests.support.product import BUILD, PMUSTAT, TOP

SOFTWARE = "task-clock,page-faults,context-switches,cpu-migrations"
HARDWARE = "instructions,cycles,branches,branch-misses"
PAPI_SOFTWARE = "perf::TASK-CLOCK,perf::PAGE-FAULTS,perf::CONTEXT-SWITCHES,perf::CPU-MIGRATIONS"
PAPI_HARDWARE = "perf::INSTRUCTIONS,perf::CYCLES,perf::BRANCHES,perf::BRANCH-MISSES"
COUNTING = [PMUSTAT, "--regions", "-e", SOFTWARE, "-o", "/dev/null", "--"]
PYTHON = """
import timeit, pmustat
print(timeit.timeit("with pmustat.region('region'): pass", number=50000, globals=globals()) * 2e4)
"""


def trial(folder: Path, *command: object) -> Callable[[], float]:
    environment = os.environ | {"PAPI_EVENTS": PAPI_SOFTWARE, "PYTHONPATH": str(TOP / "python"),
                                "LD_LIBRARY_PATH": str(BUILD / "lib")}
    return lambda: float(output(*command, env=environment, cwd=folder).split()[-1])


def pairs(program: Path, folder: Path) -> Iterator[Figure]:
    of = functools.partial(trial, folder)
    idle, active, papi, bare, idle_python, python = paired(
        of(program, "marker", 20_000_000), of(*COUNTING, program, "marker", 50_000),
        of(program, "papi", 5000), of(program, "read", 50_000),
        of(sys.executable, "-c", PYTHON), of(*COUNTING, sys.executable, "-c", PYTHON), runs=9)
    yield Figure("an idle marker", idle / 2, "ns", at_most=2)
    pair = functools.partial(Figure, "begin and end, four software events", active, "ns")
    yield pair("PAPI", papi, times_less=2)
    yield pair("two grouped read()s", bare, within=1.15)
    yield Figure("Python: an idle region", idle_python / 1e3, "us", at_most=2)
    yield Figure("Python: added to an active region", (python - active) / 1e3, "us", at_most=2)


def starts(folder: Path) -> Iterator[Figure]:
    links: dict[str, list[object]] = {
        "none": ["-DPMUSTAT_NO_MARKERS"],
        "pmustat-markers": [BUILD / "lib/regions/libpmustat-markers.a"],
        "libpmustat.a": [BUILD / "packaging/libpmustat.a"],
        "libpmustat.so": [f"-L{BUILD}/lib", "-lpmustat", f"-Wl,-rpath,{BUILD}/lib"]}
    for name, link in links.items():
        output("gcc", "-O2", f"-I{TOP}/include", "-xc", "-", "-xnone", *link, "-o", folder / name,
               input='#include <pmustat/markers.h>\nint main(void) { PMUSTAT_SCOPE("main"); }')
    plain, *marked = paired_commands(*([folder / name] for name in links), runs=301)
    for name, usage in zip(list(links)[1:], marked):
        yield Figure(f"added to a program's start, {name}", usage.wall_ms - plain.wall_ms, "ms",
                     at_most=0.1 if name == "pmustat-markers" else None)


def on_x86(program: Path) -> Iterator[Figure]:
    """In this guest a nanosecond is an instruction."""
    steps = x86.boot("skx", {
        "marker": "sysctl -qw kernel.nmi_watchdog=0 kernel.perf_event_paranoid=1; "
                  f"pmustat --regions -e {HARDWARE} markers marker 10000",
        "papi": f"PAPI_EVENTS={PAPI_HARDWARE} markers papi 1000",
        "reads": f"markers {HARDWARE} 10000",
    }, files=x86.guest().add_program(program))
    cost = {name: float(step.ok().stdout.split()[-1]) for name, step in steps.items()}
    pair = functools.partial(Figure, "x86: begin and end, four events", cost["marker"], "instr")
    yield pair("PAPI", cost["papi"], times_less=2)
    yield pair("two pmustat_read()s", cost["reads"], within=1.15)


def run() -> Iterator[Figure]:
    program = compile_c("markers", *PAPI, library=True)
    with tempfile.TemporaryDirectory() as folder:
        yield from pairs(program, Path(folder))
        yield from starts(Path(folder))
    yield from on_x86(program)
