"""compare's hooks, parameters, names, input and time limit, as hyperfine's users know them."""

import contextlib
import csv
import io
import os
import signal
import sys
from pathlib import Path

import pytest

from tests.support.access import needs_counting
from tests.support.comparing import changes, compare, pages
from tests.support.waiting import eventually

pytestmark = needs_counting

QUICK = ("-e", "page-faults", "-r", 2, "-w", 0)


def say(word):
    return f"sh -c 'echo {word} >>log'"


def logged(folder, *arguments, **options):
    compare(*QUICK, *arguments, cwd=folder, **options)
    return (folder / "log").read_text().split()


def test_hooks_surround_each_run_and_each_commands_runs(tmp_path):
    hooks = [word for hook in ("setup", "prepare", "conclude", "cleanup")
             for word in (f"--{hook}", say(f"{hook}{{x}}"))]
    assert logged(tmp_path, "-L", "x", "1,2", *hooks, say("run{x}")) == [
        f"{word}{x}" for x in "12"
        for word in ["setup", *["prepare", "run", "conclude"] * 2, "cleanup"]]


def test_each_command_may_have_its_own_hook(tmp_path):
    words = logged(tmp_path, "--prepare", say("A"), "-p", say("B"), say("a"), say("b"))
    assert sorted(zip(words[::2], words[1::2])) == [("A", "a")] * 2 + [("B", "b")] * 2


def test_hooks_are_not_counted():
    row, = changes(*QUICK, "--prepare", pages(5000), "--conclude", pages(5000), pages(1000))
    assert 1000 < row["centre"] < 1200 and row["base-command"] is None and row["change"] is None


def test_a_server_that_setup_leaves_running_does_not_spoil_the_counts(tmp_path):
    row, = changes(*QUICK, "--shell", "--setup", "sleep 60 2>/dev/null & echo $! >pid",
                   "--cleanup", "kill $(cat pid)", pages(1000), cwd=tmp_path)
    assert row["status"] == "exact"


def test_a_failing_hook_stops_the_comparison_and_cleanup_still_runs(tmp_path):
    assert logged(tmp_path, "-i", "--prepare", "false", "--cleanup", say("clean"), say("run"),
                  status=125) == ["clean"]


def test_every_run_reads_the_input_from_its_start(tmp_path):
    (tmp_path / "in").write_text("text\n")
    assert logged(tmp_path, "--input", "in", "sh -c 'cat >>log'") == ["text"] * 2


def test_a_flag_that_a_run_sets_on_its_input_or_output_does_not_reach_the_next():
    script = "import os; assert os.get_blocking({n}); os.set_blocking({n}, False)"
    compare(*QUICK, "-L", "n", "0,1", f"{sys.executable} -S -c '{script}'")


def test_an_ignored_failure_is_mentioned_once():
    assert compare(*QUICK, "-i", "true", "false").stderr.count("failed with status 1") == 1


@pytest.mark.parametrize("writer, other", [("-o", "--baseline"), ("-o", "--save"),
                                           ("-o", "--input"), ("--save", "--input")])
def test_one_file_is_not_replaced_by_another(tmp_path, writer, other):
    compare(*QUICK, "--save", tmp_path / "kept", "true")
    before = (tmp_path / "kept").read_text()
    (tmp_path / "link").symlink_to("kept")
    assert "would replace" in compare(*QUICK, writer, "link", other, tmp_path / "kept", "true",
                                      cwd=tmp_path, status=125).stderr
    assert (tmp_path / "kept").read_text() == before


@pytest.mark.parametrize("arguments, names", [
    (["-L", "n", "1,2", "true {n}", "echo"], ["echo (n = 1)", "true 2", "echo (n = 2)"]),
    (["-L", "a", "x,y\\,z", "-L", "b", "1,2", "true {a}{b} {c}"],
     ["true y,z1 {c}", "true x2 {c}", "true y,z2 {c}"]),
    (["-P", "n", "-1", "1", "true {n}"], ["true 0", "true 1"]),
    (["--parameter-scan", "n", "0.3", "0.7", "-D", "0.2", "true {n}"], ["true 0.5", "true 0.7"]),
    (["-n", "old", "-n", "new", "true", "true"], ["new"]),
    (["-n", "level {n}", "-L", "n", "1,9", "true {n}"], ["level 9"]),
])
def test_parameters_and_names(arguments, names):
    assert [row["command"] for row in changes(*QUICK, *arguments)] == names


