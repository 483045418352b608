"""The main job on each CPU model, against the true counts and beside perf."""

import functools

import pytest

from tests.lab import x86
from tests.x86.sets import random_sets
from tests.x86.truth import PERF, RATES, STAT, assert_true, events, objects, perf_rows, raw_rate

N = 1_000_000
BASIC = "instructions:u,cycles:u,branches:u,branch-misses:u"
# More than any model has counters for.
MANY = {f"r{umask:x}c7:u": raw_rate(0xc7, umask) for umask in range(1, 10)}
# Sixty ticks of 1 ms. A last round that is cut short moves a share by up to SLACK.
LONG, SLACK = 30_000_000, 0.06
QUICK_TICKS = "for file in /sys/devices/cpu*/perf_event_mux_interval_ms; do echo 1 >$file; done"
OFF_CORE = ",".join(f"cpu/event=0xb7,umask=1,offcore_rsp={value}/" for value in (1, 2, 4))
VENDOR = {"skx": ("FRONTEND_RETIRED.L2_MISS", raw_rate(0xc6, 1, 0x13)),
          "spr-vm": ("MEM_LOAD_RETIRED.L1_MISS", raw_rate(0xd1, 8)),
          "zen3": ("fp_ret_sse_avx_ops.mac_flops", raw_rate(3, 8))}
VENDOR |= {model: VENDOR["skx"] for model in ("icx", "spr", "adl", "adl-big")}
VENDOR["zen4"] = VENDOR["zen3"]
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
             "details, plan": f"{STAT} --plan -d true"},
}


@functools.cache
def boot(model):
    """One boot of each model serves every test. On adl, the steps run on the big core."""
    steps = {
        "set-up": f"{QUICK_TICKS}; taskset -p 1 1",
        "basic": f"{STAT} -e {BASIC} loop {N}",
        "basic, perf": f"{PERF} -e {BASIC} loop {N}",
        "defaults": f"{STAT} loop {N}",
        "machine": f"{STAT} -a -e {BASIC} loop {LONG}",
        "vendor": f"{STAT} -e {VENDOR[model][0]}:u loop {N}",
        "many": f"{STAT} -e {','.join(MANY)} loop {LONG}",
        "passes": f"{STAT} --passes -e {','.join(MANY)} loop {N}",
        "metrics": f"{STAT} -M ipc,branch_miss_rate loop {LONG}",
    }
    for options in random_sets(model):
        steps[f"plan {options}"] = f"{STAT} --plan {options} true"
        steps[f"ours {options}"] = f"{STAT} {options} loop {LONG}"
        steps[f"perf {options}"] = f"{PERF} {options} loop {LONG}"
    done = x86.boot(model, steps | ONLY_ON.get(model, {}))
    done["set-up"].ok()
    return done


@pytest.fixture(params=x86.MODELS)
def model(request):
    return request.param


def least_share(step):
    return min(row["pcnt-running"] for row in objects(step)
               if row["status"] != "unsupported" and row.get("pmu") != "cpu_atom") / 100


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
        assert row["count"] == pytest.approx(2 * LONG * RATES[name[:-2]] / 1000, rel=0.01)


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
        ours, perfs = boot(model)[f"ours {options}"], boot(model)[f"perf {options}"]
        assert least_share(ours) >= perfs_least_share(perfs) - SLACK, options
        assert "different groups" not in ours.stderr, options


def test_plans_keep_their_promise(model):
    for options in random_sets(model):
        promised = min(row["share"] for row in objects(boot(model)[f"plan {options}"])
                       if row.get("share") and row["pmu"] != "cpu_atom")
        assert least_share(boot(model)[f"ours {options}"]) >= promised - SLACK, options


def test_details_keep_loads_with_their_misses_for_at_most_a_tenth_of_the_time():
    steps = boot("zen4")
    group = {row["event"]: row["group"] for row in objects(steps["details, plan"])}
    assert group["L1-dcache-loads"] == group["L1-dcache-load-misses"]
    assert least_share(steps["details"]) >= 0.9 * perfs_least_share(steps["details, perf"])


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
