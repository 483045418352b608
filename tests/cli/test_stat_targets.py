"""Processes, threads and CPUs as targets, and the ways to split them."""

import os
import re
import resource
import signal
import subprocess
import sys

import pytest

from tests.support.access import needs_counting, needs_root
from tests.support.machines import cpus, machine, pmu
from tests.support.product import PMUSTAT, json_lines, pmustat, stat, workload
from tests.support.service import counting, service
from tests.support.waiting import eventually

pytestmark = needs_counting

ALLOWED = sorted(os.sched_getaffinity(0))
needs_two_cpus = pytest.mark.skipif(ALLOWED[:2] != [0, 1], reason="needs CPUs 0 and 1")
TWO_SOCKETS = cpus({0: (0, 0, 0, 0), 1: (3, 1, 7, 2)})


def asleep(pid):
    def state():
        with open(f"/proc/{pid}/syscall") as file:
            return file.read().split()[0] != "running"
    eventually(state)


def test_a_process_counts_with_its_old_and_new_threads():
    with service() as target:
        target.tell("threads 3")
        with counting("-e", "page-faults", "-p", target.pid) as rows:
            target.tell("threads 2")
            target.tell("touch 1000")
    assert rows[0]["status"] == "exact" and 6000 <= rows[0]["count"] < 6100


def test_one_thread_and_a_row_for_each():
    with service() as target:
        target.tell("threads 2")
        target.tell("touch 1")
        with (counting("-e", "page-faults", "-t", target.pid) as one,
              counting("-e", "page-faults", "-p", f" {target.pid} , {target.pid}\r\n",
                       "--per-thread") as each):
            target.tell("touch 1000")
        tids = os.listdir(f"/proc/{target.pid}/task")
    assert [row["count"] for row in one] == [1000]
    assert {row["thread"]: row["count"] for row in each} == {f"service-{t}": 1000 for t in tids}


def test_attaching_while_threads_start_loses_none_and_doubles_none():
    for _ in range(5):
        with service() as target:
            target.tell("trickle 150")
            with counting("-e", "page-faults", "-p", target.pid) as rows:
                threads = 1 + target.tell("touch 1000")
        # Starting a thread faults a few pages; losing or doubling one would be 1,000.
        assert rows[0]["count"] < threads * 1000 + 1000
        assert rows[0]["count"] >= threads * 1000 or rows[0]["status"] == "partial"


def test_a_sleeping_process_is_an_exact_zero_in_each_interval():
    with service() as target:
        asleep(target.pid)
        rows = stat("-e", "task-clock,page-faults", "-p", target.pid, "-I", 20,
                    "--interval-count", 4)
    assert [(row["count"], row["status"]) for row in rows] == [(0, "exact")] * 8


def test_intervals_stay_on_their_grid():
    rows = stat("-e", "task-clock", "-p", os.getpid(), "-I", 10, "--interval-count", 100)
    # Drift would spread the reports evenly between the ticks; lateness only moves a few.
    offsets = sorted(row["interval"] * 1000 % 10 for row in rows)
    assert len(rows) == 100 and max(sum((b - a) % 10 < 2 for b in offsets) for a in offsets) > 35


@pytest.mark.parametrize("option", ["-p", "-t"])
def test_a_target_that_exits_ends_the_run_and_keeps_its_counts(option, tmp_path):
    output = tmp_path / "counts"
    with service() as target, subprocess.Popen(
            [PMUSTAT, "-j", "-o", output, "-e", "page-faults", option, str(target.pid)]) as process:
        eventually(output.exists)
        target.tell("touch 1000")
        target.end()
    assert process.returncode == 0 and 1000 <= json_lines(output.read_text())[0]["count"] < 1100


def test_ctrl_c_ends_a_run_with_no_command(tmp_path):
    output = tmp_path / "counts"
    with subprocess.Popen([PMUSTAT, "-j", "-o", output, "-p", str(os.getpid())]) as process:
        eventually(output.exists)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 0 and json_lines(output.read_text())[0]["status"] == "exact"


