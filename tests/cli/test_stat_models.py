"""Multiplexing and hybrid cores, which no machine here has: on tests/models/pmu_preload.c."""

import os

import pytest

from tests.support.access import needs_counting, needs_root
from tests.support.machines import cpus, machine, pmu
from tests.support.product import pmustat, stat, workload
from tests.support.service import counting, service

pytestmark = [needs_counting, pytest.mark.plain_build]

PRELOAD = os.environ | {"LD_PRELOAD": str(workload("pmu_preload.so"))}
FORMAT = {"event": "config:0-7"}


def replay(tmp_path, *readings):
    """Options for events whose reads give these (raw, enabled, running)."""
    environment = PRELOAD | {f"MODEL_READINGS_{i}": " ".join(map(str, reading))
                             for i, reading in enumerate(readings)}
    events = ",".join(f"tape/event={i}/" for i in range(len(readings)))
    return [*machine(tmp_path, pmu("tape", 102, FORMAT)), "-e", events], environment


def test_each_event_is_scaled_by_its_own_times(tmp_path):
    options, environment = replay(tmp_path, (2 ** 62, 300, 100), (10, 400, 100), (7, 50, 50),
                                  (0, 300, 0), ())
    rows = stat(*options, "true", env=environment)
    assert [(row["count"], row["status"], row["pcnt-running"]) for row in rows] == [
        (13835058055282163712, "scaled", 33.33), (40, "scaled", 25), (7, "exact", 100),
        (None, "not-counted", 0), (None, "not-counted", 0)]
    assert rows[0]["counter-value"] == "13835058055282163712.000000"
    assert "pinned" in rows[4]["reason"]


def test_intervals_are_scaled_each_by_itself(tmp_path):
    options, environment = replay(tmp_path, (0, 0, 0, 100, 100, 10, 110, 200, 110))
    rows = stat(*options, "-t", os.getpid(), "-I", 1, "--interval-count", 2, env=environment)
    assert [(row["count"], row["status"]) for row in rows] == [(1000, "scaled"), (10, "exact")]


def test_an_estimate_never_shows_as_whole(tmp_path):
    options, environment = replay(tmp_path, (10 ** 6, 10 ** 9, 10 ** 9 - 1))
    assert "(scaled, 99.99% measured)" in pmustat(*options, "true", env=environment).stderr


@pytest.fixture
def hybrid(tmp_path):
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("needs CPUs 0 and 1")
    return machine(tmp_path, cpus({0: (0, 0, 0, 0), 1: (0, 0, 1, 0)}),
                   pmu("big", 100, FORMAT, cpus="0"), pmu("little", 101, FORMAT, cpus="1"))


HYBRID = PRELOAD | {"MODEL_CPU_100": "0", "MODEL_CPU_101": "1"}


@pytest.mark.parametrize("events, faults", [
    ("cycles", [6000]), ("big/cycles/", [3000]), ("cycles,little/event=1/", [6000, 3000])])
def test_time_on_the_other_kind_of_core_is_not_scaled_up(hybrid, events, faults):
    with service(preexec_fn=lambda: os.sched_setaffinity(0, {0, 1})) as target:
        target.tell("hop 1")
        with counting(*hybrid, "-e", events, "-p", target.pid, env=HYBRID) as rows:
            target.tell("hop 3000")
    assert [(row["count"], row["status"]) for row in rows] == [(n, "exact") for n in faults]


def test_a_kind_of_core_that_never_ran_the_task_is_an_exact_zero(hybrid):
    big, little = stat(*hybrid, "-e", "big/cycles/,little/cycles/", workload("touch"), 1000,
                       env=HYBRID, preexec_fn=lambda: os.sched_setaffinity(0, {0}))
    assert big["count"] > 1000 and (little["count"], little["status"]) == (0, "exact")


@needs_root
def test_each_kind_of_core_is_opened_on_its_own_cpus(hybrid):
    rows = stat(*hybrid, "-a", "-A", "-e", "cycles,little/cycles/", "true", env=HYBRID)
    assert [(row["cpu"], row["event"], row["status"]) for row in rows] == [
        ("0", "cycles", "exact"), ("1", "cycles", "exact"), ("1", "little/cycles/", "exact")]


def test_passes_run_the_command_once_for_each_group(tmp_path):
    options = machine(tmp_path, pmu("cpu", 1, FORMAT))
    done = pmustat(*options, "--csv", "--counters", 2, "--passes", "-e",
                   ",".join(["cpu/event=2/"] * 5), "sh", "-c", f"echo run; {workload('touch')} 900")
    rows = [line.split(",") for line in done.stderr.splitlines()[1:]]
    assert done.stdout == "run\n" * 3 and len(rows) == 5
    assert all(900 < int(row[7]) < 1500 and row[14] == "exact" for row in rows)


def in_passes(tmp_path, script, *options):
    """Two passes. The first has the clocks, and the second only one event."""
    events = "cpu/event=2/,cpu/event=5/,cpu/event=6/"
    return [*machine(tmp_path, pmu("cpu", 1, FORMAT)), "--counters", 2, "--passes", "-e",
            f"{events},task-clock,duration_time", *options, "sh", "-c",
            f"if mkdir {tmp_path}/once 2>&-; then {script[0]}; else {script[1]}; fi"]


def test_a_ratio_between_passes_is_an_estimate(tmp_path):
    metrics = ",".join(f"m{number}=cpu@event\\={number}@/duration_time" for number in (2, 5, 6))
    rows = stat(*in_passes(tmp_path, ("sleep 0.6", ":"), "-M", metrics))
    assert rows[4]["event"] == "duration_time" and rows[4]["count"] >= 600_000_000
    assert sorted(row["status"] for row in rows[5:]) == ["exact", "exact", "scaled"]


@needs_root
def test_it_stays_an_estimate_in_sorted_rows(tmp_path):
    metrics = ",".join(f"m{number}=cpu@event\\={number}@/duration_time" for number in (2, 5, 6))
    rows = stat(*in_passes(tmp_path, (":", ":"), "-M", metrics, "--per-program"),
                preexec_fn=lambda: os.sched_setaffinity(0, {0}))
    assert "scaled" in {row["status"] for row in rows if "metric" in row}


def test_the_table_marks_rates_between_passes(tmp_path):
    lines = pmustat(*in_passes(tmp_path, (":", ":"))).stderr.splitlines()
    assert ["~" in line for line in lines if "/sec" in line] == [False, False, True]


def test_a_pass_that_counted_nothing_keeps_its_rows(tmp_path):
    rows = stat(*in_passes(tmp_path, ("sleep 1", ":"), "-D", 500))
    assert [row["status"] for row in rows[:3]] == ["exact", "exact", "not-counted"]


@needs_root
def test_a_program_of_a_later_pass_has_the_duration_too(tmp_path):
    rows = stat(*in_passes(tmp_path, (":", "sleep 0"), "--per-program"),
                preexec_fn=lambda: os.sched_setaffinity(0, {0}))
    durations = {row["program"]: row["count"] for row in rows if row["event"] == "duration_time"}
    assert durations["sleep"] == durations["sh"] > 0
