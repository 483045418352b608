"""Markers count a region's instructions, through the kernel and directly."""

import pytest

from tests.lab.guest import EXACT_COUNTS, Guest
from tests.markers.guest import check_loops, loops, marked

STEPS = {f"{how} {direct}": f"sysctl -qw kernel.perf_user_access={direct}; "
                            + loops("instructions:u,cycles:u", how)
         for how in ("repeat=10", "forks=10") for direct in (0, 1)}


@pytest.fixture(scope="module")
def steps():
    return Guest("arm64").add_product().add_program(marked("arm64")).boot(STEPS,
                                                                          options=EXACT_COUNTS)


@pytest.mark.parametrize("name", STEPS)
def test_instructions_are_exact(steps, name):
    check_loops(steps[name], "instructions:u", 300)
