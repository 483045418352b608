"""compare on an emulated PMU, which has six counters and counts instructions exactly."""

import pytest

from tests.lab.guest import EXACT_COUNTS, Guest
from tests.support.product import json_lines

COMPARE = "pmustat compare --json -r 3"
# The loop has two instructions, so these differ by 2,000 in two million, and by 20,000 in twenty.
SMALL = "'loop 1000000' 'loop 1001000'"
LARGE = "'loop 10000000' 'loop 10010000'"
MANY = ",".join(f"armv8_pmuv3/inst_retired,name=i{index}/u" for index in range(14))

STEPS = {
    "user mode": f"{COMPARE} -e instructions:u {SMALL}",
    "defaults": f"{COMPARE} 'loop 100000000' 'loop 100100000'",
    "gate": f"{COMPARE} -e instructions:u --fail-above instructions=0.05% {SMALL}",
    "passes": f"{COMPARE} -e {MANY} {SMALL}",
    "limited": f"{COMPARE} --counters 1 -e instructions:u,r8:u -M ipc {LARGE}",
    "missing": f"{COMPARE} -e instructions:u,cache-misses --fail-above cache-misses=5% {SMALL}",
    "unprivileged": f"""
        sysctl -qw kernel.perf_event_paranoid=2
        su nobody -c "{COMPARE} -e instructions --save base.json 'loop 1000000'"
        su nobody -c "{COMPARE} --baseline base.json --fail-above instructions=0.05% 'loop 1001000'"
    """,
    "other privilege": f"{COMPARE} --baseline base.json 'loop 1000000'",
}


@pytest.fixture(scope="module")
def steps():
    return Guest("arm64").add_product().boot(STEPS, options=EXACT_COUNTS)


def rows(step):
    return {row["event"]: row for row in json_lines(step.stdout)}


def assert_found(row, instructions, slack=200):
    assert (row["verdict"], row["status"], row["runs"]) == ("more", "exact", 3), row
    assert abs(row["change"] - instructions) <= slack, row


def test_a_thousandth_more_instructions_is_found_in_three_runs(steps):
    assert_found(rows(steps["user mode"].ok())["instructions:u"], 2000)


def test_it_is_found_among_the_default_events_which_include_the_kernel(steps):
    assert_found(rows(steps["defaults"].ok())["instructions"], 200000, slack=50000)


def test_it_trips_a_gate(steps):
    assert steps["gate"].status == 1 and "above its limit of 0.05%" in steps["gate"].stderr


def test_more_events_than_counters_are_all_exact(steps):
    found = rows(steps["passes"].ok())
    assert list(found) == [f"i{index}" for index in range(14)]
    for row in found.values():
        assert_found(row, 2000)


def test_a_metric_is_worked_out_across_passes(steps):
    found = rows(steps["limited"].ok())
    assert_found(found["instructions:u"], 20000)
    assert_found(found["r8:u"], 20000)
    assert found["ipc"]["centre"] == pytest.approx(1, abs=0.01)


def test_a_gate_on_an_event_that_the_pmu_lacks_is_an_error(steps):
    assert steps["missing"].status == 125
    assert "cannot judge cache-misses (unsupported)" in steps["missing"].stderr


def test_user_mode_counts_are_compared_only_with_their_like(steps):
    assert steps["unprivileged"].status == 1
    assert_found(rows(steps["unprivileged"])["instructions:u"], 2000)
    row = rows(steps["other privilege"].ok())["instructions"]
    assert row["verdict"] is None and "privileges" in row["reason"]
