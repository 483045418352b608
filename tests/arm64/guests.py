"""The guest that the arm64 tests and the benchmark of direct reads share."""

import functools
from pathlib import Path

from tests.lab import cross
from tests.lab.cache import run
from tests.lab.guest import Guest
from tests.support.product import TOP


@functools.cache
def _self_count() -> Path:
    build = cross.build("arm64")
    run(*cross.compiler("arm64"), "-O2", f"-I{TOP}/include", TOP / "tests/arm64/self-count.c",
        build / "lib/libpmustat.a", "-o", build / "self-count")
    return build / "self-count"


def counting_guest() -> Guest:
    """A guest with the product, the workloads and self-count."""
    return Guest("arm64").add_product().add_program(_self_count())
