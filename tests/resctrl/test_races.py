"""The occupancy core and the x86 driver with concurrent readers, under ThreadSanitizer."""

import subprocess

from tests.lab.cache import run
from tests.support.product import TOP


def test_no_data_race(tmp_path):
    sources = [*TOP.glob("core/*.c"), TOP / "drivers/rdt.c",
               *(TOP / "tests/unit/occupancy" / name for name in ("threads.c", "rig.c"))]
    run("gcc", "-O1", "-g", "-fsanitize=thread", f"-I{TOP}/include", *sources, "-lcmocka",
        "-o", tmp_path / "threads")
    # This sanitizer's fixed memory map clashes with the address randomisation of newer kernels.
    done = subprocess.run(["setarch", "-R", tmp_path / "threads"], capture_output=True, text=True)
    assert done.returncode == 0 and "[  PASSED  ] 1 test" in done.stderr, done.stderr
