"""What metrics add: to an interval over many cgroups, and to the start of a run."""

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Figure, compile_c, paired, paired_commands
from tests.lab import cache
from tests.support.product import PMUSTAT, TOP, write_tree

# On an early Neoverse N2, the four top-down formulas are the longest of the built-in ones.
TEN = "topdown,ipc,frequency,branch_miss_rate,cache_miss_rate,dtlb_miss_rate,bus_utilisation"
EVENTS = ("cpu_cycles br_mis_pred op_retired op_spec stall_slot stall_slot_frontend "
          "stall_slot_backend bus_access bus_cycles").split()


def neoverse(root: Path) -> Path:
    pmu = {"type": "8", "cpus": "0", "format/event": "config:0-15", "caps/slots": "5",
           "caps/bus_slots": "2",
           **{f"events/{name}": f"event={code + 1}" for code, name in enumerate(EVENTS)}}
    files = {f"sys/bus/event_source/devices/armv8_pmuv3/{name}": text for name, text in pmu.items()}
    files["sys/devices/system/cpu/online"] = "0"
    write_tree(root, files)  # type: ignore[no-untyped-call]
    return root


def run() -> Iterator[Figure]:
    program = compile_c("metrics", f"-I{TOP}/lib", library=True)
    with tempfile.TemporaryDirectory() as scratch:
        root = neoverse(Path(scratch))

        def milliseconds(rows: int, busy: int) -> float:
            return float(cache.run(program, root, TEN, rows, busy)) / 1000

        busy, idle, tenfold = paired(*(functools.partial(milliseconds, *case)
                                       for case in ((1000, 1), (1000, 0), (10000, 1))), runs=7)
    yield Figure("ten metrics for 1,000 busy cgroups", busy, "ms", at_most=1)
    yield Figure("ten metrics for 1,000 idle cgroups", idle, "ms", at_most=1)
    yield Figure("ten metrics for 10,000 busy cgroups", tenfold, "ms", at_most=10)

    metric, events = paired_commands(
        [PMUSTAT, "-M", "rate=page-faults/task-clock", "true"],
        [PMUSTAT, "-e", "page-faults,task-clock", "true"], runs=200)
    yield Figure("stat -M rate=page-faults/task-clock true", metric.wall_ms, "ms",
                 "its events alone", events.wall_ms)
