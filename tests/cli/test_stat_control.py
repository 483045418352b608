"""--control, -D -1 and --filter, with counts that are known."""

import json
import os
import subprocess

import pytest

from tests.support.access import needs_root
from tests.support.control import OWN_WRITES, SIZE, WRITES, fifos, phases, send, writes
from tests.support.product import PMUSTAT, json_lines, pmustat, stat

pytestmark = needs_root


def outcomes(rows):
    return [(row["count"], row["status"]) for row in rows]


@pytest.mark.parametrize("target", [[], ["-a"], ["-a", "--per-socket"], ["-r", 2]])
def test_only_the_enabled_phases_count(tmp_path, target):
    rows = stat(fifos(tmp_path), "-D", -1, *OWN_WRITES, *target, "sh", "-c", phases(tmp_path))
    assert sum(row["count"] for row in rows) == 101
    assert {(row["status"], row["pcnt-running"]) for row in rows} == {("exact", 100)}


@pytest.mark.parametrize("option", ["-p", "-t"])
def test_running_tasks_are_paused_too(tmp_path, option):
    control = fifos(tmp_path)
    with subprocess.Popen(["sh", "-c", phases(tmp_path)]) as target:
        rows = stat(control, "-D", -1, *OWN_WRITES, option, target.pid)
    assert outcomes(rows) == [(101, "exact")]


def test_each_change_ends_an_interval_and_a_pause_takes_no_time(tmp_path):
    rows = stat(fifos(tmp_path), "-D", -1, "-I", 600000, "--summary", *OWN_WRITES,
                "-e", "duration_time", "sh", "-c", phases(tmp_path))
    counts, durations = rows[::2], [row["count"] for row in rows[1::2]]
    assert outcomes(counts) == [(count, "exact") for count in (0, 1, 0, 100, 0, 101)]
    assert durations[:5:2] == [0, 0, 0] and durations[5] == durations[1] + durations[3] > 0
    assert durations[5] < (counts[4]["interval"] - 0.2) * 1e9


@pytest.mark.parametrize("options", [[], ["-I", 600000, "--summary"], ["-r", 2]])
def test_a_program_that_ran_in_one_phase_has_the_whole_duration(tmp_path, options):
    script = f"{phases(tmp_path)}; {send(tmp_path, 'enable')}; mkdir {tmp_path}/once 2>&- && cat"
    rows = stat(fifos(tmp_path), "-D", -1, "--per-program", "-e", "faults,duration_time", *options,
                "sh", "-c", f"{script}; true", stdin=subprocess.DEVNULL)
    durations = {row["program"]: row["count"] for row in rows
                 if row["event"] == "duration_time" and "interval" not in row}
    assert durations["cat"] == durations["dd"] == max(durations.values()) > 0
    assert min(durations.values()) == durations["cat"] and len(durations) > 2


