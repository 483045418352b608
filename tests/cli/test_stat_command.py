"""Counting a command: exact counts, exit statuses and signals."""

import os
import platform
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.access import HAS_PMU, needs_counting, needs_root
from tests.support.product import PMUSTAT, json_lines, pmustat, stat, workload

pytestmark = needs_counting

DD = "dd if=/dev/zero of=/dev/null bs=1 count=777 status=none".split()


def faults(*arguments):
    return stat("-e", "page-faults", *arguments)[0]["count"]


def least_faults(*arguments):
    """Where the loader puts things moves the count by a few; the least of some runs is steady."""
    return min(faults(*arguments) for _ in range(8))


@needs_root
def test_tracepoint_counts_each_write_and_mounts_nothing():
    mounts = Path("/proc/self/mountinfo").read_text()
    [row] = stat("-e", "syscalls:sys_enter_write", *DD)
    assert (row["count"], row["status"]) == (777, "exact")
    assert Path("/proc/self/mountinfo").read_text().count("tracefs") == mounts.count("tracefs")


@needs_root
def test_tracepoint_globs_and_letter_case():
    rows = stat("-e", "SysCalls:sys_e*_write", *DD)
    assert {row["event"]: row["count"] for row in rows} == {
        "syscalls:sys_enter_write": 777, "syscalls:sys_exit_write": 777}


def test_breakpoint_counts_each_store():
    [row] = stat("-e", "mem:0x10000000/8:w:u", workload("store"), 12345)
    assert row["count"] == 12345


def test_breakpoints_beyond_the_hardware_say_so():
    events = ",".join(f"mem:{0x10000000 + 8 * i:#x}/8:w" for i in range(17))
    rows = stat("-e", events, workload("store"), 5)
    assert rows[0]["count"] == 5 and rows[-1]["count"] is None
    assert "hardware breakpoints" in rows[-1]["reason"]
    if platform.machine() == "x86_64":
        assert [row["status"] for row in rows[3:5]] == ["exact", "unsupported"]
        assert "four" in rows[4]["reason"]


def test_more_pages_fault_that_much_more():
    more = least_faults(workload("touch"), 2000) - least_faults(workload("touch"), 1000)
    assert abs(more - 1000) <= 3


def test_children_count_unless_told_not_to():
    command = ["sh", "-c", f"{workload('touch')} 5000; {workload('touch')} 5000; true"]
    assert 10000 < faults(*command) < 11000
    assert faults("--no-inherit", *command) < 1000


def test_default_table():
    report = pmustat("--", "sha256sum", __file__)
    assert report.stdout.endswith("test_stat_command.py\n")
    for text in ("task-clock", "CPUs utilized", "context-switches", "page-faults",
                 "seconds time elapsed", "seconds user", "seconds sys"):
        assert text in report.stderr
    if HAS_PMU:
        assert "insn per cycle" in report.stderr
    else:
        [line] = [line for line in report.stderr.splitlines() if "instructions" in line]
        assert "cycles" in line and "PMU" in line


def test_hardware_instructions_grow_with_the_loop_or_have_no_number():
    def instructions(iterations):
        return stat("-e", "task-clock,instructions:u", workload("loop"), iterations)[1]

    small, large = instructions(1000000), instructions(2000000)
    if HAS_PMU:
        assert abs(large["count"] - small["count"] - 2000000) < 2000
    else:
        assert (small["count"], small["status"]) == (None, "unsupported")
        refusal = pmustat("-e", "{task-clock,cycles}", "echo", "ran", status=125)
        assert "cycles" in refusal.stderr and "PMU" in refusal.stderr and not refusal.stdout
        pmustat("--strict", "-e", "task-clock,cycles", "true", status=125)


def test_a_group_counts_whole_or_not_at_all():
    rows = stat("-e", "page-faults,{task-clock,software/config=999/}", "true")
    assert [row["status"] for row in rows] == ["exact", "not-counted", "unsupported"]
    assert "software/config=999/" in rows[1]["reason"]


def test_a_time_event_does_not_break_a_group():
    rows = stat("-e", "{task-clock,duration_time,software/config=999/}", "true")
    assert [row["status"] for row in rows] == ["not-counted", "exact", "unsupported"]


def test_switches_in_user_mode_are_not_a_false_zero():
    assert stat("-e", "task-clock,cs:u", "sleep", 0.01)[1]["count"] is None


@pytest.mark.parametrize("command, status", [
    (["sh", "-c", "exit 7"], 7), (["sh", "-c", "kill -KILL $$"], 137),
    (["no-such-program"], 127), (["/dev/null"], 126), (["/"], 126), ([""], 127)])
def test_exit_status_is_the_commands(command, status):
    pmustat("-e", "task-clock", *command, status=status)


def test_a_file_that_is_no_program_never_reaches_a_shell(tmp_path):
    script = tmp_path / "script"
    script.write_text("echo ran\n")
    script.chmod(0o755)
    assert pmustat("script", status=126, env=os.environ | {"PATH": str(tmp_path)}).stdout == ""


