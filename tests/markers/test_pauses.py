"""Regions when counting starts, pauses or stops, against known numbers of page faults."""

import json
import os
import random
import signal
import subprocess

import pytest

from tests.markers.programs import by_region, steering
from tests.support.access import needs_counting
from tests.support.product import PMUSTAT, json_lines, pmustat

pytestmark = needs_counting


def test_calls_between_pauses_are_exact(steered):
    rows = steered("+a 1 -a =enable +a 10 -a =enable =disable +a 100 -a +b 5 -b =enable +a 20 -a",
                   "-D", -1)
    assert by_region(rows) == {"a": (2, 30, "exact"), "b": (0, 0, "exact")}


@pytest.mark.parametrize("script", [
    "+a 10 =disable 1000 =enable 10 -a",
    "+a 10 =disable 1000 -a",
    "=disable +a 1000 =enable 10 -a",
    "=disable +a 1000 =enable 10 =disable -a =enable",
])
def test_a_call_that_spans_a_change_is_left_out_and_says_so(steered, script):
    [row] = steered(script)
    assert not row["calls"] and not row["count"] and row["status"] != "exact"
    assert "open when counting started, paused or stopped" in row["reason"]
    assert by_region(steered(f"+a 7 -a {script} +a -a =enable +a 3 -a"))["a"][1:] == (10, "partial")


@pytest.mark.parametrize("threads", [[], ["--per-thread"]])
@pytest.mark.parametrize("child", [
    "10 =disable -a",
    "10 =disable -a =enable",
    "+in -in 10 =disable 1000 =enable -a",
    "=disable 1000 =enable 10 -a",
])
def test_so_is_one_that_a_forked_child_ends(steered, child, threads):
    rows = [row for row in steered(f"+a 7 fork=1 -a {child}", *threads) if row["region"] == "a"]
    assert sum(row["calls"] for row in rows) == 1 and 7 <= rows[0]["count"] < 100
    assert rows[-1]["status"] != "exact" and "forked child's call is left out" in rows[-1]["reason"]


def test_a_fork_within_a_pause_marks_nothing(steered):
    assert by_region(steered("+a 7 -a =disable +a fork=1 -a -a"))["a"] == (1, 7, "exact")


def test_calls_inside_it_and_other_threads_stay_exact(steered):
    rows = steered("+outer +in 5 -in =disable +in 100 -in =enable +in 6 -in -outer "
                   "threads=1 +outer 4 -outer", "--per-thread")
    assert [(row["region"], row["count"], row["status"]) for row in rows] == [
        ("outer", None, "not-counted"), ("outer/in", 11, "exact"), ("outer", 4, "exact")]


def test_a_pause_loses_no_thread_whose_memory_is_taken_over(steered):
    rows = steered("repeat=2 =disable =enable threads=3000 +a 1 -a", "--per-thread")
    assert sum(row["calls"] for row in rows) == sum(row["count"] for row in rows) == 6000
    assert len(rows) < 4100
    assert {row["status"] for row in rows} == {"exact"}


def test_a_cut_call_marks_no_later_thread(steered):
    rows = steered("=disable threads=1 +a =enable -a forks=1 threads=9000 +a -a", "--per-thread")
    marked_rows = [row for row in rows if row["status"] != "exact"]
    assert marked_rows and all(row["thread"] == "(exited)-0" or not row["calls"]
                               for row in marked_rows)


def test_an_event_that_missed_some_calls_has_no_figure_for_each(marked, tmp_path):
    report = pmustat("--regions", "-e", "page-faults,minor-faults",
                     *steering(marked, tmp_path, "+a 10 -a =disable~page-faults +a 30 -a")).stderr
    assert ["20.00", "`-", "(per", "call)"] in [line.split() for line in report.splitlines()]


def test_pausing_one_event_leaves_the_call_out_too(steered):
    rows = steered("+a 3 -a +a =disable~page-faults 1000 =enable~page-faults -a",
                   "-e", "minor-faults")
    assert [(row["calls"], row["count"], row["status"]) for row in rows] == [(1, 3, "partial")] * 2


def test_every_interval_of_such_a_call_says_so(steered):
    rows = steered("+a 1 -a +a =disable =enable =disable =enable -a +a 2 -a =disable =enable "
                   "+a 4 -a", "-I", 600000)
    assert [(row["count"], row["status"]) for row in rows[::2]] == [
        (1, "partial"), (None, "not-counted"), (2, "partial"), (4, "exact")]


def test_a_call_that_began_in_the_delay_is_left_out(marked):
    command = [PMUSTAT, "--regions", "--json", "-D", "1000", "-I", "20", "--summary",
               "-e", "page-faults", marked, *"+a 1000 wait -a +a 10 -a".split()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        process.stdin.close()
        *_, total = map(json.loads, process.stderr)
    assert by_region([total]) == {"a": (1, 10, "partial")}


@pytest.mark.parametrize("limit", [["--timeout", 1000], ["-I", 500, "--interval-count", 2]])
def test_a_call_that_is_open_at_the_stop_is_no_exact_zero(marked, limit):
    silence, held = os.pipe()
    done = pmustat("--regions", "--json", *limit, "-e", "page-faults", marked,
                   *"+a 10 -a +b 20 wait".split(), stdin=silence, status=128 + signal.SIGTERM)
    os.close(silence)
    os.close(held)
    rows = json_lines(done.stderr)
    assert by_region(rows)["b"] == (0, None, "not-counted")
    assert {row["status"] for row in rows if row["region"] == "a"} == {"exact"}
    assert sum(row["count"] for row in rows if row["region"] == "a") == 10


def test_calls_that_race_with_changes_are_whole_or_left_out(steered):
    call = "+a +b 1 -b 1 -a "
    outer, inner = steered(f"team=3 repeat=500 =disable =enable {call * 10}")
    assert outer["calls"] > 0
    assert (outer["count"], outer["self"]) == (2 * outer["calls"], outer["calls"])
    assert inner["count"] == inner["calls"]
    assert "never ended" not in outer.get("reason", "")


@pytest.mark.parametrize("seed", range(20))
def test_random_scripts_give_the_calls_that_saw_no_change(steered, seed):
    choose = random.Random(seed)
    steps, stack, enabled, expected = [], [], True, {}
    while len(steps) < 40 or stack:
        step = choose.choice("+++---111=" if len(steps) < 40 else "-")
        if step == "+" and len(stack) < 3:
            name = choose.choice("ab") + str(len(stack))
            path = f"{stack[-1]['path']}/{name}" if stack else name
            stack.append({"name": name, "path": path, "faults": 0, "whole": True})
            steps.append(f"+{name}")
        elif step == "-" and stack:
            call = stack.pop()
            calls, faults, whole = expected.get(call["path"], (0, 0, True))
            counts = call["whole"] and enabled
            expected[call["path"]] = (calls + counts, faults + counts * call["faults"],
                                      whole and call["whole"])
            steps.append(f"-{call['name']}")
        elif step == "1":
            steps.append(str(choose.randrange(1, 50)))
            for call in stack:
                call["faults"] += int(steps[-1])
        elif step == "=":
            enabled = not enabled
            steps.append("=enable" if enabled else "=disable")
            for call in stack:
                call["whole"] = False
    rows = by_region(steered(" ".join(steps)))
    assert {path: (calls, count or 0, status == "exact") for path, (calls, count, status)
            in rows.items() if "*" not in path} == expected
