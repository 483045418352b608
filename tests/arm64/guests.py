"""The guest that the arm64 tests and the benchmark of direct reads share."""

from tests.lab.guest import Guest
from tests.lab.self_count import self_count


def counting_guest() -> Guest:
    """A guest with the product, the workloads and self-count."""
    return Guest("arm64").add_product().add_program(self_count("arm64"))
