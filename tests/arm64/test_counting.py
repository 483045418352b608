"""Hardware events on Debian's arm64 kernel, where an emulated PMU counts instructions exactly.

A Cortex-A57 has six 32-bit counters and a cycle counter, and here a cycle is an instruction.
"""

import pytest

from tests.arm64.guests import counting_guest
from tests.arm64.reports import STAT, assert_exact_loop, failed_checks, rows
from tests.lab.guest import EXACT_COUNTS

PMU = "armv8_pmuv3"
NOBODY = "su nobody -c"
AGREEMENT = f"stat -x';' -e instructions:u,cycles:u,{PMU}/inst_retired/u loop 1000000"


def several(count, terms=""):
    """That many instruction events."""
    return ",".join(f"{PMU}/inst_retired{terms},name=i{index}/u" for index in range(count))


def holding(count):
    """A prefix that pins that many counters for the whole CPU, as an NMI watchdog pins one."""
    return f"perf stat -o /dev/null -a -e {','.join(['instructions:D'] * count)} --"


STEPS = {
    # Where the stack and the libraries lie changes the start-up by a few instructions.
    "set-up": "sysctl -w kernel.randomize_va_space=0",
    "one million": f"{STAT} -e instructions:u,cycles:u loop 1000000",
    "two million": f"{STAT} -e instructions:u,cycles:u loop 2000000",
    "perf": f"perf {AGREEMENT}",
    # perf adds to the command's environment, which the start-up has to read.
    "as perf": f"env -i $(perf stat -o /dev/null env) /usr/bin/pmustat {AGREEMENT}",
    "spellings": f"{STAT} -e instructions:u,r8:u,{PMU}/event=8/u,INST_RETIRED:u loop 1000000",
    "modes": f"{STAT} -e '{{instructions,instructions:u,instructions:k}}' loop 1000000",
    "defaults": f"{STAT} loop 1000000",
    "missing": f"{STAT} -e instructions:u,cache-misses:u,r3,{PMU}/event=0x3f/ loop 1000",
    "list": "pmustat list --json",
    "info": "pmustat info --json",

    "machine": f"{STAT} -a -e instructions:u loop 1000000",
    "attached": f"mkfifo go; (read line <go; exec loop 1000000) & "
                f"{STAT} -e instructions:u -p $! sh -c \"echo >go; while [ -e /proc/$!/exe ]; "
                f"do usleep 1000; done\"",
    "intervals": f"{STAT} -I 10 -e instructions:u loop 50000000",
    "no intervals": f"{STAT} -e instructions:u loop 50000000",
    "repeats": f"{STAT} -r 3 -e instructions:u loop 1000000",

    "seven": f"{STAT} -e {several(6)},cycles:u loop 1000000",
    "twelve": f"{STAT} -e {several(12)} loop 250000000",
    "twelve, plan": f"{STAT} --plan -e {several(12)}",
    "twelve, passes": f"{STAT} --passes -e {several(12)} loop 1000000",
    "group too large": f"{STAT} -e '{{{several(7)}}}' loop 10000000",
    "weak group": f"{STAT} -e '{{{several(7)}}}:W' loop 250000000",
    "long, plan": f"{STAT} --plan -e {several(4, ',long=1')}",
    "long": f"{STAT} -e {several(4, ',long=1')} loop 250000000",
    "long cycles, plan": f"{STAT} --plan -e {PMU}/cpu_cycles,long=1/",
    "one held": f"{holding(1)} {STAT} -e {several(6)} loop 250000000",
    "one held, passes": f"{holding(1)} {STAT} --passes -e {several(6)} loop 1000000",
    "all held": f"{holding(6)} {STAT} -e instructions:u,instructions:uD,page-faults loop 1000000",
    "all held, info": f"{holding(6)} pmustat info --json",
    # The pinned event counts for a while before perf takes every counter away from it.
    "pin lost": f"{STAT} -e instructions:uD sh -c 'loop 1000000; {holding(6)} loop 1000000'",
    "pin kept": f"{STAT} -e '{{instructions:u,cycles:u}}:D' sh -c 'loop 1000000; loop 1000000'",

    "system call": "sysctl -qw kernel.perf_user_access=0; self-count instructions 1000",
    "system call, user": "self-count instructions:u 1000",
    "direct": "sysctl -qw kernel.perf_user_access=1; self-count instructions 1000",
    "direct, seven": f"self-count {several(6)},cycles:u 1000",
    # Linux has the counter wrap every 2^31 events, and this is 2.2 billion.
    "direct, wrapping": "self-count instructions:u,cycles:u 500000 1100",
    "direct, twelve": f"self-count {several(12)} 50000000",

    "paranoid 3": f"{NOBODY} '{STAT} -e instructions loop 1000'",
    "paranoid 3, info": f"{NOBODY} 'pmustat info --json'",
    "paranoid 2": f"sysctl -qw kernel.perf_event_paranoid=2; "
                  f"{NOBODY} '{STAT} -e instructions,instructions:k loop 1000000'",
    "paranoid 2, machine": f"{NOBODY} '{STAT} -a -e instructions true'",
}


