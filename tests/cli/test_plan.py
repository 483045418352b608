"""Packing events onto counters, as --plan shows it."""

import random
from collections import Counter

import pytest

from tests.support.machines import ARM_EVENTS, ARM_FORMAT, INTEL_FORMAT, cpus, machine, pmu
from tests.support.product import pmustat, stat

LONG = "armv8_pmuv3/inst_retired,long/"


@pytest.fixture
def arm(tmp_path):
    return machine(tmp_path, pmu("armv8_pmuv3", 8, ARM_FORMAT, ARM_EVENTS, cpus="0"))


@pytest.fixture
def intel_hybrid(tmp_path):
    topdown = {"slots": "event=0,umask=4", "topdown-retiring": "event=0,umask=0x80",
               "topdown-bad-spec": "event=0,umask=0x81"}
    return machine(tmp_path, cpus({cpu: (0, 0, cpu, 0) for cpu in range(16)}),
                   pmu("cpu_core", 4, INTEL_FORMAT, topdown, cpus="0-11"),
                   pmu("cpu_atom", 10, INTEL_FORMAT, cpus="12-15"),
                   *(pmu(f"uncore_imc_{i}", 20 + i, INTEL_FORMAT, {"reads": "event=4,umask=3"},
                         cpumask="0") for i in range(2)),
                   pmu("uncore_imc_free_running_0", 30, INTEL_FORMAT, cpumask="0"))


def plan(options, events, counters):
    return stat(*options, "--plan", "--counters", counters, "-e", events)


def load(rows):
    """General counters taken in each pass."""
    return sum((Counter({row["pass"]: row["counters"]}) for row in rows), Counter())


def test_twelve_events_on_six_counters_take_turns(arm):
    rows = plan(arm, ",".join(["instructions"] * 12), 6)
    assert list(load(rows).values()) == [6, 6] and {row["share"] for row in rows} == {0.5}


def test_long_takes_a_pair_except_on_the_cycle_counter(arm):
    rows = plan(arm, f"instructions,{LONG},armv8_pmuv3/cpu_cycles,long/,cycles,{LONG}", 6)
    assert [row["counters"] for row in rows] == [1, 2, 0, 1, 2]
    assert len(load(rows)) == 1
    assert all(int(row["counter"][0]) % 2 == 0 for row in rows if row["counters"] == 2)


def test_nothing_is_chained_unless_asked(arm):
    assert [(row["config1"], row["counters"]) for row in plan(arm, "inst_retired", 6)] == [
        ("0x0", 1)]


