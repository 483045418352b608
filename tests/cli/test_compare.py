"""compare: verdicts, gates, the running of commands, and each format."""

import contextlib
import html
import itertools
import json
import os
import pty
import re
import shlex
import signal
import subprocess

import pytest

from tests.support.access import needs_counting
from tests.support.comparing import changes, compare, pages
from tests.support.product import PMUSTAT
from tests.support.waiting import eventually

pytestmark = needs_counting

FAULTS = ("-e", "page-faults")
# No kernel has a software event of this number.
UNCOUNTABLE = "software/config=9999,name=nothing/"


def logging(log, word):
    return f"sh -c 'echo {word} >>\"$0\"' {shlex.quote(str(log))}"


def test_a_hundred_more_pages_are_a_hundred_more_faults():
    more, less = changes(*FAULTS, "-r", 20, pages(1000), pages(1100), pages(900))
    assert (more["event"], more["command"], more["verdict"]) == ("page-faults", pages(1100), "more")
    assert (less["command"], less["verdict"], less["runs"]) == (pages(900), "less", 20)
    assert abs(more["change"] - 100) <= 3 and abs(less["change"] + 100) <= 3
    assert 90 < more["ci-low"] < more["change"] < more["ci-high"] < 110
    assert more["change-percent"] == pytest.approx(100 * more["change"] / more["base-centre"])


@pytest.mark.parametrize("gate, status", [
    ("page-faults=5%", 1), ("page-faults=15%", 0), ("page-faults=50", 1), ("page-faults=150", 0),
    (" Page-Faults = +5 % \r\n", 1), ("peak-memory=900%, page-faults=2.5%", 1),
    ("page-faults:u=5%", 1),
])
def test_three_runs_decide_a_gate(gate, status):
    done = compare("-r", 3, "--fail-above", gate, pages(1000), pages(1100), status=status)
    assert ("is above its limit" in done.stderr) == (", above " in done.stdout) == bool(status)


def test_an_improvement_passes_a_gate():
    assert "less" in compare(*FAULTS, "-r", 3, "--fail-above", "page-faults=0%",
                             pages(1100), pages(1000)).stdout


def test_zero_against_zero_is_the_same():
    arguments = ("-e", "emulation-faults", "-r", 3, "--fail-above", "emulation-faults=0%",
                 "true", "true")
    row, = changes(*arguments)
    assert (row["change"], row["verdict"], row["change-percent"]) == (0, "same", None)
    assert row["ci-low"] <= 0 <= row["ci-high"]
    for style in "--json", "--markdown", "--":
        assert not re.search(r"\b(nan|inf)", compare(*arguments[:-2], style, "true", "true").stdout)


def test_time_and_memory_are_reported_unless_events_are_asked_for():
    rows = {row["event"]: row for row in changes("-r", 4, pages(1000), pages(9000))}
    memory, size = rows["peak-memory"], 8000 * os.sysconf("SC_PAGE_SIZE")
    assert {"wall-time", "task-clock", "page-faults"} <= set(rows)
    assert (rows["wall-time"]["unit"], rows["task-clock"]["unit"]) == ("ns", "ns")
    assert memory["unit"] == "bytes" and memory["change"] == pytest.approx(size, rel=0.1)


def test_wall_time_covers_a_sleep():
    rows = {row["event"]: row for row in changes("-r", 2, "-w", 0, "true", "sleep 0.1")}
    assert rows["wall-time"]["centre"] >= 1e8


def test_a_metric_is_compared_without_its_inputs():
    rows = changes("-e", "task-clock", "-M", r"half=page\-faults/2", "-r", 10,
                   "--fail-above", "half=5%", pages(1000), pages(1100), status=1)
    assert [row["event"] for row in rows] == ["task-clock", "half"]
    assert abs(rows[1]["change"] - 50) <= 2 and rows[1]["above"] == "5%"


def test_a_metric_with_no_value_says_why():
    row = changes(*FAULTS, "-M", r"bad=page\-faults/emulation\-faults", "-r", 2, "true", "true")[1]
    assert row["verdict"] is None and "divides by" in row["reason"]


def test_an_uncountable_event_shows_its_reason():
    arguments = ("-e", f"page-faults,{UNCOUNTABLE}", "-r", 2, "true", "true")
    row = changes(*arguments)[1]
    assert row["status"] == "unsupported"
    assert [row[key] for key in ("change", "ci-low", "ci-high", "verdict")] == [None] * 4
    assert row["reason"] in compare(*arguments).stdout


def test_a_gate_on_an_uncountable_event_is_an_early_error(tmp_path):
    log = tmp_path / "log"
    done = compare("-e", f"page-faults,{UNCOUNTABLE}", "--fail-above", "nothing=5%", "-r", 1000,
                   logging(log, "a"), "true", status=125)
    assert "cannot judge nothing" in done.stderr and "unsupported" in done.stderr
    assert len(log.read_text().split()) == 2


