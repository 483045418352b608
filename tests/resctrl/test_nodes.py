"""Sub-NUMA clustering: an Ice Lake server with two sockets, each of two nodes with one CPU."""

import pytest

from tests.resctrl import machine
from tests.resctrl.reports import TOTAL, Output, pick

UNIT = 32  # Linux halves the hardware's
HELD = [1, 20, 300, 4000]
OPTIONS = ["-cpu", "Nehalem,model=106", "-smp", "4,sockets=2,cores=2", *(
    word for node in range(4) for word in ("-object", f"memory-backend-ram,id=m{node},size=128M",
                                           "-numa", f"node,memdev=m{node},cpus={node}"))]
FILL = "".join(f"fake set {node} 0 1 {units}\n" for node, units in enumerate(HELD))
MACHINE = FILL + "pmustat --json -e llc_occupancy {} true 2>&1"

STEPS = {
    **{options: MACHINE.format(options)
       for options in ("-a --per-node", "-a --per-cache", "-C 1-2")},
    "word": FILL + """
        fake set 1 0 1 0x4000000000000000
        note kernel $(cat $R/mon_data/mon_L3_00/llc_occupancy)
        pmustat --json -a --per-cache -e llc_occupancy true 2>&1
    """,
    "cgroup": """
        spawn top/a 1; fake hold $pid 1 20; fake hold $pid 2 300
        watch -G top --per-node -e llc_occupancy,mbm_total_bytes
        fake charge $pid 3 2 7
        mark end
        stop
    """,
}


@pytest.fixture(scope="module")
def steps():
    return machine.boot(STEPS, sockets=2, ids=16, options=OPTIONS)


@pytest.mark.parametrize("options, units", [
    ("-a --per-node", HELD), ("-a --per-cache", [21, 4300]), ("-C 1-2", [320])])
def test_nodes_have_their_own_occupancy(steps, options, units):
    assert [(row["count"], row["status"]) for row in Output(steps[options]).rows] == [
        (each * UNIT, "exact") for each in units]


def test_a_node_that_the_kernel_leaves_out_of_its_cache_is_noticed(steps):
    output = Output(steps["word"])
    assert output.notes["kernel"] == str(UNIT)
    assert [(row["count"], row["status"]) for row in output.rows] == [
        (UNIT, "partial"), (4300 * UNIT, "exact")]


def test_a_cgroup_is_split_by_node(steps):
    output = Output(steps["cgroup"])
    assert [row["count"] / UNIT for row in pick(output.at("end"), cgroup="/top")] == [0, 20, 300, 0]
    traffic = [[row["count"] / UNIT for row in pick(report, TOTAL, cgroup="/top/a")]
               for report in output.reports()]
    assert list(map(sum, zip(*traffic))) == [0, 0, 0, 7]
