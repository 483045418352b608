"""Cgroups on x86: multiplexing, hybrid cores, moves, and CPUs that have nothing to charge."""

import pytest

from tests.x86.machines import CONTROLLER, NO_BPF, Script
from tests.x86.truth import STAT, objects

C = "/sys/fs/cgroup"
MAKE = f"""
    mkdir -p {C}/t/a {C}/t/b {C}/t/both
    cat > /bin/inside <<'END'
#!/bin/sh
echo $$ > {C}/t/$1/cgroup.procs; shift; exec "$@"
END
    chmod +x /bin/inside
"""

# These two need the same register, so they take turns. Each has this rate for 1000 instructions.
RIVALS = {"cpu/event=0xc6,umask=1,frontend=0x13,name=l2/u": 1 + (0xc6 + 3 + 0x13) % 97,
          "cpu/event=0xc6,umask=1,frontend=0x14,name=itlb/u": 1 + (0xc6 + 3 + 0x14) % 97}
RATES = dict(zip(("l2", "itlb"), RIVALS.values()))
LOOPS = 50_000_000
# Round-robin tasks with a slice of one tick take turns exactly in step with the groups.
IN_STEP = f"taskset 1 chrt -r 1 sh -c 'inside a loop {LOOPS} & inside b loop {LOOPS}; wait'"
MULTIPLEXED = f"chrt -f 2 {STAT} -G t -e {','.join(RIVALS)}"
ONE_CPU_STEPS = {
    "make": f"{MAKE}\n{CONTROLLER}; echo 4 > /proc/sys/kernel/sched_rr_timeslice_ms",
    "bpf": f"{MULTIPLEXED} {IN_STEP}",
    # A stopped pmustat shifts nothing, but it may have done so just before it was stopped.
    "unserviced": f"""
        for try in 1 2 3 4 5 6 7 8; do
            {MULTIPLEXED} -o out sh -c "kill -STOP \\$PPID; {IN_STEP}; kill -CONT \\$PPID"
            [ $(grep -c '"/t".*partial' out) != 2 ] || break
        done
        cat out
    """,
    "no schedstats": f"{STAT} -a -e sched:sched_stat_wait,task-clock true",
    "waiting": f"""
        echo 1 > /proc/sys/kernel/sched_schedstats
        echo 'BEGIN {{ while (i < 9000) i++; getline < "/proc/self/schedstat"; print $2 }}' > waiter
        {STAT} -G t -e sched:sched_stat_wait,sched:sched_wakeup sh -c '
            inside b chrt -f 1 sh -c "sleep 0.005; exec loop 40000000" &
            inside a awk -f waiter; wait'
    """,
    "waiting in a task": f"{STAT} -e sched:sched_stat_wait,sched:sched_stat_runtime sleep 0.01",
    "waiting anywhere": f"{STAT} -a -e sched:sched_stat_wait,sched:sched_wakeup sleep 0.01",
    "perf": f"{NO_BPF}; {MULTIPLEXED} {IN_STEP}",
    "perf waiting": f"{STAT} -G t -e sched:sched_stat_wait,task-clock true",
}

# Cgroup a runs on the big core, b on the small one, and both on each.
# Whatever the kernel does on CPU 0 meanwhile, such as freeing the last step's BPF program, takes
# time from CPU 1. That is up to a millisecond, and each loop takes at least sixty.
KINDS = ("sh -c 'taskset 1 inside a loop 40000000; taskset 2 inside b loop 30000000; "
         "taskset 1 inside both loop 30000000; taskset 2 inside both loop 30000000'")
BIG_ONLY = "L1-dcache-load-misses:u"
HYBRID = {
    "frequency": f"{STAT} -G t -M frequency {KINDS}",
    "big only": f"{STAT} -G t -e {BIG_ONLY},cpu_core/instructions/u {KINDS}",
}
# Nothing else runs on CPU 1, so the loop never switches. A move waits for the kernel's RCU, for up
# to a few ticks of the loop's fifty.
MOVE = f"""
    taskset 1 {STAT} -G t -e instructions:u sh -c '
        taskset 2 inside a chrt -f 1 loop 100000000 &
        until [ "$(cat /proc/$!/comm)" = loop ]; do :; done
        echo $! > {C}/t/b/cgroup.procs; wait'
"""
CALLS = "awk '/CAL:/ { print $3 }' /proc/interrupts"


def calls_during_reads(options, busy):
    """Prints the calls that CPU 1 has taken, before and after 20 reads."""
    return f"""
        taskset -p 1 $$ > /dev/null
        taskset 2 {busy} & busy=$!
        : > out; {STAT} {options} -I 2 2>> out & reader=$!
        after() {{ until [ $(grep -c '"/t\\?"' out) -gt $1 ]; do sleep 0.01; done; {CALLS}; }}
        after 2; after $(($(grep -c '"/t\\?"' out) + 20))
        kill $reader $busy; wait
    """


HYBRID_STEPS = {
    "make": MAKE,
    # Until some controller is enabled, the kernel gives new cgroups no perf_event state.
    "late move": MOVE,
    "controller": CONTROLLER,
    "move": MOVE,
    "unwatched": calls_during_reads("-G t -e instructions", "loop 9000000000"),
    "idle": calls_during_reads("-G / --depth 0 -e task-clock,page-faults", "sleep 99"),
    "watched": calls_during_reads("-G t -e instructions", "inside a loop 9000000000"),
    **{f"bpf {name}": script for name, script in HYBRID.items()},
    "drop": NO_BPF,
    **{f"perf {name}": script for name, script in HYBRID.items()},
}

