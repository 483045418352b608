"""Counting a cgroup tree: starting, each interval, each switch, descriptors and memory."""

import contextlib
import functools
import json
import os
import re
import resource
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.harness import Figure, measure, paired, paired_commands
from tests.lab import builds
from tests.support import cgroups
from tests.support.cgroups import Cgroup
from tests.support.product import BUILD, PMUSTAT

EVENTS = "cpu-clock,page-faults,context-switches,cpu-migrations"
# Stand-ins for hardware events: they are read with their times, as a group that may multiplex is.
TIMED_EVENTS = "{" + ",".join(["msr/tsc/"] * 4) + "}"
# The most that one argument can hold; past it, perf is given a pattern.
LONGEST_LIST = 120_000
BPF, PLAIN = "perf 6.12, BPF", "perf 6.12"
BPFTOOL = "/usr/sbin/bpftool"
PER_CPU_MAPS = ("pms_cpus", "pms_deltas", "pms_counters")
CPU = min(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Tree:
    label: str
    members: list[Cgroup]

    def command(self, tool: str, events: str = EVENTS) -> list[object]:
        """The start of a command line that counts every member and prints it with -x."""
        top = self.members[0]
        if tool == "pmustat":
            return [PMUSTAT, "stat", "-x,", "-e", events, "-G", top]
        names = ",".join(member.name[1:] for member in self.members)
        return [builds.perf(), "stat", "-x,", "-e", events, "-a",
                *["--bpf-counters"] * (tool == BPF), "--for-each-cgroup",
                names if len(names) < LONGEST_LIST else f"^{top.name[1:]}"]

    def rivals(self) -> list[str]:
        """The modes of perf that can have the descriptors that they need for this tree."""
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        each = {BPF: 1, PLAIN: 1 + 4 * (os.cpu_count() or 1)}
        return [tool for tool in each if each[tool] * len(self.members) + 100 < limit]


@contextlib.contextmanager
def grown(size: int, fan_out: int) -> Iterator[Tree]:
    with cgroups.scratch() as top:
        members = [top]
        for number in range(1, size):
            members.append((members[(number - 1) // fan_out] / f"c{number}").make())
        yield Tree(f"{size:,} {'flat' if fan_out >= size else 'nested'}", members)


@contextlib.contextmanager
def counting(command: list[object]) -> Iterator[int]:
    """Keep a tool counting, and give its process id."""
    with subprocess.Popen([*map(str, command), "sh", "-c", "echo; exec cat"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout and process.stdout.readline(), f"{command[0]} did not start"
        yield process.pid


def interval_ms(command: list[object], count: int) -> float:
    many, one = (measure([*command, "-I", 20, "--interval-count", number]).cpu_ms
                 for number in (count + 1, 1))
    return (many - one) / count


def descriptors(command: list[object]) -> int:
    with counting(command) as pid:
        return len(os.listdir(f"/proc/{pid}/fd"))


def reading(tree: Tree) -> Iterator[Figure]:
    size, rivals = len(tree.members), tree.rivals()
    commands = [tree.command(tool) for tool in ("pmustat", *rivals)]
    runs = 9 if size <= 1000 else 1
    starts = paired_commands(*([*command, "true"] for command in commands), runs=runs)
    intervals = paired(*(functools.partial(interval_ms, command, 40 if size <= 1000 else 10)
                         for command in commands), runs=min(runs, 3), warm_up=0)
    ours = descriptors(commands[0])
    for index, rival in enumerate(rivals, 1):
        yield Figure(f"{tree.label}: start to exit", starts[0].wall_ms, "ms", rival,
                     starts[index].wall_ms, times_less=3 if size == 1000 else None)
        yield Figure(f"{tree.label}: CPU per interval", intervals[0], "ms", rival, intervals[index],
                     times_less=10 if size == 1000 else None)
        yield Figure(f"{tree.label}: descriptors", ours, "", rival, descriptors(commands[index]))


def switch_ns(command: list[object] | None, players: list[Cgroup]) -> float:
    """The best of several short rallies, at a priority that keeps other work off their CPU."""
    places = [str(word) for player in players for word in (CPU, player.directory)]
    rally = ["chrt", "--fifo", "1", str(BUILD / "tests/cgroup_work"), "rally",
             str(6000 // len(players)), *places]
    with counting(command) if command else contextlib.nullcontext():
        return min(float(subprocess.check_output(rally)) for _ in range(5))


def switching(tree: Tree, what: str, players: list[Cgroup], events: str = EVENTS,
              within: float | None = None, plain: bool = False) -> Iterator[Figure]:
    rivals = [tool for tool in tree.rivals() if plain or tool == BPF]
    commands = [None, *(tree.command(tool, events) for tool in ("pmustat", *rivals))]
    bare, ours, *theirs = paired(*(functools.partial(switch_ns, command, players)
                                   for command in commands),
                                 runs=5 if len(tree.members) <= 1000 else 3, warm_up=0)
    for rival, cost in zip(rivals, theirs):
        yield Figure(f"{tree.label}: {what}", ours - bare, "ns", rival, cost - bare,
                     within=within if rival == BPF else None)


def switching_in_detail(tree: Tree) -> Iterator[Figure]:
    pair = tree.members[-2:]
    yield from switching(tree, "the same, among 200 cgroups", tree.members[-200:], within=1 / 2)
    if Path("/sys/bus/event_source/devices/msr/events/tsc").exists():
        yield from switching(tree, "the same, events with times", pair, TIMED_EVENTS, 2 / 3)
    yield from switching(tree, "added to a switch inside one", pair[:1] * 2)


def depth() -> Iterator[Figure]:
    with grown(21, 1) as tree:
        yield from switching(Tree("depth 20", tree.members), "added to a switch", tree.members[-2:],
                             within=1 / 2)


def memory(tree: Tree) -> Iterator[Figure]:
    with counting(tree.command("pmustat")) as pid:
        ids = {found for info in Path(f"/proc/{pid}/fdinfo").iterdir()
               for found in re.findall(r"map_id:\s*(\d+)", info.read_text())}
        maps = [json.loads(subprocess.check_output([BPFTOOL, "-j", "map", "show", "id", number]))
                for number in ids]
    here = sum(each["bytes_memlock"] for each in maps)
    cpus = os.cpu_count() or 1
    per_cpu = sum(each["bytes_value"] * each["max_entries"] for each in maps
                  if each["name"] in PER_CPU_MAPS) / cpus
    yield Figure(f"{tree.label}: BPF maps", here / 1e6, "MB")
    yield Figure(f"{tree.label}: BPF maps, worked out for 256 CPUs",
                 (here + (256 - cpus) * per_cpu) / 1e6, "MB")
    ours, theirs = (measure([*tree.command(tool), "true"]).peak_mb for tool in ("pmustat", BPF))
    yield Figure(f"{tree.label}: peak memory", ours, "MB", BPF, theirs)


def run() -> Iterator[Figure]:
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))
    for size in (10, 1000, 10_000):
        for fan_out in (size, 3 if size == 10 else 10):
            with grown(size, fan_out) as tree:
                yield from reading(tree)
                yield from switching(tree, "added to a switch", tree.members[-2:], within=1 / 2,
                                     plain=size == 1000)
                if fan_out == size == 1000:
                    yield from switching_in_detail(tree)
                if fan_out == size == 10_000:
                    yield from memory(tree)
    yield from depth()
