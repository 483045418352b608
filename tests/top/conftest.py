"""A terminal to run top in: tmux, with a server of the test's own."""

import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.fixtures import top  # noqa: F401
from tests.support.product import PMUSTAT
from tests.support.waiting import eventually


class Terminal:
    def __init__(self, folder):
        self.folder = Path(folder)

    def tmux(self, *arguments):
        return subprocess.run(
            ["tmux", "-u", "-f", os.devnull, "-S", self.folder / "socket", *map(str, arguments)],
            check=True, capture_output=True, text=True,
            env=os.environ | {"LC_ALL": "C.UTF-8"}).stdout

    def start(self, *arguments, environment="LC_ALL=C.UTF-8", size=(120, 24)):
        """Run top in a shell that records the terminal's modes around it, and how it ended."""
        command = shlex.join([str(PMUSTAT), "top", "-I", "100", *map(str, arguments)])
        (self.folder / "script").write_text(
            "ulimit -c 0; trap : INT QUIT; unset NO_COLOR; echo earlier output; stty -g >before\n"
            f"""env {environment} sh -c 'echo $$ >pid; exec "$@"' sh {command}\n"""
            "status=$?; stty -g >after; echo ended with $status; exec cat\n")
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "-c", self.folder,
                  "sh", "script")

    def pid(self):
        return int((self.folder / "pid").read_text())

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def screen(self, styled=False):
        return self.tmux("capture-pane", "-p", *(["-e"] if styled else []))

    def until(self, condition, styled=False):
        """The first screen that meets CONDITION, a function or a regular expression."""
        def attempt():
            screen = self.screen(styled)
            met = (re.search(condition, screen, re.MULTILINE) if isinstance(condition, str)
                   else condition(screen))
            return met and screen

        return eventually(attempt, self.screen)

    def until_listed(self, *names):
        """Wait for the rows below the first to be these, in this order."""
        self.until(lambda screen: re.findall(r"^[│ ]*[├└]─[─▾▸] (\S+)", screen, re.MULTILINE)
                   == list(names))

    def until_selected(self, cgroup):
        self.until(f"^{re.escape(str(cgroup))}$")

    def assert_restored(self, status):
        assert "earlier output" in self.until(f"ended with {status}$")
        assert (self.folder / "before").read_text() == (self.folder / "after").read_text()
        flags = "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}"
        assert self.tmux("display-message", "-p", flags) == "0 1 0\n"


@pytest.fixture
def terminal(top):  # noqa: F811
    # Not under pytest's folder, whose paths can be too long for a socket.
    with tempfile.TemporaryDirectory() as folder:
        made = Terminal(folder)
        yield made
        made.tmux("kill-server")


@pytest.fixture
def spin(top):  # noqa: F811
    """spin(cgroup) keeps one CPU busy there, and returns the process."""
    spinners = []

    def start(cgroup):
        cpu = max(os.sched_getaffinity(0))
        spinners.append(subprocess.Popen(
            ["taskset", "-c", str(cpu), *cgroup.command("sh", "-c", "while :; do :; done")]))
        return spinners[-1]

    yield start
    for spinner in spinners:
        spinner.kill()
        spinner.wait()
