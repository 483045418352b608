"""Instructions in cgroups, on Debian's two arm64 kernels and by every way of counting them."""

import pytest

from tests.arm64.reports import STAT, rows
from tests.lab import debian
from tests.lab.guest import EXACT_COUNTS, Guest

V2, V1 = "/sys/fs/cgroup", "/tmp/v1"
# User-mode instructions that a visit to a cgroup takes besides its loop.
VISIT = 3000
TWELVE = ",".join(f"armv8_pmuv3/inst_retired,name=i{index}/u" for index in range(12))


def workloads(mount):
    """a/x runs 2 million instructions twice over, b once, and idle none."""
    def compute(rounds, loops):
        return (f"-G {mount}/t cgroup_work compute {mount} {rounds} {loops} "
                f"{mount}/t/a/x {mount}/t/a/x {mount}/t/b")

    return {
        "set-up": f"mkdir -p {mount}/t/a/x {mount}/t/b {mount}/t/idle",
        "exact": f"{STAT} -e instructions:u,cycles:u {compute(10, 100000)}",
        "twelve": f"{STAT} -e {TWELVE} {compute(1, 30_000_000)}",
        "idle": f"{STAT} -e cpu-clock -G {mount} --depth 0 sleep 1",
        "running": f"{STAT} -e cpu-clock,page-faults,instructions:u -G {mount} "
                   "--depth 0 loop 1000000",
        "info": "pmustat info --json",
    }


STEPS = {
    **{f"bpf {name}": script for name, script in workloads(V2).items()},
    "brief": f"{STAT} -e instructions:u -G t/b cgroup_work churn {V2} 5 100 {V2}/t/b",
    "drop libbpf": f"rm /lib/libbpf.so.1; echo +pids > {V2}/cgroup.subtree_control",
    **{f"perf {name}": script for name, script in workloads(V2).items()},
}
# The controller can move to cgroup v1 only while cgroup2 has no children.
V1_STEPS = {
    "mount": f"mkdir {V1}; mount -t cgroup -o perf_event none {V1}",
    **{f"v1 {name}": script for name, script in workloads(V1).items()},
    "v1 by name": f"{STAT} -e instructions:u -G t/a true",
    "renamed": f"{STAT} -e instructions:u -G t/a mv {V1}/t/a/x {V1}/t/a/y",
    "v2 beside v1": f"mkdir {V2}/u; {STAT} -e instructions:u -G u "
                    f"cgroup_work compute {V2} 1 1000000 {V2}/u",
    "no controller": f"rm /lib/libbpf.so.1; {STAT} -e instructions:u -G u true",
}
CPU1 = "/sys/devices/system/cpu/cpu1/online"
WORK_ON_CPU1 = f"taskset 2 cgroup_work visit {V2} 1 500 {V2}/t"
# Each wait ends once two more intervals have been printed, so that one lies wholly after it.
REPLUG = f"""
    wait_for_reads() {{ n=$(wc -l < out); until [ $(wc -l < out) -gt $((n + 1)) ]; do
        sleep 0.02; done; }}
    : > out; {STAT} -e page-faults -G t -I 50 2>> out &
    wait_for_reads; echo 0 > {CPU1}; echo 1 > {CPU1}; wait_for_reads
    {WORK_ON_CPU1}; wait_for_reads; kill $!; wait; cat out >&2
"""
HOTPLUG_STEPS = {
    "set-up": f"mkdir {V2}/t; echo +pids > {V2}/cgroup.subtree_control",
    "bpf": REPLUG,
    "offline": f"{STAT} -e page-faults -G t sh -c '{WORK_ON_CPU1}; echo 0 > {CPU1}'",
    "late": f"{STAT} -e page-faults -G t sh -c 'echo 1 > {CPU1}; {WORK_ON_CPU1}'",
    "perf": f"rm /lib/libbpf.so.1; {REPLUG}",
}


@pytest.fixture(scope="module")
def guest():
    return Guest("arm64").add_product()


@pytest.fixture(scope="module", params=["6.1", "6.12"])
def steps(request, guest):
    return guest.boot(STEPS, kernel=debian.kernel("arm64", request.param), options=EXACT_COUNTS)


@pytest.fixture(scope="module")
def v1_steps(guest):
    return guest.boot(V1_STEPS, options=EXACT_COUNTS)


@pytest.fixture(scope="module")
def hotplug_steps(guest):
    return guest.boot(HOTPLUG_STEPS, options=["-smp", 2])


def objects(step):
    return [row for row in rows(step) if "event" in row]


def by_cgroup(step, event):
    return {row["cgroup"]: row for row in objects(step) if row["event"] == event}


def counting_check(step):
    [info] = rows(step)
    return next(check for check in info["checks"] if check["name"] == "cgroup counting")