def test_a_baseline_is_matched_by_name(tmp_path):
    compare(*QUICK, "--save", tmp_path / "b", "-n", "x", "-n", "y", pages(1000), pages(2000))
    row, = changes("-r", 2, "--baseline", tmp_path / "b", "-n", "y", pages(2100))
    assert row["change"] == pytest.approx(100, abs=5)


def test_a_run_over_the_time_limit_is_an_error():
    assert "0.05 s" in compare("--timeout", "50ms", "sleep 600", status=125).stderr
    assert changes(*QUICK, "--timeout", "1m", "true")[0]["runs"] == 2


def test_the_time_limit_ends_what_the_run_started_and_not_a_hooks_server(tmp_path):
    def alive(name):
        return os.path.exists(f"/proc/{(tmp_path / name).read_text().strip()}/cwd")

    tidy = "trap 'sleep 0.1; touch tidied; exit' TERM; sleep 600 & wait"
    stubborn = "trap '' TERM; exec sleep 600"
    compare("--shell", "--timeout", "1s", f"({tidy}) & ({stubborn}) & echo $! > stubborn; wait",
            status=125, cwd=tmp_path)
    assert (tmp_path / "tidied").exists()
    eventually(lambda: not alive("stubborn"))

    compare("--shell", "--timeout", "1s", "--setup", "sleep 600 & echo $! > server",
            f"({stubborn}) & echo $! > child; wait", status=125, cwd=tmp_path)
    assert alive("server")
    os.kill(int((tmp_path / "server").read_text()), signal.SIGKILL)
    eventually(lambda: not alive("child"))


def test_the_time_limit_ends_a_run_that_is_still_forking(tmp_path):
    compare("--shell", "--timeout", 50, "trap '' TERM; while :; do sleep 600 & sleep 0.002; done",
            status=125, cwd=tmp_path)

    def is_there(link):
        with contextlib.suppress(OSError):
            return link.readlink() == tmp_path

    eventually(lambda: not any(map(is_there, Path("/proc").glob("[0-9]*/cwd"))), timeout=5)


def test_csv_has_the_fields_of_json(tmp_path):
    arguments = (*QUICK, "-n", "old", "-n", 'a,"b"', pages(1000), pages(2000))
    assert compare("--csv", "-o", tmp_path / "out", *arguments).stdout == ""
    line, = csv.DictReader(io.StringIO((tmp_path / "out").read_text()))
    row, = changes(*arguments)
    assert set(row) <= set(line)
    assert (line["command"], line["verdict"], line["above"]) == ('a,"b"', "more", "")
    assert float(line["change"]) == pytest.approx(1000, abs=5)


@pytest.mark.parametrize("arguments, message", [
    (["-n", "one", "true", "true"], "once for each"),
    (["--prepare", "a", "--prepare", "b", "true", "true", "true"], "once, or once for each"),
    (["--prepare", "sync; true", "true"], "add --shell"),
    (["-L", "n"], "its values"),
    (["-P", "n", "9", "1", "true"], "a lowest and a highest"),
    (["-P", "n", "1", "1000000000", "true"], "at most 64"),
    (["-D", "2", "true"], "--parameter-scan"),
    (["--input", "/nonexistent", "true"], "cannot read"),
    (["-o", "/nonexistent/report", "true"], "cannot save"),
    (["-o", "/tmp/new-report", "--save", "/tmp/./new-report", "true"], "would replace"),
    (["--timeout", "soon", "true"], "such as 90s"),
    (["--jobs", "2", "true"], "only simulated"),
])
def test_a_mistake_is_named(arguments, message):
    assert message in compare(*arguments, status=125).stderr


@pytest.mark.parametrize("scan, values", [
    (("-0.9", "0.3", "-D", "0.3"), ["-0.9", "-0.6", "-0.3", "0.0", "0.3"]),
    (("-0", "1"), ["0", "1"]),
    (("100000000.4", "100000000.6", "-D", "0.1"), ["100000000.4", "100000000.5", "100000000.6"]),
])
def test_a_scan_gives_the_decimal_numbers(tmp_path, scan, values):
    assert set(logged(tmp_path, "-P", "n", *scan, say("{n}"))) == set(values)


@pytest.mark.parametrize("hook", ["--setup", "--prepare"])
def test_a_hook_may_make_the_input(tmp_path, hook):
    assert logged(tmp_path, hook, "sh -c 'echo made >in'", "--input", "in",
                  "sh -c 'cat >>log'") == ["made", "made"]
    for making, message in ("true", "cannot read other"), ("mkfifo other", "read anew"):
        assert message in compare(*QUICK, hook, making, "--input", "other", "cat", cwd=tmp_path,
                                  status=125).stderr
