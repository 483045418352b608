"""Counting a cgroup tree: starting, each interval, each switch, descriptors and memory."""

import contextlib
import functools
import json
import os
import re
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.harness import (COLD_S, WARM_S, Figure, compile_c, interleave, measure,
                           paired_commands)
from tests.lab import builds
from tests.support import cgroups
from tests.support.cgroups import Cgroup
from tests.support.product import BUILD, PMUSTAT

EVENTS = "cpu-clock,page-faults,context-switches,cpu-migrations"
# Stand-ins for hardware events: each needs a counter read. Hardware ones would share a group.
TSC = "msr/tsc/,msr/tsc/"
# The most that one argument can hold; past it, perf is given a pattern.
LONGEST_LIST = 120_000
BPF, PLAIN = "perf 6.12, BPF", "perf 6.12"
BPFTOOL = "/usr/sbin/bpftool"
PER_CPU_MAPS = ("pms_cpus", "pms_deltas", "pms_counters")
CPU = min(os.sched_getaffinity(0))

Command = Sequence[object]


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
        # With --log-fd, as with -o, perf buffers what it writes.
        return [builds.perf(), "stat", "-x,", "--log-fd", 2, "-e", events, "-a",
                *["--bpf-counters"] * (tool == BPF), "--for-each-cgroup",
                names if len(names) < LONGEST_LIST else f"^{top.name[1:]}"]


