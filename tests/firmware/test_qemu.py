"""The Armv8 driver on QEMU, where -icount makes every count exact."""

import re

import pytest

from tests.firmware.images import EXAMPLE, boot, run_on_models
from tests.lab import builds
from tests.support.product import TOP

HERE = TOP / "tests/firmware"


def qemu(patched):
    return builds.patched_qemu() if patched else "qemu-system-aarch64"


@pytest.mark.parametrize("cpu, patched, heading, method, caps", [
    ("cortex-a53", False, "PMUv3: 6 counters of 32 bits, no chaining", "interrupt", None),
    ("neoverse-n1", False, "PMUv3p1: 6 counters of 32 bits, no chaining", "interrupt", None),
    ("max", False, "PMUv3p5: 6 counters of 64 bits, no chaining", "native", None),
    ("cortex-a53", True, "PMUv3: 6 counters of 32 bits, chaining", "chained", None),
    ("max,x-pmmir=0x60208", True, "PMUv3p5: 6 counters of 64 bits, no chaining", "native",
     (8, 2, 32)),
], ids=["a53", "n1", "max", "a53-chained", "max-pmmir"])
def test_the_example_counts_exactly(cpu, patched, heading, method, caps):
    lines = boot(cpu, QEMU=qemu(patched)).splitlines()
    slots, bus_slots, bus_width = caps or ["unknown"] * 3
    assert lines[:4] == [heading, f"slots: {slots}", f"bus_slots: {bus_slots}",
                         f"bus_width: {bus_width}"]
    assert {"event 0x8 inst_retired", "event 0x11 cpu_cycles"} <= set(lines)
    assert lines[-6:] == [line for length in (2000, 10_000_000_000) for line in (
        f"a loop of {length} instructions:", f"  {length} instructions ({method})",
        f"  {length} cycles (native)")]


def test_the_example_says_when_there_is_no_pmu():
    with pytest.raises(RuntimeError, match="probe: this CPU has no counters"):
        boot("cortex-a53,pmu=off")


def test_the_manual_shows_what_the_example_prints():
    shown = re.search(r"\$ make -sC examples/firmware run CPU=(\S+)\n(.*?)```",
                      (TOP / "docs/firmware.md").read_text(), re.DOTALL)
    assert boot(shown[1]) == shown[2]


@pytest.mark.parametrize("machine, level, counted", [
    ("virt", "EL1", "kernel"), ("virt,virtualization=on", "EL2", "hypervisor"),
    ("virt,secure=on", "EL3", "kernel")])
def test_each_level_has_its_filter(machine, level, counted):
    lines = boot("cortex-a53", MACHINE=machine, MAIN=HERE / "levels.c").splitlines()
    counts = {name: int(count) for at, name, count in map(str.split, lines) if at == level}
    # Starting and stopping add a few instructions to the loop's 1,000.
    assert 1000 <= counts.pop(counted) <= 1040
    assert list(counts.values()) == [0, 0]


# A chip is PMUVer, the number of counters and PMCEID0.
@pytest.mark.parametrize("cpu, patched, chip, wide", [
    ("cortex-a53", False, "1,6,0x20101", None),
    ("cortex-a53", True, "1,6,0x40020101", "chained"),
    ("max", False, "6,6,0x20101", "native"),
], ids=["software", "chained", "native"])
def test_the_model_and_qemu_tell_the_same_story(cpu, patched, chip, wide):
    story = boot(cpu, QEMU=qemu(patched), MAIN=HERE / "scenario.c")
    assert story == run_on_models(f"-DCHIP={chip}", HERE / "scenario.c", HERE / "model_board.c",
                                  EXAMPLE / "print.c")
    assert re.findall(r"/\d+: (\d+) (\w+)", story) == [
        ("9000000123", method) for software in ("polled", "interrupt")
        for method in (software, wide or software, software, wide or "native")]
    assert story.count("leaves out the loop") == 2