def assert_tree_adds_up(tree):
    def number(name, key="count"):
        return tree[name].get(key) or 0

    assert number("/t") == number("/t", "self") + number("/t/a") + number("/t/b")
    assert number("/t/a") == number("/t/a", "self") + number("/t/a/x")
    assert (tree["/t/idle"]["status"], tree["/t/idle"]["count"]) == ("exact", 0)


def assert_exact(step):
    for event in ("instructions:u", "cycles:u"):
        tree = by_cgroup(step, event)
        assert {row["status"] for row in tree.values()} == {"exact"}
        assert 0 < tree["/t/a/x"]["count"] - 4_000_000 < 20 * VISIT
        assert 0 < tree["/t/b"]["count"] - 2_000_000 < 10 * VISIT
        assert tree["/t"]["self"] == tree["/t/a"]["self"] == 0
        assert_tree_adds_up(tree)


@pytest.mark.parametrize("way", ["bpf", "perf"])
def test_instructions_are_exact(steps, way):
    assert_exact(steps[f"{way} exact"])


@pytest.mark.parametrize("way", ["bpf", "perf"])
def test_multiplexed_events_are_estimates_that_add_up(steps, way):
    trees = [by_cgroup(steps[f"{way} twelve"], f"i{index}") for index in range(12)]
    leaves = [(tree[name], expected) for tree in trees
              for name, expected in (("/t/a/x", 120e6), ("/t/b", 60e6))]
    # The guest sometimes leaves one group on the PMU for a whole visit, and the other unseen.
    seen = [(row, expected) for row, expected in leaves if row["pcnt-running"] > 10]
    assert len(seen) >= 12 and any(row["status"] == "scaled" for row, _ in seen)
    for row, expected in seen:
        assert row["count"] == pytest.approx(expected, rel=0.03)
        assert (row["status"] == "scaled") == (row["pcnt-running"] < 100)
    for tree in trees:
        assert_tree_adds_up(tree)


def test_brief_cgroups_have_rows_of_their_own(steps):
    parent, *brief = objects(steps["brief"])
    assert [row["cgroup"] for row in brief] == [f"/t/b/brief{number}" for number in range(5)]
    assert all(row["status"] == "exact" and row["count"] > 200 for row in brief)
    assert parent["count"] == sum(row["count"] for row in brief)


@pytest.mark.parametrize("way", ["bpf", "perf"])
def test_the_root_is_not_charged_for_idle_time(steps, way):
    [root] = objects(steps[f"{way} idle"])
    assert (root["cgroup"], root["status"]) == ("/", "exact") and root["count"] < 100e6


@pytest.mark.parametrize("way", ["bpf", "perf"])
def test_a_cgroup_that_is_running_already_counts_every_event(steps, way):
    clock, faults, instructions = (row["count"] for row in objects(steps[f"{way} running"]))
    assert clock > 0 and faults > 10 and instructions > 2_000_000


def test_info_names_the_way_in_use(steps):
    assert counting_check(steps["bpf info"])["detail"].startswith("by BPF")
    fallback = counting_check(steps["perf info"])
    assert "per-cgroup perf events" in fallback["detail"] and "libbpf1" in fallback["remedy"]


def test_cgroup_v1(v1_steps):
    assert_exact(v1_steps["v1 exact"])
    assert list(by_cgroup(v1_steps["v1 by name"], "instructions:u")) == ["/t/a", "/t/a/x"]
    assert list(by_cgroup(v1_steps["renamed"], "instructions:u")) == ["/t/a", "/t/a/x", "/t/a/y"]


def test_bpf_needs_no_controller_but_the_fallback_says_that_it_does(v1_steps):
    [row] = objects(v1_steps["v2 beside v1"])
    assert row["status"] == "exact" and 0 < row["count"] - 2_000_000 < VISIT
    refused = v1_steps["no controller"]
    assert refused.status == 125 and "perf_event controller" in refused.stderr


def test_a_cpu_that_comes_back_is_counted_again(hotplug_steps):
    step = hotplug_steps["bpf"]
    busy = [row for row in objects(step) if row["count"]]
    assert sum(row["count"] for row in busy) == int(step.stdout)
    assert {row["status"] for row in busy} == {"exact"}


def test_a_cpu_that_leaves_loses_nothing(hotplug_steps):
    step = hotplug_steps["offline"]
    assert [(row["status"], row["count"]) for row in objects(step)] == [("exact", int(step.stdout))]


def test_a_cpu_that_cannot_be_counted_is_reported(hotplug_steps):
    for name in ("late", "perf"):
        last = objects(hotplug_steps[name])[-1]
        assert last["status"] == "partial" and "CPU" in last["reason"]