@pytest.fixture(scope="module")
def steps():
    results = counting_guest().add_perf().boot(STEPS, options=EXACT_COUNTS)
    results["set-up"].ok()
    return results


def test_loops_differ_by_exactly_their_instructions(steps):
    pairs = list(zip(rows(steps["one million"]), rows(steps["two million"]), strict=True))
    assert [long["count"] - short["count"] for short, long in pairs] == [2_000_000, 2_000_000]
    assert_exact_loop(pairs[0][0], 1_000_000)


def test_debians_perf_agrees_to_the_instruction(steps):
    def counts(step):
        return [line.split(";")[:3] for line in step.ok().stderr.splitlines()]

    assert len(counts(steps["perf"])) == 3
    assert counts(steps["as perf"]) == counts(steps["perf"])


def test_every_spelling_counts_the_same(steps):
    first, *others = rows(steps["spellings"])
    assert_exact_loop(first, 1_000_000)
    assert [row["count"] for row in others] == [first["count"]] * 3


def test_user_and_kernel_add_up(steps):
    both, user, kernel = rows(steps["modes"])
    assert_exact_loop(user, 1_000_000)
    assert kernel["count"] > 10_000 and both["count"] == user["count"] + kernel["count"]


def test_defaults_include_the_hardware_events_that_exist(steps):
    by_name = {row["event"]: row for row in rows(steps["defaults"])}
    assert by_name["instructions"]["status"] == "exact"
    assert by_name["instructions"]["count"] == pytest.approx(by_name["cycles"]["count"], rel=0.01)
    assert by_name.get("branches", {}).get("count") is None


@pytest.mark.parametrize("step", ["machine", "attached", "repeats"])
def test_other_targets_and_modes_count_the_loop(steps, step):
    [row] = rows(steps[step])
    assert_exact_loop(row, 1_000_000)


def test_intervals_add_up_to_the_whole(steps):
    intervals, [whole] = rows(steps["intervals"]), rows(steps["no intervals"])
    assert len(intervals) >= 10 and {row["status"] for row in intervals} == {"exact"}
    assert sum(row["count"] for row in intervals) == whole["count"]


def test_event_that_the_cpu_lacks_has_no_number(steps):
    instructions, *missing = rows(steps["missing"])
    assert_exact_loop(instructions, 1000)
    assert [(row["status"], row["count"]) for row in missing] == [("unsupported", None)] * 3


def test_list_shows_what_the_hardware_reports(steps):
    kinds = {row["name"]: row["kind"] for row in rows(steps["list"])}
    assert kinds[f"{PMU}/inst_retired/"] == kinds[f"{PMU}/cpu_cycles/"] == "Kernel PMU event"
    assert f"{PMU}/l1d_cache/" not in kinds


def test_info_shows_zero_capabilities_as_unknown(steps):
    [info] = rows(steps["info"])
    [pmu] = [pmu for pmu in info["pmus"] if pmu["name"] == PMU]
    assert [pmu["caps"][name] for name in ("slots", "bus_slots", "bus_width")] == [None] * 3
    assert pmu["counters"] == 6


@pytest.mark.parametrize("step, events", [("seven", 7), ("twelve, passes", 12),
                                          ("one held, passes", 6)])
