"""Two kinds of core, on kernels from before and after generic events could name their PMU."""

from pathlib import Path

import pytest

from tests.arm64.guests import counting_guest
from tests.arm64.reports import STAT, failed_checks, rows
from tests.lab import debian
from tests.lab.cache import run
from tests.lab.guest import EXACT_COUNTS

LOOPS = 1_000_000


def with_two_pmus(command: list[str], tree: Path) -> list[object]:
    """QEMU's device tree, with a PMU for each CPU. Their interrupts are spare, and never fire."""
    run(*command, "-machine", f"dumpdtb={tree}")
    run("fdtput", "-r", tree, "/pmu")
    for cpu, kind in enumerate(["a72", "a53"]):
        node, handle = f"/pmu-{kind}", run("fdtget", tree, f"/cpus/cpu@{cpu}", "phandle").strip()
        run("fdtput", "-c", tree, node)
        run("fdtput", "-ts", tree, node, "compatible", f"arm,cortex-{kind}-pmu")
        run("fdtput", tree, node, "interrupts", 0, 200 + cpu, 4)
        run("fdtput", tree, node, "interrupt-affinity", handle)
    return [*command, "-dtb", tree]


@pytest.fixture(scope="module", params=["6.1", "6.12"])
def steps(request, tmp_path_factory):
    tree = tmp_path_factory.mktemp("tree") / "virt.dtb"
    events = "instructions:u,armv8_cortex_a72/instructions/u,cycles:u,LLC-loads"
    return counting_guest().boot({
        "big": f"taskset 1 {STAT} -e {events} loop {LOOPS}",
        "little": f"taskset 2 {STAT} -e {events} loop {LOOPS}",
        "list": "pmustat list --json instructions",
        "info": "pmustat info --json",
    }, kernel=debian.kernel("arm64", request.param), options=[*EXACT_COUNTS, "-smp", 2],
        adjust=lambda command: with_two_pmus(command, tree))


@pytest.mark.parametrize("kind", ["big", "little"])
def test_generic_events_count_on_each_kind_of_core(steps, kind):
    both, big, cycles, missing = rows(steps[kind])
    assert [row["status"] for row in (both, big, cycles, missing)] == [
        "exact", "exact", "exact", "unsupported"]
    # With two CPUs, QEMU's counters also see the other's instructions.
    assert both["count"] >= 2 * LOOPS and cycles["count"] >= 2 * LOOPS
    assert big["count"] >= 2 * LOOPS if kind == "big" else big["count"] == 0


def test_list_and_info_find_that_they_count(steps):
    assert "unsupported" not in steps["list"].ok().stdout.splitlines()[0]
    assert "counting" not in [check["name"] for check in failed_checks(steps["info"])]
