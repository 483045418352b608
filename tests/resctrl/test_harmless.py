"""Other people's groups and allocations stay as they are, and nothing of ours is left behind."""

import pytest

from tests.resctrl.reports import Output, one, pick, result

SIGNALS = ["INT", "TERM", "HUP"]

STATE = """
    state() {
        (cd $R; find . -type d | grep -v mon_data | sort; cat schemata */schemata)
        for process in "$@"; do where $process; done
    }
    mkdir $R/gold $R/mon_groups/other
    echo 'L3:0=f0;1=0f;2=3c' >$R/gold/schemata
    spawn top/plain 1; plain=$pid; fake hold $pid 0 1
    spawn top/gold 1; gold=$pid; fake hold $pid 0 20; echo $pid >$R/gold/tasks
    spawn top/taken 1; taken=$pid; fake hold $pid 0 300; echo $pid >$R/mon_groups/other/tasks
    state $plain $gold $taken >before
"""

STEPS = {
    "control_groups": STATE + """
        watch -G top -e llc_occupancy
        mark start
        note start $(where $plain) $(where $gold) $(where $taken)
        pmustat --json -a -e llc_occupancy -o machine true
        note machine $(grep -o '"count": *[0-9]*' machine | tr -dc 0-9)

        echo $plain >$R/gold/tasks; echo $taken >$R/tasks; mark changed
        note changed $(where $plain) $(where $taken)
        echo $taken >$R/mon_groups/other/tasks; echo $plain >$R/tasks
        mkdir $C/outside; echo $gold >$C/outside/cgroup.procs; mark left
        note left $(where $gold)
        stop
        state $plain $gold $taken | cmp - before
    """,
    "command_in_groups": STATE + """
        sh -c "echo \\$\\$ >$R/gold/tasks
               exec pmustat --json -e llc_occupancy cat /proc/self/cpu_resctrl_groups" 2>&1
        sh -c "echo \\$\\$ >$R/mon_groups/other/tasks
               exec pmustat --json -e llc_occupancy cat /proc/self/cpu_resctrl_groups" 2>&1
    """,
    # The guest is x86, and only says that it is Arm.
    "mpam": """
        mkdir $R/gold
        spawn top/plain 1; plain=$pid; fake hold $pid 0 1
        spawn top/gold 1; gold=$pid; fake hold $pid 0 20; echo $pid >$R/gold/tasks
        echo 2 >$R/gold/cpus_list
        watch -G top -e llc_occupancy
        note x86 $(where $plain)
        kill -INT $watcher; wait $watcher || true

        echo >$R/gold/cpus_list
        echo aarch64 >arch; mount --bind arch /proc/sys/kernel/arch
        watch -G top -e llc_occupancy
        umount /proc/sys/kernel/arch
        note no_cpus $(where $plain)
        echo 2 >$R/gold/cpus_list
        expect '"/top/gold"' '"exact"'; mark cpus
        note cpus $(where $plain) $(where $gold)
        stop
    """,
    "removed_under_us": """
        spawn top 1; fake hold $pid 0 8
        watch -G top -e llc_occupancy
        rmdir $R/mon_groups/pmustat-*
        expect '"count": *512'
        mark end
        stop
    """,
    "locked": """
        spawn top 1; fake hold $pid 0 1
        watch -G top -e llc_occupancy
        lock
        spawn top 1 9<&-; fake hold $pid 0 20
        mark locked
        unlock
        mark unlocked
        stop
    """,
    "signals": STATE + f"""
        for signal in {" ".join(SIGNALS)}; do
            watch -G top -e llc_occupancy
            kill -$signal $watcher; wait $watcher || true
            state $plain $gold $taken | cmp - before && note $signal clean
        done
        pmustat -I 10 -G top -e llc_occupancy 2>&1 | head -n 1 >/dev/null
        state $plain $gold $taken | cmp - before && note PIPE clean
    """,
    # Only these calls change resctrl, so a kill before each is a kill at any point.
    "killed": STATE + """
        for call in mkdirat write unlinkat; do
            n=1
            until trace -o /dev/null -e trace=$call -e inject=$call:signal=KILL:when=$n \\
                    pmustat -G top -e llc_occupancy -I 10 --interval-count 1 -o /dev/null; do
                groups | grep -c pmustat >>orphans || true
                pmustat -a -e llc_occupancy -o /dev/null true
                state $plain $gold $taken | cmp - before
                n=$((n + 1))
                [ $n -lt 20 ]
            done 2>/dev/null
        done
        note orphans $(cat orphans)
    """,
    "living_owner": """
        spawn top 1; mkdir $R/mon_groups/pmustat-1-notes
        watch -G top -e llc_occupancy
        note living $(groups | wc -l)
        unshare -p -f --mount-proc pmustat -a -e llc_occupancy -o /dev/null true
        note after_other_run $(groups | wc -l)
        kill -KILL $watcher; wait $watcher || true
        note advice $(pmustat info --json | grep -c 'killed pmustat')
        pmustat -e mbm_total_bytes -o /dev/null true
        note after_death $(groups)
    """,
}


