"""Threads that change cgroup or resctrl group, and exit before pmustat would next look."""

import pytest

from tests.resctrl.reports import TOTAL, Output, one, pick, result

COUNT = f"pmustat --json -o out -e {TOTAL}"
# In a/x from the start, it waits for the command.
INSIDE = """
    spawn a/x 1; spawn a/y 1; mkdir $C/outside $R/gold; mkfifo go
    sh -c "echo 0 >$C/a/x/cgroup.procs; read word <go; exec work {}" &
    await grep -qx $! $C/a/x/cgroup.procs
    %s -G a -- sh -c "echo >go; while [ -e /proc/$!/fd/0 ]; do usleep 10000; done"; cat out
""" % COUNT
OUTSIDE = f"spawn a/x 1; spawn a/y 1; {COUNT} -G a -- {{}}; cat out"
ONLINE = "/sys/devices/system/cpu/cpu1/online"

STEPS = {
    "cloned in": OUTSIDE.format("work into=$C/a/y sleep=200 charge=9"),
    "cloned in briefly": OUTSIDE.format("work into=$C/a/y charge=9"),
    "written in": OUTSIDE.format("work join=$C/a/y/cgroup.procs charge=9"),
    "cloned into a brief cgroup": OUTSIDE.format(
        'sh -c "mkdir $C/a/y/new; work into=$C/a/y/new charge=9; rmdir $C/a/y/new"'),
    "removed": OUTSIDE.format('sh -c "mkdir $C/a/new; work join=$C/a/new/cgroup.procs sleep=2500 '
                              'charge=9; rmdir $C/a/new"'),
    "elsewhere": OUTSIDE.format(
        'sh -c "mkdir $C/y; work into=$C/y sleep=300 join=$C/cgroup.procs sleep=300 charge=9"'),
    "cloned across": INSIDE.format("into=$C/a/y sleep=300 charge=9"),
    "written out": INSIDE.format("join=$C/outside/cgroup.procs charge=9"),
    "member reassigned": INSIDE.format("join=$R/gold/tasks charge=9"),
    "within one row": INSIDE.format("join=$C/a/y/cgroup.procs sleep=500 charge=9").replace(
        "-G a", "-G a --depth 0"),
    "command reassigned": f"mkdir $R/gold; {COUNT} work join=$R/gold/tasks charge=9; cat out",
    "child reassigned": f"""
        mkdir $R/gold
        {COUNT} sh -c "work join=$R/gold/tasks sleep=2500 charge=9; :"; cat out
    """,
    "child taken": f"""
        mkdir $R/mon_groups/other
        {COUNT} -I 1000 sh -c "work join=$R/mon_groups/other/tasks sleep=3500; :"; cat out
    """,
    "new domain": f"""
        echo 0 >{ONLINE}
        {COUNT} -a sh -c "echo 1 >{ONLINE}; work socket=1 charge=9"; cat out
    """,
}


def statuses(step):
    return {row["cgroup"]: row["status"] for row in pick(Output(step).rows, TOTAL)}


@pytest.mark.parametrize("step, cgroup", [
    ("cloned in", "/a/y"), ("cloned in briefly", "/a/y"), ("written in", "/a/y"),
    ("cloned into a brief cgroup", "/a/y"), ("written out", "/a/x"), ("member reassigned", "/a/x"),
])
def test_its_cgroup_and_the_top_are_partial(roomy, step, cgroup):
    found = statuses(roomy[step])
    assert found["/a"] == found[cgroup] == "partial"


def test_only_the_cgroups_that_it_touched_are(roomy):
    assert statuses(roomy["cloned in"])["/a/x"] == "exact"
    assert statuses(roomy["written out"])["/a/y"] == "exact"
    assert statuses(roomy["cloned across"]) == {"/a": "exact", "/a/x": "partial", "/a/y": "partial"}
    assert set(statuses(roomy["elsewhere"]).values()) == {"exact"}


def test_a_move_within_one_row_leaves_it_exact(roomy):
    assert result(one(Output(roomy["within one row"]).rows, TOTAL)) == (9, "exact")


def test_a_cgroup_that_was_made_and_removed_between_reads_has_its_row(roomy):
    assert result(one(Output(roomy["removed"]).rows, TOTAL, cgroup="/a/new")) == (9, "partial")


def test_a_command_that_joins_a_control_group_is_no_exact_zero(roomy):
    assert one(Output(roomy["command reassigned"]).rows, TOTAL)["status"] == "partial"


def test_a_child_that_joins_one_at_once_is_found_there(roomy):
    assert result(one(Output(roomy["child reassigned"]).rows, TOTAL)) == (9, "partial")
    later = pick(Output(roomy["child taken"]).rows, TOTAL)[2]
    assert later["status"] == "partial" and "another tool's monitor group" in later["reason"]


def test_an_l3_that_comes_online_is_said_to_be_missing(roomy):
    row = one(Output(roomy["new domain"]).rows, TOTAL)
    assert row["status"] == "partial" and "came online" in row["reason"]