@pytest.mark.plain_build
def test_status_is_never_lost_on_one_cpu():
    one = {min(os.sched_getaffinity(0))}
    script = 'i=0; while [ $i -lt 1000 ]; do "$0" -e task-clock false; echo $?; i=$((i+1)); done'
    done = subprocess.run(["sh", "-c", script, PMUSTAT], capture_output=True, text=True,
                          preexec_fn=lambda: os.sched_setaffinity(0, one))
    assert done.stdout.split() == ["1"] * 1000


def test_status_survives_an_ignored_sigchld():
    pmustat("sh", "-c", "exit 7", status=7,
            preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_a_signal_ends_the_command_and_the_counts_still_come(number, kill):
    with subprocess.Popen([PMUSTAT, "-j", "-e", "task-clock", "sh", "-c", "echo; exec sleep 60"],
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          start_new_session=True,
                          preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        process.stdout.readline()
        kill(process.pid, number)
        [row] = json_lines(process.stderr.read())
    assert row["count"] > 0 and process.returncode == 128 + number


def test_a_signal_to_the_group_does_not_reach_a_later_run():
    [row] = stat("-r", 20, "-e", "page-faults", "sh", "-c", "trap : PIPE; kill -PIPE 0",
                 start_new_session=True)
    assert row["status"] == "exact"


def test_no_events_stay_on_what_outlives_a_run(tmp_path):
    def events_in_second_run(first_run):
        script = (f"if mkdir once 2>&-; then {first_run}; "
                  "else ls -l /proc/$PPID/fd | grep -c perf_event; rmdir once; fi")
        return int(pmustat("-r", 2, "-e", "faults", "sh", "-c", script, cwd=tmp_path).stdout)

    assert events_in_second_run("sleep 1 >&- 2>&- & :") * 2 == events_in_second_run(":")


def test_each_run_is_in_our_process_group():
    done = pmustat("-r", 9, "-e", "page-faults", "cut", "-d", " ", "-f", 5, "/proc/self/stat")
    assert done.stdout.split() == [str(os.getpgrp())] * 9


def test_a_later_run_is_not_born_during_an_earlier_one():
    born_and_now = "cut -d ' ' -f 22 /proc/$$/stat /proc/self/stat; sleep 0.2"
    done = pmustat("-r", 5, "-e", "page-faults", "sh", "-c", born_and_now)
    ticks = [int(word) for word in done.stdout.split()]
    assert all(born > before + 10 for before, born in zip(ticks[1::2], ticks[2::2]))


@pytest.mark.parametrize("runs", [1, 8])
def test_with_no_stdio_messages_go_nowhere(tmp_path, runs):
    def run(*arguments):
        return subprocess.run(["sh", "-c", '"$@" <&- >&- 2>&-', "sh", PMUSTAT, "-j", "-r",
                               str(runs), "-e", "page-faults", *arguments]).returncode

    assert run("true") == 125
    assert run("-o", tmp_path / "out", "sh", "-c", "test -e /proc/$$/fd/2 || exit 3") == 3
    assert len(json_lines(text := (tmp_path / "out").read_text())) == text.count("\n") == 1


def test_the_command_inherits_nothing_of_ours():
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    options = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, hard))}
    for command in (["sh", "-c", "ulimit -n"], ["ls", "/proc/self/fd"],
                    ["grep", "-E", "SigBlk|SigIgn", "/proc/self/status"]):
        plain = subprocess.run(command, capture_output=True, text=True, **options)
        assert pmustat("-o", "/dev/null", *command, **options).stdout == plain.stdout


def test_repeats_give_the_mean_and_its_standard_error(tmp_path):
    (tmp_path / "n").write_text("0")
    step = f"n=$(($(cat n) + 1)); echo $n >n; exec {workload('store')} ${{n}}000"
    [row] = stat("-r", 3, "-e", "mem:0x10000000/8:w:u", "sh", "-c", step, cwd=tmp_path)
    # 1000, 2000 and 3000 have a standard deviation of 1000.
    assert (row["count"], row["variance"]) == (2000, round(100 * 1000 / 3 ** 0.5 / 2000, 2))


def test_a_failed_repeat_is_reported(tmp_path):
    fail_once = "if [ -e first ] && [ ! -e second ]; then touch second; exit 3; fi; touch first"
    done = pmustat("-r", 4, "sh", "-c", fail_once, cwd=tmp_path, status=3)
    assert "1 of 4 runs failed" in done.stderr and "run 2" in done.stderr


def test_delay_leaves_out_the_start():
    script = f"{workload('touch')} 5000; sleep 2; {workload('touch')} 1000"
    assert 1000 < faults("-D", 1000, "sh", "-c", script) < 2000
    done = pmustat("-j", "-D", 60000, "true")
    assert "nothing was counted" in done.stderr and not json_lines(done.stderr)


def test_timeout_ends_the_command():
    [row] = stat("--timeout", 100, "-e", "duration_time", "sleep", 60, status=143)
    assert 0.09e9 < row["count"] < 30e9


@needs_root
def test_nothing_is_left_holding_the_pipes():
    read, write = os.pipe()
    subprocess.run([PMUSTAT, "-e", "syscalls:sys_enter_*xattr", "true"], pass_fds=[write],
                   stdout=write, stderr=write, check=True)
    os.close(write)
    with open(read) as pipe:
        assert "syscalls:sys_enter_getxattr" in pipe.read()
