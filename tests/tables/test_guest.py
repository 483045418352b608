"""Names on a running Cortex-A57, which the tables and libpfm4 must each recognise unaided."""

import pytest

from tests.lab.guest import EXACT_COUNTS, Guest
from tests.support.product import json_lines

# L1D_CACHE_REFILL_RD, in Arm's list of recommended events.
READ_REFILLS = "0x42"


@pytest.fixture(scope="module")
def steps(index):
    return Guest("arm64").add_product().add_file("/var/cache/pmustat/tables.index", index).boot({
        "tables": "su nobody -c 'pmustat stat --plan --json -e l1d_cache_refill_rd' 2>&1",
        "libpfm": "PMUSTAT_TABLES= pmustat stat --plan --json -e L1D_READ_REFILL 2>&1",
        "count": "pmustat stat --json -e arm_ac57::INST_RETIRED:u,instructions:u true",
    }, options=EXACT_COUNTS)


@pytest.mark.parametrize("source", ["tables", "libpfm"])
def test_a_name_resolves_with_no_option(steps, source):
    [line] = json_lines(steps[source].ok().stdout)
    assert line["pmu"].startswith("armv8") and line["config"] == READ_REFILLS


def test_a_libpfm_name_counts_what_the_generic_one_does(steps):
    named, generic = json_lines(steps["count"].ok().stderr)[:2]
    assert named["status"] == "exact" and named["count"] == generic["count"] > 1000
