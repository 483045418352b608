"""How time and memory grow: each job at a large size, beside the same job at a tenth of it."""

import contextlib
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bench.cgroup import grown
from bench.harness import Figure, compile_c, paired_commands
from tests.support import machines
from tests.support.product import PMUSTAT

# Ten times the work, with room for sorting and for caches that the smaller job fits in.
MOST_TIME, MOST_MEMORY = 15, 11
FORMATS: dict[str, list[str]] = {"table": [], "-x": ["-x,"], "CSV": ["--csv"], "JSON": ["--json"]}
CPUS_PER_SOCKET = 32
RUNS = 3

Jobs = dict[str, list[object]]
Family = Callable[[int, Path], contextlib.AbstractContextManager[Jobs]]
made_up: Any = machines  # it has no annotations


def repeated(option: str, items: list[str]) -> list[str]:
    """The items in several options, since one argument holds only 128 KiB."""
    return [word for at in range(0, len(items), 500)
            for word in (option, ",".join(items[at:at + 500]))]


def in_each_format(name: str, *arguments: object) -> Jobs:
    return {f"{name}, {style}": [PMUSTAT, *flags, *arguments] for style, flags in FORMATS.items()}


def surveys(root: Path, system: list[object]) -> Jobs:
    return {"list": [PMUSTAT, "list", *system], "info": [PMUSTAT, "info", *system],
            "info --capture": [PMUSTAT, "info", *system, "--capture", root / "capture.tar"]}


def arm(root: Path, events: int) -> list[object]:
    named = {f"e{code}": f"event={code + 64}" for code in range(events)}
    return list(made_up.machine(root, made_up.pmu(
        "armv8_pmuv3", 9000, made_up.ARM_FORMAT, made_up.ARM_EVENTS | named, cpus="0")))


