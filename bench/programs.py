"""--per-program on a fork-heavy build, beside the bare build and perf record with perf report."""

import os
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from bench.harness import Figure, paired, paired_commands
from tests.lab import builds
from tests.support.product import BUILD, PMUSTAT

FILES = 100
NOBODY = "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"
CPUS = 64
PROCESSES = 1000


def make_project(folder: Path) -> list[str]:
    """The command of a build that runs four short processes for each file."""
    for index in range(FILES):
        (folder / f"{index}.c").write_text(f"int f{index}(int x) {{ return x * {index}; }}\n")
    (folder / "Makefile").write_text(
        "all: $(patsubst %.c,%.o,$(wildcard *.c))\n%.o: %.c\n\tgcc -c $< -o /dev/null && :\n")
    return ["make", "-s", f"-j{os.cpu_count()}", "-C", str(folder)]


def answer_ms(before: Sequence[object], build: list[str], after: Sequence[object] = ()) -> float:
    """From the build's end until the report has been written."""
    done = subprocess.run([*map(str, before), "sh", "-c", f"{shlex.join(build)}; date +%s%N"],
                          capture_output=True, check=True)
    if after:
        subprocess.run([*map(str, after)], capture_output=True, check=True)
    return (time.time_ns() - int(done.stdout)) / 1e6


def added_us(pmustat: Sequence[object], swarm: Path, copies: int) -> float:
    """The CPU time that --per-program adds to each process, with COPIES of a default run's events.

    A fork copies an ordinary user's events once for each CPU, so more events here stand for more
    CPUs. That overstates it, since a real machine would run only one CPU's at a time.
    """
    events = ",".join(["task-clock,page-faults,dummy"] * copies)
    bare: list[list[object]] = [[swarm, 1], [swarm, 1 + PROCESSES]]
    commands = [[*pmustat, "-e", events, *command] for command in bare] + bare
    few, many, bare_few, bare_many = paired_commands(*commands, runs=3, warm_up=0)
    return (many.cpu_ms - few.cpu_ms - bare_many.cpu_ms + bare_few.cpu_ms) * 1000 / PROCESSES


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)
        build, data = make_project(Path(scratch)), Path(scratch, "perf.data")
        as_root = [shutil.copy(PMUSTAT, scratch), "--per-program"]
        users: dict[str, list[str]] = {"root": as_root, "an ordinary user": [*NOBODY, *as_root]}
        perf = builds.perf(), "--buildid-dir", Path(scratch, "cache")
        record = [*perf, "record", "--no-buildid-cache", "-o", data, "--"]
        report = [*perf, "report", "-i", data, "--stdio", "--sort", "comm"]
        bare, *counted = paired_commands(build, *([*words, *build] for words in users.values()),
                                         runs=11)
        theirs, *answers = paired(partial(answer_ms, record, build, report),
                                  *(partial(answer_ms, words, build) for words in users.values()),
                                  runs=3, warm_up=0)
        for name, usage, ours in zip(users, counted, answers):
            yield Figure(f"a build of {FILES} files, as {name}", usage.wall_ms, "ms",
                         "not counted", bare.wall_ms, within=1.05)
            yield Figure("  from its end to the answer", ours, "ms", "perf record, report",
                         theirs, times_less=3)
        swarm, here = Path(shutil.copy(BUILD / "tests/swarm", scratch)), os.cpu_count() or 1
        yield Figure("added to each process as root, with any CPUs", added_us(as_root, swarm, 1),
                     "us")
        for cpus, how in (here, "measured"), (CPUS, "computed"):
            yield Figure(f"  as an ordinary user, with {cpus} CPUs ({how})",
                         added_us([*NOBODY, *as_root], swarm, max(cpus // here, 1)), "us")
