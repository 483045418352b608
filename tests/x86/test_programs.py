"""Instructions by program, on one kind of core and on two."""

import pytest

from tests.lab import x86
from tests.support.building import BUILD, PER_PROGRAM, STEPS, TRUTH, check_exact
from tests.support.product import json_lines

MANY = ",".join(f"cpu/event=0xc0,name=i{index}/u" for index in range(12))


@pytest.fixture(scope="module")
def steps():
    return x86.boot("spr", STEPS | {
        "ipc": f"{PER_PROGRAM} -M ipc {BUILD}",
        "shared": f"{PER_PROGRAM} -e {MANY} {BUILD}",
        "calls": f"{PER_PROGRAM} -e 'syscalls:sys_enter_r[e-i]*,syscalls:sys_enter_write' --top 2 "
                 "sh -c '/bin/dd if=/dev/zero of=/dev/null count=500 2>/dev/null; true'",
        "ordinary": f"sysctl -w kernel.perf_event_paranoid=2; su nobody -c '{PER_PROGRAM} true'",
    }, smp=2)


def test_rows_are_exact_and_add_up(steps):
    check_exact(steps)


def test_on_two_kinds_of_core():
    rows = json_lines(x86.boot("adl", {name: STEPS[name] for name in ("copy", "command")})[
        "command"].ok().stderr)
    for row in rows:
        assert row["status"] == "exact"
        assert row["count"] == pytest.approx(TRUTH[row["program"]][0], abs=800_000)
    assert len(rows) == len(TRUTH)


def test_each_row_has_its_metric(steps):
    rows = [row for row in json_lines(steps["ipc"].ok().stderr) if "metric" in row]
    assert {row["program"]: row["value"] for row in rows} == pytest.approx(
        dict.fromkeys(TRUTH, 0.5), rel=0.01)


def test_shared_counters_are_partial_where_the_kernel_keeps_their_times_from_bpf(steps):
    rows = [row for row in json_lines(steps["shared"].ok().stderr) if row["program"] != "make"]
    assert {row["status"] for row in rows} == {"partial"} and "--passes" in rows[0]["reason"]


def test_events_that_share_counters_are_scaled_by_each_rows_times():
    steps = x86.boot("spr", {"copy": STEPS["copy"], "shared": f"{PER_PROGRAM} -e {MANY} {BUILD}"},
                     series="6.1")
    rows = [row for row in json_lines(steps["shared"].ok().stderr) if row["program"] != "make"]
    assert len(rows) == 24 and "scaled" in {row["status"] for row in rows}
    for row in rows:
        assert row["count"] == pytest.approx(TRUTH[row["program"]][0], rel=0.15), row


def test_the_commonest_system_calls_of_each_program(steps):
    rows = [row for row in json_lines(steps["calls"].ok().stderr) if row["program"] == "dd"]
    assert {row["event"] for row in rows} == {"syscalls:sys_enter_read",
                                              "syscalls:sys_enter_write", "(others)"}
    assert all(500 <= row["count"] < 520 for row in rows[:2])


def test_a_kernel_that_records_no_counts_at_exit_is_noticed(steps):
    """Linux 6.12 drops the record, so an ordinary user's rows would all be missing."""
    assert steps["ordinary"].status == 125
    assert "this kernel does not tell" in steps["ordinary"].stderr
    assert "CAP_PERFMON" in steps["ordinary"].stderr