def test_passes_are_as_few_as_the_counters_allow(arm):
    generator = random.Random(2)
    for _ in range(25):
        counters = generator.randint(2, 7)
        events = generator.choices(["instructions", LONG], k=generator.randint(1, 14))
        taken = load(plan(arm, ",".join(events), counters))
        pairs = events.count(LONG)
        least = max(-(-pairs // (counters // 2)), -(-(len(events) + pairs) // counters))
        assert max(taken.values()) <= counters and len(taken) == least, (counters, events)


def test_a_group_that_could_never_run_is_refused_unless_weak(arm):
    group = "{" + ",".join(["instructions"] * 3) + "}"
    refusal = pmustat(*arm, "--plan", "--counters", 2, "-e", group, status=125).stderr
    assert "never run" in refusal and ":W" in refusal
    assert sorted(load(plan(arm, group + ":W", 2)).values()) == [1, 2]
    assert list(load(plan(arm, group, 3)).values()) == [3]


def test_a_pinned_event_keeps_its_counter_from_the_rest(arm):
    rows = plan(arm, "r1,r2,r3:D,r4", 2)
    assert [round(row["share"], 2) for row in rows] == [0.33, 0.33, 1, 0.33]


def test_one_event_too_many_costs_each_one_turn(arm):
    rows = plan(arm, ",".join(["instructions"] * 7), 6)
    assert [row["share"] for row in rows] == [pytest.approx(6 / 7, abs=1e-4)] * 7


def test_a_ratio_shares_a_group_where_that_costs_no_time(arm):
    rows = plan(arm, "branches,cache-references,branch-misses,cache-misses", 2)
    assert rows[0]["group"] == rows[2]["group"] != rows[1]["group"] == rows[3]["group"]
    assert {row["share"] for row in rows} == {0.5}


def x86(tmp_path, vendor, family, watchdog=0):
    cpuinfo = f"vendor_id : {vendor}\ncpu family : {family}\nmodel : 85\nstepping : 4"
    formats = INTEL_FORMAT | {"any": "config:21", "offcore_rsp": "config1:0-63"}
    return machine(tmp_path, pmu("cpu", 4, formats),
                   {"proc/cpuinfo": cpuinfo, "proc/sys/kernel/nmi_watchdog": watchdog})


@pytest.mark.parametrize("event", ["cycles", "cpu/event=0x3c,any=1/"])
@pytest.mark.parametrize("watchdog, counter", [(0, "fixed"), (1, "0")])
def test_cycles_have_the_fixed_counter_unless_the_watchdog_does(tmp_path, event, watchdog, counter):
    [row] = stat(*x86(tmp_path, "GenuineIntel", 6, watchdog), "--plan", "-e", event)
    assert row["counter"] == counter


def test_a_group_beyond_the_assumed_counters_is_promised_no_time(tmp_path):
    group = "{" + ",".join(f"r{number}1" for number in range(10)) + "}"
    rows = stat(*x86(tmp_path, "GenuineIntel", 6), "--plan", "-e", group)
    assert {(row["share"], row["status"]) for row in rows} == {(0, "not-counted")}
    assert "4 general counters" in rows[0]["reason"]


@pytest.mark.parametrize("values, passes", [((1, 2, 2), 1), ((1, 2, 3), 2)])
def test_off_core_events_share_two_registers(tmp_path, values, passes):
    events = ",".join(f"cpu/event=0xb7,umask=1,offcore_rsp={value}/" for value in values)
    assert len(load(plan(x86(tmp_path, "GenuineIntel", 6), events, 4))) == passes


@pytest.mark.parametrize("family, counter", [(0x15, "0"), (0x19, "0+1")])
def test_zens_flops_take_a_pair(tmp_path, family, counter):
    assert plan(x86(tmp_path, "AuthenticAMD", family), "r803", 6)[0]["counter"] == counter


def test_hybrid_events_go_to_each_kind_of_core(intel_hybrid):
    rows = plan(intel_hybrid, "cycles:u,r1a8,cpu_atom/branches/", 4)
    assert [(row["pmu"], row["type"], row["config"], row["cpus"], row["counters"])
            for row in rows] == [
        ("cpu_core", 0, "0x400000000", "0-11", 0), ("cpu_atom", 0, "0xa00000000", "12-15", 0),
        ("cpu_core", 4, "0x1a8", "0-11", 1), ("cpu_atom", 10, "0x1a8", "12-15", 1),
        ("cpu_atom", 0, "0xa00000004", "12-15", 1)]
    assert rows[0]["exclude"] == ["kernel", "hv"] and rows[0]["group"] != rows[1]["group"]


def test_top_down_events_get_slots_as_their_leader(intel_hybrid):
    rows = plan(intel_hybrid, "topdown-retiring,topdown-bad-spec", 4)
    assert [row["config"] for row in rows] == ["0x8000", "0x8100", "0x400"]
    assert {(row["group"], row["counters"]) for row in rows} == {(0, 0)}


@pytest.mark.parametrize("event", ["reads", "imc/reads/", "uncore_imc/reads/", "*imc_*/reads/"])
def test_uncore_instances_each_get_a_line_with_no_exclusions(intel_hybrid, event):
    assert [(row["pmu"], row["config"], row["cpus"], row["exclude"])
            for row in plan(intel_hybrid, event, 4)] == [
        (f"uncore_imc_{i}", "0x304", "0", []) for i in range(2)]


def test_msr_events_share_a_group_and_those_of_other_units_do_not(tmp_path):
    options = machine(tmp_path, pmu("msr", 9, {"event": "config:0-63"}),
                      pmu("unit", 11, {"event": "config:0-63"}))
    rows = stat(*options, "--plan", "-e", "msr/event=1/,unit/event=1/,msr/event=2/,unit/event=2/")
    assert Counter(pmu for pmu, _ in {(row["pmu"], row["group"]) for row in rows}) == {
        "msr": 1, "unit": 2}


def test_top_down_on_both_kinds_of_core_gets_slots_on_the_big_one(tmp_path):
    options = machine(tmp_path, pmu("cpu_core", 4, INTEL_FORMAT, cpus="0", events={
        "slots": "event=0,umask=4", "topdown-retiring": "event=0,umask=0x80"}),
        pmu("cpu_atom", 10, INTEL_FORMAT, {"topdown-retiring": "event=0xc2"}, cpus="1"))
    groups = {row["config"]: row["group"] for row in plan(options, "topdown-retiring", 4)}
    assert groups["0x400"] == groups["0x8000"] != groups["0xc2"]
