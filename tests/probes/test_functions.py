"""--function, on calls whose page faults are known."""

import csv
import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.access import AS_ORDINARY_USER, needs_root
from tests.support.comparing import changes, compare
from tests.support.control import fifos, send
from tests.support.probes import (CALLS, assert_row, build, by_function, counting, definitions,
                                  faults, naming)
from tests.support.product import PMUSTAT, json_lines, pmustat, stat
from tests.support.waiting import eventually

pytestmark = needs_root


def test_nested_calls():
    rows = faults(["outer", "inner"], CALLS, "nested", 1000)
    assert_row(rows["outer"], 3, 12_000, 6000)
    assert_row(rows["inner"], 7, 7000)


def test_self_includes_callees_that_are_not_named():
    assert_row(faults(["outer"], CALLS, "nested", 1000)["outer"], 3, 12_000)


def test_sums_of_functions_count_each_event_once():
    arguments = "-e", "page-faults", *naming("main", "outer", "inner"), CALLS, "nested", 1000
    others = by_function(stat("--top", 1, *arguments), "page-faults")["(others)"]
    assert_row(others, 10, 13_000)
    report = pmustat("-I", 600000, "--summary", *arguments).stderr.replace(",", "").splitlines()
    whole = [line.split()[-2] for line in report if line.endswith(" main")][-1]
    assert report[-1].split()[0] == whole


def test_recursion_counts_once():
    rows = faults(["recursive", "p?ng"], CALLS, "recursion", 100)
    assert_row(rows["recursive"], 100, 10_000)
    assert_row(rows["ping"], 5, 1500, 500)
    assert_row(rows["pong"], 5, 1400, 1000)


def test_deep_mutual_recursion_keeps_its_total_and_doubts_its_self():
    row = faults(["p?ng"], CALLS, "deep", 100)["ping"]
    assert_row(row | {"self": 0}, 100, 30_000, 0, status="partial")
    assert "self is inexact" in row["reason"]


def test_two_meters_on_one_function_both_see_its_returns():
    inner = PMUSTAT, "-j", "-e", "page-faults", "--function", "inner", CALLS, "nested", 100
    rows = stat("-e", "page-faults", "--function", f"{CALLS}:inner", *inner)
    assert len(rows) == 2
    for row in rows:
        assert_row(row, 7, 700)


def test_a_pause_inside_a_call_is_left_out_of_it(tmp_path):
    program = build(tmp_path / "pauses", """
        #include "touch.h"
        __attribute__((noipa)) int across(char **command) {
            touch_pages(100); system(command[1]); touch_pages(5000); system(command[2]);
            touch_pages(200); return 0;
        }
        int main(int argc, char **argv) { return system("") || across(argv); }""")
    rows = faults(["across"], fifos(tmp_path), program, send(tmp_path, "disable"),
                  send(tmp_path, "enable"))
    assert_row(rows["across"], 1, 300)


def test_threads():
    rows = faults(["outer", "inner"], CALLS, "threads", 1000)
    assert_row(rows["outer"], 4, 16_000, 8000)
    assert_row(rows["inner"], 8, 8000)


def test_children_that_take_turns_and_exit():
    assert_row(faults(["inner"], CALLS, "forks", 100)["inner"], 36, 3600)


def test_a_program_that_a_shell_runs():
    rows = faults([f"{CALLS}:inner"], "sh", "-c", '"$0" nested 100 & "$0" nested 100; wait', CALLS)
    assert_row(rows["inner"], 14, 1400)


def test_sleeps_and_migrations():
    rows = stat("-e", "page-faults,cs,migrations,task-clock", *naming("wander"),
                CALLS, "wander", 100)
    count = {row["event"]: row["count"] for row in rows}
    if rows[0]["status"] == "partial":
        assert "hid a context switch" in rows[0]["reason"] and rows[0]["count"] < 1030
        return
    assert_row(rows[0], 1, 1000)
    assert count["cs"] >= 10
    assert count["migrations"] >= (9 if len(os.sched_getaffinity(0)) > 1 else 0)


def test_a_function_has_its_cpu_time_and_not_the_times_of_the_whole_run():
    times = "duration_time", "user_time", "system_time"
    clock, *others = stat("-e", ",".join(["task-clock", *times]), "-M", "rate=cs/duration_time",
                          *naming("libc.so.6:clock_nanosleep"), "sleep", 0.3)
    assert clock["calls"] == 1 and 0 < clock["count"] < 300_000_000
    status = {row.get("event", row.get("metric")): row["status"] for row in others}
    assert [status[name] for name in (*times, "rate")] == ["unsupported"] * 4


