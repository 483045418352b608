"""-C: top counts on some CPUs only."""

import os
import re


def test_only_the_listed_cpus_have_rows(top, terminal):
    cpu = max(os.sched_getaffinity(0))
    terminal.start("-G", top, "-C", cpu)
    terminal.until(f"1 cgroup .* on CPUs {cpu}$")
    terminal.press("c")
    assert re.findall(r"^CPU(\d+)", terminal.until(r"^CPU\d"), re.MULTILINE) == [str(cpu)]
