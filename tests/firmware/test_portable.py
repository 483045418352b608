"""The unit tests of the core and the drivers, on a big-endian and on a 32-bit target."""

import functools
import json
from pathlib import Path

import pytest

from tests.lab import cross, debian
from tests.lab.cache import JOBS, run
from tests.support.product import BUILD

# Debian's name: the triplet, Meson's and QEMU's name, and the byte order.
TARGETS = {"s390x": ("s390x-linux-gnu", "s390x", "big"),
           "armhf": ("arm-linux-gnueabihf", "arm", "little")}


def is_freestanding(program):
    """Whether a unit test is built from the core and nothing of the Linux library."""
    inputs = run("ninja", "-C", BUILD, "-t", "inputs", program).split()
    return "core/libpmustat-core.a" in inputs and not any(
        path.startswith(("../lib/", "../cli/")) for path in inputs)


UNITS = json.loads((BUILD / "meson-info/intro-tests.json").read_text())
PROGRAMS = [program for program in (Path(unit["cmd"][0]).relative_to(BUILD) for unit in UNITS)
            if is_freestanding(program)]


@functools.cache
def built(arch):
    root = debian.unpacked(arch, "libcmocka-dev", "libc6-dev", dependencies=True)
    directory = cross.configured(arch, *TARGETS[arch], root, "-Dauto_features=disabled",
                                 "-Dtests=enabled")
    run("ninja", JOBS, "-C", directory, *PROGRAMS)
    return root, directory


def test_the_cores_own_tests_are_among_them():
    assert {"unit-core-count", "unit-hw-arc"} <= {program.name for program in PROGRAMS}


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)
@pytest.mark.parametrize("arch", TARGETS)
def test_passes(arch, program):
    root, directory = built(arch)
    output = run(f"qemu-{TARGETS[arch][1]}", "-L", root, directory / program, timeout=600)
    assert "[       OK ]" in output and "SKIPPED" not in output