def test_a_function_does_not_get_the_cache_occupancy_of_the_whole_command():
    row = stat("-e", "cs,llc_occupancy", *naming("inner"), CALLS, "nested", 1)[1]
    assert row["status"] == "unsupported" and "kind of target" in row["reason"]


def test_tracepoints_and_metrics_inside_a_function():
    rows = stat("-e", "syscalls:sys_enter_munmap", "-M", "twice=2*page\\-faults",
                *naming("outer"), CALLS, "nested", 1000)
    assert (rows[0]["count"], rows[0]["status"]) == (9, "exact")
    assert rows[-1]["value"] == pytest.approx(24_000, abs=60)


def test_a_longjmp_is_partial_and_spoils_no_other_row():
    rows = faults(["jumps", "inner"], CALLS, "longjmp", 1000)
    assert (rows["jumps"]["calls"], rows["jumps"]["status"]) == (3, "partial")
    assert "longjmp" in rows["jumps"]["reason"] and rows["jumps"]["count"] < 3030
    assert_row(rows["inner"], 1, 1000)


def test_a_call_that_exits_is_counted_to_the_end():
    assert_row(faults(["quits"], CALLS, "exit", 1000, status=3)["quits"], 1, 1000, status="partial")


def test_a_backtrace_is_unchanged():
    plain = subprocess.run([CALLS, "trace", "1"], capture_output=True, text=True).stdout
    assert pmustat("--function", "traces", CALLS, "trace", 1).stdout == plain != ""


def test_the_probes_cost_is_stated_and_marks_a_short_function():
    [row] = stat("-e", "task-clock", *naming("inner"), CALLS, "nested", 5000)
    assert row["status"] == "exact" and re.search(r"probes' own cost, about \d+ ns", row["reason"])
    [row] = stat("-e", "task-clock", *naming("libc.so.6:free"), CALLS, "malloc", 200)
    assert row["status"] == "partial" and "so short" in row["reason"]


def test_every_call_of_many():
    assert_row(faults(["empty"], CALLS, "many", 50_000)["empty"], 50_000, 0)


def test_calls_of_malloc_agree_with_valgrind(tmp_path):
    command = [shutil.which("ls"), "-lR", Path(__file__).parent]
    subprocess.run(["valgrind", "--tool=callgrind", "--compress-strings=no",
                    "--run-libc-freeres=no", f"--callgrind-out-file={tmp_path}/out", *command],
                   check=True, capture_output=True)
    # The loader has a malloc of its own.
    calls = re.findall(r"^cfn=malloc(?:'\d+)?\ncalls=(\d+)", (tmp_path / "out").read_text(), re.M)
    truth = sum(map(int, calls))
    assert truth > 10
    assert faults(["libc.so.6:malloc"], *command)["malloc"]["calls"] == truth
    assert stat("-e", "uprobe:libc.so.6:malloc", *command)[0]["count"] == truth


