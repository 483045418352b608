"""self-count, which counts its own instructions through the library, built for a guest."""

import functools
from pathlib import Path

from tests.lab import cross
from tests.lab.cache import run
from tests.support.product import TOP


@functools.cache
def self_count(arch: str) -> Path:
    build = cross.build(arch)
    run(*cross.compiler(arch), "-O2", f"-I{TOP}/include", TOP / "tests/lab/self-count.c",
        build / "lib/libpmustat.a", "-o", build / "self-count")
    return build / "self-count"
