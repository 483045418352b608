"""Instructions by program, on an emulated PMU that counts them exactly."""

from tests.lab.guest import EXACT_COUNTS, Guest
from tests.support.building import STEPS, check_exact, check_sampled


def test_rows_are_exact_and_add_up():
    steps = Guest("arm64").add_product().boot(STEPS, options=EXACT_COUNTS)
    check_exact(steps)
    check_sampled(steps, cpus=1)
