"""Markers count a region's instructions with rdpmc."""

import pytest

from tests.lab import x86
from tests.markers.guest import check_loops, loops, marked
from tests.x86.truth import objects

MANY = ",".join(f"r{code:x}:u" for code in range(0x1a1, 0x1ad))


@pytest.fixture(scope="module", params=["skx", "adl"])
def steps(request):
    return x86.boot(request.param, {
        "one": loops("instructions:u"),
        "threads": loops("instructions:u,cycles:u,page-faults", "threads=10"),
        "forks": loops("instructions:u", "forks=10"),
        "metric": "taskset 1 pmustat --regions --json -M ipc:u marked +a loop=5000000 -a",
        "shared": f"taskset 1 pmustat --regions --json -e instructions:u,{MANY} "
                  "marked repeat=2000 +a loop=50000 -a",
        "passes": f"taskset 1 pmustat --regions --json --passes -e instructions:u,{MANY} "
                  "marked +a loop=500000 -a",
    }, files=x86.guest().add_program(marked("amd64"))), request.param


@pytest.mark.parametrize("name", ["one", "threads", "forks"])
def test_instructions_are_exact(steps, name):
    """A read after a context switch takes longer, and a hybrid CPU is read through the kernel."""
    check_loops(steps[0][name], "instructions:u", 3000 if steps[1] == "adl" else 300)


def test_a_metric(steps):
    row = next(row for row in objects(steps[0]["metric"]) if row.get("value"))
    assert row["value"] == pytest.approx(0.5, rel=0.01) and row["region"] == "a"


def test_shared_counters_give_estimates(steps):
    rows = objects(steps[0]["shared"])
    assert "scaled" in {row["status"] for row in rows} <= {"exact", "scaled"}
    assert rows[0]["count"] == pytest.approx(200_000_000, rel=0.15)


def test_passes_are_exact(steps):
    rows = objects(steps[0]["passes"])
    assert {(row["status"], row["calls"]) for row in rows} == {("exact", 1)}
    assert rows[0]["count"] == pytest.approx(1_000_000, rel=0.01)
