"""What the firmware drivers cost: bytes of code, and instructions to read a count."""

import re
import tempfile
from collections.abc import Iterator

from bench.harness import Figure
from tests.firmware.images import AARCH64, HS38, SOURCES, boot, freestanding
from tests.lab import builds, cache
from tests.support.product import TOP


def size(compiler: list[str], chip: str) -> int:
    """Code, names and libgcc's helpers, when every call that the chip offers is used."""
    calls = set(re.findall(r"^\w.*\b(pmustat_hw_\w+)\(", (TOP / "include/pmustat/hw.h").read_text(),
                           re.MULTILINE))
    with tempfile.NamedTemporaryFile() as image:
        cache.run(*freestanding(compiler), "-Os", "-ffunction-sections", "-fdata-sections",
                  "-fno-pie", "-fno-unwind-tables", "-fno-asynchronous-unwind-tables", "-nostdlib",
                  "-static", f"-Wl,--gc-sections,--build-id=none,--entry=pmustat_hw_probe_{chip}",
                  *(f"-Wl,--undefined={call}" for call in calls), *SOURCES, "-lgcc",
                  "-o", image.name)
        return int(cache.run("size", image.name).splitlines()[1].split()[3])


def read_costs(cpu: str, **variables: object) -> dict[str, int]:
    output = boot(cpu, MAIN=TOP / "bench/firmware_read.c", **variables)
    return {label: int(cost) for label, cost in map(str.split, output.splitlines())}


def run() -> Iterator[Figure]:
    yield Figure("core and Armv8 driver at -Os", size(AARCH64, "armv8"), "B", at_most=8192)
    yield Figure("core and ARC driver at -Os", size(HS38, "arc"), "B", at_most=8192)

    costs = (read_costs("max") | read_costs("cortex-a53")
             | read_costs("cortex-a53", QEMU=builds.patched_qemu()))
    for label, name, most in (("cycles", "the cycle counter", 30),
                              ("native", "a native 64-bit counter", 30),
                              ("interrupt", "a counter widened in software", 30),
                              ("chained", "a chained pair", 60)):
        yield Figure(f"read {name}", costs[label], "instr", "bare isb; mrs", costs["bare"],
                     at_most=most)
