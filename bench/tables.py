"""Vendors' event names on a made-up Emerald Rapids server, from the index."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Figure, measure, paired_commands
from tests.lab import builds
from tests.support.product import PMUSTAT
from tests.tables import machines, oracle

BOXES = 8  # of each uncore unit; a real socket has from 1 to 64


def run() -> Iterator[Figure]:
    model = machines.models(oracle.tables())["x86/emeraldrapids"]
    with tempfile.TemporaryDirectory() as scratch:
        root, index = model.machine(Path(scratch, "machine"), BOXES), Path(scratch, "index")
        imported = measure([PMUSTAT, "tables", "import", oracle.tables(), "-o", index])
        machine = ["--sysroot", root, "--cpuid", model.cpuid]
        environment = os.environ | {"SYSFS_PATH": f"{root}/sys", "PERF_CPUID": model.cpuid,
                                    "PMUSTAT_TABLES": str(index)}
        for name in ("FRONTEND_RETIRED.L2_MISS", "UNC_M_CAS_COUNT.RD"):
            ours, theirs = paired_commands([PMUSTAT, "stat", "--plan", *machine, "-e", name],
                                           [builds.perf(), "stat", "-e", name, "true"],
                                           runs=50, env=environment)
            yield Figure(f"plan {name}", ours.wall_ms, "ms", "perf 6.12", theirs.wall_ms,
                         times_less=3)
        ours, theirs = paired_commands([PMUSTAT, "list", *machine], [builds.perf(), "list"],
                                       env=environment)
        yield Figure("list", ours.wall_ms, "ms", "perf 6.12", theirs.wall_ms, times_less=3)
        ours, theirs = paired_commands(
            [PMUSTAT, "list", *machine], [builds.perf(), "list"],
            env=environment | {"PMUSTAT_TABLES": "", "LIBPFM_FORCE_PMU": "spr"})
        yield Figure("list, from libpfm4", ours.wall_ms, "ms", "perf 6.12", theirs.wall_ms,
                     times_less=3)
        generic = [PMUSTAT, "stat", "--plan", *machine, "-e", "cycles"]
        ours, bare = paired_commands([*generic, "--tables", index], [*generic, "--tables", ""],
                                     runs=200)
        yield Figure("plan cycles, with an index", ours.wall_ms, "ms", "with none", bare.wall_ms,
                     within=1.1)
        yield Figure("import the folder", imported.wall_ms, "ms")
        yield Figure("size of the index", index.stat().st_size / 1e6, "MB")
