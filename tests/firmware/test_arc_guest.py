"""Linux's own ARC driver, perf, pmustat and the firmware's driver, on one register model."""

import json

import pytest

from tests.firmware.images import run_on_models
from tests.lab import builds, model_kernel
from tests.lab.guest import Guest
from tests.support.product import TOP, json_lines

# The core of count_arc.c: ARCv2 with four 32-bit counters and an interrupt. It lacks eitlb.
HS = "1,4,32,1,18"
NAMES = ("never always iall crun ijmp ijmptak bpmp bpfail bflush bstall bdcstall bflgstal dclm "
         "dcsm icm imemrdc imemwrc edtlb").split()
# Each condition happens 1,000 times its index in user mode, and its index in kernel mode.
WORK = [(index, level, index * times) for index in range(1, len(NAMES))
        for level, times in (("u", 1000), ("k", 1))]
LONG_WORK = [(NAMES.index("crun"), "u", 10 ** 10)]
GENERIC = {"cycles": "crun", "instructions": "iall", "branches": "ijmptak", "branch-misses": "bpmp",
           "cache-references": "imemrdc", "cache-misses": "dclm",
           "stalled-cycles-frontend": "bflush", "stalled-cycles-backend": "bstall",
           "L1-dcache-loads": "imemrdc", "L1-dcache-load-misses": "dclm",
           "L1-dcache-stores": "imemwrc", "L1-dcache-store-misses": "dcsm",
           "L1-icache-loads": "iall", "L1-icache-load-misses": "icm", "dTLB-loads": "imemrdc",
           "dTLB-load-misses": "edtlb", "branch-loads": "ijmptak", "branch-load-misses": "bpmp"}
TRUTH = {**{f"arc_pct/{name}/": 1001 * index for index, name in enumerate(NAMES)},
         **{name: 1001 * NAMES.index(own) for name, own in GENERIC.items()},
         "iall:u": 2000, "iall:k": 2}


def boot(chip, steps, *programs):
    guest = Guest("amd64").add_product()
    for program in programs:
        guest.add_program(program)
    for name, work in ("work", WORK), ("long", LONG_WORK):
        guest.add_file(f"/bin/{name}", "#!/bin/sh\n" + "".join(
            f"echo {index} {level} {amount} >/sys/kernel/debug/fake_arc\n"
            for index, level, amount in work))
    return guest.boot(steps, kernel=model_kernel.image(),
                      append=f"fake_arc.chip={chip} {model_kernel.APPEND}")


def firmware(events, work):
    """The names with their indexes, and the events with their counts."""
    lines = [line.split() for line in run_on_models(
        TOP / "tests/firmware/count_arc.c",
        words=[",".join(events), *(word for each in work for word in each)]).splitlines()]
    return [[(key, value) for each, key, value in lines if each == kind]
            for kind in ("name", "count")]


def results(step):
    return [(row["count"], row["status"]) for row in json_lines(step.ok().stderr)]


@pytest.fixture(scope="module")
def steps():
    events = list(TRUTH)
    return boot(HS, {
        "perf list": "perf list --raw-dump pmu",
        "list": "pmustat list --json",
        "sysfs": "cd /sys/bus/event_source/devices/arc_pct/events; grep . *",
        "perf": "".join(f"perf stat -x, -e {','.join(events[at:at + 4])} work\n"
                        for at in range(0, len(events), 4)),
        "counts": f"pmustat --json --passes -e {','.join(events)} work",
        "long": "pmustat --json -e cycles long; pmustat --json -a -e '{iall,crun}' long",
        "refused": "pmustat --json -e iTLB-load-misses,iall:h,r12,iall work",
        "info": "pmustat info --json",
        "broken rule": "cat /sys/kernel/debug/fake_arc",
    }, builds.perf())


def test_all_list_the_same_names(steps):
    names = {f"arc_pct/{name}/" for name in NAMES}
    assert {word for word in steps["perf list"].ok().stdout.split() if "arc_pct/" in word} == names
    listed = json_lines(steps["list"].ok().stdout)
    assert {row["name"] for row in listed if row["name"].startswith("arc_pct/")} == names
    in_sysfs = (line.split(":event=") for line in steps["sysfs"].ok().stdout.split())
    assert {name: int(index, 16) for name, index in in_sysfs} == {
        name: int(index) for name, index in firmware(["iall"], [])[0]}


def test_all_count_the_same(steps):
    truth = list(TRUTH.values())
    assert results(steps["counts"]) == [(count, "exact") for count in truth]
    assert [int(line.split(",")[0]) for line in steps["perf"].ok().stderr.splitlines()
            if line[0] != ","] == truth
    events = [event.removeprefix("arc_pct/").rstrip("/") for event in TRUTH]
    assert [int(count) for _, count in firmware(events, WORK)[1]] == truth


def test_a_count_survives_the_wraps_of_a_narrow_counter(steps):
    assert results(steps["long"]) == [(10 ** 10, "exact"), (0, "exact"), (10 ** 10, "exact")]
    assert firmware(["cycles"], LONG_WORK)[1] == [("cycles:uk", str(10 ** 10))]


def test_what_the_core_cannot_count_is_refused_and_never_programmed(steps):
    assert results(steps["refused"]) == [(None, "unsupported")] * 3 + [(2002, "exact")]
    assert firmware(["iTLB-load-misses"], WORK)[1] == [("iTLB-load-misses:uk", "none")]
    listed = {row["name"]: row for row in json_lines(steps["list"].ok().stdout)}
    assert listed["iTLB-load-misses"]["status"] == "unsupported"
    assert steps["broken rule"].ok().stdout == ""


def test_info_finds_the_counters_although_any_group_opens(steps):
    checks = {each["name"]: each for each in json.loads(steps["info"].ok().stdout)["checks"]}
    assert checks["counters"]["ok"] and "has 4 general" in checks["counters"]["detail"]


def test_arcompact_has_no_modes_and_no_interrupt():
    steps = boot("0,4,32,0,18", {"run": """
        printf 'processor [0]\\t: ARC770 (ARCompact ISA)\\n' >cpuinfo
        mount --bind cpuinfo /proc/cpuinfo
        pmustat --json -e iall,iall:u work
        pmustat --json -a -e cycles sh -c 'long; sleep 0.6'
    """})
    both, user, wrapped = json_lines(steps["run"].ok().stderr)
    assert both["count"] == 2002
    assert both["status"] == ("exact" if both["event-runtime"] <= 5 * 10 ** 8 else "partial")
    assert user["status"] == "partial" and "together" in user["reason"]
    assert wrapped["status"] == "partial" and "wrap" in wrapped["reason"]
