"""The waits and preemptions of cgroups, against the kernel's files. tests/x86 has CPU limits."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.cgroup.tools import CPUS, SPIN
from tests.support.product import PMUSTAT
from tests.support.waiting import eventually

ON_ONE_CPU = ["taskset", "-c", CPUS[-1]]


def waited_ns(cgroup):
    return int(re.search(r"total=(\d+)", (cgroup.directory / "cpu.pressure").read_text())[1]) * 1000


def forced_switches(process):
    return int(Path(f"/proc/{process.pid}/status").read_text()
               .partition("nonvoluntary_ctxt_switches:")[2].split()[0])


def test_cpu_wait_is_the_kernels_through_rest_and_work(top, method, meter, background):
    hog, victim = (top / "hog").make(), (top / "victim").make()
    reader = meter(method, "cpu_wait,task-clock", top)
    totals = dict.fromkeys(map(str, (top, hog, victim)), 0)

    def read_until_at_rest():
        for _ in range(3):
            time.sleep(0.11)
            for row in reader.rows():
                if row.event == "cpu_wait":
                    assert (row.status, row.own) == ("exact", row.count)
                    totals[row.path] += row.count

    for _ in range(2):
        read_until_at_rest()
        before = waited_ns(victim)
        spinners = [background([*ON_ONE_CPU, *cgroup.command(*SPIN)]) for cgroup in (hog, victim)]
        eventually(lambda: waited_ns(victim) > before + 5e7)
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
    read_until_at_rest()
    assert totals == {str(cgroup): waited_ns(cgroup) for cgroup in (top, hog, victim)}


def test_preemptions_are_forced_switches_to_another_cgroup(top, bpf, meter, background):
    hog, victim = (top / "hog").make(), (top / "victim").make()
    reader = meter(bpf, "preemptions", top)
    spinners = [background([*ON_ONE_CPU, *cgroup.command(*SPIN)]) for cgroup in (hog, victim)]
    eventually(lambda: victim.cpu_ns() > 2e8)
    for spinner in spinners:
        spinner.send_signal(signal.SIGSTOP)
        os.waitpid(spinner.pid, os.WUNTRACED)
    rows = reader.read()
    assert 0 < rows[str(victim)].count <= forced_switches(spinners[1])
    assert rows[str(top)].count == rows[str(hog)].count + rows[str(victim)].count


def test_a_removed_cgroup_has_no_false_zero(top, bpf, meter):
    busy, idle = (top / "busy").make(), (top / "idle").make()
    reader = meter(bpf, "cpu_wait,task-clock", top)
    time.sleep(0.11)
    reader.rows()
    subprocess.run(busy.command("true"), check=True)
    busy.remove()
    idle.remove()
    assert {row.path: row.status for row in reader.rows() if row.event == "cpu_wait"} == {
        str(top): "exact", str(busy): "not-counted", str(idle): "exact"}


def test_the_files_of_a_cgroup_at_rest_are_not_read(top, tmp_path):
    (top / "idle").make()
    subprocess.run(["strace", "-ye", "trace=openat", "-o", tmp_path / "calls", PMUSTAT, "stat",
                    "-G", str(top), "-e", "cpu_wait,task-clock", "-I", "110", "--interval-count",
                    "5"], check=True, capture_output=True)
    assert 1 <= (tmp_path / "calls").read_text().count("idle/cpu.pressure") <= 3


def test_a_cgroup_without_pressure_accounting_says_so(top, bpf):
    off = (top / "off").make()
    (off.directory / "cgroup.pressure").write_text("0")
    rows = bpf.counts("-G", top, "-e", "io_stall", "true")
    assert rows[str(top)]["status"] == "exact"
    assert rows[str(off)]["status"] == "unsupported"
    assert "cgroup.pressure" in rows[str(off)]["reason"]


@pytest.mark.parametrize("event", ["cpu_wait", "memory_stall", "io_stall"])
def test_time_without_pressure_accounting_is_no_exact_zero(top, method, meter, event):
    (top.directory / "cgroup.pressure").write_text("0")
    reader = meter(method, event, top)
    (top.directory / "cgroup.pressure").write_text("1")
    assert [reader.rows()[0].status for _ in range(2)] == ["not-counted", "exact"]


@pytest.fixture
def on_v1(top):
    """The directory of top's name in the cpu controller's hierarchy."""
    for line in Path("/proc/self/mounts").read_text().splitlines():
        _, point, kind, options, *_ = line.split()
        if kind == "cgroup" and "cpu" in options.split(","):
            break
    else:
        pytest.skip("the cpu controller is not on cgroup v1")
    directory = Path(point + top.name)
    directory.mkdir()
    yield directory
    for each, _, _ in os.walk(directory, topdown=False):
        os.rmdir(each)


def throttled_ns(directory):
    return int(re.search(r"throttled_time (\d+)", (directory / "cpu.stat").read_text())[1])


def throttle(directory):
    """Returns by how much the kernel's figure grew."""
    before = throttled_ns(directory)
    (directory / "cpu.cfs_quota_us").write_text("10000")
    with subprocess.Popen(SPIN) as spinner:
        (directory / "cgroup.procs").write_text(str(spinner.pid))
        eventually(lambda: throttled_ns(directory) > before)
        (directory / "cpu.cfs_quota_us").write_text("-1")
        spinner.kill()
    return throttled_ns(directory) - before


@pytest.mark.parametrize("older", [True, False])
def test_a_new_cgroup_has_no_throttling_from_before_it_was_made(top, on_v1, method, meter, older):
    (on_v1 / "a").mkdir()
    if older:
        throttle(on_v1 / "a")
    reader = meter(method, "cpu_throttled,page-faults", top)
    new = (top / "a").make()
    reader.service()
    for status in ("partial" if older else "exact", "exact"):
        grown = throttle(on_v1 / "a")
        assert [(row.status, row.count) for row in reader.rows()
                if (row.path, row.event) == (new.name, "cpu_throttled")] == [(status, grown)]


def test_throttling_that_went_with_its_controller_is_partial(top, on_v1, bpf, meter):
    throttle(on_v1)
    reader = meter(bpf, "cpu_throttled", top)
    on_v1.rmdir()
    on_v1.mkdir()
    assert [reader.rows()[0].status for _ in range(2)] == ["partial", "exact"]


@pytest.mark.parametrize("options, advice", [([], "use -G"), (["-G", "/", "-A"], "leave out"),
                                             (["-G", "/", "-C", CPUS[0]], "leave out")])
def test_waits_are_only_for_whole_cgroups(bpf, options, advice):
    row = bpf.stat(*options, "-e", "cpu_wait,task-clock", "true")[0]
    assert row["status"] == "unsupported" and advice in row["reason"]


def test_preemptions_need_bpf(top, fallback):
    rows = fallback.stat("-G", top, "-e", "preemptions,cpu_wait", "true")
    assert [row["status"] for row in rows[:2]] == ["denied", "exact"]