def test_per_cpu_counts_add_up_to_the_plain_count():
    with service() as target:
        asleep(target.pid)
        with (counting("-e", "page-faults", "-p", target.pid) as plain,
              counting("-e", "page-faults", "-p", target.pid, "-A") as each):
            target.tell("hop 500")
            asleep(target.pid)
    assert {row["status"] for row in each} == {"exact"}
    assert sum(row["count"] for row in each) == plain[0]["count"]
    assert all(row["count"] >= 500 for row in each if int(row["cpu"]) in ALLOWED)


@pytest.mark.plain_build
def test_descriptors_are_budgeted():
    def limit(soft, hard):
        return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))}

    with service() as target:
        target.tell("threads 99")
        arguments = ["-e", "page-faults,task-clock", "-p", target.pid, "true"]
        assert stat(*arguments, **limit(64, 1024))[0]["status"] == "exact"
        refusal = pmustat(*arguments, status=125, **limit(64, 64)).stderr
    assert "2 for each of 100 threads" in refusal and "ulimit -n" in refusal


def test_later_runs_need_no_more_descriptors_than_the_first():
    limit = 64 + 4 * os.cpu_count()
    rows = stat("-r", 2, "-e", ",".join(["faults"] * 40), "true",
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)))
    assert [row["status"] for row in rows] == ["exact"] * 40


def test_the_limit_that_is_advised_is_enough():
    def compare(limit):
        return pmustat("compare", "-r", 3, "-e", "page-faults", "true", "true", status=None,
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit,) * 2))

    advised = {int(number) for limit in range(16, 40)
               for number in re.findall(r"ulimit -n (\d+)", compare(limit).stderr)}
    assert advised and all(compare(limit).returncode == 0 for limit in advised)


@needs_root
def test_the_whole_machine_and_chosen_cpus():
    [whole, clock] = stat("-a", "-e", "page-faults,cpu-clock", workload("touch"), 3000, 50)
    assert whole["count"] > 3000 and clock["count"] > 0.045e9 * os.cpu_count()
    rows = stat("-C", ALLOWED[-1], "-A", "-e", "page-faults", "taskset", "-c", ALLOWED[-1],
                workload("touch"), 3000)
    assert [(row["cpu"], row["count"] > 3000) for row in rows] == [(str(ALLOWED[-1]), True)]


@needs_root
def test_every_thread_of_the_machine():
    with service() as target:
        with counting("-a", "--per-thread", "-e", "page-faults") as rows:
            target.tell("touch 1000")
    assert [row["count"] for row in rows if row["thread"] == f"service-{target.pid}"] == [1000]


@needs_root
@needs_two_cpus
@pytest.mark.parametrize("option, key, names", [
    ("--per-core", "core", ["S0-D0-C0", "S3-D1-C7"]), ("--per-die", "die", ["S0-D0", "S3-D1"]),
    ("--per-socket", "socket", ["S0", "S3"]), ("--per-node", "node", ["N0", "N2"]),
    ("--per-cache", "cache", ["S0-D0-L3-ID0", "S3-D1-L3-ID3"])])
def test_rows_follow_the_topology(tmp_path, option, key, names):
    rows = stat(*machine(tmp_path, TWO_SOCKETS), "-a", option, "-e", "page-faults",
                "taskset", "-c", 1, workload("touch"), 20000)
    assert [(row[key], row["aggregate-number"]) for row in rows] == [(name, 1) for name in names]
    assert rows[1]["count"] > 20000


@needs_root
@needs_two_cpus
def test_offline_cpus_are_left_out_or_refused(tmp_path):
    sparse = machine(tmp_path, cpus({1: (0, 0, 0, 0)}))
    assert [row["cpu"] for row in stat(*sparse, "-a", "-A", "-e", "cs", "true")] == ["1"]
    refusal = pmustat(*sparse, "-C", "0-1", "true", status=125).stderr
    assert "CPU 0 is offline" in refusal and "online CPUs are 1" in refusal


