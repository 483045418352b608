"""Run each cmocka program that Meson knows."""

import json
import subprocess

import pytest

from tests.support.product import BUILD, TOP

PROGRAMS = json.loads((BUILD / "meson-info" / "intro-tests.json").read_text())


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program["name"])
def test_unit(program):
    done = subprocess.run(program["cmd"], capture_output=True, text=True, errors="replace",
                          timeout=120, cwd=TOP)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "[  PASSED  ]" in done.stderr and "SKIPPED" not in done.stdout + done.stderr
