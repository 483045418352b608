"""The main job on each CPU model, against the true counts and beside perf."""

import functools
import itertools

import pytest

from tests.lab import x86
from tests.x86.machines import QUICK_TICKS, Script
from tests.x86.sets import random_sets
from tests.x86.truth import PERF, RATES, STAT, assert_true, events, objects, perf_rows, raw_rate

N = 1_000_000
BASIC = "instructions:u,cycles:u,branches:u,branch-misses:u"
# More than any model has counters for.
MANY = {f"r{umask:x}c7:u": raw_rate(0xc7, umask) for umask in range(1, 10)}
# 120 ticks of 1 ms. With N groups, a last round that is cut short moves a share by up to N / 480.
LONG, SLACK = 60_000_000, 0.035
OFF_CORE = ",".join(f"cpu/event=0xb7,umask=1,offcore_rsp={value}/" for value in (1, 2, 4))
VENDOR = {"skx": ("FRONTEND_RETIRED.L2_MISS", raw_rate(0xc6, 1, 0x13)),
          "spr-vm": ("MEM_LOAD_RETIRED.L1_MISS", raw_rate(0xd1, 8)),
          "zen3": ("fp_ret_sse_avx_ops.mac_flops", raw_rate(3, 8))}
VENDOR |= {model: VENDOR["skx"] for model in ("icx", "spr", "adl", "adl-big")}
VENDOR["zen4"] = VENDOR["zen3"]
# Metrics b and d have an event in common. Together they would make a third group of three, and five
# counters hold one of those at a time.
SUMS = {"a": (1, 2, 3), "b": (4, 5), "c": (6, 7, 8), "d": (5, 9)}
FORMULAS = ",".join(f"{name}={'+'.join(f'r{umask}c7' for umask in umasks)}"
                    for name, umasks in SUMS.items())
ONLY_ON = {
    "skx": {
        "any thread": "sysctl -qw kernel.perf_event_paranoid=1; "
                      f"su nobody -c '{STAT} -e CPU_CLK_UNHALTED.THREAD_ANY,page-faults true'",
        "off-core": f"pmustat -e '{{{OFF_CORE}}}' true",
    },
    "icx": {"three": f"{STAT} -e INST_RETIRED.ANY,INST_RETIRED.PREC_DIST,instructions loop {N}"},
    "spr": {
        "modes": f"{STAT} -e topdown-retiring:k,topdown-be-bound:u,slots loop {LONG}",
        "modes, passes": f"{STAT} --passes -e topdown-retiring:k,topdown-be-bound:u,"
                         f"instructions:k loop {N}",
        "modes, group": "pmustat -e '{slots,topdown-retiring:k}' true",
    },
    "spr-vm": {"hidden": f"{STAT} -e OCR.DEMAND_DATA_RD.DRAM,instructions true"},
    "zen4": {"details": f"{STAT} -d loop {LONG}", "details, perf": f"{PERF} -d loop {LONG}",
             "details, plan": f"{STAT} --plan -d true",
             "sums": f"{STAT} -M {FORMULAS} loop {LONG}"},
}


def steps_for(model):
    """On adl, they run on the big core."""
    steps = {
        "set-up": f"{QUICK_TICKS}; taskset -p 1 1",
        "basic": f"{STAT} -e {BASIC} loop {N}",
        "basic, perf": f"{PERF} -e {BASIC} loop {N}",
        "defaults": f"{STAT} loop {N}",
        "machine": f"{STAT} -a -e {BASIC} loop {LONG // 2}",
        "vendor": f"{STAT} -e {VENDOR[model][0]}:u loop {N}",
        "many": f"{STAT} -e {','.join(MANY)} loop {LONG}",
        "passes": f"{STAT} --passes -e {','.join(MANY)} loop {N}",
        "metrics": f"{STAT} -M ipc,branch_miss_rate loop {10 * N}",
    }
    for options in random_sets(model):
        steps[f"plan {options}"] = f"{STAT} --plan {options} true"
        steps[f"ours {options}"] = f"{STAT} {options} loop {LONG}"
        steps[f"perf {options}"] = f"{PERF} {options} loop {LONG}"
    return steps | ONLY_ON.get(model, {})


SCRIPTS = {model: Script(model, functools.partial(steps_for, model)) for model in x86.MODELS}


def boot(model):
    SCRIPTS[model]["set-up"].ok()
    return SCRIPTS[model]


@pytest.fixture(params=x86.MODELS)
def model(request):
    return request.param


def least_share(step):
    return min(row["pcnt-running"] for row in objects(step)
               if row["status"] != "unsupported" and row.get("pmu") != "cpu_atom") / 100


def promised_share(step):
    return min(row["share"] for row in objects(step)
               if row.get("share") and row["pmu"] != "cpu_atom")


def perfs_least_share(step):
    return min(share for _, _, share in perf_rows(step))


def test_counts_are_true_and_the_same_as_perfs(model):
    ours, theirs = events(boot(model)["basic"]), perf_rows(boot(model)["basic, perf"])
    assert list(ours) == BASIC.split(",")
    for (name, row), (_, count, _) in zip(ours.items(), theirs, strict=True):
        assert_true(row, N, RATES[name[:-2]])
        assert row["count"] == pytest.approx(count, rel=0.005)


