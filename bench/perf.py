"""`perf stat` and `perf list` through a link named perf, against perf itself."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Figure, mount_tracefs_privately, paired_commands
from tests.lab import builds
from tests.support.product import PMUSTAT

CALLS = {"stat -e task-clock,page-faults true": 400, "stat true": 400, "list": 51,
         "list --json": 21}


def run() -> Iterator[Figure]:
    mount_tracefs_privately()
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "perf")
        link.symlink_to(PMUSTAT)
        for call, runs in CALLS.items():
            ours, perf = paired_commands([link, *call.split()], [builds.perf(), *call.split()],
                                         runs=runs, env={"PATH": "/usr/bin:/bin"})
            yield Figure(f"perf {call}", ours.wall_ms, "ms", "perf 6.12", perf.wall_ms,
                         times_less=3)
