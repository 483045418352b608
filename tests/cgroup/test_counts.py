"""The numbers, against perf, cpu.stat and work of a known size."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cgroup.tools import CPUS, SPIN, WORK, fault, intervals, output_of, visit, wait_for
from tests.support.product import json_lines

STOP_WORK_STOP = """
import os, signal, time
os.kill(os.getpid(), signal.SIGSTOP)
for _ in range(300):
    bytearray(1 << 18)
    time.sleep(0.0002)
os.kill(os.getpid(), signal.SIGSTOP)
"""


def wait_until_stopped(process):
    os.waitpid(process.pid, os.WUNTRACED)
    # The kernel fills this in only once the task has left its CPU.
    wait_for(lambda: "running" not in Path(f"/proc/{process.pid}/syscall").read_text())


def test_faults_and_switches_equal_perfs(method, top, meter, background):
    events = ["page-faults", "context-switches", "sched:sched_switch"]
    tree = [top, (top / "a").make(), (top / "a/b").make(), (top / "c").make()]
    workers = [background([sys.executable, "-c", STOP_WORK_STOP], preexec_fn=cgroup.join)
               for cgroup in tree[1:]]
    for worker in workers:
        wait_until_stopped(worker)
    # perf mounts tracefs, and leaves it.
    perf = background(["unshare", "--mount", "perf", "stat", "-a", "-x,", "-e", ",".join(events),
                       "--for-each-cgroup", ",".join(cgroup.name[1:] for cgroup in tree),
                       "sh", "-c", "echo; cat"],
                      stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                      text=True)
    assert perf.stdout.readline(), perf.stderr.read()
    reader = meter(method, ",".join(events), top)

    for worker in workers:
        worker.send_signal(signal.SIGCONT)
    for worker in workers:
        wait_until_stopped(worker)

    ours = {(row.path, row.event): row.count for row in reader.rows() if row.status == "exact"}
    lines = [line.split(",") for line in perf.communicate("")[1].splitlines()]
    assert ours == {(f"/{line[3]}", line[2]): int(line[0]) for line in lines}
    assert ours[top.name, "context-switches"] > 300 and ours[top.name, "page-faults"] > 0


@pytest.mark.parametrize("cpus", [(CPUS[0], CPUS[0]), (CPUS[0], CPUS[-1])], ids=["one", "two"])
def test_cpu_time_is_that_of_cpu_stat_under_heavy_switching(method, top, cpus):
    a, b = (top / "a").make(), (top / "b").make()
    rounds = 60000 if cpus[0] == cpus[1] else 10000  # waking another CPU takes far longer
    rows = method.counts("-e", "task-clock", "-G", top, WORK, "rally", rounds,
                         cpus[0], a.directory, cpus[1], b.directory)
    for cgroup in (top, a, b):
        assert rows[cgroup.name]["count"] == pytest.approx(cgroup.cpu_ns(), rel=0.02)


def test_a_clock_without_bpf_is_partial_where_cpu_stat_cannot_serve(fallback, top, home, meter):
    busy, idle = (top / "busy").make(), (top / "idle").make()
    rows = fallback.counts("-e", "task-clock", "-G", top, "-C", CPUS[0],
                           "taskset", "-c", CPUS[0], *visit(home, 100, busy))
    assert (rows[busy.name]["status"], rows[idle.name]["status"]) == ("partial", "exact")

    reader = meter(fallback, "task-clock", top)
    fault(home, 100, busy)
    busy.remove()
    rows = reader.read()
    assert (rows[top.name].status, rows[busy.name].status) == ("exact", "partial")
    assert rows[top.name].count >= rows[busy.name].count > 0


def test_run_time_by_tracepoint_is_that_of_cpu_stat(bpf, top):
    """The scheduler often updates a task's run time from the CPU of another."""
    a, b = (top / "a").make(), (top / "b").make()
    rows = bpf.counts("-e", "sched:sched_stat_runtime", "-G", top, WORK, "rally", 3000,
                      CPUS[0], a.directory, CPUS[-1], b.directory)
    for cgroup in (top, a, b):
        assert rows[cgroup.name]["status"] == "exact"
        assert rows[cgroup.name]["count"] == pytest.approx(cgroup.cpu_ns(), rel=0.02)


def test_a_task_that_moves_itself_leaves_its_faults_where_it_took_them(method, top):
    busy, quiet = (top / "busy").make(), (top / "quiet").make()
    done = method.run("stat", "--json", "-e", "page-faults", "-G", top,
                      *visit(quiet, 200, busy, rounds=50))
    rows = {row["cgroup"]: row for row in json_lines(done.stderr)}
    assert rows[busy.name]["count"] == int(done.stdout)
    assert 10000 <= rows[busy.name]["count"] < 10010
    assert rows[quiet.name]["count"] < 1000


def test_a_task_moved_by_another_is_charged_rightly_from_the_next_read(method, top, meter,
                                                                       background):
    old, new = (top / "old").make(), (top / "new").make()
    spinner = background(SPIN, preexec_fn=old.join)
    reader = meter(method, "task-clock", top)
    (new.directory / "cgroup.procs").write_text(str(spinner.pid))
    reader.read()
    before = new.cpu_ns()
    wait_for(lambda: new.cpu_ns() > before + 30e6)
    rows = reader.read()
    assert rows[old.name].count == 0 and rows[new.name].count > 15e6