def test_commands_are_warmed_up_and_take_each_place_equally(tmp_path):
    log = tmp_path / "log"
    compare(*FAULTS, "-w", 2, "-r", 12, *(logging(log, word) for word in "abc"))
    words = log.read_text().split()
    rounds = [words[at:at + 3] for at in range(0, len(words), 3)]
    assert len(rounds) == 14 and all(sorted(each) == ["a", "b", "c"] for each in rounds)
    for place, word in itertools.product(range(3), "abc"):
        assert [each[place] for each in rounds[2:]].count(word) == 4


def test_a_spent_budget_still_gives_five_runs():
    assert changes(*FAULTS, "--budget", "0.000001", "true", "true")[0]["runs"] == 5


def test_a_failing_command_stops_the_comparison_and_shows_its_stderr(tmp_path):
    log = tmp_path / "log"
    failing = r"""sh -c 'echo OUT | tr A-Z a-z; printf "no such %s\033[2J\n" thing >&2; exit 3'"""
    done = compare("-r", 9, logging(log, "a"), failing, status=125)
    assert "status 3" in done.stderr and "no such thing\\x1b[2J" in done.stderr
    assert done.stdout == "" and (not log.exists() or log.read_text() == "a\n")


def test_only_the_end_of_a_long_stderr_of_the_failing_run_is_shown():
    done = compare("--shell", "echo $((6 * 7))x >&2", "seq 200000 >&2; kill -9 $$", status=125)
    assert "signal 9" in done.stderr and done.stderr.endswith("  199999\n  200000\n")
    assert len(done.stderr) < 20000 and "42x" not in done.stderr


def test_failures_can_be_ignored():
    assert changes(*FAULTS, "--ignore-failure", "-r", 2, "false", "false")[0]["runs"] == 2


def test_a_program_that_cannot_run_is_named(tmp_path):
    assert "no-such-program" in compare("true", "no-such-program", status=127).stderr
    assert str(tmp_path) in compare("true", tmp_path, status=126).stderr


def test_nothing_reaches_a_shell_unasked(tmp_path):
    command = "echo $(touch a) `touch b`; touch c >d"
    assert "add --shell" in compare("-r", 2, "true", command, cwd=tmp_path, status=125).stderr
    assert os.listdir(tmp_path) == []
    compare("--shell", "-r", 2, "true", command, cwd=tmp_path)
    assert sorted(os.listdir(tmp_path)) == list("abcd")


@pytest.mark.parametrize("rest", ["< in", "in > out", "in | cat", "in && true", "*", "$FILE"])
def test_a_command_that_needs_a_shell_is_not_run_without_one(tmp_path, rest):
    (tmp_path / "in").touch()
    compare("-r", 2, "rm -f in", f"rm -f {rest}", cwd=tmp_path, status=125)
    assert os.listdir(tmp_path) == ["in"]


def one_in_six(counter, high):
    """A command that faults HIGH pages in every sixth run, and 1,000 in the others."""
    counter.write_text("0")
    script = (f'read n <"$0"; echo $((n + 1)) >"$0"; '
              f"exec {pages('$((n % 6 ? 1000 : $1))')}")
    return shlex.join(["sh", "-c", script, str(counter), str(high)])


def test_a_gate_trips_on_a_regression_in_one_run_of_six(tmp_path):
    commands = one_in_six(tmp_path / "a", 1000), one_in_six(tmp_path / "b", 7000)
    row, = changes(*FAULTS, "-w", 0, "-r", 30, "--fail-above", "page-faults=1%", *commands,
                   status=1)
    assert (row["high-runs"], row["base-high-runs"], row["above"]) == (5, 0, "1%")
    assert row["mean"] - row["base-mean"] == pytest.approx(6000 / 6, abs=5)


def test_too_few_high_runs_leave_a_gate_unable_to_judge(tmp_path):
    commands = one_in_six(tmp_path / "a", 1000), one_in_six(tmp_path / "b", 7000)
    done = compare(*FAULTS, "-r", 6, "--fail-above", "page-faults=1%", *commands, status=125)
    assert "1 of 6 runs" in done.stderr and "more runs" in done.stderr
    assert "same, but for 1 high run" in done.stdout


def test_high_runs_on_both_sides_pass_a_gate(tmp_path):
    commands = one_in_six(tmp_path / "a", 7000), one_in_six(tmp_path / "b", 7000)
    assert compare(*FAULTS, "-r", 12, "--fail-above", "page-faults=1%", *commands).stderr == ""


@pytest.mark.parametrize("words", [
    "a  'b c'\t\"d 'e'\" ''", r'''a\ b "\"\\\n" '\' x"y"'z' \$''', "a \\\n b\\\nc é",
])
def test_words_are_split_as_sh_splits_them(tmp_path, words):
    command = f"""sh -c 'printf "[%s]" "$@" >got' sh {words}"""
    subprocess.run(command, shell=True, cwd=tmp_path, check=True)
    expected = (tmp_path / "got").read_bytes()
    (tmp_path / "got").unlink()
    assert compare("-r", 2, "true", f" {command}\r\n", cwd=tmp_path).stderr == ""
    assert (tmp_path / "got").read_bytes() == expected


