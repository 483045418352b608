"""AMD's ways with bandwidth: counters that come and go, filters, and the mbm_event mode."""

import json

import pytest

from tests.resctrl.reports import LOCAL, OCCUPANCY, TOTAL, Output, one, pick, result

UNAVAILABLE = 1 << 62
LEAVES = [f"/top/{name}" for name in "abcd"]
PAUSED_TARGETS = {"cgroup": "-G top --depth 0", "process": "-p $pid", "machine": "-a"}

# The kernel's figure is the sum of all that a counter has counted, across its restarts.
GAP = f"""
    fake set 0 $id 2 100; mark counted
    fake set 0 $id 2 {UNAVAILABLE}; fake set 0 0 2 7; mark gap
    fake set 0 $id 2 30; mark resumed
    fake set 0 $id 2 35; mark end
    stop
"""

STEPS = {
    "gap_in_target": """
        spawn top 1
        watch -G top --per-socket -e mbm_total_bytes
        id=$(cat $R/mon_groups/pmustat-*/mon_hw_id)
    """ + GAP,
    "gap_in_machine": """
        mkdir $R/mon_groups/other; id=$(cat $R/mon_groups/other/mon_hw_id)
        watch -a --per-socket -e mbm_total_bytes
    """ + GAP,
    **{f"paused_{name}": f"""
        spawn top/a 1; fake hold $pid 0 9; mkfifo commands acks
        send() {{ echo $1 >commands; head -c 5 acks >/dev/null; }}
        watch {target} -D -1 --control fifo:commands,acks -e mbm_total_bytes,llc_occupancy
        fake charge $pid 0 2 100; send enable
        expect llc_occupancy '"exact"'
        fake charge $pid 0 2 1; send disable
        fake charge $pid 0 2 200; mark paused; send enable
        fake charge $pid 0 2 10; mark end
        stop
    """ for name, target in PAUSED_TARGETS.items()},
    "short_lived_group": """
        pmustat --json -a -e mbm_total_bytes,llc_occupancy \\
            sh -c "mkdir $R/mon_groups/other; rmdir $R/mon_groups/other" 2>&1
        pmustat --json -a -e mbm_total_bytes true 2>&1
    """,
    "config": """
        echo 1=0x33 >$R/info/L3_MON/mbm_total_bytes_config
        pmustat --json -a --per-socket -e mbm_total_bytes,mbm_local_bytes \\
            sh -c "echo 1=0x7f >$R/info/L3_MON/mbm_total_bytes_config" 2>&1
    """,
    "event_filter": """
        mount_with 8 1
        echo local_reads >$R/info/L3_MON/event_configs/mbm_local_bytes/event_filter
        pmustat --json -e mbm_total_bytes,mbm_local_bytes,llc_occupancy true 2>&1
    """,
    # Two counters each for the root, the top and one cgroup at a time; and two for others.
    **{f"turns_{event}": f"""
        mount_with 8 {on_mkdir}
        echo 'mbm_total_bytes:*=e' >$R/mbm_L3_assignments
        echo 'mbm_local_bytes:*=e' >$R/mbm_L3_assignments
        for leaf in {" ".join(LEAVES)}; do spawn $leaf 1; pids="$pids $pid"; done
        watch -G top -e {event}
        for leaf in {" ".join(LEAVES)}; do
            await has_line 1 "\\"$leaf\\"" '"status": *"exact"'
            cat $R/info/L3_MON/available_mbm_cntrs >>available
        done
        for pid in $pids; do fake charge $pid 0 2 10; done
        note root $(cat $R/mon_data/mon_L3_00/mbm_total_bytes)
        mark end
        stop
        note available $(sort -u available)
        note after $(cat $R/info/L3_MON/available_mbm_cntrs)
    """ for event, on_mkdir in ((TOTAL, 0), (OCCUPANCY, 1))},
    "unneeded": """
        mount_with 8 1
        echo 'mbm_local_bytes:*=_' >$R/mbm_L3_assignments
        pmustat -e llc_occupancy -o /dev/null sh -c "cat $R/mon_groups/*/mbm_L3_assignments"
    """,
    "none_free": """
        mount_with 4 1
        mkdir $R/mon_groups/other
        pmustat --json -e llc_occupancy,duration_time cat /proc/self/cpu_resctrl_groups 2>&1
        pmustat info --json >/tmp/info
    """,
    "none_free_info": "cat /tmp/info",
    "root_unassigned": """
        mount_with 8 1
        mkdir $R/mon_groups/other
        echo 'mbm_total_bytes:1=_' >$R/mbm_L3_assignments
        pmustat --json -a --per-socket -e mbm_total_bytes true 2>&1
    """,
}


