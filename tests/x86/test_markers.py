"""Markers count a region's instructions with rdpmc."""

import pytest

from tests.markers.guest import check_loops, loops
from tests.x86.machines import Script
from tests.x86.truth import objects

MANY = ",".join(f"r{code:x}:u" for code in range(0x1a1, 0x1ad))
STEPS = {
    "one": loops("instructions:u"),
    "threads": loops("instructions:u,cycles:u,page-faults", "threads=10"),
    "forks": loops("instructions:u", "forks=10"),
    "metric": "taskset 1 pmustat --regions --json -M ipc:u marked +a loop=5000000 -a",
    "shared": f"taskset 1 pmustat --regions --json -e instructions:u,{MANY} "
              "marked repeat=200 +a loop=500000 -a",
    "passes": f"taskset 1 pmustat --regions --json --passes -e instructions:u,{MANY} "
              "marked +a loop=500000 -a",
}
SCRIPTS = {model: Script(model, STEPS) for model in ("skx", "adl")}


@pytest.fixture(params=SCRIPTS)
def steps(request):
    return SCRIPTS[request.param]


@pytest.mark.parametrize("name", ["one", "threads", "forks"])
def test_instructions_are_exact(steps, name):
    """A read after a context switch takes longer, and a hybrid CPU is read through the kernel."""
    check_loops(steps[name], "instructions:u", 3000 if steps.machine == "adl" else 300)


def test_a_metric(steps):
    row = next(row for row in objects(steps["metric"]) if row.get("value"))
    assert row["value"] == pytest.approx(0.5, rel=0.01) and row["region"] == "a"


def test_shared_counters_give_estimates(steps):
    rows = objects(steps["shared"])
    assert "scaled" in {row["status"] for row in rows} <= {"exact", "scaled"}
    assert rows[0]["count"] == pytest.approx(200_000_000, rel=0.05)


def test_passes_are_exact(steps):
    rows = objects(steps["passes"])
    assert {(row["status"], row["calls"]) for row in rows} == {("exact", 1)}
    assert rows[0]["count"] == pytest.approx(1_000_000, rel=0.01)
