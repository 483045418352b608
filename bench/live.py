"""What `serve` and `top` cost on many cgroups."""

import contextlib
import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from collections.abc import Iterator
from pathlib import Path

from bench.cgroup import BPF, EVENTS, Tree, cpu_ms, interval_ms, stir
from bench.harness import Figure, paired
from tests.support import cgroups
from tests.support.exporter import Exporter, serving
from tests.support.product import PMUSTAT

PACE_MS = 20  # between scrapes, as between perf's intervals
ROUNDS = 40


def peak_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


@contextlib.contextmanager
def node(count: int) -> Iterator[cgroups.Cgroup]:
    """COUNT cgroups, with the long names of pods and their containers."""
    with cgroups.scratch() as top:
        for number in range(count - 1):
            uid = f"{number // 4:08x}_7d1e_4b69_a2c4_5e6f708192a3"
            pod = top / f"kubepods-burstable-pod{uid}.slice"
            (pod / f"cri-containerd-{number:064x}.scope" if number % 4 else pod).make()
        yield top


def scrape_ms(exporter: Exporter) -> float:
    before = cpu_ms(exporter.process.pid)
    for _ in range(ROUNDS):
        assert exporter.get("/metrics")[0].status == 200
        time.sleep(PACE_MS / 1000)
    return (cpu_ms(exporter.process.pid) - before) / ROUNDS


def perf_interval_ms(top: cgroups.Cgroup) -> float:
    members = [cgroups.Cgroup(Path(folder)) for folder, _, _ in os.walk(top.directory)]
    command = ["prlimit", "--nofile=4096", *Tree("", members).command(BPF)]
    return interval_ms([command], PACE_MS, ROUNDS)[0]


def top_percent(top: cgroups.Cgroup, seconds: int = 6) -> float:
    """Of one core, with its defaults on a large terminal."""
    def drain(duration: float) -> None:
        end = time.monotonic() + duration
        while (left := end - time.monotonic()) > 0:
            if select.select([ours], [], [], left)[0]:
                os.read(ours, 1 << 16)

    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
    with subprocess.Popen([PMUSTAT, "top", "-G", top.name], stdin=theirs, stdout=theirs,
                          env=os.environ | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}) as ui:
        drain(3)
        before = cpu_ms(ui.pid)
        drain(seconds)
        used_ms = cpu_ms(ui.pid) - before
        os.write(ours, b"q")
        drain(0.5)
    os.close(ours)
    os.close(theirs)
    assert ui.returncode == 0
    return used_ms / seconds / 10


def run() -> Iterator[Figure]:
    with node(1000) as top:
        with serving("-e", EVENTS, "-G", top) as exporter:
            stir(top)
            ours, theirs = paired(lambda: scrape_ms(exporter), lambda: perf_interval_ms(top),
                                  runs=3, warm_up=0)
            assert len(exporter.scrape().select("pmustat_cgroup_page_faults_total")) == 1000
            yield Figure("serve: CPU per scrape, 1,000 cgroups", ours, "ms", BPF,
                         theirs, times_less=3)
            yield Figure("serve: peak memory", peak_mb(exporter.process.pid), "MB", at_most=20)
        yield Figure("top: share of a core, 1,000 cgroups", top_percent(top), "%", at_most=0.5)

    with node(1000) as top, node(10000) as big, serving("-e", EVENTS, "-G", top) as few, \
            serving("-e", EVENTS, "-G", big, "--max-cgroups", 10000) as many:
        stir(top)
        stir(big)
        large, small = paired(lambda: scrape_ms(many), lambda: scrape_ms(few), runs=3)
        yield Figure("serve: CPU per scrape, 10,000 cgroups", large, "ms", "1,000 cgroups", small,
                     within=12)
        yield Figure("serve: peak memory, 10,000 cgroups", peak_mb(many.process.pid), "MB",
                     "1,000 cgroups", peak_mb(few.process.pid), within=12)