@pytest.mark.parametrize("step, total", [("gap_in_target", 135), ("gap_in_machine", 142)])
def test_the_traffic_that_follows_unavailable_is_counted(roomy, step, total):
    output = Output(roomy[step])
    rows = [report[0] for report in output.reports()]
    assert sum(result(row)[0] or 0 for row in rows) == total
    assert "Unavailable" in output.at("gap")[0]["reason"]
    assert [row["status"] for row in rows if result(row)[0] == 30] == ["partial"]
    assert [row["status"] for row in rows if result(row)[0] == 5] == ["exact"]


@pytest.mark.parametrize("target", PAUSED_TARGETS)
def test_a_pause_leaves_out_its_traffic_and_loses_no_occupancy(roomy, target):
    output = Output(roomy[f"paused_{target}"])
    traffic = pick(output.rows, TOTAL)
    assert sum(result(row)[0] for row in traffic) == 11
    assert {row["status"] for row in traffic} == {"exact"}
    assert result(one(output.at("paused"))) == (None, "not-counted")
    assert result(one(output.at("end"))) == (9, "exact")


def test_a_group_that_came_and_went_makes_the_machines_traffic_partial(roomy):
    traffic, level, undisturbed = Output(roomy["short_lived_group"]).rows
    assert traffic["status"] == "partial" and "removed" in traffic["reason"]
    assert level["status"] == undisturbed["status"] == "exact"


def test_a_filter_marks_its_event_in_its_domain(roomy):
    rows = Output(roomy["config"]).rows
    assert [row["status"] for row in pick(rows, TOTAL)] == ["exact", "partial", "exact"]
    assert "filter" in pick(rows, TOTAL)[1]["reason"]
    assert {row["status"] for row in pick(rows, LOCAL)} == {"exact"}


def test_a_filter_of_mbm_event_mode_marks_its_event(roomy):
    rows = Output(roomy["event_filter"]).rows
    assert [row["status"] for row in rows] == ["exact", "partial", "exact"]
    assert "filter" in one(rows, LOCAL)["reason"]


@pytest.mark.parametrize("event", [TOTAL, OCCUPANCY])
def test_counters_go_round_and_the_root_and_others_keep_theirs(roomy, event):
    output = Output(roomy[f"turns_{event}"])
    assert {row["cgroup"] for row in pick(output.rows, event, status="exact")} == {"/top", *LEAVES}
    assert output.notes == {"root": str(40 * 64), "available": "0=2;1=2;2=2",
                            "after": "0=6;1=6;2=6"}


def test_the_top_loses_no_traffic_while_counters_go_round(roomy):
    rows = pick(Output(roomy[f"turns_{TOTAL}"]).rows, TOTAL, cgroup="/top")
    assert sum(result(row)[0] for row in rows) == 40
    assert {row["status"] for row in rows} == {"exact"}


def test_a_counter_that_nobody_reads_is_released(roomy):
    assert roomy["unneeded"].ok().stdout.split() == [
        "mbm_total_bytes:0=e;1=e;2=e", "mbm_local_bytes:0=_;1=_;2=_"]


def test_without_a_free_counter_no_thread_is_moved(roomy):
    row = one(Output(roomy["none_free"]).rows)
    assert row["status"] == "not-counted" and "no bandwidth counter is free" in row["reason"]
    assert "res:/\nmon:\n" in roomy["none_free"].stdout
    checks = {each["name"]: each for each in json.loads(roomy["none_free_info"].stdout)["checks"]}
    assert not checks["resctrl-counters"]["ok"]
    assert checks["resctrl-counters"]["detail"].startswith("4 of 4 ")


def test_a_control_group_without_a_counter_is_noticed_behind_its_members(roomy):
    rows = Output(roomy["root_unassigned"]).rows
    assert [row["status"] for row in rows] == ["exact", "partial", "exact"]
    assert "Unassigned" in rows[1]["reason"]
