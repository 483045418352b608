"""top as a guest in the user's terminal."""

import os
import re
import shlex
import signal
from pathlib import Path

import pytest

from tests.support.product import PMUSTAT, pmustat
from tests.support.waiting import eventually

COLOUR = r"\x1b\[(\d+;)*3[0-8][;m]"


def test_the_selection_survives_every_size(top, terminal):
    for number in range(30):
        (top / f"c{number}/{'long-name-' * 9}end").make()
    terminal.start("-G", top)
    terminal.until("─▾ c0 ")
    terminal.press("End", "Up")
    terminal.until_selected(top / "c29")
    for width, height in ((60, 11), (30, 6), (19, 3), (8, 1)):
        terminal.resize(width, height)
        terminal.until(r"\x1b\[(0;)?7m.*c29", styled=True)
    for width, height in ((2, 2), (1, 1), (300, 1), (1, 80)):
        terminal.resize(width, height)
        terminal.press("?", "x", ">", "<", "/", "Enter")
    terminal.resize(80, 24)
    terminal.until_selected(top / "c29")
    terminal.until("long-name-.*….*-end ")


def test_a_resize_is_drawn_without_waiting_for_a_refresh(top, terminal):
    terminal.start("-G", top, "-I", 3600000)
    terminal.until("1 cgroup ")
    terminal.resize(150, 40)
    terminal.until(lambda screen: screen.split("\n")[39].startswith("q quit"))


def test_a_column_that_does_not_fit_appears_when_sorted_by(top, terminal):
    terminal.start("-G", top, size=(30, 10))
    assert "FAULT/s" not in terminal.until("CPU%")
    terminal.press("<", "<")
    terminal.until("▼FAULT/s")


def test_names_cannot_steer_the_terminal(top, terminal):
    names = {"a\x1b]2;title\x07": r"a\x1b]2;title\x07", "b\x9b2J\r": r"b\xc2\x9b2J\x0d",
             os.fsdecode(b"c\xff"): r"c\xff", "d\u202eright": r"d\xe2\x80\xaeright",
             "e日本語": "e日本語", "f%n%s": "f%n%s"}
    for name in names:
        (top / name).make()
    terminal.start("-G", top)
    terminal.until_listed(*names.values())
    terminal.press("Down")
    terminal.until_selected(f"{top}/" + r"a\x1b]2;title\x07")
    assert terminal.tmux("display-message", "-p", "#{pane_title}") != "title\n"
    wide, narrow = (terminal.until(f"{name}.* 0\\.0").partition(name)[2].index("0.0")
                    for name in ("e日本語", "f%n%s"))
    assert wide + 7 == narrow + 5


@pytest.mark.parametrize("environment, options", [
    ("LC_ALL=C", []), ("LC_ALL=C TERM=vt100", []), ("LC_ALL=C.UTF-8", ["--ascii"])])
def test_plain_ascii(top, terminal, spin, environment, options):
    spin((top / "größe").make())
    terminal.start("-G", top, *options, environment=environment)
    assert terminal.until(r"`-- gr\\xc3\\xb6\\xc3\\x9fe .* [_.:=+*#-]{8}$").isascii()


@pytest.mark.parametrize("setting, coloured", [("NO_COLOR=", True), ("NO_COLOR=1", False)])
def test_no_color(top, terminal, setting, coloured):
    terminal.start("-G", top, environment=setting)
    screen = terminal.until(r"(?s)\x1b\[(\d+;)*7m.*quit", styled=True)
    assert bool(re.search(COLOUR, screen)) == coloured


@pytest.mark.parametrize("key, status", [("q", 0), ("C-c", 130), ("C-\\", 131)])
def test_the_terminal_is_restored_after_a_key(top, terminal, key, status):
    terminal.start("-G", top)
    terminal.until("1 cgroup ")
    terminal.press(key)
    terminal.assert_restored(status)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGUSR1", "SIGABRT", "SIGSEGV"])
def test_the_terminal_is_restored_after_a_signal(top, terminal, name):
    terminal.start("-G", top, environment="--default-signal")
    terminal.until("1 cgroup ")
    os.kill(terminal.pid(), signal.Signals[name])
    terminal.assert_restored(128 + signal.Signals[name])


def test_suspending_gives_the_terminal_back_until_it_is_resumed(top, terminal):
    terminal.tmux("new-session", "-d", "bash", "--norc", "+o", "history")
    terminal.press(shlex.join([str(PMUSTAT), "top", "-G", top.name]), "Enter")
    terminal.until("1 cgroup ")
    terminal.press("C-z")
    assert "CGROUP" not in terminal.until("Stopped")
    (top / "meanwhile").make()
    terminal.press("fg", "Enter")
    terminal.until("meanwhile")
    terminal.press("?")
    terminal.until("an estimate")


def test_it_ends_when_its_terminal_goes_away_though_hangups_are_ignored(top, terminal):
    def ended():
        try:
            return ") Z " in Path(f"/proc/{terminal.pid()}/stat").read_text()
        except OSError:
            return True

    terminal.start("-G", top, environment="--ignore-signal=HUP")
    terminal.until("1 cgroup ")
    terminal.tmux("respawn-pane", "-k", "cat")
    eventually(ended)


@pytest.mark.parametrize("environment, options, complaint", [
    ("TERM=dumb", [], "set TERM"), ("TERM=no-such", [], "set TERM"),
    ("", ["-G", "no-such-cgroup"], "no-such-cgroup"),
    ("", ["-e", "no-such-event"], "no-such-event")])
def test_a_failure_to_start_is_explained(top, terminal, environment, options, complaint):
    terminal.start("-G", top, *options, environment=environment)
    terminal.until(complaint)
    terminal.assert_restored(125)


def test_without_a_terminal_it_points_to_stat():
    assert "pmustat stat -G" in pmustat("top", status=125).stderr
    assert "--ascii" in pmustat("top", "--help").stdout
