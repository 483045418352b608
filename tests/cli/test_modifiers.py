"""A modifier is honoured or refused, and never ignored."""

import pytest

from tests.support.access import needs_counting, needs_root
from tests.support.product import stat, workload

pytestmark = needs_counting


@pytest.mark.parametrize("event, remedy", [
    ("page-faults:G", ":G"), ("task-clock:G", ":G"), ("mem:0x10000000:w:uG", ":G"),
    ("task-clock:H", ":H"), ("page-faults:h", ":h"), ("context-switches:u", ":u"),
    ("task-clock:u", "user_time"), ("cpu-clock:k", "system_time"),
    *(pytest.param(event, remedy, marks=needs_root) for event, remedy in [
        ("sched:sched_switch:u", ":u"), ("raw_syscalls:sys_enter:u", ":u"),
        ("sched:sched_switch:G", ":G"), ("sched:sched_switch:h", ":h")])])
def test_one_that_the_kernel_would_ignore_is_refused(event, remedy):
    row, _ = stat("-e", f"{event},page-faults", "true")
    assert (row["count"], row["status"]) == (None, "unsupported")
    assert remedy in row["reason"]


@needs_root
def test_those_that_change_nothing_give_the_plain_count():
    for event, modifiers in [("syscalls:sys_enter_mmap", "u k H I uk"),
                             ("raw_syscalls:sys_enter", "k uk"), ("page-faults", "H I ukh GH")]:
        names = [event, *(f"{event}:{letters}" for letters in modifiers.split())]
        rows = stat("-e", ",".join(names), workload("touch"), 100)
        assert {(row["count"], row["status"]) for row in rows} == {(rows[0]["count"], "exact")}
        assert rows[0]["count"]


@needs_root
def test_idle_time_cannot_be_left_out_of_a_whole_cpu():
    idle, plain = stat("-a", "-e", "cpu-clock:I,cpu-clock", "true")
    assert (idle["status"], plain["status"]) == ("unsupported", "exact")


def test_a_clock_takes_no_mode_from_its_group():
    rows = stat("-e", "{task-clock,page-faults}:u", "true")
    assert [(row["event"], row["status"]) for row in rows] == [("task-clock", "exact"),
                                                               ("page-faults:u", "exact")]
