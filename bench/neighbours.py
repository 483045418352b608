"""What the waits, the preemptions and the names add to `serve`, and to a switch."""

import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench.cgroup import EVENTS, added_ns, stir, switch_ns
from bench.harness import Figure, compile_c, measure, paired
from bench.live import ROUNDS, peak_mb, scrape_ms
from tests.support import cgroups
from tests.support.cgroups import Cgroup
from tests.support.exporter import serving
from tests.support.hosts import Pod
from tests.support.product import PMUSTAT

NEW_EVENTS = "cpu_wait,cpu_throttled,memory_stall,io_stall,preemptions"
PODS, BUSY = 250, 50
WAKER = "while :; do read -rt 0.01; done"
REST_SECONDS = 1.2


def populate(top: Cgroup, host: Path) -> list[Cgroup]:
    """Pods with a sandbox and two named containers each. Returns the containers."""
    containers = []
    for number in range(PODS):
        pod = Pod(top, host, f"team-{number % 20}", f"service-{number}-7d9f8b6c5-4xq2n").announce()
        pod.cgroup_of("sandbox").make()
        containers += [pod.start("app"), pod.start("proxy")]
    return containers


@contextlib.contextmanager
def busy(members: list[Cgroup]) -> Iterator[None]:
    """Each runs between any two scrapes."""
    with contextlib.ExitStack() as stack:
        for member in members:
            process = stack.enter_context(
                subprocess.Popen(member.command("bash", "-c", WAKER), stdin=subprocess.PIPE))
            stack.callback(process.kill)
        yield


def reading_ms(top: Cgroup) -> float:
    program, folders = compile_c("pressure"), [folder for folder, _, _ in os.walk(top.directory)]
    many, none = (measure([program, rounds, *folders]).cpu_ms for rounds in (ROUNDS, 0))
    return (many - none) / ROUNDS


def run() -> Iterator[Figure]:
    with cgroups.scratch() as top, tempfile.TemporaryDirectory() as host:
        containers = populate(top, Path(host))
        with serving("-G", top, "--host-root", host) as exporter, busy(containers[::10][:BUSY]):
            stir(top)
            for _ in range(2):
                waits = exporter.scrape().select("pmustat_cgroup_cpu_wait_seconds_total")
                time.sleep(REST_SECONDS)
            assert len(waits) >= 4 * PODS
            ours, theirs = paired(lambda: scrape_ms(exporter), lambda: reading_ms(top), runs=3)
            yield Figure("serve's defaults: CPU per scrape, 1,000 cgroups, 50 busy", ours, "ms",
                         "reading four files for each", theirs, times_less=5)
            yield Figure("serve's defaults: peak memory", peak_mb(exporter.process.pid), "MB",
                         at_most=20)
        without, with_them = ([PMUSTAT, "stat", "-x,", "-e", events, "-G", top]
                              for events in (EVENTS, f"{EVENTS},{NEW_EVENTS}"))
        bare_ns, = paired(lambda: switch_ns(containers[-2:]), runs=5)
        ours, theirs = (bare_ns + each[0]
                        for each in added_ns([with_them, without], [containers[-2:]], runs=15))
        yield Figure("a switch, with waits and preemptions", ours, "ns", "without them",
                     theirs, within=1.05)
