"""The simulator built for arm64, beside the guest's own counter."""

import pytest

from tests.lab import cross, debian
from tests.lab.cache import run
from tests.lab.guest import EXACT_COUNTS, Guest
from tests.support.product import json_lines

TURNS = (100000, 200000)


@pytest.fixture(scope="module")
def steps():
    root = debian.unpacked("arm64", "valgrind", "libc6-dev", dependencies=True)
    build = cross.configured("arm64-simulator", cross.TRIPLETS["arm64"], "aarch64", "little", root,
                             "-Dauto_features=disabled", "-Dsimulator=enabled")
    run("ninja", "-C", build, "pmustat-simulator")
    guest = Guest("arm64").add_product().add_program(build / "pmustat-simulator")
    return guest.boot({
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


def test_threads_forks_and_execs_are_counted_once(steps):
    assert rises(steps, "relay")[0] == pytest.approx(5 * 200000, abs=500)
