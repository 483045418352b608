"""What reading counters directly costs, in instructions counted by an emulated Cortex-A57."""

import json
from collections.abc import Iterator

from bench.harness import Figure
from tests.arm64.guests import counting_guest
from tests.lab.guest import EXACT_COUNTS


def run() -> Iterator[Figure]:
    steps = counting_guest().boot({
        f"{events} {allowed}": f"sysctl -qw kernel.perf_user_access={allowed}; "
                               f"self-count {','.join(['instructions'] * events)} 1000"
        for events in (1, 4) for allowed in (0, 1)}, options=EXACT_COUNTS)
    cost = {name: json.loads(step.ok().stdout.split()[0])["read"] for name, step in steps.items()}
    yield Figure("read one event", cost["1 1"], "instr", "through read()", cost["1 0"], at_most=60)
    yield Figure("read four events", cost["4 1"], "instr", "through read()", cost["4 0"])
