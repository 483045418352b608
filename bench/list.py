"""`list` on this machine, and on made-up servers with many PMUs."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Figure, mount_tracefs_privately, paired_commands
from tests.lab import builds
from tests.support.product import PMUSTAT

INSTANCES = 30
EVENTS = 12


def _write_server(root: Path, pmus: int) -> None:
    files = {"system/cpu/online": "0-63", "system/cpu/possible": "0-63"}
    for index in range(pmus):
        kind, instance = divmod(index, INSTANCES)
        pmu = f"../bus/event_source/devices/uncore_box{kind}x_{instance}"
        files |= {f"{pmu}/type": str(20 + index), f"{pmu}/cpumask": "0,32",
                  f"{pmu}/format/event": "config:0-7", f"{pmu}/format/umask": "config:8-15"}
        files |= {f"{pmu}/events/box{kind}_event{event}": f"event={event},umask=1"
                  for event in range(EVENTS)}
    for name, text in files.items():
        path = (root / "sys/devices" / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")


def run() -> Iterator[Figure]:
    mount_tracefs_privately()
    ours, perf = paired_commands([PMUSTAT, "list"], [builds.perf(), "list"], runs=51)
    yield Figure("list", ours.wall_ms, "ms", "perf 6.12", perf.wall_ms, times_less=3)

    for pmus in 300, 3000:
        with tempfile.TemporaryDirectory() as root:
            _write_server(Path(root), pmus)
            ours, perf = paired_commands(
                [PMUSTAT, "list", "--sysroot", root], [builds.perf(), "list", "pmu"], runs=11,
                env=os.environ | {"SYSFS_PATH": f"{root}/sys"})
        yield Figure(f"list, {pmus:,} PMUs", ours.wall_ms, "ms", "perf 6.12", perf.wall_ms)
