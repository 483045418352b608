"""Flags that need counters, on Alder Lake: CPU 0 is a big core and CPU 1 a small one."""

import pytest

from tests.x86.machines import Script
from tests.x86.truth import STAT, assert_true, events, raw_rate

N = 5_000_000
BOTH = f"sh -c 'loop {N}; exec taskset 2 loop {2 * N}'"
MANY = ",".join(f"cpu_core/event={event}/u" for event in range(0x10, 0x14))
SEND = "echo {} >/tmp/commands; read -r ack </tmp/acks"
PHASES = "; ".join([f"loop {8 * N}", SEND.format("enable"), f"loop {20 * N}",
                    SEND.format("disable"), f"loop {8 * N}"])
PAUSED = "-D -1 --control fifo:/tmp/commands,/tmp/acks"

steps = Script("adl", {
    "split": f"taskset 1 {STAT} --no-hybrid-merge --all-user -e instructions {BOTH}",
    "atom": f"taskset 1 {STAT} --cputype atom -e instructions:u {BOTH}",
    "unscaled": f"taskset 1 {STAT} --no-scale --counters 2 -e {MANY} loop {20 * N}",
    "fifos": "mkfifo /tmp/commands /tmp/acks",
    "paused": f"taskset 1 {STAT} {PAUSED} -e instructions:u sh -c '{PHASES}'",
    "paused and shared": f"taskset 1 {STAT} {PAUSED} --counters 2 -e {MANY} sh -c '{PHASES}'",
})


def counts(step):
    return {name: (row["count"], row["status"]) for name, row in events(step).items()}


def test_each_kind_of_core_has_its_own_count_unscaled():
    small = pytest.approx(4 * N, rel=0.03), "exact"
    assert counts(steps["split"]) == {
        "cpu_atom/instructions/": small,
        "cpu_core/instructions/": (pytest.approx(2 * N, rel=0.05), "exact")}
    assert counts(steps["atom"]) == {"cpu_atom/instructions:u/": small}


def test_no_scale_gives_what_was_counted_as_partial():
    for event, row in enumerate(events(steps["unscaled"]).values(), 0x10):
        whole = 40 * N * raw_rate(event, 0) / 1000
        assert row["status"] == "partial" and row["count"] == row["raw"] < 0.9 * whole
        assert row["count"] == pytest.approx(whole * row["pcnt-running"] / 100, rel=0.05)


def test_a_pause_is_neither_counted_nor_scaled_up():
    assert counts(steps["paused"]) == {"instructions:u": (pytest.approx(40 * N, rel=0.01), "exact")}
    for event, row in enumerate(events(steps["paused and shared"]).values(), 0x10):
        assert_true(row, 20 * N, raw_rate(event, 0), "scaled")