@contextmanager
def server():
    """`calls serve`, and a way to have it run outer() in four new threads."""
    with subprocess.Popen([CALLS, "serve", "100"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as process:
        def ask():
            print(file=process.stdin, flush=True)
            assert process.stdout.readline() == "ready\n"

        process.stdout.readline()
        yield process, ask


def code(pid):
    """The executable mapping of a process's program."""
    line = next(line for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
                if " r-xp " in line)
    start, end = (int(part, 16) for part in line.split()[0].split("-"))
    with open(f"/proc/{pid}/mem", "rb") as memory:
        return os.pread(memory.fileno(), end - start, start)


def test_a_running_process_and_no_other():
    with server() as (target, ask), server() as (other, ask_other):
        before = code(other.pid)
        with counting("-e", "page-faults", *naming("outer", "calls:inner"),
                      "-p", target.pid) as tool:
            ask()
            ask_other()
            ask()
            assert code(other.pid) == before != code(target.pid)
            rows = by_function(json_lines(tool.communicate()[1]), "page-faults")
        assert code(target.pid) == before
    assert_row(rows["outer"], 8, 3200, 1600)
    assert_row(rows["inner"], 16, 1600)


@pytest.mark.parametrize("probe", ["--function=inner", "--event=uprobe:{}:inner"])
def test_nothing_stays_after_sigkill(probe):
    with server() as (target, ask):
        before, earlier = code(target.pid), definitions()
        with counting(probe.format(CALLS), "-p", target.pid) as tool:
            ask()
            ours = set(re.findall(r"pmustat_\d+", definitions())) - set(re.findall(r"\w+", earlier))
            assert ours and code(target.pid) != before
            os.killpg(tool.pid, signal.SIGKILL)
        eventually(lambda: not any(group in definitions() for group in ours), definitions)
        assert code(target.pid) == before
        ask()


def test_intervals_add_up():
    rows = stat("-e", "page-faults", "-I", 3, *naming("outer"), CALLS, "nested", 5000)
    assert len(rows) > 1 and {row["status"] for row in rows} == {"exact"}
    assert_row({key: sum(row[key] for row in rows) for key in ("calls", "count", "self")}
               | {"status": "exact"}, 3, 60_000)


def test_repeats_give_the_mean():
    assert_row(faults(["outer", "inner"], "-r", 3, CALLS, "nested", 100)["outer"], 3, 1200, 600)


def test_the_table_and_csv():
    command = ["-e", "syscalls:sys_enter_munmap", *naming("outer", "inner"), CALLS, "nested", 1]
    assert re.search(r"calls +syscalls:sys_enter_munmap +function\n +3 +9 +outer\n"
                     r" +3\.00 +\|- \(per call\)\n +3 +`- \(self\)\n +7 +7 +inner\n",
                     pmustat(*command).stderr)
    rows = csv.DictReader(pmustat("--csv", *command).stderr.splitlines())
    assert [(row["function"], row["calls"], row["count"], row["self"]) for row in rows] == [
        ("outer", "3", "9", "3"), ("inner", "7", "7", "7")]


def test_compare_gates_one_function():
    command = ["-r", 5, "-w", 0, "-e", "page-faults", *naming("inner"), f"{CALLS} nested 1000",
               f"{CALLS} nested 1100"]
    assert any("inner" in str(row.values()) for row in
               changes("--fail-above", "page-faults@inner=15%", *command))
    compare("--fail-above", "page-faults@inner=5%", *command, status=1)


def test_a_program_that_is_replaced_between_runs_is_read_again(tmp_path):
    source = """
        #include "touch.h"
        __attribute__((noipa)) void FIRST(void) { touch_pages(100); }
        __attribute__((noipa)) void SECOND(void) { touch_pages(300); }
        int main(void) { work(); return 0; }"""
    for name, first, second in ("small", "work", "other"), ("large", "other", "work"):
        build(tmp_path / name, source, f"-DFIRST={first}", f"-DSECOND={second}",
              "-fno-optimize-sibling-calls")
    shutil.copy(tmp_path / "small", tmp_path / "program")
    replace_after_two = "mkdir once 2>&- || cat large >program"
    rows = stat("-r", 4, "--post", replace_after_two, "-e", "page-faults", *naming("work"),
                "./program", cwd=tmp_path)
    assert_row(by_function(rows, "page-faults")["work"], 1, 200)


def test_no_gate_passes_on_a_function_that_a_glob_no_longer_finds(tmp_path):
    source = """
        #include "touch.h"
        static inline __attribute__((HOW)) void work_much(void) { touch_pages(100); }
        __attribute__((noipa)) void work_little(void) { touch_pages(50); }
        int main(void) { work_much(); work_little(); return 0; }"""
    old, new = (build(tmp_path / how, source, f"-DHOW={how}", "-w", "-fno-optimize-sibling-calls")
                for how in ("noipa", "always_inline"))
    options = "-r", 2, "-w", 0, "-e", "page-faults", "--fail-above", "page-faults=50%"
    compare(*options[:-2], *naming("work_*"), "--save", tmp_path / "saved", old)
    for commands in [old, new], ["--baseline", tmp_path / "saved", new]:
        assert "inlined" in compare(*options, *naming("work_*"), *commands, status=125).stderr
    compare(*options, *naming("work_little"), "--baseline", tmp_path / "saved", new)


@pytest.mark.parametrize("arguments, message", [
    (["--function", "iner"], "did you mean 'inner'"),
    (["--function", "pnig"], "did you mean 'ping'"),
    (["--function", "munmap"], "write LIBRARY:munmap"),
    (["--function", "nothing*"], "has no function 'nothing*'"),
    (["--function", "libnone.so.1:f"], "cannot find the program or library"),
    (["--function", "/etc/passwd:f"], "not a 64-bit program"),
    (["--function", "libc.so.6:strlen"], "only chooses an implementation"),
    (["--function", "libc.so.6:"], "SYMBOL or FILE:SYMBOL"),
    (["--function", "inner", "-A"], "only one of"),
    (["--function", "inner", "-i"], "whole processes"),
])
def test_refusals(arguments, message):
    done = pmustat(*arguments, CALLS, "trace", 1, status=125)
    assert message in done.stderr and not done.stdout


@pytest.mark.plain_build
def test_an_ordinary_user_is_told_what_it_needs():
    with open(PMUSTAT) as program:
        done = pmustat("--function", "libc.so.6:malloc", "/bin/true", status=125, cwd="/",
                       program=f"/proc/self/fd/{program.fileno()}", pass_fds=[program.fileno()],
                       **AS_ORDINARY_USER)
    assert "needs root" in done.stderr
