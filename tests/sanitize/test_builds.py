"""The product under clang's sanitizers, and with every optional feature off."""

import os
import re
import subprocess
import sys

import pytest

from tests.lab import variants
from tests.lab.cache import run
from tests.support.product import TOP, stat


@pytest.mark.parametrize("suite", ["unit", "cli"])
def test_suite_passes_under_sanitizers(suite, tmp_path):
    # Reports go to files, or a test that expects the command to fail would hide them.
    options = f"log_path={tmp_path}/report:print_stacktrace=1"
    environment = {"PMUSTAT_BUILD": str(variants.sanitized()), "ASAN_OPTIONS": options,
                   "UBSAN_OPTIONS": options}
    done = subprocess.run([sys.executable, "-m", "pytest", "-m", "not plain_build",
                           f"--basetemp={tmp_path}/tmp", f"tests/{suite}"],
                          cwd=TOP, env=os.environ | environment, capture_output=True, text=True)
    reports = "".join(path.read_text(errors="replace") for path in tmp_path.glob("report.*"))
    if reports or done.returncode != 0:
        pytest.fail(f"{reports[:8000]}\n{done.stdout[-8000:]}{done.stderr}", pytrace=False)


@pytest.fixture(scope="module")
def minimal():
    return variants.built(variants.configured("minimal", "-Dauto_features=disabled",
                                              "-Doptimization=0"))


def test_minimal_build_counts(minimal):
    [faults] = stat("-e", "page-faults", "true", program=minimal / "pmustat")
    assert faults["status"] == "exact" and faults["count"] > 0


def test_minimal_library_needs_only_libc(minimal):
    library = next(minimal.glob("**/libpmustat.so"))
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "-dW", library))
    assert [name for name in needed if not name.startswith("ld-")] == ["libc.so.6"]
