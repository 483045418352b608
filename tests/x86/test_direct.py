"""A thread reads its own counters with rdpmc, whether or not the kernel gives it a clock."""

import pytest

from tests.x86.machines import Script
from tests.x86.truth import objects

# A system call takes thousands.
DIRECT = 300
STEPS = {
    "one": "self-count instructions 200000",
    "several": "self-count instructions,branches,instructions:u 200000",
    "too many": f"self-count {','.join(['instructions:u'] * 8)} 20000000 1",
}
SCRIPTS = {"stable": Script("skx", STEPS),
           "unstable": Script("skx without clock or pressure", STEPS)}


@pytest.fixture(params=SCRIPTS)
def steps(request):
    return SCRIPTS[request.param]


@pytest.mark.parametrize("name", ["one", "several"])
def test_a_read_makes_no_system_call_and_is_exact(steps, name):
    first = objects(steps[name])[0]
    assert first["status"] == "exact" and first["read"] < DIRECT
    assert 0 <= first["loop"] - first["read"] - 400_000 < 20


def test_times_follow_the_clock(steps):
    [row] = objects(steps["one"])
    assert row["enabled_ns"] == pytest.approx(row["clock_ns"], rel=0.05)


def test_shared_counters_are_still_estimates(steps):
    for row in objects(steps["too many"]):
        assert row["status"] == "scaled"
        assert row["whole"] == pytest.approx(40_000_000, rel=0.05)