SCRIPTS = {
    "one_cpu": Script("spr", ONE_CPU_STEPS),
    # Linux 6.1 gives BPF a counter's times, and has another tracepoint for calls between CPUs.
    "old_kernel": Script("two spr on 6.1", {
        **{name: ONE_CPU_STEPS[name] for name in ("make", "bpf", "unserviced")}, "move": MOVE}),
    "hybrid": Script("adl isolated", HYBRID_STEPS),
}
one_cpu, hybrid = SCRIPTS["one_cpu"], SCRIPTS["hybrid"]


def tree(step, event):
    return {row.get("cgroup"): row for row in objects(step) if row.get("event") == event}


def true_count(name, cgroup):
    return 2 * LOOPS * RATES[name] / 1000 * (2 if cgroup == "/t" else 1)


@pytest.mark.parametrize("boot, way", [("one_cpu", "bpf"), ("one_cpu", "perf"),
                                       ("old_kernel", "bpf")])
def test_cgroups_that_take_turns_in_step_with_the_groups_meet_them_all(boot, way):
    for name in RATES:
        rows = tree(SCRIPTS[boot][way], name)
        for cgroup in ("/t", "/t/a", "/t/b"):
            assert rows[cgroup]["status"] == "scaled"
            assert rows[cgroup]["count"] == pytest.approx(true_count(name, cgroup), rel=0.1)


@pytest.mark.parametrize("boot", ["one_cpu", "old_kernel"])
def test_a_starved_cgroup_is_not_estimated_and_makes_its_parent_partial(boot):
    for name in RATES:
        rows = tree(SCRIPTS[boot]["unserviced"], name)
        starved, fed = sorted((rows["/t/a"], rows["/t/b"]), key=lambda row: row["pcnt-running"])
        assert starved["status"] in ("partial", "not-counted")
        assert fed["count"] == pytest.approx(true_count(name, "/t/a"), rel=0.1)
        assert rows["/t"]["status"] == "partial" and rows["/t"]["self"] == 0
        assert rows["/t"]["count"] < 0.55 * true_count(name, "/t")


def test_waiting_is_charged_to_the_cgroup_that_waited():
    step = one_cpu["waiting"]
    rows = tree(step, "sched:sched_stat_wait")
    assert int(step.stdout) > 70e6
    assert (rows["/t/a"]["status"], "reason" in rows["/t/a"]) == ("exact", False)
    assert rows["/t/a"]["count"] == pytest.approx(int(step.stdout), rel=0.1)
    assert rows["/t/b"]["count"] < 10e6
    assert "task that is running" in tree(step, "sched:sched_wakeup")["/t"]["reason"]


def test_waiting_is_refused_where_it_would_be_anothers_or_never_fires():
    def wait(name, cgroup=None):
        return tree(one_cpu[name], "sched:sched_stat_wait")[cgroup]

    assert wait("waiting in a task")["status"] == "unsupported"
    assert wait("perf waiting", "/t")["status"] == "unsupported"
    assert "sched_schedstats" in wait("no schedstats")["reason"]
    [runtime] = tree(one_cpu["waiting in a task"], "sched:sched_stat_runtime").values()
    assert runtime["status"] == "partial"
    assert [(row["status"], row.get("reason")) for row in objects(one_cpu["waiting anywhere"])
            if "sched" in row.get("event", "")] == [("exact", None)] * 2


@pytest.mark.parametrize("way", ["bpf", "perf"])
def test_each_kind_of_core_has_its_own_frequency(way):
    ghz = {(row["cgroup"], row["pmu"]): row["value"] for row in objects(hybrid[f"{way} frequency"])
           if "metric" in row}
    for cgroup in ("/t", "/t/a", "/t/both"):
        assert ghz[cgroup, "cpu_core"] == pytest.approx(2.0, rel=0.03)
    for cgroup in ("/t", "/t/b", "/t/both"):
        assert ghz[cgroup, "cpu_atom"] == pytest.approx(1.6, rel=0.03)


@pytest.mark.parametrize("way", ["bpf", "perf"])
def test_status_follows_where_a_cgroup_ran(way):
    step = hybrid[f"{way} big only"]
    assert {cgroup: row["status"] for cgroup, row in tree(step, BIG_ONLY).items()} == {
        "/t": "partial", "/t/a": "exact", "/t/b": "not-counted", "/t/both": "partial"}
    assert {row["status"] for row in tree(step, "cpu_core/instructions/u").values()} == {"exact"}


@pytest.mark.parametrize("boot", ["hybrid", "old_kernel"])
def test_a_running_task_is_charged_to_its_new_cgroup_from_the_move(boot):
    rows = tree(SCRIPTS[boot]["move"], "instructions:u")
    assert {row["status"] for row in rows.values()} == {"exact"}
    assert rows["/t/b"]["count"] > 140e6 and 200e6 < rows["/t"]["count"] < 201e6


def test_a_move_that_is_noticed_late_is_partial_below_the_common_ancestor():
    rows = tree(hybrid["late move"], "instructions:u")
    assert {cgroup: row["status"] for cgroup, row in rows.items()} == {
        "/t": "exact", "/t/a": "partial", "/t/b": "partial", "/t/both": "exact"}
    assert rows["/t/b"]["count"] > 140e6 and 200e6 < rows["/t"]["count"] < 201e6


def test_reads_interrupt_only_a_cpu_that_has_something_to_charge():
    def calls(name):
        before, after = map(int, hybrid[name].ok().stdout.split())
        return after - before

    assert calls("unwatched") < 5 and calls("idle") < 5 and calls("watched") >= 20