@pytest.mark.parametrize("arguments, message", [
    ([], "one or more commands"),
    (["true", " "], "empty"),
    (["true", "echo 'a"], "not closed"),
    (["true"] * 65, "at most 64"),
    (["-r", 1, "true", "true"], "from 2"),
    (["-r", 100000, *["true"] * 64], "fewer runs"),
    (["--budget", "nan", "true", "true"], "seconds"),
    (["-a", "true", "true"], "does not support -a"),
    (["--json", "--markdown", "true", "true"], "one of"),
    (["--save", "x", "--fail-above", "page-faults=5%", "true"], "nothing to compare"),
    ([*FAULTS, "--fail-above", "page-fault=5%", "true", "true"], "not being compared"),
    (["--fail-above", "wall-time=5", "true", "true"], "percentage"),
    *((["--fail-above", gate, "true", "true"], "NAME=LIMIT") for gate in (
        "page-faults", "=5%", "page-faults=", "page-faults=nan%", "page-faults=2,5%",
        "page-faults=5%x", "page-faults=1,000")),
])
def test_mistakes_are_refused(tmp_path, arguments, message):
    done = compare(*arguments, status=125, cwd=tmp_path)
    assert message in done.stderr and done.stdout == ""


def test_command_text_stays_text_in_every_format():
    command = "true 'a|b \\| `c` </code><b>*d* [e](http://f) @g &amp; \"\n\x1b[2J é'"
    shown = command.replace("\n", "\\x0a").replace("\x1b", "\\x1b")
    arguments = (*FAULTS, "-r", 2, "true", command)
    assert changes(*arguments)[0]["command"] == command
    assert shown in compare(*arguments).stdout
    lines = compare("--markdown", *arguments).stdout.splitlines()
    _, _, cell, _, _ = re.split(r"(?<!\\)\|", lines[3])
    code = re.fullmatch(r" <code>(.*)</code> ", cell)[1]
    assert not re.search(r"[<>]|(?<!\\)[`*\[\]@]", code)
    assert html.unescape(re.sub(r"\\(.)", r"\1", code)) == shown
    assert {line.count("|") for line in lines[5:] if line.startswith("|")} == {9}


@pytest.mark.parametrize("locale, tallest", [("C", "#"), ("C.UTF-8", "█")])
def test_the_table_draws_each_distribution_on_one_axis(locale, tallest):
    table = compare(*FAULTS, "-r", 5, pages(1000), pages(2000),
                    env={**os.environ, "LC_ALL": locale}).stdout
    old, new = re.search(r"page-faults\S*\n(.*)\n(.*)", table).groups()
    assert new.index(tallest) - old.index(tallest) == 11 and new.endswith("more")
    assert table.isascii() == (locale == "C") and "\x1b" not in table


def test_progress_is_shown_only_on_a_terminal():
    arguments = [PMUSTAT, "compare", "--json", *FAULTS, "-r", "3", "true", "true"]
    screen, terminal = pty.openpty()
    done = subprocess.run(arguments, stdout=subprocess.PIPE, stderr=terminal, check=True,
                          env={**os.environ, "TERM": "xterm"}, timeout=60)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while more := os.read(screen, 4096):
            shown += more
    os.close(screen)
    assert b"run 1 of 3" in shown and shown.endswith(b"\r\x1b[K")
    assert json.loads(done.stdout)["runs"] == 3
    assert compare(*arguments[2:]).stderr == ""


def test_an_interruption_reports_the_whole_rounds_and_saves_nothing(tmp_path):
    log = tmp_path / "log"
    log.touch()
    stalling = "echo $$ >>log; [ $(wc -l <log) -lt 4 ] || exec sleep 600"
    with subprocess.Popen([PMUSTAT, "compare", "--json", *FAULTS, "--shell", "-w", "0", "-r", "9",
                           "--save", "saved", "true", stalling], cwd=tmp_path, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            eventually(lambda: log.read_text().count("\n") == 4)
        finally:
            process.terminate()
        output, messages = process.communicate(timeout=60)
    assert process.returncode == 128 + signal.SIGTERM and "nothing was saved" in messages
    assert json.loads(output)["runs"] == 3 and os.listdir(tmp_path) == ["log"]
    assert not os.path.exists(f"/proc/{log.read_text().split()[-1]}")


def test_a_peak_that_lacks_a_process_passes_no_gate():
    arguments = "-e", "page-faults", "-r", 3, "--shell", "true", "sleep 0.3 &"
    done = compare("--fail-above", "peak-memory=1000%", *arguments, status=125)
    assert "peak-memory (partial)" in done.stderr and "--wait-children" in done.stderr
    compare("--fail-above", "peak-memory=1000%", "--wait-children", *arguments)
