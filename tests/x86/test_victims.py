"""A hog, a victim and a throttled cgroup, against the guest's own cpu.stat and pressure files."""

import json
import re
from collections import Counter

import pytest

from tests.x86.machines import ONE_CPU, Script

FILES = {"cpu_wait": "cpu.pressure", "cpu_throttled": "cpu.stat", "memory_stall": "memory.pressure",
         "io_stall": "io.pressure"}
# At a real-time priority, so that the hog cannot hold up a read.
STAT = f"chrt -f 9 pmustat stat --json -G t -e {','.join(FILES)},preemptions,task-clock"
MAKE = """
    cd /sys/fs/cgroup
    cat > /bin/inside <<'END'
#!/bin/sh
for root in /sys/fs/cgroup $V1; do echo $$ > $root/t/$1/cgroup.procs; done; shift; exec "$@"
END
    chmod +x /bin/inside
    mkdir -p t/hog t/victim t/capped t/starved t/squeezed
"""
CONTROLLERS = """
    cd /sys/fs/cgroup
    for parent in . t; do echo +cpu +memory > $parent/cgroup.subtree_control; done
    echo 5000 20000 > t/capped/cpu.max
    echo 1M > t/squeezed/memory.high
    echo -1 > /proc/sys/kernel/sched_rt_runtime_us
    if cd /sys/kernel/debug/sched/fair_server/cpu0; then echo 0 > runtime; fi
"""
KERNEL = f"""
    cd /sys/fs/cgroup
    for file in {' '.join(FILES.values())}; do grep '' t/$file t/*/$file; done
"""
STEPS = {
    "make": MAKE,
    "controllers": CONTROLLERS,
    "neighbours": f"""{STAT} -I 50 chrt -o 0 sh -c '
        inside hog loop 40000000 & inside victim loop 40000000; wait
        inside capped loop 10000000
        inside squeezed timeout 0.2 dd if=/dev/zero of=/dev/null bs=4M count=1
        sleep 0.1'""",
    "kernel": KERNEL,
    # With an equal weight the hog would really preempt it now and then.
    "capped beside a hog": f"""echo 1 > /sys/fs/cgroup/t/hog/cpu.weight
        {STAT} chrt -o 0 sh -c '
            inside capped chrt -b 0 loop 30000000 & inside hog chrt -i 0 loop 90000000; wait'
        echo 100 > /sys/fs/cgroup/t/hog/cpu.weight""",
    "top": """
        echo 1000 20000 > /sys/fs/cgroup/t/capped/cpu.max
        for name in capped hog victim; do inside $name loop 1000000000 & busy="$busy $!"; done
        chrt -f 9 pmustat top -G t -bwi -n 1 -I 300; kill $busy; wait""",
    # The victim is long at rest when it wakes, and does not run until the hog has ended.
    "starved": """chrt -f 9 pmustat stat --json -G t -e cpu_wait,task-clock -I 50 sh -c '
        inside starved chrt -o 0 sleep 0.35 & sleep 0.3
        inside hog chrt -f 1 loop 150000000; wait'""",
}
SCRIPTS = {"6.12": Script("spr", STEPS),
           "6.1": Script("two spr on 6.1", {"one CPU": ONE_CPU, **STEPS})}
on_v1 = Script("skx without clock or pressure", {
    "make": MAKE,
    "v1": f"""
        export V1=/v1; mkdir /v1; mount -t cgroup -o cpu none /v1; mkdir -p /v1/t/capped
        echo 5000 > /v1/t/capped/cpu.cfs_quota_us
        {STAT} chrt -o 0 inside capped loop 6000000
        grep throttled_time /v1/t/capped/cpu.stat""",
})


def rows_of(step):
    return [row for row in map(json.loads, re.findall(r"^\{.*", step.ok().stderr, re.MULTILINE))
            if "event" in row]


def totals_of(step):
    totals = Counter()
    for row in rows_of(step):
        assert row["status"] == "exact", row
        totals[row["cgroup"], row["event"]] += row["count"]
    return totals


@pytest.fixture(params=SCRIPTS)
def steps(request):
    done = SCRIPTS[request.param]
    done["make"].ok()
    done["controllers"].ok()
    return done


def test_each_wait_is_what_the_kernels_file_holds(steps):
    totals = totals_of(steps["neighbours"])
    for event, file in FILES.items():
        held = re.findall(rf"^(.*)/{file}:(?:some.*total=|throttled_usec )(\d+)",
                          steps["kernel"].ok().stdout, re.MULTILINE)
        assert len(held) == 6
        for cgroup, microseconds in held:
            assert totals[f"/{cgroup}", event] == int(microseconds) * 1000
    assert totals["/t/squeezed", "memory_stall"] > 1e7


def test_a_neighbour_is_told_from_ones_own_limit(steps):
    totals = totals_of(steps["neighbours"])
    # The victim shares a CPU for 80 ms of work. The other does 20 ms at a quarter of a CPU.
    assert totals["/t/victim", "cpu_wait"] == pytest.approx(80e6, rel=0.25)
    assert totals["/t/victim", "cpu_throttled"] == 0
    assert totals["/t/victim", "preemptions"] >= 8
    assert totals["/t/capped", "cpu_throttled"] > 30e6
    assert totals["/t/capped", "cpu_throttled"] > 0.75 * totals["/t/capped", "cpu_wait"]
    # The kernel's pressure file may leave out some of that time, but has one period's 15 ms.
    assert totals["/t/capped", "cpu_wait"] > 14e6


def test_top_names_the_cause(steps):
    text = steps["top"].ok().stdout
    assert re.search(r"/t/capped: Waits .* its own CPU limit", text)
    assert re.search(r"/t/victim: Waits .* neighbour: /t/hog", text)


def test_reaching_a_limit_is_no_preemption(steps):
    totals = totals_of(steps["capped beside a hog"])
    assert totals["/t/capped", "cpu_throttled"] > 60e6
    assert totals["/t/capped", "preemptions"] <= 3 < totals["/t/hog", "preemptions"]


def test_a_starved_cgroup_is_not_idle(steps):
    rows = [row for row in rows_of(steps["starved"]) if row["cgroup"] == "/t/starved"]
    waits, clocks = ([row["count"] for row in rows if row["event"] == event]
                     for event in ("cpu_wait", "task-clock"))
    assert sum(45e6 < wait < 55e6 and not clock for wait, clock in zip(waits, clocks)) >= 3


def test_without_pressure_and_with_the_cpu_controller_on_v1():
    rows = {(row["cgroup"], row["event"]): row for row in rows_of(on_v1["v1"])}
    assert rows["/t/capped", "cpu_throttled"]["count"] == int(on_v1["v1"].stdout.split()[1]) > 0
    assert rows["/t/hog", "cpu_throttled"]["status"] == "unsupported"
    assert rows["/t", "cpu_wait"]["status"] == "unsupported"
    assert "psi=1" in rows["/t", "cpu_wait"]["reason"]
