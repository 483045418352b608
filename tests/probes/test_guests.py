"""Exact instructions inside functions, kprobes and the whole machine, on real kernels."""

import pytest

from tests.lab import debian, x86
from tests.lab.guest import EXACT_COUNTS, Guest
from tests.support.probes import by_function
from tests.support.product import json_lines

SPINS = "--function spins --function spins_twice calls spin"
INSTRUCTIONS = "pmustat -j -e instructions:u"
STEPS = {
    "short": f"{INSTRUCTIONS} {SPINS} 1000",
    "long": f"{INSTRUCTIONS} {SPINS} 101000",
    "shared": f"pmustat -j -e {','.join(['instructions:u'] * 12)} {SPINS} 2000000",
    **{f"{scene} {size}": f"{INSTRUCTIONS} --function inner --function recursive --function jumps "
                          f"calls {scene} {size}"
       for scene in ("nested", "recursion", "threads", "forks") for size in (1, 11)},
    "longjmp": f"{INSTRUCTIONS} --function jumps calls longjmp 1",
    "machine": f"{INSTRUCTIONS} -a --function /usr/bin/calls:spins calls spin 1000",
    "kprobe": "pmustat -j -e 'kprobe:*_sys_munmap,syscalls:sys_enter_munmap' calls forks 1",
    "kprobe inside": "pmustat -j -e 'kprobe:*_sys_munmap' --function outer calls nested 1",
    "left": "mkdir t; mount -t tracefs tracefs t; cat t/uprobe_events t/kprobe_events",
}
# Each reads all the kernel's symbols, which is slow and the same on every machine.
NAMES = {"kprobe missing": "pmustat -e kprobe:vfs_raed true",
         "list": "pmustat list --names 'kprobe:vfs_rea?'"}


@pytest.fixture(scope="module")
def on_x86():
    return x86.boot("spr", NAMES | STEPS)


@pytest.fixture(scope="module", params=["x86", "arm64", "arm64 6.1"])
def steps(request):
    if request.param == "x86":
        return request.getfixturevalue("on_x86") | {"old": False}
    old = request.param.endswith("6.1")
    return Guest("arm64").add_product().boot(
        STEPS, options=EXACT_COUNTS, kernel=debian.kernel("arm64", "6.1" if old else "6.12")
    ) | {"old": old}


def rows(step):
    return json_lines(step.ok().stderr)


def instructions(step):
    return by_function(rows(step), "instructions:u")


def test_a_loop_of_two_instructions(steps):
    short, long = instructions(steps["short"]), instructions(steps["long"])
    assert {row["status"] for row in [*short.values(), *long.values()]} == {"exact"}
    assert long["spins"]["calls"] == long["spins_twice"]["calls"] == 10
    assert long["spins"]["count"] - short["spins"]["count"] == 10 * 200_000
    assert long["spins_twice"]["count"] - short["spins_twice"]["count"] == 10 * 400_000
    assert long["spins_twice"]["self"] - short["spins_twice"]["self"] == 10 * 200_000
    assert 0 <= short["spins"]["count"] - 10 * 2000 <= 10 * 6


def test_shared_counters_give_an_estimate(steps):
    for row in rows(steps["shared"]):
        assert row["status"] == "scaled"
        assert row["count"] == pytest.approx(4e7 if row["function"] == "spins" else 8e7, rel=0.05)


@pytest.mark.parametrize("scene, function, calls", [
    ("recursion", "recursive", 100), ("threads", "inner", 8), ("forks", "inner", 36)])
def test_each_page_takes_the_same_instructions(steps, scene, function, calls):
    def growth(scene, function):
        small, large = (instructions(steps[f"{scene} {size}"])[function] for size in (1, 11))
        return large, large["count"] - small["count"]

    per_call = growth("nested", "inner")[1] / 7
    row, grown = growth(scene, function)
    if steps["old"] and scene == "forks":
        assert row["status"] == "partial" and "6.12" in row["reason"]
    else:
        assert (row["status"], row["calls"], grown) == ("exact", calls, calls * per_call)
        assert 20 <= per_call <= 100


def test_a_longjmp_is_partial(steps):
    [row] = rows(steps["longjmp"])
    assert (row["status"], row["calls"]) == ("partial", 3)


def test_the_whole_machine(steps):
    [row] = rows(steps["machine"])
    assert row["status"] == "exact"
    assert row["count"] == instructions(steps["short"])["spins"]["count"]


def test_kprobes(steps):
    *probes, tracepoint = rows(steps["kprobe"])
    assert sum(row["count"] for row in probes) == tracepoint["count"] >= 36
    assert sum(row["count"] for row in rows(steps["kprobe inside"])) == 9


def test_the_names_of_kprobes(on_x86):
    assert "did you mean kprobe:vfs_read" in on_x86["kprobe missing"].stderr
    assert on_x86["list"].ok().stdout == "kprobe:vfs_read\n"


def test_no_definition_is_left(steps):
    assert steps["left"].ok().stdout == ""
