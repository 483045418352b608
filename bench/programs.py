"""--per-program on a fork-heavy build, beside the bare build and perf record with perf report."""

import os
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.harness import Figure, paired, paired_commands
from tests.lab import builds, x86
from tests.support.product import PMUSTAT, json_lines

FILES = 100
NOBODY = "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"
CPUS = 64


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


def instructions_per_process() -> tuple[float, float]:
    """What a process costs in a guest with many CPUs: alone, and what counting it as root adds."""
    steps = x86.boot("spr", {
        f"{name} {count}": f"pmustat stat --json -a -e instructions {words} swarm {count}"
        for name, words in (("bare", ""), ("rows", "pmustat --per-program -o /dev/null"))
        for count in (100, 2100)}, smp=CPUS)
    total = {name: json_lines(step.ok().stderr)[0]["count"] for name, step in steps.items()}
    bare, rows = ((total[f"{name} 2100"] - total[f"{name} 100"]) / 2000
                  for name in ("bare", "rows"))
    return bare, rows - bare


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)
        build, data = make_project(Path(scratch)), Path(scratch, "perf.data")
        as_root = [shutil.copy(PMUSTAT, scratch), "--per-program", "--"]
        users: dict[str, list[str]] = {"root": as_root, "an ordinary user": [*NOBODY, *as_root]}
        record = [builds.perf(), "record", "-o", data, "--"]
        report = [builds.perf(), "report", "-i", data, "--stdio", "--sort", "comm"]
        bare, *counted = paired_commands(build, *([*words, *build] for words in users.values()),
                                         runs=7)
        for (name, words), usage in zip(users.items(), counted):
            yield Figure(f"a build of {FILES} files, as {name}", usage.wall_ms, "ms",
                         "not counted", bare.wall_ms, within=1.05)
            ours, theirs = paired(lambda: answer_ms(words, build),
                                  lambda: answer_ms(record, build, report), runs=3, warm_up=0)
            yield Figure("  from its end to the answer", ours, "ms", "perf record, report",
                         theirs, times_less=3)
    alone, added = instructions_per_process()
    yield Figure(f"added to a process with {CPUS} CPUs, as root", added, "insns",
                 "the process itself", alone)
