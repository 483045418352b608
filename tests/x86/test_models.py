"""The main job on each CPU model, against the true counts and beside perf."""

import pytest

from tests.lab import x86
from tests.x86.truth import RATES, STAT, assert_true, events, perf_rows

BASIC = "instructions:u,cycles:u,branches:u,branch-misses:u"


@pytest.fixture(scope="module", params=["spr", "zen4"])
def steps(request):
    return x86.boot(request.param, {
        "basic": f"taskset 1 {STAT} -e {BASIC} loop 1000000",
        "basic perf": f"taskset 1 perf stat -x';' -e {BASIC} loop 1000000",
        "vendor": "pmustat list --json '*ret*' | wc -l",
    })


def test_counts_are_true_and_the_same_as_perfs(steps):
    ours, theirs = events(steps["basic"]), perf_rows(steps["basic perf"])
    assert list(ours) == BASIC.split(",")
    for (name, row), (_, count, _) in zip(ours.items(), theirs, strict=True):
        assert_true(row, 1000000, RATES[name.removesuffix(":u")])
        assert row["count"] == pytest.approx(count, rel=0.005)


def test_vendor_events_are_known(steps):
    assert int(steps["vendor"].ok().stdout) > 20
