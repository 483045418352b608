"""What reading counters directly costs, in instructions counted by emulated CPUs."""

import json
from collections.abc import Iterator, Mapping

from bench.harness import Figure, compile_c
from tests.arm64.guests import counting_guest
from tests.lab import x86
from tests.lab.guest import EXACT_COUNTS, Step
from tests.lab.self_count import self_count

FOUR = "instructions,cycles,branches,branch-misses"


def costs(steps: Mapping[str, Step]) -> dict[str, int]:
    return {name: json.loads(step.ok().stdout.split()[0])["read"] for name, step in steps.items()}


def on_x86() -> Iterator[Figure]:
    files = x86.guest().add_program(self_count("amd64"))
    files.add_program(compile_c("papi_read", "-lpapi"))
    cost = costs(x86.boot("skx", {
        "one": "sysctl -qw kernel.nmi_watchdog=0; self-count instructions 1000",
        "four": f"self-count {FOUR} 1000",
        "papi": "sysctl -qw kernel.perf_event_paranoid=1; papi_read",
        "system call": "echo 0 > /sys/devices/cpu/rdpmc; self-count instructions 1000",
    }, files=files))
    yield Figure("x86: read one event", cost["one"], "instr", "through read()",
                 cost["system call"], at_most=60)
    yield Figure("x86: read four events", cost["four"], "instr", "PAPI", cost["papi"], times_less=2)


def on_arm64() -> Iterator[Figure]:
    cost = costs(counting_guest().boot({
        f"{events} {allowed}": f"sysctl -qw kernel.perf_user_access={allowed}; "
                               f"self-count {','.join(['instructions'] * events)} 1000"
        for events in (1, 4) for allowed in (0, 1)}, options=EXACT_COUNTS))
    yield Figure("arm64: read one event", cost["1 1"], "instr", "through read()", cost["1 0"],
                 at_most=60)
    yield Figure("arm64: read four events", cost["4 1"], "instr", "through read()", cost["4 0"])


def run() -> Iterator[Figure]:
    yield from on_x86()
    yield from on_arm64()