def test_events_with_counters_of_their_own_are_exact(steps, step, events):
    assert len(rows(steps[step])) == events
    for row in rows(steps[step]):
        assert_exact_loop(row, 1_000_000)


@pytest.mark.parametrize("step, events", [("twelve", 12), ("weak group", 7), ("long", 4),
                                          ("one held", 6)])
def test_events_that_share_counters_are_within_one_percent(steps, step, events):
    counts = rows(steps[step])
    assert [row["count"] for row in counts] == [pytest.approx(500_000_000, rel=0.01)] * events
    for row in counts:
        assert row["status"] == "scaled" and row["raw"] < row["count"]


def test_plan_fills_the_counters_that_it_finds(steps):
    assert sorted(row["group"] for row in rows(steps["twelve, plan"])) == [0] * 6 + [1] * 6


def test_long_events_are_planned_on_pairs(steps):
    plan = rows(steps["long, plan"])
    assert [row["counters"] for row in plan] == [2] * 4
    assert len({row["pass"] for row in plan}) == 2
    assert [row["counters"] for row in rows(steps["long cycles, plan"])] == [0]


def test_group_that_could_never_run_gives_no_number(steps):
    step = steps["group too large"]
    assert step.status == 125 and "counters" in step.stderr, step


def test_events_that_never_get_a_counter_are_not_counted(steps):
    shared, pinned, faults = rows(steps["all held"])
    for row in shared, pinned:
        assert (row["status"], row["count"]) == ("not-counted", None)
    assert faults["status"] == "exact"


def test_info_notices_that_every_counter_is_held(steps):
    assert "counting" in [check["name"] for check in failed_checks(steps["all held, info"])]
    assert "counting" not in [check["name"] for check in failed_checks(steps["info"])]


def test_pinned_event_is_exact_only_if_it_keeps_its_counter(steps):
    assert [row["status"] for row in rows(steps["pin kept"])] == ["exact"] * 2
    [lost] = rows(steps["pin lost"])
    assert lost["status"] == "partial" and lost["count"] > 2_000_000


def test_direct_read_costs_at_most_sixty_instructions(steps):
    [row] = rows(steps["direct"])
    assert row["status"] == "exact" and 0 < row["read"] <= 60
    assert 2000 < row["loop"] <= 2060


def test_read_falls_back_to_the_system_call(steps):
    [both], [user] = rows(steps["system call"]), rows(steps["system call, user"])
    assert both["status"] == user["status"] == "exact"
    assert both["read"] > user["read"] + 200
    # Passing the loop its argument takes a few instructions.
    assert 2000 <= user["loop"] - user["read"] + 4 <= 2008


def test_direct_read_finds_every_counter(steps):
    assert len(rows(steps["direct, seven"])) == 7
    for row in rows(steps["direct, seven"]):
        assert row["status"] == "exact" and row["loop"] - row["read"] == pytest.approx(2000, abs=4)


def test_direct_reads_stay_right_when_the_counter_wraps(steps):
    assert len(rows(steps["direct, wrapping"])) == 2
    for row in rows(steps["direct, wrapping"]):
        assert row["status"] == "exact" and 1_000_000 < row["loop"] <= row["most"] < 1_002_000


def test_region_with_too_many_events_is_scaled(steps):
    assert [(row["status"], row["whole"]) for row in rows(steps["direct, twelve"])] == [
        ("scaled", pytest.approx(100_000_000, rel=0.01))] * 12


def test_paranoid_3_is_named_with_its_remedy(steps):
    step = steps["paranoid 3"]
    assert step.status == 125 and "perf_event_paranoid" in step.stderr, step
    assert any("3" in check["detail"] and "perf_event_paranoid" in check["remedy"]
               for check in failed_checks(steps["paranoid 3, info"]))


def test_paranoid_2_counts_user_mode_and_says_so(steps):
    user, kernel = rows(steps["paranoid 2"])
    assert user["event"] == "instructions:u"
    assert_exact_loop(user, 1_000_000)
    assert (kernel["status"], kernel["count"]) == ("denied", None)


def test_whole_machine_without_privilege_names_both_remedies(steps):
    step = steps["paranoid 2, machine"]
    assert step.status == 125, step
    assert "perf_event_paranoid" in step.stderr and "CAP_PERFMON" in step.stderr