def test_defaults_are_exact(model):
    rows = events(boot(model)["defaults"])
    assert {row["status"] for row in rows.values()} == {"exact"}
    for name in "cycles", "branches", "branch-misses":
        assert rows[name]["count"] == pytest.approx(
            rows["instructions"]["count"] * RATES[name] / 1000, rel=0.01)


def test_the_whole_machine_is_counted(model):
    for name, row in events(boot(model)["machine"]).items():
        assert row["status"] == "exact"
        assert row["count"] == pytest.approx(LONG * RATES[name[:-2]] / 1000, rel=0.01)


def test_an_event_that_needs_a_register_or_certain_counters_is_true(model):
    [row] = events(boot(model)["vendor"]).values()
    assert_true(row, N, VENDOR[model][1])


def test_more_events_than_counters_are_estimated_or_take_passes(model):
    for name, rate in MANY.items():
        assert_true(events(boot(model)["many"])[name], LONG, rate, "scaled")
        assert_true(events(boot(model)["passes"])[name], N, rate)


def test_metrics_are_true(model):
    assert {row["metric"]: (row["value"], row["status"]) for row in objects(boot(model)["metrics"])
            if "metric" in row and row.get("pmu") != "cpu_atom"} == {
        "ipc": (pytest.approx(0.5, rel=0.001), "exact"),
        "branch_miss_rate": (pytest.approx(5, rel=0.001), "exact")}


def test_random_sets_get_at_least_perfs_share_with_each_ratio_in_a_group(model):
    for options in random_sets(model):
        plan, ours, perfs = (boot(model)[f"{who} {options}"] for who in ("plan", "ours", "perf"))
        assert promised_share(plan) >= perfs_least_share(perfs) - SLACK, options
        assert "different groups" not in ours.stderr, options


def test_plans_keep_their_promise(model):
    for options in random_sets(model):
        promised = promised_share(boot(model)[f"plan {options}"])
        assert least_share(boot(model)[f"ours {options}"]) >= promised - SLACK, options


def test_an_event_is_counted_twice_if_that_gains_time():
    step = boot("zen4")["sums"]
    assert least_share(step) >= 0.5 - SLACK and "different groups" not in step.stderr
    assert {row["metric"]: row["value"] for row in objects(step) if "metric" in row} == {
        name: pytest.approx(sum(raw_rate(0xc7, umask) for umask in umasks) * LONG / 500, rel=0.03)
        for name, umasks in SUMS.items()}


def test_details_keep_loads_with_their_misses_for_at_most_a_tenth_of_the_time():
    steps = boot("zen4")
    group = {row["event"]: row["group"] for row in objects(steps["details, plan"])}
    assert group["L1-dcache-loads"] == group["L1-dcache-load-misses"]
    assert promised_share(steps["details, plan"]) >= 0.9 * perfs_least_share(steps["details, perf"])
    assert least_share(steps["details"]) >= promised_share(steps["details, plan"]) - SLACK


def least_share_in_rotation(sizes, counters):
    """Each group leads one turn, in which those after it run until one does not fit."""
    turns = [0] * len(sizes)
    for first in range(len(sizes)):
        order = [(first + step) % len(sizes) for step in range(len(sizes))]
        for group, used in zip(order, itertools.accumulate(sizes[group] for group in order)):
            turns[group] += used <= counters
    return min(turns) / len(sizes)


def test_no_grouping_that_keeps_those_ratios_gets_more_time():
    """Three pairs and one more event, on the five counters that the watchdog leaves."""
    rows = [row for row in objects(boot("zen4")["details, plan"])
            if row["pmu"] == "cpu" and row["share"]]
    assert len(rows) == 7
    best = 0
    for places in itertools.product(range(4), repeat=4):
        sizes = [sum(size for size, place in zip((2, 2, 2, 1), places) if place == group)
                 for group in sorted(set(places))]
        best = max(best, least_share_in_rotation(sizes, 5))
    assert min(row["share"] for row in rows) == pytest.approx(best, abs=0.001)
    assert best < least_share_in_rotation([1] * 7, 5)


def test_events_that_the_tables_give_one_fixed_counter_count_together():
    assert {row["status"] for row in events(boot("icx")["three"]).values()} == {"exact"}


def test_top_down_events_count_in_their_own_modes():
    rows = events(boot("spr")["modes"])
    assert_true(rows["topdown-be-bound:u"], LONG, 4000, "scaled")
    assert rows["topdown-retiring:k"]["count"] < rows["topdown-be-bound:u"]["count"] / 10
    rows = events(boot("spr")["modes, passes"])
    assert_true(rows["topdown-be-bound:u"], N, 4000)
    assert rows["topdown-retiring:k"]["count"] == pytest.approx(
        4.8 * rows["instructions:k"]["count"], rel=0.05)


@pytest.mark.parametrize("model, step, words", [
    ("spr", "modes, group", "differ in their modifiers"),
    ("skx", "off-core", "2 off-core response registers"),
    ("skx", "any thread", "perf_event_paranoid at most 0"),
    ("spr-vm", "hidden", "hypervisor hides")])
def test_refusals_name_their_cause(model, step, words):
    assert words in boot(model)[step].stderr
