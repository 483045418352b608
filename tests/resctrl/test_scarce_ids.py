"""Two sockets and four ids: the root's, one left for others, the top's, and one to pass round."""

import pytest

from tests.resctrl import machine
from tests.resctrl.reports import TOTAL, Output, one, pick, result, socket_of

TREE = ["/top", "/top/a", "/top/a/1", "/top/a/2", "/top/b", "/top/b/1", "/top/b/2", "/top/c",
        "/top/c/1", "/top/c/2"]
# A bit for each cgroup, so that a sum tells which of them are in it. One has no threads.
HELD = {path: (1 << index, 3 << index + 10) for index, path in enumerate(TREE) if path != "/top/b"}
OUTSIDE = 1 << 24


def populate(index, path):
    return (f"spawn {path} 2 {'churn' if index in (1, 7) else ''}\n"
            f"fake hold $pid 0 {HELD[path][0]}; fake hold $pid 1 {HELD[path][1]}\n")


STEPS = {
    "rotation": "".join(map(populate, range(len(HELD)), HELD)) + f"""
        spawn outside 1; fake hold $pid 0 {OUTSIDE}; fake hold $pid 1 {OUTSIDE}
        for name in x y z; do mkdir $R/mon_groups/$name; done
        watch -G top --per-socket -e llc_occupancy
        mark full

        id=$(cat $R/mon_groups/x/mon_hw_id)
        fake set 1 $id 1 5
        rmdir $R/mon_groups/x
        mark draining
        fake set 1 $id 1 0
        expect '"/top"' '"count": *[1-9]'
        mark alone

        rmdir $R/mon_groups/y $R/mon_groups/z
        for cgroup in {" ".join(TREE)}; do
            await has_line 1 "\\"$cgroup\\"" '"status": *"exact"\\|threads came'
        done
        mkdir $R/mon_groups/late
        pmustat --json -a --per-socket -e llc_occupancy -o /tmp/machine true
        stop
        note left $(groups)
    """,
    "machine": "cat /tmp/machine",
    "dirty": """
        echo 0 >$FAKE/follow
        spawn top/first 1; first=$pid
        watch -G top -e llc_occupancy
        fake hold $first 0 700
        spawn top/second 1; second=$pid
        expect '"/top/first"' in-ancestor
        fake hold $second 1 50
        mark stolen
        refilled() { fake refill; has_line 1 '"/top/second"' '"count":3200'; }
        await refilled
        mark served
        stop
    """,
    "traffic": """
        spawn top/a 1; a=$pid
        spawn top/b 1; b=$pid
        watch -G top -e mbm_total_bytes
        for turn in a b; do
            expect "\\"/top/$turn\\"" '"status": *"exact"'
            fake charge $a 0 2 1000; fake charge $b 1 2 1
        done
        mark end
        stop
    """,
    "back_to_back": """
        echo 400 >$FAKE/limbo_ms
        for run in 1 2 3 4 5; do
            pmustat --json -e llc_occupancy -- sh -c 'cat /proc/$$/cpu_resctrl_groups >&2' 2>&1
        done
    """,
}


@pytest.fixture(scope="module")
def steps():
    return machine.boot(STEPS, sockets=2, ids=4)


@pytest.fixture(scope="module")
def rotation(steps):
    return Output(steps["rotation"])


def subtree_sum(top, socket):
    return sum(held[socket] for path, held in HELD.items() if f"{path}/".startswith(f"{top}/"))


def test_every_subtree_with_data_shows_exactly_its_sum(rotation):
    counted = [row for row in rotation.rows if row["count"] is not None]
    for row in counted:
        assert result(row)[0] == subtree_sum(row["cgroup"], socket_of(row)), row
    assert {(row["cgroup"], socket_of(row)) for row in counted} == {
        (path, socket) for path in TREE for socket in (0, 1)}


def test_with_every_id_owned_nothing_has_a_number(rotation):
    for mark, reason in ("full", "no monitor id is free"), ("draining", "still draining"):
        assert len(rotation.at(mark)) == 2 * len(TREE)
        for row in rotation.at(mark):
            assert row["status"] == "not-counted" and reason in row["reason"], row


def test_the_top_is_served_first_and_keeps_its_id(rotation):
    assert {row["status"] for row in rotation.at("alone") if row["cgroup"] != "/top"} == {
        "in-ancestor"}
    for report in rotation.reports("alone"):
        assert all(row["count"] for row in pick(report, cgroup="/top"))
        assert {row["status"] for row in report if row["count"] is None} == {"in-ancestor"}


def test_turns_come_in_order_of_depth_and_nobody_gets_two_first(rotation):
    turns = []
    for row in rotation.rows:
        if row["count"] is not None and row["cgroup"] not in ("/top", *turns[-1:]):
            turns.append(row["cgroup"])
    assert sorted(turns[:9]) == TREE[1:]
    assert sorted(turns[:3]) == ["/top/a", "/top/b", "/top/c"]


def test_an_id_is_left_for_others_and_no_group_is_left_behind(rotation):
    assert rotation.notes["left"] == "./mon_groups/late"


def test_the_machine_total_counts_nothing_twice(steps):
    assert {socket_of(row): result(row) for row in Output(steps["machine"]).rows} == {
        socket: (subtree_sum("/top", socket) + OUTSIDE, "exact") for socket in (0, 1)}


def test_an_id_that_was_taken_away_counts_for_the_top_until_it_drains(steps):
    output = Output(steps["dirty"])
    assert result(one(output.at("stolen"), cgroup="/top/second")) == (None, "in-ancestor")
    for mark in "stolen", "served":
        assert result(one(output.at(mark), cgroup="/top"))[0] == 750


def test_no_traffic_is_lost_to_the_top_while_ids_rotate(steps):
    rows = Output(steps["traffic"]).rows
    assert sum(result(row)[0] for row in pick(rows, TOTAL, cgroup="/top")) == 2002
    assert {row["status"] for row in pick(rows, TOTAL, cgroup="/top")} == {"exact"}
    for cgroup, each in ("/top/a", 1000), ("/top/b", 1):
        assert {result(row)[0] for row in pick(rows, TOTAL, cgroup=cgroup)} <= {
            None, 0, each, 2 * each}


def test_a_command_waits_for_an_id_that_the_last_run_has_just_freed(steps):
    assert steps["back_to_back"].ok().stdout.count("mon:pmustat-") == 5