def test_descriptors_take_commands_in_any_pieces_and_get_perfs_five_bytes():
    commands, acks = os.pipe(), os.pipe()
    with subprocess.Popen([PMUSTAT, "-j", f"--control=fd:{commands[0]},{acks[1]}", *OWN_WRITES,
                           "sh"], pass_fds=(commands[0], acks[1]), text=True, bufsize=1,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        for count, text, answers in [(1, b"Disable\r\nping\0ena", 2), (2, b"ble", 1), (4, b"", 0)]:
            process.stdin.write(f"{writes(count)}; echo\n")
            process.stdout.readline()
            os.write(commands[1], text)
            assert [os.read(acks[0], 5) for _ in range(answers)] == [b"ack\n\0"] * answers
        for fd in commands + acks:
            os.close(fd)
        assert outcomes(json_lines(process.communicate(writes(8))[1])) == [(13, "exact")]


@pytest.mark.parametrize("command, words", [
    ("snapshot", "not 'snapshot'"), ("disable cycles", "no event is called 'cycles'"),
    ("evlist -x", "not '-x'")])
def test_a_command_that_is_not_obeyed_is_answered_and_fails_the_run(tmp_path, command, words):
    done = pmustat(fifos(tmp_path), "-e", "cs", "sh", "-c", send(tmp_path, command), status=125)
    assert words in done.stderr


def named_writes(*names):
    return ",".join(f"{WRITES}/name={name}/" for name in names)


@pytest.mark.parametrize("options", [[], ["-a"], ["-I", 600000, "--summary"]])
def test_one_event_or_its_group_is_paused_while_the_others_count(tmp_path, options):
    script = "; ".join(f"{send(tmp_path, command)}; {writes(count)}" for command, count in [
        ("enable a", 1), ("enable", 2), ("disable lead", 4), ("disable a", 8), ("enable lead", 16),
        ("disable", 32)])
    rows = stat(fifos(tmp_path), "-D", -1, *options, "-e",
                f"{named_writes('a', 'b')},{{{named_writes('lead', 'member')}}}",
                "--filter", f"count == {SIZE}", "sh", "-c", script)
    assert outcomes(rows[-4:]) == [
        (count, "exact") for count in (7, 30, 18, 18)]


def test_events_that_were_paused_apart_give_no_ratio(tmp_path):
    # With built-ins alone, the command is asleep while its events are read.
    pause = f"echo disable faults >{tmp_path}/commands; read -r ack <{tmp_path}/acks"
    done = pmustat(fifos(tmp_path), "-j", "-e", "task-clock,{faults,minor-faults},cs", "-M",
                   r"apart=faults/task\-clock,together=faults/minor\-faults", "sh", "-c",
                   f"{pause}; {writes(1)}")
    rows = {row.get("event") or row["metric"]: row for row in json_lines(done.stderr)}
    assert "metric-value" in rows["cs"] and "metric-value" not in rows["faults"]
    assert (rows["apart"]["status"], rows["together"]["status"]) == ("not-counted", "exact")


# Each write is obeyed in one go, so its commands take effect some microseconds apart.
TOGETHER = ["disable faults", "enable faults"]
BRIEFLY_APART = ["disable faults\ndisable task-clock", "enable"]
EQUALLY_LONG = ["disable faults\nenable faults\ndisable task-clock\nenable task-clock"]


@pytest.mark.parametrize("options", [
    "stat", "stat -x,", "stat --csv", "stat -j", "stat -r 2", "stat -j -I 600000 --summary",
    "perf stat", "perf stat -x,", "perf stat -j", "perf stat -x, -I 600000 --summary"])
def test_only_events_that_missed_the_same_times_have_a_ratio(tmp_path, options):
    control = fifos(tmp_path)

    def ratios(events, commands):
        script = "; ".join(
            f"echo '{lines}' >{tmp_path}/commands; "
            f"head -c {5 * len(lines.splitlines())} {tmp_path}/acks >/dev/null"
            for lines in commands)
        done = pmustat(*options.split(), control, "-e", events, "-M",
                       r"big=7654321 + 0 * faults * task\-clock", "sh", "-c", script)
        lines = done.stderr.splitlines()
        if "--summary" in options:
            lines = lines[["summary" in line for line in lines].index(True):]
        report = "".join(lines)
        return "/sec" in report, "7654321" in report.replace(",", "")

    assert ratios("{faults,task-clock}", TOGETHER) == ("--csv" not in options, True)
    assert ratios("faults,task-clock", BRIEFLY_APART) == (False, False)
    assert ratios("faults,task-clock", EQUALLY_LONG) == (False, False)


def test_a_threshold_needs_events_that_missed_the_same_times(tmp_path):
    (tmp_path / "m.json").write_text(json.dumps([
        {"MetricName": "m", "MetricExpr": "faults", "MetricThreshold": "m > cs - 1e9"}]))
    control = fifos(tmp_path)
    for command, verdicts in ("ping", 1), ("disable cs", 0):
        rows = stat(control, "--metric-file", tmp_path / "m.json",
                    "sh", "-c", send(tmp_path, command))
        assert sum("threshold" in row for row in rows) == verdicts


def test_an_event_that_is_paused_alone_leaves_a_gap_in_the_picture(tmp_path):
    script = "; ".join([writes(3), send(tmp_path, "disable w"), writes(9),
                        send(tmp_path, "enable w"), writes(3)])
    lines = pmustat(fifos(tmp_path), "-I", 600000, "--summary", "-e", "cs", "-e", named_writes("w"),
                    "--filter", f"count == {SIZE}", "sh", "-c", script,
                    env=os.environ | {"LC_ALL": "C"}).stderr.splitlines()
    assert lines[-1].split(maxsplit=4) == ["6", "3", "3", "w", "# #"]


def test_a_run_that_is_never_enabled_says_so(tmp_path):
    assert "nothing was counted" in pmustat(fifos(tmp_path), "-D", -1, "true").stderr


def test_a_filter_is_for_the_events_of_the_last_e_and_several_must_all_hold():
    rows = stat("-e", WRITES, "-e", f"{WRITES},syscalls:sys_enter_read", "--filter",
                f"count == {SIZE}", "-e", WRITES, "--filter", "fd == 1 || fd == 2",
                "--filter", "count < 9", "-M", f"all={WRITES}",
                "sh", "-c", f"{writes(7)}; echo a; echo b; echo long enough")
    assert [row["count"] for row in rows[:4]] == [10, 7, 7, 2] and rows[-1]["value"] == 10


@pytest.mark.parametrize("condition, status", [
    ('filename == "/dev/zero"', "partial"), ("filename.ustring~'*/zero'", "partial"),
    ('comm == "head" && (filename ~ "/dev/z*" || filename == "a == \'b\'")', "partial"),
    ('comm == "head" && flags == 0', "exact")])
def test_a_filter_reads_a_system_calls_strings_and_may_miss_one(condition, status):
    [row] = stat("-e", "syscalls:sys_enter_openat", "--filter", condition, "head", "-c0",
                 "/dev/zero")
    assert row["status"] == status and (row["count"] == 1 or status == "exact")


def test_commands_and_answers_cannot_share_a_fifo(tmp_path):
    os.mkfifo(tmp_path / "both")
    done = pmustat("--control=fifo:both,./both", "true", cwd=tmp_path, status=125)
    assert "its own answers" in done.stderr


@pytest.mark.parametrize("arguments, words", [
    (["-e", "cs", "-e", WRITES, "--filter", "colour == 1"], "sys_enter_write/format"),
    (["-a", "-e", WRITES, "--filter", "fd =="], "rejects the filter 'fd =='"),
    (["-e", f"cs,{WRITES}", "--filter", "fd == 1"], "cs is no tracepoint"),
    (["--filter", "fd == 1", "-e", WRITES], "must follow"),
    (["-e", WRITES, "--filter", " "], "empty"), (["-D", -1], "needs --control"),
    (["--control", "pipe:a"], "fifo:COMMANDS"), (["--control", "fd:77"], "77 is not open"),
    (["--control", "fifo:/no/such"], "mkfifo"), (["--control", "fifo:/dev/null"], "not a fifo")])
def test_mistakes_are_refused_before_the_command_runs(arguments, words):
    done = pmustat(*arguments, "echo", "ran", status=125)
    assert done.stdout == "" and words in done.stderr
