"""top on a terminal that takes no output, as after Ctrl-S or over a dead connection."""

import os
import signal
import subprocess
import termios
from pathlib import Path

from tests.support.product import PMUSTAT
from tests.support.waiting import eventually


def test_sigterm_ends_it_and_the_modes_are_restored(top):
    master, slave = os.openpty()
    modes = termios.tcgetattr(slave)
    with subprocess.Popen([PMUSTAT, "top", "-G", str(top), "-I", "10"], stdin=slave, stdout=slave,
                          env=os.environ | {"TERM": "xterm"}) as process:
        try:
            shown = b""
            while b"CGROUP" not in shown:
                shown += os.read(master, 65536)
            termios.tcflow(slave, termios.TCOOFF)
            os.write(master, b"?")
            eventually(lambda: "wait_woken" in Path(f"/proc/{process.pid}/wchan").read_text())
            process.terminate()
            assert process.wait(60) == 128 + signal.SIGTERM
            assert termios.tcgetattr(slave) == modes
        finally:
            process.kill()
            os.close(master)
            os.close(slave)
