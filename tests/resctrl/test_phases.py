"""Pauses, summaries and --no-inherit, with four ids."""

import pytest

from tests.resctrl import machine
from tests.resctrl.reports import TOTAL, Output, one, pick, result

PRELUDE = """
    mkfifo commands acks
    cat >script <<'END'
order() { echo "$*" >/sys/kernel/debug/fake_rdt; }
say() { echo "$1" >commands; read -r _ <acks; }
END
    count() {
        echo "$1" >>script
        shift
        pmustat --json -o out --control fifo:commands,acks "$@" sh script
        cat out
    }
"""

STEPS = {
    "level": """
        count 'say enable; order charge $$ 0 1 10; say disable; order charge $$ 0 1 5000' \\
            -D -1 -e llc_occupancy
    """,
    "removed": """
        echo 0 >$FAKE/follow
        spawn top/a 1; a=$pid
        spawn top 1
        watch -G top --summary -e llc_occupancy
        fake hold $a 0 1000; fake hold $pid 0 500
        expect '"/top/a"' '"count":64000'
        kill $a; await rmdir $C/top/a
        mark removed
        fake refill
        expect '"/top"' '"count":32000'
        stop
    """,
    "no_id": """
        for name in x y z; do await mkdir $R/mon_groups/$name 2>&-; done
        count 'say enable; order charge $$ 0 2 100; say disable' \\
            -D -1 -e mbm_total_bytes,page-faults
    """,
    "unavailable": """
        word=0x4000000000000000
        count "sleep 0.3; say disable; say enable; order set 0 0 2 $word; order set 1 0 2 $word
               say disable; order set 0 0 2 0; order set 1 0 2 0; say enable; sleep 2" \\
            -a -e mbm_total_bytes
    """,
    "scarce": """
        spawn top/a 1; a=$pid
        spawn top/b 1; b=$pid
        spawn top/c 1
        phase="for id in $a $b $pid; do order charge \\$id 0 2 1; done"
        pause='say disable; sleep 1.5; say enable'
        count "$phase; $pause; $phase; $pause; $phase" -G top -e mbm_total_bytes
    """,
    "alone": "count 'order charge $$ 0 2 7' -i -e mbm_total_bytes",
    "child": "count '(order charge $$ 0 2 7); :' -i -e mbm_total_bytes",
}


@pytest.fixture(scope="module")
def rows():
    steps = machine.boot({name: PRELUDE + script for name, script in STEPS.items()}, sockets=2,
                         ids=4)
    return lambda name: Output(steps[name]).rows


def test_a_level_keeps_its_reading_from_before_the_pause(rows):
    assert result(one(rows("level"))) == (10, "exact")


def test_a_summary_has_no_stale_level_of_a_removed_cgroup(rows):
    top, child = (pick(rows("removed"), cgroup=name)[-1] for name in ("/top", "/top/a"))
    assert (top["count"], top["self"]) == (32000, 32000)
    assert result(child) == (None, "not-counted")


def test_a_pause_gives_no_number_to_what_has_no_id(rows):
    row = one(rows("no_id"), TOTAL)
    assert result(row) == (None, "not-counted") and "monitor id" in row["reason"]


def test_a_short_failure_is_not_estimated_like_multiplexing(rows):
    row = one(rows("unavailable"), TOTAL)
    assert row["status"] == "partial" and "Unavailable" in row["reason"]


def test_a_pause_takes_no_id_away(rows):
    children = [result(row) for row in pick(rows("scarce"), TOTAL) if row["cgroup"] != "/top"]
    assert sorted(children, key=str) == [(3, "exact")] + [(None, "in-ancestor")] * 2


def test_no_inherit_is_exact_only_without_children(rows):
    assert result(one(rows("alone"), TOTAL)) == (7, "exact")
    assert one(rows("child"), TOTAL)["status"] == "partial"
