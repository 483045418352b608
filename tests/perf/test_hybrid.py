"""The link against perf 6.12 on an Alder Lake PMU in a guest: CPU 0 is big, and CPU 1 small."""

import pytest

from tests.lab import x86
from tests.perf import shapes

STATS = [
    "-a -e cycles,instructions,cpu-clock", "-a -j -e cycles,branches,branch-misses -I 60000",
    "-x, -a -A -e cycles,cpu_atom/event=0x3c/,inst_retired.any,r00c0,L1-dcache-loads",
    "-a --per-core -e cycles,cs", "-a --hybrid-merge -e cycles,inst_retired.any",
    "-a --cputype atom -e cycles,instructions", "-x, -a -e {cycles,instructions}:u,cycles:k",
    "-C 0 -e cycles,instructions", "-x, -C 1 -e cycles,cs", "-a -e cycles/name=mine/",
    "-x, -a -e cycles -G /", "-a -M tma_info_thread_ipc",
    "-x, -a -e {cpu_core/topdown-retiring/,cpu_core/slots/}",
    "-x, -C 0 -e L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
    "-x, -a --topdown", "-x, -a -M TopdownL1,tma_info_system_cpus_utilized",
]
# Their events take turns on the small core's counters.
DEFAULTS = ["-x, -a", "-x, -a -d", "-x, -a --cputype core"]
LISTS = ["--no-desc hw cache", "--raw-dump metricgroup", "--no-desc metric"]
RUSTC_PERF = "stat '-x;' -e instructions:u,cycles:u --log-fd 1 loop 1000000"


@pytest.fixture(scope="module")
def steps():
    calls = {line: "stat '" + line.replace(" ", "' '") + "' sleep 0.05"
             for line in STATS + DEFAULTS}
    calls |= {line: f"list {line}" for line in LISTS}
    commands = {"link": "mkdir /link; ln -s /usr/bin/pmustat /link/perf",
                "rustc-perf": f"taskset 1 /link/perf {RUSTC_PERF}"}
    commands |= {f"{name} {line}": f"{perf} {call} 2>&1" for line, call in calls.items()
                 for name, perf in [("ours", "/link/perf"), ("perf", "/usr/bin/perf")]}
    return x86.boot("adl", commands)


def both(steps, line):
    return [steps[f"{name} {line}"].ok().stdout for name in ("ours", "perf")]


@pytest.mark.parametrize("line", STATS)
def test_same_shape_as_perf(steps, line):
    ours, perfs = both(steps, line)
    shapes.assert_same_shape(line.split(), (0, ours), (0, perfs))


@pytest.mark.parametrize("line", DEFAULTS)
def test_a_default_run_has_perfs_events_and_metrics(steps, line):
    ours, perfs = ([row.split(",") for row in text.splitlines() if row.count(",") == 6]
                   for text in both(steps, line))
    assert [row[2] for row in ours if row[0]] == [row[2] for row in perfs if row[0]]
    assert [row[6] for row in ours if not row[0]] == [row[6] for row in perfs if not row[0]]


@pytest.mark.parametrize("line", LISTS)
def test_same_list_as_perf(steps, line):
    ours, perfs = both(steps, line)
    assert ours.split() == perfs.split()


def test_rustc_perf_finds_the_big_cores_count_for_all_of_the_time(steps):
    rows = [line.split(";") for line in steps["rustc-perf"].ok().stdout.splitlines()]
    assert all(row[4].startswith("100.") for row in rows)
    counts = {row[2]: int(row[0]) for row in rows}
    assert counts["cpu_core/instructions:u/"] > 2_000_000 and not counts["cpu_atom/instructions:u/"]
