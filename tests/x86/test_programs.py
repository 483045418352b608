"""Instructions by program, on one kind of core and on two."""

import pytest

from tests.support.building import (BUILD, PER_PROGRAM, STEPS, TRUTH, build, check_exact,
                                    check_sampled)
from tests.support.product import json_lines
from tests.x86.machines import ONE_CPU, Script

MANY = ",".join(f"cpu/event=0xc0,name=i{index}/u" for index in range(12))
# Long enough for events to take several turns.
LONG_BUILD, LONG_TRUTH = build(10)

steps = Script("two spr", STEPS | {
    "ipc": f"{PER_PROGRAM} -M ipc {BUILD}",
    "shared": f"{PER_PROGRAM} -e {MANY} {LONG_BUILD}",
    "passes": f"{PER_PROGRAM} -r 2 --passes -e {MANY} {BUILD}",
    "calls": f"{PER_PROGRAM} -e 'syscalls:sys_enter_r[e-i]*,syscalls:sys_enter_write' --top 2 "
             "sh -c '/bin/dd if=/dev/zero of=/dev/null count=500 2>/dev/null; true'",
    "ordinary shared": f"su nobody -c '{PER_PROGRAM} -e {MANY} {LONG_BUILD}'",
})
hybrid = Script("adl", {name: step for name, step in STEPS.items() if name != "machine"})
old_steps = Script("two spr on 6.1", {
    "one CPU": ONE_CPU, "copy": STEPS["copy"], "ordinary": STEPS["ordinary"],
    "shared": f"{PER_PROGRAM} -e {MANY} {LONG_BUILD}"})


def test_rows_are_exact_and_add_up():
    check_exact(steps)


def test_an_ordinary_users_rows_add_up_and_lack_only_their_ends():
    check_sampled(steps, cpus=2)


def test_on_two_kinds_of_core():
    rows = json_lines(hybrid["command"].ok().stderr)
    for row in rows:
        assert row["status"] == "exact"
        assert row["count"] == pytest.approx(TRUTH[row["program"]][0], abs=800_000)
    assert len(rows) == len(TRUTH)
    check_sampled(hybrid, cpus=2)


def test_each_row_has_its_metric():
    rows = [row for row in json_lines(steps["ipc"].ok().stderr) if "metric" in row]
    assert {row["program"]: row["value"] for row in rows} == pytest.approx(
        dict.fromkeys(TRUTH, 0.5), rel=0.01)


def test_a_pass_has_the_counters_that_the_last_one_used():
    rows = json_lines(steps["passes"].ok().stderr)
    assert len(rows) == 12 * len(TRUTH) and {row["status"] for row in rows} == {"exact"}
    for row in rows:
        assert row["count"] == pytest.approx(TRUTH[row["program"]][0], abs=800_000), row


def check_shared(step, status):
    rows = [row for row in json_lines(step.ok().stderr) if row["program"] in ("cc", "ld")]
    assert len(rows) == 24 and {row["status"] for row in rows} - {"exact"} == {status}
    for row in rows:
        assert row["count"] == pytest.approx(LONG_TRUTH[row["program"]][0], rel=0.15), row


def test_shared_counters_are_scaled_where_the_kernel_keeps_their_times_from_bpf():
    check_shared(steps["shared"], "scaled")


def test_an_ordinary_users_shared_counters_are_scaled_too():
    check_shared(steps["ordinary shared"], "partial")


def test_shared_counters_are_scaled_by_the_kernels_times():
    check_shared(old_steps["shared"], "scaled")


def test_the_commonest_system_calls_of_each_program():
    rows = [row for row in json_lines(steps["calls"].ok().stderr) if row["program"] == "dd"]
    assert {row["event"] for row in rows} == {"syscalls:sys_enter_read",
                                              "syscalls:sys_enter_write", "(others)"}
    assert all(500 <= row["count"] < 520 for row in rows[:2])


def test_a_kernel_with_no_way_for_an_ordinary_user_is_noticed():
    assert old_steps["ordinary"].status == 125
    assert "this kernel does not tell" in old_steps["ordinary"].stderr
    assert "CAP_PERFMON" in old_steps["ordinary"].stderr