@contextlib.contextmanager
def grown(size: int, fan_out: int) -> Iterator[Tree]:
    with cgroups.scratch() as top:
        members = [top]
        for number in range(1, size):
            members.append((members[(number - 1) // fan_out] / f"c{number}").make())
        yield Tree(f"{size:,} {'flat' if fan_out >= size else 'nested'}", members)


@contextlib.contextmanager
def counting(command: Command) -> Iterator[int]:
    """Keep a tool counting, and give its process id."""
    with subprocess.Popen([*map(str, command), "sh", "-c", "echo; exec cat"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout and process.stdout.readline(), f"{command[0]} did not start"
        yield process.pid


def cpu_ms(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e6


def stir(top: Cgroup) -> None:
    """Run in every cgroup once, so that there are counts to add up and to spell."""
    subprocess.run(["sh", "-c", 'find "$0" -name cgroup.procs | { while read -r procs; do '
                    'echo 0 >"$procs"; done; }', top.directory], check=True)


def interval_ms(commands: Sequence[Command], period_ms: int, count: int,
                meanwhile: Callable[[], None] = lambda: None) -> list[float]:
    """The CPU time of an interval, written to a file. The tools run together, out of step."""
    with contextlib.ExitStack() as stack:
        pids, files = [], []
        for command in commands:
            files.append(stack.enter_context(tempfile.TemporaryFile()))
            process = stack.enter_context(
                subprocess.Popen([*map(str, command), "-I", str(period_ms)], stderr=files[-1]))
            stack.callback(process.kill)
            pids.append(process.pid)
            time.sleep(period_ms / 1000 / len(commands))
        deadline = time.monotonic() + 60
        while not all(os.fstat(file.fileno()).st_size for file in files):
            assert time.monotonic() < deadline, f"one of {[each[0] for each in commands]} is silent"
            time.sleep(0.01)
        readings, start = [], time.monotonic()
        for number in range(count + 1):
            time.sleep(max(0, start + (number + 1) * period_ms / 1000 - time.monotonic()))
            readings.append([cpu_ms(pid) for pid in pids])
            meanwhile()
    return [statistics.median(later - earlier for earlier, later in zip(each, each[1:]))
            for each in zip(*readings)]


def starting(tree: Tree, rival: str, runs: int, times_less: float | None = None,
             within: float | None = None) -> Iterator[Figure]:
    commands = [[*tree.command(tool), "true"] for tool in ("pmustat", rival)]
    ours, theirs = paired_commands(*commands, runs=runs, pause_s=WARM_S)
    yield Figure(f"{tree.label}: start to exit", ours.wall_ms, "ms", rival, theirs.wall_ms,
                 times_less, within)
    if times_less or within:
        ours, theirs = paired_commands(*commands, runs=5, warm_up=0, pause_s=COLD_S)
        yield Figure("  the same, cold", ours.wall_ms, "ms", rival, theirs.wall_ms)
        (ours,), (theirs,) = (paired_commands(command, runs=5) for command in commands)
        yield Figure("  the same, straight after another", ours.wall_ms, "ms", rival,
                     theirs.wall_ms)


def intervals(tree: Tree) -> Iterator[Figure]:
    commands = [tree.command(tool) for tool in ("pmustat", BPF)]
    lines = subprocess.run([*map(str, commands[0]), "-I", "10", "--interval-count", "1"],
                           capture_output=True, check=True).stderr
    ours, theirs, floor = interval_ms([*commands, [compile_c("write_floor"), len(lines)]], 1000, 7)
    name = f"{tree.label}: CPU for an interval, -I 1000"
    yield Figure(name, ours, "ms", BPF, theirs,
                 times_less=15 if len(tree.members) == 1000 else None)
    yield Figure(name, ours, "ms", "floor: the write", floor)
    if len(tree.members) == 1000:
        ours, theirs = interval_ms(commands, 1000, 5, lambda: stir(tree.members[0]))
        yield Figure("  the same, if every cgroup has run", ours, "ms", BPF, theirs)
        ours, theirs = interval_ms(commands, 50, 40)
        yield Figure("  the same, warm: -I 50", ours, "ms", BPF, theirs)


def switch_ns(team: list[Cgroup]) -> float:
    """The best of a few rallies, at a priority that keeps other work off their CPU."""
    places = [str(word) for player in team for word in (CPU, player.directory)]
    rally = ["chrt", "--fifo", "1", str(BUILD / "tests/cgroup_work"), "rally",
             str(max(100, 3000 // len(team))), *places]
    return min(float(subprocess.check_output(rally)) for _ in range(3))


def added_ns(commands: Sequence[Command], teams: Sequence[list[Cgroup]],
             runs: int = 11) -> list[list[float]]:
    """By command and team: what it adds to a switch between the team's processes, on one CPU.

    A shared host changes speed by more than that, so each run has bare ones on both sides of it.
    """
    def trial(command: Command) -> list[float]:
        before = [switch_ns(team) for team in reversed(teams)][::-1]
        with counting(command):
            during = [switch_ns(team) for team in teams]
        return [time_ns - (bare_ns + switch_ns(team)) / 2
                for team, bare_ns, time_ns in zip(teams, before, during)]

    results = interleave([functools.partial(trial, each) for each in commands], runs, warm_up=0)
    return [[statistics.median(times) for times in zip(*each)] for each in results]


def switching(tree: Tree) -> Iterator[Figure]:
    pair, floor = tree.members[-2:], compile_c("switch_floor", "-lbpf")
    tools = [tree.command(tool, TSC) for tool in ("pmustat", BPF)]
    ours, theirs, reads = added_ns([*tools, [floor, CPU, 2, 2]],
                                   [pair, tree.members[-200:], pair[:1] * 2], runs=9)
    for index, name in enumerate(("added to a switch between cgroups", "  among 200 on a CPU")):
        yield Figure(name, ours[index], "ns", BPF, theirs[index], within=0.65)
        yield Figure(name, ours[index], "ns", "floor: hooks, reads", reads[index])

    others = {"  the events in one group": f"{{{TSC}}}", "  four software events": EVENTS}
    commands = [tree.command(tool, events) for events in others.values()
                for tool in ("pmustat", BPF)]
    one_hook, two_hooks, *costs = (each[0] for each in added_ns(
        [[floor, CPU, 0, 1], [floor, CPU, 0, 2], *commands], [pair], runs=7))
    for name, mine, rival in zip(others, costs[::2], costs[1::2]):
        yield Figure(name, mine, "ns", BPF, rival)

    inside = functools.partial(Figure, "added to a switch inside one cgroup", ours[2], "ns")
    yield inside("perf, between two", theirs[0], times_less=5)
    yield inside("floor: two hooks", two_hooks)
    yield inside("floor: one hook", one_hook)


def depth() -> Iterator[Figure]:
    with grown(21, 1) as tree:
        (ours,), (theirs,) = added_ns([tree.command(tool, TSC) for tool in ("pmustat", BPF)],
                                      [tree.members[-2:]], runs=7)
    yield Figure("added to a switch at depth 20", ours, "ns", BPF, theirs)


def descriptors(tree: Tree) -> Figure:
    def count(tool: str) -> int:
        with counting(tree.command(tool)) as pid:
            return len(os.listdir(f"/proc/{pid}/fd"))

    return Figure(f"{tree.label}: descriptors", count("pmustat"), "", BPF, count(BPF))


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
    subprocess.run(["ninja", "--quiet", "-C", BUILD, "tests/cgroup_work"], check=True)
    with grown(10, 10) as tree:
        yield from starting(tree, PLAIN, 11, within=2)
        yield from starting(tree, BPF, 5)
    with grown(1000, 10) as tree:
        yield from starting(tree, BPF, 5)
    with grown(1000, 1000) as tree:
        yield from starting(tree, BPF, 11, times_less=6)
        yield from intervals(tree)
        yield descriptors(tree)
        if Path("/sys/bus/event_source/devices/msr/events/tsc").exists():
            yield from switching(tree)
            yield from depth()
    if hard_limit > 10_100:
        with grown(10_000, 10_000) as tree:
            yield from starting(tree, BPF, 1)
            yield from intervals(tree)
            yield from memory(tree)
