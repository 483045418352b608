"""The quick suites on the oldest glibc that pmustat supports, and on musl."""

import os
import re
import subprocess
import sys

import pytest

from tests.lab.cache import run
from tests.portable import libcs
from tests.support.product import TOP


@pytest.mark.parametrize("make, library", [(libcs.old_glibc, r"/libc-2\.28\.so"),
                                           (libcs.musl, "musl/libc.so")], ids=["glibc", "musl"])
def test_the_quick_suites_pass(make, library, tmp_path):
    build = make()
    assert re.search(library, run(build / "pmustat", "sh", "-c", "cat /proc/$PPID/maps"))
    done = subprocess.run([sys.executable, "-m", "pytest", "-p", "tests.portable.absent",
                           f"--basetemp={tmp_path}/tmp", "tests/unit", "tests/cli"],
                          cwd=TOP, env=os.environ | {"PMUSTAT_BUILD": str(build)},
                          capture_output=True, text=True)
    print(done.stdout[-12000:], done.stderr)
    assert done.returncode == 0
    passed, skipped = map(int, re.search(r"(\d+) passed, 0 failed, (\d+)", done.stdout).groups())
    assert skipped < passed / 10