def results(report):
    return {row["cgroup"]: result(row)[0] for row in report}


def test_groups_are_made_under_each_threads_own_control_group(roomy):
    output = Output(roomy["control_groups"])
    assert output.notes["start"] == "res:/ mon:pmustat res:gold mon:pmustat res:/ mon:other"
    assert results(output.at("start")) == {"/top": 21, "/top/plain": 1, "/top/gold": 20,
                                           "/top/taken": 0}
    assert int(output.notes["machine"]) == 321 * 64


def test_a_thread_in_another_tools_group_makes_its_ancestors_partial(roomy):
    report = Output(roomy["control_groups"]).at("start")
    for cgroup in "/top", "/top/taken":
        assert one(report, cgroup=cgroup)["status"] == "partial"
        assert "another tool" in one(report, cgroup=cgroup)["reason"]
    assert "another tool" not in one(report, cgroup="/top/gold").get("reason", "")


def test_threads_keep_the_control_group_that_others_give_them(roomy):
    output = Output(roomy["control_groups"])
    assert output.notes["changed"] == "res:gold mon:pmustat res:/ mon:pmustat"
    assert results(output.at("changed"))["/top"] == 321
    assert output.notes["left"] == "res:gold mon:"


def test_a_command_keeps_the_groups_that_it_inherits(roomy):
    step = roomy["command_in_groups"]
    assert "res:gold\nmon:pmustat-" in step.stdout and "res:/\nmon:other\n" in step.stdout
    assert [row["status"] for row in Output(step).rows] == ["exact", "partial"]


def test_under_mpam_root_threads_keep_the_class_of_their_cpu(roomy):
    output = Output(roomy["mpam"])
    assert output.notes == {"x86": "res:/ mon:pmustat", "no_cpus": "res:/ mon:pmustat",
                            "cpus": "res:/ mon: res:gold mon:pmustat"}
    assert result(one(output.at("cpus"), cgroup="/top/gold")) == (20, "exact")
    for cgroup in "/top", "/top/plain":
        row = one(output.at("cpus"), cgroup=cgroup)
        assert row["status"] == "partial" and "allocation class" in row["reason"]


def test_a_group_that_somebody_removes_is_made_again(roomy):
    output = Output(roomy["removed_under_us"])
    assert result(one(output.at("end")))[0] == 8
    assert all(result(row) == (8, "exact") for row in pick(output.rows, status="exact"))


def test_nothing_is_moved_while_another_program_holds_the_lock(roomy):
    output = Output(roomy["locked"])
    assert result(one(output.at("locked"))) == (1, "partial")
    assert "lock" in one(output.at("locked"))["reason"]
    assert result(one(output.at("unlocked")))[0] == 21


@pytest.mark.parametrize("signal", [*SIGNALS, "PIPE"])
def test_groups_are_removed_on_a_signal(roomy, signal):
    assert Output(roomy["signals"]).notes.get(signal) == "clean"


def test_after_a_kill_at_any_point_one_more_run_restores_everything(roomy):
    orphans = [int(count) for count in Output(roomy["killed"]).notes["orphans"].split()]
    assert len(orphans) >= 10 and max(orphans) >= 3


def test_only_the_groups_of_a_dead_owner_are_removed(roomy):
    assert Output(roomy["living_owner"]).notes == {
        "living": "2", "after_other_run": "2", "advice": "1",
        "after_death": "./mon_groups/pmustat-1-notes"}