def test_a_spinner_shows_in_every_interval_and_an_idle_cgroup_is_zero(method, top, meter,
                                                                      background):
    busy, idle = (top / "busy").make(), (top / "idle").make()
    background(["taskset", "-c", CPUS[-1], *SPIN], preexec_fn=busy.join)
    reader = meter(method, "task-clock", top)
    for _ in range(10):
        before = busy.cpu_ns()
        wait_for(lambda: busy.cpu_ns() > before + 30e6)
        rows = reader.read()
        assert rows[busy.name].count > 15e6 and rows[top.name].count >= rows[busy.name].count
        assert (rows[idle.name].status, rows[idle.name].count) == ("exact", 0)


def test_depth_twenty(method, top, home, meter):
    chain = [top]
    for level in range(20):
        chain.append((chain[-1] / f"level{level}").make())
    reader = meter(method, "page-faults", top)
    own = [fault(home, 10 + level, cgroup) for level, cgroup in enumerate(chain)]
    assert [(row.path, row.status, row.count, row.own) for row in reader.rows()] == [
        (cgroup.name, "exact", sum(own[level:]), own[level]) for level, cgroup in enumerate(chain)]


@pytest.mark.parametrize("levels", [3, 300])
def test_depth_folds_deeper_cgroups_into_their_ancestors(method, top, home, levels):
    deep = (top / "a" / "/".join("d" * levels)).make()
    done = method.run("stat", "--json", "-e", "page-faults", "-G", top, "--depth", 1,
                      *visit(home, 100, deep))
    faults = int(done.stdout)
    assert [(row["cgroup"], row["status"], row["count"], row["self"])
            for row in json_lines(done.stderr)] == [(top.name, "exact", faults, 0),
                                                    (f"{top}/a", "exact", faults, faults)]


def test_work_too_deep_to_place_is_reported_missing(bpf, top, home):
    deep = (top / "/".join("d" * 520)).make()
    rows = bpf.counts("-e", "page-faults", "-G", top, "--depth", 0, *visit(home, 100, deep))
    assert rows[top.name]["status"] == "partial"


def test_a_thousand_brief_cgroups_with_eight_rows_lose_nothing(method, top, home):
    parent = (top / "parent").make()
    done = method.run("stat", "--json", "-e", "page-faults", "-G", top, "--max-cgroups", 8,
                      "-I", 20, WORK, "churn", home.directory, 1000, 10, parent.directory,
                      timeout=300)
    reads = intervals(json_lines(done.stderr))
    assert int(done.stdout) >= 10000
    for cgroup in (top, parent):
        assert sum(read[cgroup.name]["count"] for read in reads) == int(done.stdout)
        assert {read[cgroup.name]["status"] for read in reads} == {"exact"}
    for read in reads:
        brief = [row["count"] for name, row in read.items()
                 if "brief" in name and row["count"] is not None]
        assert len(brief) <= 6
        assert read[parent.name]["count"] == read[parent.name]["self"] + sum(brief)
        assert read[top.name]["count"] == read[top.name]["self"] + read[parent.name]["count"]


def test_more_busy_cgroups_than_a_cpu_has_deltas(bpf, top, home):
    many = [(top / f"c{number}").make() for number in range(300)]
    done = bpf.run("stat", "--json", "-e", "page-faults", "-G", top, "taskset", "-c", CPUS[0],
                   *visit(home, 7, *many, rounds=2), timeout=300)
    total, *each = [row["count"] for row in json_lines(done.stderr)]
    assert total == sum(each) == int(done.stdout) and min(each) >= 14


def test_each_cpu_and_socket_has_its_own_share(method, top, home):
    child = (top / "child").make()
    work = ["taskset", "-c", CPUS[-1], *visit(home, 500, child)]
    done = method.run("stat", "--json", "-e", "page-faults", "-G", top, "-A", *work)
    assert {(row["cgroup"], row["cpu"]): row["count"] for row in json_lines(done.stderr)} == {
        (cgroup.name, str(cpu)): int(done.stdout) * (cpu == CPUS[-1])
        for cgroup in (top, child) for cpu in range(os.cpu_count())}

    done = method.run("stat", "--json", "-e", "page-faults", "-G", top, "--per-socket", *work)
    assert sum(row["count"] for row in json_lines(done.stderr)
               if row["cgroup"] == child.name and row["socket"]) == int(done.stdout)


def test_only_the_chosen_cpus_are_counted(method, top, home):
    done = method.run("stat", "--json", "-e", "page-faults", "-G", top, "-C", CPUS[0],
                      "taskset", "-c", CPUS[-1], *visit(home, 500, top))
    expected = int(done.stdout) if len(CPUS) == 1 else 0
    assert [(row["status"], row["count"]) for row in json_lines(done.stderr)] == [
        ("exact", expected)]


def test_two_meters_do_not_disturb_each_other(bpf, fallback, top, home, meter):
    readers = [meter(way, "page-faults", top) for way in (bpf, bpf, fallback)]
    faults = int(output_of(visit(home, 300, top)))
    assert [reader.read()[top.name].count for reader in readers] == [faults] * 3
