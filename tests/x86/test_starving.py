"""Groups that count again after another program has taken their counters during the run."""

import pytest

from tests.x86.machines import Script
from tests.x86.truth import RATES, STAT, events, objects, taking

N = 250_000_000
LOOP = f"loop {N}"
FOUR = "branches:u,branch-misses:u,cache-references:u,cache-misses:u"
SUM = "-M 'sum=branches+branch\\-misses+cache\\-misses+cache\\-references'"
MARKED = "marked repeat=500 +a loop=500000 -a"


def marked(hog):
    """The thread has opened its events by the time that they are taken."""
    return (f"(sleep 0.05; exec {hog} sleep 1) & "
            f"taskset 1 {STAT} --regions -e {FOUR} {MARKED}; wait")


# The watchdog leaves five counters.
zen = Script("zen4", {
    "alone": f"{STAT} -e {FOUR} {taking(5)} {LOOP}",
    "braces": f"{STAT} -e '{{{FOUR}}}' {taking(5)} {LOOP}",
    "two passes": f"{STAT} -e '{{{FOUR}}},{{instructions,cycles}}:u' {taking(5)} {LOOP}",
    "thread": marked(taking(5)),
    "thread, pinned": marked(taking(3, ":D")),
    "relieved": f"{STAT} -I 100 -e '{{{FOUR}}}' sh -c \"{taking(5)} {LOOP}; {LOOP}\"",
    "metric, pinned": f"{STAT} -I 100 {SUM} {taking(3, ':D')} {LOOP}",
    "braces, pinned": f"{STAT} -I 100 -e '{{{FOUR}}}' {taking(3, ':D')} {LOOP}",
    "CPUs": f"{STAT} -a -I 100 -e {FOUR} {taking(3, ':D')} {LOOP}",
    "CPUs, one read": f"{STAT} -a -e {FOUR} {taking(3, ':D')} sleep 5",
})
intel = Script("spr", {
    "top-down": f"{STAT} -e topdown-retiring:u pmustat -o /dev/null -a -e slots {LOOP}",
    "top-down, CPUs": f"{STAT} -a -I 100 -e branches:u,topdown-retiring:u,cache-misses:u "
                      f"{taking(7, ':D')} {LOOP}",
})
hybrid = Script("adl", {
    "braces": f"taskset 1 {STAT} -e '{{{FOUR}}}' {taking(8, event='cpu_core/branches/')} {LOOP}",
    "thread": marked(f"taskset 1 {taking(8, event='cpu_core/branches/')}"),
})
TRUTH = RATES | {"topdown-retiring": 4800}


def last_whole_interval(step):
    """Of 100 ms, and so of 100 million instructions."""
    rows = objects(step)
    time = sorted({row["interval"] for row in rows})[-2]
    return [row for row in rows if row["interval"] == time]


def true_count(row, instructions):
    return pytest.approx(instructions * TRUTH[row["event"].removesuffix(":u")] / 1000, rel=0.05)


@pytest.mark.parametrize("script, step", [
    (zen, "alone"), (zen, "braces"), (zen, "two passes"), (zen, "thread"), (zen, "thread, pinned"),
    (intel, "top-down"), (hybrid, "braces"), (hybrid, "thread")],
    ids=lambda value: getattr(value, "machine", value))
def test_a_task_is_still_counted(script, step):
    """The counters are taken for at least nine tenths of the run."""
    for name, row in events(script[step]).items():
        assert row["status"] == "scaled" and row["pcnt-running"] > 15, row
        assert "slots" in name or row["count"] == true_count(row, 2 * N), row


def test_counts_are_exact_again_when_the_others_have_gone():
    for row in last_whole_interval(zen["relieved"]):
        assert (row["status"], row["count"]) == ("exact", true_count(row, 1e8)), row


def test_a_metrics_events_share_what_pinned_ones_leave():
    [row] = [row for row in last_whole_interval(zen["metric, pinned"]) if "metric" in row]
    assert (row["status"], row["value"]) == ("scaled", pytest.approx(235e5, rel=0.05))


def test_braces_are_never_broken_up():
    assert {row["status"] for row in last_whole_interval(zen["braces, pinned"])} == {"not-counted"}


@pytest.mark.parametrize("script, step", [(zen, "CPUs"), (intel, "top-down, CPUs")],
                         ids=["zen", "top-down"])
def test_the_events_of_a_cpu_share_what_pinned_ones_leave(script, step):
    for row in last_whole_interval(script[step]):
        assert "slots" in row["event"] or row["count"] == true_count(row, 1e8), row


def test_that_needs_no_read():
    for row in events(zen["CPUs, one read"]).values():
        assert row["status"] == "scaled" and row["pcnt-running"] > 25, row
