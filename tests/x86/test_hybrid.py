"""Alder Lake, where CPU 0 is a big core and CPU 1 a small one, and one with big cores alone."""

import pytest

from tests.x86.machines import ONE_CPU, Script
from tests.x86.truth import STAT, assert_true, events, objects, raw_rate

N = 5_000_000
# The first has no name on small cores. The second has one there, and the kernel refuses it.
BIG_ONLY = "FRONTEND_RETIRED.L2_MISS:u,L1-dcache-load-misses:u"
BIG_RATE = raw_rate(0xc6, 1, 0x13)
BOTH = f"taskset 1 sh -c 'loop {N}; exec taskset 2 loop {N}'"
NO_SMALL_CORES = {
    "defaults": f"{STAT} loop {N}",
    "events": f"{STAT} -e instructions:u,INST_RETIRED.ANY_P:u,rc0:u,cpu_atom/cycles/ loop {N}",
    "machine": f"{STAT} -a -e instructions:u loop {N}",
    "metrics": f"{STAT} -M ipc --topdown loop {N}",
}

steps = Script("adl", {
    "both": f"taskset 1 {STAT} -e instructions:u,cycles:u {BOTH}",
    "on big": f"taskset 1 {STAT} -e {BIG_ONLY} loop {N}",
    "on small": f"taskset 2 {STAT} -e {BIG_ONLY},instructions loop {N}",
    "on both": f"taskset 1 {STAT} -e {BIG_ONLY},cpu_core/instructions/u {BOTH}",
    "whole machine": f"{STAT} -a -e {BIG_ONLY} true",
    "big cores": f"{STAT} -C 0 -e {BIG_ONLY} true",
    "offline": ONE_CPU, **NO_SMALL_CORES,
})
absent = Script("adl-big", NO_SMALL_CORES)


@pytest.fixture(params=["offline", "absent"])
def no_small_cores(request):
    return steps if request.param == "offline" else absent


def statuses(step):
    return [row["status"] for row in events(step).values()]


def test_each_kind_of_core_adds_its_own_count():
    rows = events(steps["both"])
    assert statuses(steps["both"]) == ["exact"] * 2
    assert rows["instructions:u"]["count"] == pytest.approx(4 * N, rel=0.03)
    assert rows["cycles:u"]["count"] == pytest.approx(2 * N * (2 + 1.6), rel=0.03)


def test_an_event_of_big_cores_is_exact_for_a_task_that_stays_there():
    assert statuses(steps["on big"]) == statuses(steps["big cores"]) == ["exact"] * 2
    assert_true(events(steps["on big"])["FRONTEND_RETIRED.L2_MISS:u"], N, BIG_RATE)


def test_it_is_partial_for_a_task_that_also_ran_on_a_small_core():
    assert statuses(steps["on both"]) == ["partial", "partial", "exact"]
    assert statuses(steps["whole machine"]) == ["partial"] * 2
    row = events(steps["on both"])["FRONTEND_RETIRED.L2_MISS:u"]
    assert row["count"] == pytest.approx(2 * N * BIG_RATE / 1000, rel=0.05)
    assert "cpu_atom" in row["reason"] and 30 < row["pcnt-running"] < 70


def test_it_has_no_number_for_a_task_that_never_left_one():
    assert statuses(steps["on small"]) == ["not-counted", "not-counted", "exact"]


def test_big_cores_count_without_small_ones(no_small_cores):
    assert set(statuses(no_small_cores["defaults"])) == {"exact"}
    *counted, small = events(no_small_cores["events"]).values()
    for row in *counted, events(no_small_cores["machine"])["instructions:u"]:
        assert_true(row, N, 1000)
    assert small["status"] == "unsupported" and "no CPU that is online" in small["reason"]


def test_metrics_leave_out_cores_that_are_not_there(no_small_cores):
    metrics = [row for row in objects(no_small_cores["metrics"]) if "metric" in row]
    assert {(row["pmu"], row["status"]) for row in metrics} == {("cpu_core", "exact")}
    assert [row["value"] for row in metrics if row["metric"] == "ipc"] == [
        pytest.approx(0.5, abs=0.01)]