def clock_unit(name, cpumask, **side_files):
    """An uncore PMU whose event is really the CPU's clock, so that each opening shows."""
    events = {"ticks": "event=0"} | {f"ticks.{key.replace('_', '-')}": text
                                     for key, text in side_files.items()}
    return pmu(name, 1, {"event": "config:0-7"}, events, cpumask=cpumask)


def openings(row, duration):
    return round(row["count"] / duration["count"])


@needs_root
@needs_two_cpus
def test_uncore_instances_are_merged_and_opened_only_on_their_cpus(tmp_path):
    units = [clock_unit(f"uncore_box_{i}", "1", scale="2.5e-1", unit="MiB") for i in (0, 1, 10)]
    options = machine(tmp_path, TWO_SOCKETS, *units)
    merged, one, duration = stat(*options, "-e", "box/ticks/,uncore_box_1/ticks/,duration_time",
                                 "sleep", 1)
    assert (openings(merged, duration), openings(one, duration)) == (3, 1)
    assert (merged["unit"], float(merged["counter-value"])) == ("MiB", merged["count"] / 4)
    rows = stat(*options, "-a", "--per-socket", "-e", "ticks", "true")
    assert [row["socket"] for row in rows] == ["S3"]


@needs_root
@needs_two_cpus
def test_per_package_and_snapshot_events(tmp_path):
    options = machine(tmp_path, cpus({0: (0, 0, 0, 0), 1: (0, 0, 1, 0)}),
                      clock_unit("package", "0-1", per_pkg=1), clock_unit("gauge", "0", snapshot=1))
    once, duration = stat(*options, "-e", "package/ticks/,duration_time", "sleep", 0.5)
    assert openings(once, duration) == 1
    levels = stat(*options, "-e", "gauge/ticks/", "-I", 20, "--interval-count", 3)
    assert all(row["count"] >= 0.99e9 * row["interval"] for row in levels)


@needs_root
def test_counts_past_32_bits_print_as_integers():
    event = "msr/tsc/" if os.path.exists("/sys/bus/event_source/devices/msr") else "cpu-clock"
    seconds = 5 / os.cpu_count()
    line = pmustat("-a", "--csv", "-e", event, "sleep", seconds).stderr.splitlines()[1]
    assert int(line.split(",")[7]) > 2 ** 32


@needs_root
@needs_two_cpus
def test_chosen_cpus_take_a_shared_unit_but_not_their_neighbours_own(tmp_path):
    options = machine(tmp_path, cpus({0: (0, 0, 0, 0), 1: (0, 0, 1, 0)}),
                      clock_unit("each", "0-1"), clock_unit("shared", "0"))
    each, shared, duration = stat(*options, "-C", 1, "-e",
                                  "each/ticks/,shared/ticks/,duration_time", "sleep", 0.5)
    assert (openings(each, duration), openings(shared, duration)) == (1, 1)


def test_threads_by_id_need_only_a_descriptor_each_and_their_end_is_seen():
    script = ("import sys, threading, time\n"
              "for _ in range(200):\n"
              "    threading.Thread(target=time.sleep, args=[999], daemon=True).start()\n"
              "print(flush=True); sys.stdin.read()")
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as target:
        target.stdout.readline()
        tids = os.listdir(f"/proc/{target.pid}/task")
        with subprocess.Popen(["prlimit", "--nofile=330", PMUSTAT, "-j", "-e", "faults", "-I", "50",
                               "-t", ",".join(tids)], stderr=subprocess.PIPE, text=True) as run:
            first = run.stderr.readline()
            target.stdin.close()
            run.communicate(timeout=60)
    assert '"count":' in first and run.returncode == 0
