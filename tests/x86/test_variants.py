"""The BPF programs for patterns of cgroups and for named threads, on older verifiers."""

import pytest

from tests.support.variants import PATTERNS, THREAD, check_variants
from tests.x86.machines import Script

SCRIPTS = {machine: Script(machine, {"patterns": PATTERNS, "thread": THREAD})
           for machine in ("two spr", "two spr on 6.1")}


@pytest.mark.parametrize("machine", SCRIPTS)
def test_they_load_and_count(machine):
    check_variants(SCRIPTS[machine]["patterns"], SCRIPTS[machine]["thread"])
