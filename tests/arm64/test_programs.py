"""Instructions by program, on an emulated PMU that counts them exactly."""

from tests.lab.guest import EXACT_COUNTS, Guest
from tests.support.building import STEPS, check_exact


def test_rows_are_exact_and_add_up():
    check_exact(Guest("arm64").add_product().boot(STEPS, options=EXACT_COUNTS))
