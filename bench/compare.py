"""`compare` beside hyperfine: the cost of a run, the runs that a change takes, and false alarms."""

import functools
import json
import math
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

from bench.harness import Figure, compile_c, paired_commands
from tests.support.product import BUILD, PMUSTAT

HYPERFINE = ("hyperfine", "-N", "--style", "none", "--warmup", "1")
RUN_COUNTS = (3, 10, 30, 100, 300, 1000)
# Student's t at 5%, for two samples of that many runs.
CRITICAL = {3: 2.776, 10: 2.101, 30: 2.002, 100: 1.972, 300: 1.964, 1000: 1.961}


def ours(runs: int, *commands: str) -> list[dict[str, Any]]:
    output = subprocess.check_output([PMUSTAT, "compare", "--json", "-r", str(runs), *commands])
    return [json.loads(line) for line in output.splitlines()]


def we_find(runs: int, old: str, new: str) -> bool:
    return any(row["event"].startswith("page-faults") and row["verdict"] == "more"
               for row in ours(runs, old, new))


def hyperfine_finds(runs: int, old: str, new: str) -> bool:
    """hyperfine gives no verdict, so its times get a t-test, with no allowance for other rows."""
    with tempfile.NamedTemporaryFile() as export:
        subprocess.run([*HYPERFINE, "-r", str(runs), "--export-json", export.name, old, new],
                       check=True, capture_output=True)
        with open(export.name) as file:
            before, after = (result["times"] for result in json.load(file)["results"])
    error = math.sqrt((statistics.variance(before) + statistics.variance(after)) / runs)
    return bool(statistics.mean(after) - statistics.mean(before) > CRITICAL[runs] * error)


def runs_needed(finds: Callable[[int, str, str], bool], old: str, new: str) -> int | None:
    """The fewest runs with which at least nine comparisons in ten find the change."""
    for runs in RUN_COUNTS:
        misses = (trial for trial in range(10) if not finds(runs, old, new))
        if len(list(zip(range(2), misses))) < 2:
            return runs
    return None


def overhead() -> Iterator[Figure]:
    arguments = ("-r", 200, "/bin/true", "/bin/true")
    events = {"default events": ("", 4), "page-faults": ("-e page-faults", 1)}
    commands: list[list[object]] = [[*HYPERFINE, *arguments]]
    for options, count in events.values():
        commands += [[PMUSTAT, "compare", *options.split(), *arguments],
                     [compile_c("floor"), "-r", 402, count, "/bin/true"]]
    theirs, *times = (usage.wall_ms * 1000 / 402 for usage in paired_commands(*commands, runs=11))
    for name, ours_us, floor in zip(events, times[::2], times[1::2]):
        figure = functools.partial(Figure, f"a run of true, {name}", ours_us, "us")
        yield figure("hyperfine -N", theirs, within=1.15)
        yield figure("floor: system calls", floor)


def run() -> Iterator[Figure]:
    yield from overhead()

    subprocess.run(["ninja", "--quiet", "-C", BUILD, "tests/touch"], check=True)
    touch = BUILD / "tests" / "touch"
    old, new = f"'{touch}' 1000", f"'{touch}' 1010"
    theirs = runs_needed(hyperfine_finds, old, new)
    yield Figure("runs to find 1% more pages, 9 times in 10",
                 runs_needed(we_find, old, new) or math.inf, "runs",
                 "hyperfine" if theirs else "hyperfine: not in", theirs or RUN_COUNTS[-1])

    for runs in 3, 10:
        alarms = sum(any(row["verdict"] in ("more", "less") for row in ours(runs, old, old))
                     for _ in range(200))
        yield Figure(f"against itself, -r {runs}: any row differs", alarms / 2, "%", at_most=5)
