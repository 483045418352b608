"""The simulator built for arm64, beside the guest's own counter."""

import pytest

from tests.lab import cross, debian
from tests.lab.cache import run
from tests.lab.guest import EXACT_COUNTS, Guest
from tests.simulator import support
from tests.support.product import json_lines

TURNS = (100000, 200000)
ARM64 = """.globl _start
_start: adrp x1, buffer; mov x9, {turns}
1: {body}
subs x9, x9, 1; b.ne 1b
mov x8, 93; mov x0, 0; svc 0
"""
# Instructions, with their loads and stores.
BODIES = {"unused": ("ldr xzr, [x1]; ldr x2, [x1]; mov x2, 0", 2, 0),
          "pairs": ("ldp x2, x3, [x1, 16]; stp q0, q1, [x1]; stp x2, x3, [sp, -16]!; "
                    "ldp x2, x3, [sp], 16", 2, 2),
          "vectors": ("ld4 {v0.4s-v3.4s}, [x1]; st1 {v0.4s, v1.4s}, [x1]", 1, 1),
          "exclusive": ("ldxr x2, [x1]; stxr w3, x2, [x1]", 1, 1)}
NEEDS = ("raise 40", "exec /proc/self/exe")


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    root = debian.unpacked("arm64", "valgrind", "libc6-dev", dependencies=True)
    build = cross.configured("arm64-simulator", cross.TRIPLETS["arm64"], "aarch64", "little", root,
                             "-Dauto_features=disabled", "-Dsimulator=enabled")
    run("ninja", "-C", build, "pmustat-simulator")
    guest = Guest("arm64").add_product().add_program(build / "pmustat-simulator")
    for name, (body, *_) in BODIES.items():
        guest.add_file(f"/usr/bin/{name}", support.repeated(
            ARM64, body, tmp_path_factory.mktemp("arm64") / name, cross.compiler("arm64")))
    guest.add_file("/usr/bin/demanding", support.demanding(tmp_path_factory.mktemp("arm64"),
                                                           cross.compiler("arm64")))
    return guest.boot({
        **{need: f"pmustat --simulate demanding {need}" for need in NEEDS},
        **{name: f"pmustat --json --simulate -e {support.ACCESSES} {name}" for name in BODIES},
        **{f"counted {n}": f"pmustat --json -e instructions:u loop {n}" for n in TURNS},
        **{f"simulated {n}": f"pmustat --json --simulate loop {n}" for n in TURNS},
        **{f"relay {n}": f"pmustat --json --simulate stages {n} 1 relay" for n in TURNS},
    }, options=EXACT_COUNTS)


def rises(steps, name):
    few, many = (json_lines(steps[f"{name} {n}"].ok().stderr) for n in TURNS)
    return [after["count"] - before["count"] for before, after in zip(few, many)]


def test_loops_differ_as_on_the_counter(steps):
    # A real run's start varies a little with where its stack lands.
    assert rises(steps, "counted") == pytest.approx([200000], abs=1000)
    assert rises(steps, "simulated") == [200000, 100000, 0, 0]


@pytest.mark.parametrize("name", BODIES)
def test_an_operand_in_memory_is_one_access(steps, name):
    assert [row["count"] for row in json_lines(steps[name].ok().stderr)] == [
        each * support.TURNS for each in BODIES[name][1:]]


@pytest.mark.parametrize("need", NEEDS)
def test_a_demanding_program_runs(steps, need):
    assert steps[need].ok().stdout.strip() == "done"


def test_threads_forks_and_execs_are_counted_once(steps):
    assert rises(steps, "relay")[0] == pytest.approx(5 * 200000, abs=500)