@contextlib.contextmanager
def cpus(count: int, root: Path) -> Iterator[Jobs]:
    sockets = [{cpu: (first // CPUS_PER_SOCKET, 0, cpu // 2, first // CPUS_PER_SOCKET)
                for cpu in range(first, first + CPUS_PER_SOCKET)}
               for first in range(0, count, CPUS_PER_SOCKET)]
    every = f"0-{count - 1}"
    system = made_up.machine(
        root, *map(made_up.cpus, sockets), {"sys/devices/system/cpu/online": every},
        made_up.pmu("package", 9000, made_up.ARM_FORMAT, {"e": "event=1", "e.per-pkg": 1},
                    cpumask=every))
    clock = [*system, "-a", "-e", "duration_time"]
    yield {**in_each_format("-A", *clock, "-A", "true"),
           "--per-core": [PMUSTAT, *clock, "--per-core", "true"],
           "refused on each": [PMUSTAT, *clock, "-e", "cs,faults", "-A", "true"],
           "a per-package event": [PMUSTAT, *clock, "-e", "package/e/", "true"],
           **surveys(root, system)}


@contextlib.contextmanager
def pmus(count: int, root: Path) -> Iterator[Jobs]:
    def server(folder: str, name: Callable[[int], str]) -> list[object]:
        return list(made_up.machine(root / folder, *(
            made_up.pmu(name(index), 9000 + index, made_up.ARM_FORMAT, {"ticks": "event=1"},
                        cpumask="0") for index in range(count))))

    alike = server("alike", lambda index: f"uncore_cha_{index}")
    letters = str.maketrans("0123456789", "ghijklmnop")
    unlike = server("unlike", lambda index: f"uncore_{index}".translate(letters))
    ten = repeated("-e", [f"cha/event={code}/" for code in range(10)])
    yield {"--plan, instances of one unit": [PMUSTAT, *alike, "--plan", *ten],
           "--plan, all different": [PMUSTAT, *unlike, "--plan", "-e", "ticks"],
           "stat, instances of one unit": [PMUSTAT, *alike, *ten, "-e", "duration_time", "true"],
           "stat, all different": [PMUSTAT, *unlike, "-e", "ticks,duration_time", "true"],
           **surveys(root, alike), "list, all different": [PMUSTAT, "list", *unlike]}


@contextlib.contextmanager
def events(count: int, root: Path) -> Iterator[Jobs]:
    system = arm(root, count)
    names = [f"e{code}" for code in range(count)]
    pairs = [f"{{e{code},e{code + 1}}}" for code in range(0, count, 2)]
    clocks = repeated("-e", ["duration_time"] * count)
    yield {"--plan": [PMUSTAT, *system, "--plan", *repeated("-e", names)],
           "--plan, in pairs": [PMUSTAT, *system, "--plan", "-j", *repeated("-e", pairs)],
           "refused": [PMUSTAT, *system, *repeated("-e", [*names, "duration_time"]), "true"],
           "ratios with no divisor":
               [PMUSTAT, *system, *repeated("-e", ["instructions"] * count + ["cs"]), "true"],
           **in_each_format("stat", *clocks, "true"),
           "compare": [PMUSTAT, "compare", "-r", 5, *clocks, "true", "true"],
           "list": [PMUSTAT, "list", *system]}


@contextlib.contextmanager
def metrics(count: int, root: Path) -> Iterator[Jobs]:
    def define(name: str, formula: Callable[[int], str]) -> list[object]:
        (root / name).write_text(json.dumps(
            [{"MetricName": f"m{index}", "MetricExpr": formula(index)} for index in range(count)]))
        return ["--metric-file", root / name]

    system = arm(root, count + 1)
    clocks = define("clocks", lambda index: f"duration_time * {index}")
    chained = define("chained", lambda index: f"e{index} / e{index + 1}")
    per_cycle = define("per_cycle", lambda index: f"e{index} / cpu_cycles")
    unknown = define("unknown", lambda index: f"missing{index} / duration_time")
    names = repeated("-M", [f"m{index}" for index in range(count)])
    backwards = repeated("-M", [f"m{index}" for index in reversed(range(count))])
    saved = root / "baseline.json"
    yield {**in_each_format("stat", *clocks, "true"),
           "each by its name": [PMUSTAT, *clocks, *names, "true"],
           "--topdown": [PMUSTAT, *system, *clocks, "-M", "all", "--topdown", "true"],
           "--plan, events shared in a chain": [PMUSTAT, *system, *chained, "--plan"],
           "--plan, one event shared by all": [PMUSTAT, *system, *per_cycle, "--plan"],
           "with unknown events": [PMUSTAT, *system, *unknown, "-e", "cs", "true"],
           "compare": [PMUSTAT, "compare", "-r", 5, *clocks, "true", "true"],
           "compare --save": [PMUSTAT, "compare", "-r", 2, *clocks, "--save", saved, "true"],
           "compare --baseline, reordered":
               [PMUSTAT, "compare", "-r", 2, *clocks, *backwards, "--baseline", saved, "true"]}


@contextlib.contextmanager
def vendor_events(count: int, root: Path) -> Iterator[Jobs]:
    system = made_up.machine(root, made_up.pmu("cpu", 9000, made_up.INTEL_FORMAT), {
        "arch/x86/mapfile.csv": "Family-model,Version,Filename,EventType\n"
                                "GenuineIntel-6-8F,v1,chip,core",
        "arch/x86/chip/events.json": json.dumps(
            [{"EventName": f"UNIT{code // 200}.E{code}", "EventCode": hex(code % 200 + 1),
              "UMask": hex(code // 200), "Counter": "0,1,2,3"} for code in range(count)])})
    index = root / "index"
    system += ["--cpuid", "GenuineIntel-6-8F", "--tables", index]
    names = repeated("-e", [f"unit{code // 200}.e{code}" for code in range(count)])
    yield {"tables import": [PMUSTAT, "tables", "import", "-o", index, root / "arch"],
           "--plan": [PMUSTAT, *system, "--plan", *names], "list": [PMUSTAT, "list", *system]}


@contextlib.contextmanager
def resctrl_groups(count: int, root: Path) -> Iterator[Jobs]:
    groups = [".", *(f"mon_groups/g{number}" for number in range(count))]
    files = {"info/L3_MON/mon_features": "llc_occupancy", "info/L3_MON/num_rmids": count + 1,
             **{f"{group}/mon_data/mon_L3_00/llc_occupancy": 4096 for group in groups}}
    system = made_up.machine(root, {f"sys/fs/resctrl/{path}": text for path, text in files.items()})
    yield {"-a": [PMUSTAT, *system, "-a", "-e", "llc_occupancy", "true"],
           "info": [PMUSTAT, "info", *system]}


@contextlib.contextmanager
def threads(count: int, _: Path) -> Iterator[Jobs]:
    with subprocess.Popen([compile_c("sleepers"), str(count)], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        if not process.stdout or not process.stdout.readline():
            raise RuntimeError(f"cannot start {count} threads")
        tids = [task.name for task in Path(f"/proc/{process.pid}/task").iterdir()]
        each = [PMUSTAT, "-e", "cs", "--per-thread"]
        yield {"--per-thread": [*each, "-p", process.pid, "true"],
               "each by its id": [*each, "-j", "-t", ",".join(tids), "true"]}


@contextlib.contextmanager
def cgroups(count: int, _: Path) -> Iterator[Jobs]:
    with grown(count, fan_out=count) as tree:
        top, *others = map(str, tree.members)
        counted = ["-e", "cs", "--max-cgroups", count]
        yield {**in_each_format("-G", *counted, "-G", top, "true"),
               "-r 3": [PMUSTAT, *counted, "-G", top, "-r", 3, "true"],
               "each by its name": [PMUSTAT, *counted, *(f"-G{name}" for name in others), "true"]}


@contextlib.contextmanager
def repeats(count: int, root: Path) -> Iterator[Jobs]:
    clock = ["-e", "duration_time"]
    saved = root / "baseline.json"
    yield {"stat": [PMUSTAT, *clock, "-r", count, "true"],
           "compare --save": [PMUSTAT, "compare", *clock, "-r", count, "--save", saved, "true"],
           "compare --baseline": [PMUSTAT, "compare", *clock, "-r", 5, "--baseline", saved, "true"]}


@contextlib.contextmanager
def calls(count: int, _: Path) -> Iterator[Jobs]:
    program = compile_c("scale", library=True)
    yield {name: [program, job, count] for name, job in {
        "a new region each": "regions", "a new thread each": "threads",
        "an event each": "events", "a metric each": "metrics"}.items()}


SIZES: dict[Family, int] = {
    cpus: 5120, pmus: 3000, events: 10000, metrics: 5000, vendor_events: 10000,
    resctrl_groups: 4000, threads: 10000, cgroups: 10000, repeats: 1000, calls: 10000}


def growth(family: Family) -> Iterator[Figure]:
    size = SIZES[family]
    with (tempfile.TemporaryDirectory(dir="/dev/shm") as one, family(size, Path(one)) as large,
          tempfile.TemporaryDirectory(dir="/dev/shm") as two,
          family(size // 10, Path(two)) as small):
        for job in large:
            whole, tenth = paired_commands(large[job], small[job], runs=RUNS, warm_up=0)
            yield Figure(f"{size:,} {family.__name__.replace('_', ' ')}: {job}", whole.cpu_ms, "ms",
                         "a tenth", tenth.cpu_ms, within=MOST_TIME)
            yield Figure("  peak memory", whole.peak_mb, "MB", "a tenth", tenth.peak_mb,
                         within=MOST_MEMORY)


def run() -> Iterator[Figure]:
    for family in SIZES:
        yield from growth(family)
