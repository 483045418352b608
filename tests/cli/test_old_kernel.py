"""Counting where the newer system calls fail with ENOSYS, as on RHEL 8."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import cgroups, probes
from tests.support.access import needs_counting, needs_root
from tests.support.control import OWN_WRITES, writes
from tests.support.fixtures import top  # noqa: F401
from tests.support.product import PMUSTAT, json_lines, pmustat, workload
from tests.support.service import service
from tests.support.waiting import eventually

pytestmark = needs_counting

OLD = workload("old_kernel")
STORES = "-e", "mem:0x10000000/8:w:u"
# Hides any tracefs or debugfs, and fails if the command leaves a mount behind.
NO_TRACEFS = ["unshare", "--mount", "sh", "-c", """
    umount -Rq /sys/kernel/tracing; umount -Rq /sys/kernel/debug; mount --make-rshared /sys
    before=$(cat /proc/self/mounts); "$@" && [ "$before" = "$(cat /proc/self/mounts)" ]""", "sh"]


def old_stat(*arguments, before=(), **options):
    command = [*before, OLD, PMUSTAT, "stat", "--json", *arguments]
    return json_lines(pmustat(*command[1:], program=command[0], **options).stderr)


def started(*arguments, **options):
    return subprocess.Popen([OLD, PMUSTAT, "stat", "--json", *map(str, arguments)], text=True,
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                            **options)


def test_the_calls_are_gone():
    done = pmustat(sys.executable, "-c", "import os; os.pidfd_open(1)", program=OLD, status=1)
    assert "Function not implemented" in done.stderr


def test_a_command_and_its_children():
    store = workload("store")
    [row] = old_stat(*STORES, "sh", "-c", f"{store} 1000 & {store} 234; wait")
    assert (row["count"], row["status"]) == (1234, "exact")


def test_a_timeout_ends_the_command():
    [row] = old_stat("-e", "page-faults", "--timeout", 100, "sleep", 600, status=None)
    assert row["count"] > 0 and row["status"] == "exact"


@pytest.mark.parametrize("option", ["-p", "-t"])
def test_a_target_ends_the_run_before_its_parent_waits_for_it(option):
    with service() as target, started("-e", "page-faults:u", "-I", 10, option, target.pid) as tool:
        rows = json_lines(tool.stderr.readline())
        target.tell("touch 1000")
        target.process.stdin.close()
        try:
            eventually(lambda: rows.extend(json_lines(line := tool.stderr.readline())) or not line)
        finally:
            tool.kill()
    assert {row["status"] for row in rows} == {"exact"}
    assert 1000 <= sum(row["count"] for row in rows) < 1100


def test_a_process_outlasts_its_first_thread():
    """It looks like a zombie from then on."""
    script = ("import ctypes, sys, threading; threading.Thread(target=sys.stdin.read).start(); "
              "print(flush=True); ctypes.CDLL(None).pthread_exit(0)")
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as target:
        eventually(lambda: "State:\tZ" in Path(f"/proc/{target.pid}/status").read_text())
        rows = old_stat("-e", "task-clock", "-p", target.pid, "-I", 40, "--interval-count", 3)
    assert len(rows) == 3


@needs_root
def test_a_process_is_found_in_the_proc_of_another_pid_namespace(tmp_path):
    """The command lets the target start, and reads its output to the end."""
    os.mkfifo(tmp_path / "go")
    os.mkfifo(tmp_path / "out")
    script = (f"(read -r line <go; exec {workload('store')} 4321 >out) & "
              """exec "$@" -p $! sh -c 'echo >go; cat out'""")
    [row] = old_stat(*STORES, before=["unshare", "--pid", "--fork", "sh", "-c", script, "sh"],
                     cwd=tmp_path)
    assert (row["count"], row["status"]) == (4321, "exact")


def test_a_signal_to_the_group_is_not_passed_on_as_well():
    """The command takes the first SIGTERM, and then tells whether another came before SIGHUP."""
    script = ("from signal import *; pthread_sigmask(SIG_BLOCK, [SIGTERM, SIGHUP]); "
              "print(flush=True); sigwait([SIGTERM]); print(flush=True); sigwait([SIGHUP]); "
              "print(len(sigpending()))")

    def listeners():
        children = Path(f"/proc/{tool.pid}/task/{tool.pid}/children").read_text().split()
        return [pid for pid in children
                if Path(f"/proc/{pid}/comm").read_text() == "signal-listener\n"
                and os.listdir(f"/proc/{pid}/fd") == ["0"]]

    with started("-e", "task-clock", sys.executable, "-c", script, start_new_session=True) as tool:
        try:
            tool.stdout.readline()
            eventually(lambda: len(listeners()) == 2)
            # While it is stopped, the command has time to take its own signal.
            tool.send_signal(signal.SIGSTOP)
            os.killpg(tool.pid, signal.SIGTERM)
            tool.stdout.readline()
            tool.send_signal(signal.SIGCONT)
            eventually(lambda: "ShdPnd:\t" + "0" * 16
                       in Path(f"/proc/{tool.pid}/status").read_text())
            tool.send_signal(signal.SIGHUP)
            assert tool.stdout.readline() == "0\n"
        finally:
            os.killpg(tool.pid, signal.SIGKILL)


def test_compare_counts_each_command():
    store = workload("store")
    done = pmustat(PMUSTAT, "compare", "-r", 3, *STORES, f"{store} 111", f"{store} 777",
                   program=OLD)
    assert " 111 " in done.stdout.split("mem:")[1] and " 777 " in done.stdout.split("mem:")[-1]


@needs_root
def test_tracepoints_need_no_mounted_tracefs():
    [row] = old_stat(*OWN_WRITES, *writes(7).split(), before=NO_TRACEFS)
    assert (row["count"], row["status"]) == (7, "exact")


@needs_root
@pytest.mark.plain_build
def test_probes_need_no_mounted_tracefs():
    rows = old_stat("-e", "page-faults", "--function", "inner", probes.CALLS, "nested", 100,
                    before=NO_TRACEFS)
    assert probes.by_function(rows, "page-faults")["inner"]["calls"] == 7


@pytest.mark.skipif(bool(cgroups.unavailable()), reason="needs root and cgroup2")
def test_a_cgroup(top):  # noqa: F811
    rows = old_stat("-e", "page-faults", "-G", top, *top.command(workload("touch"), 5000))
    assert [(row["status"], row["count"] // 1000) for row in rows] == [("exact", 5)]
