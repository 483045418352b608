"""Commands, processes, the machine and the library, on the kernel's resctrl."""

import json

from tests.resctrl.reports import LOCAL, OCCUPANCY, TOTAL, UNIT, Output, one, pick, result

STEPS = {
    "command": """
        charge='echo charge $$ $* >/sys/kernel/debug/fake_rdt'
        echo "charge() { $charge; }; charge 0 1 1000; charge 2 2 30" >work
        echo "sh -c '$charge' - 1 1 200; sh -c '$charge' - 1 3 4" >>work
        fake charge $$ 0 1 77777
        pmustat --json -e llc_occupancy,mbm_total_bytes,mbm_local_bytes,page-faults sh work 2>&1
        note left $(groups)
    """,
    "residue": """
        for id in $(seq 15); do fake set 0 $id 1 9; done
        pmustat --json -e llc_occupancy true 2>&1
    """,
    "small_residue": """
        for id in $(seq 15); do fake set 0 $id 1 9; done
        pmustat --json -e llc_occupancy \\
            sh -c 'echo charge $$ 0 1 1000 >/sys/kernel/debug/fake_rdt' 2>&1
    """,
    "process": """
        spawn p 4
        watch -p $pid -e llc_occupancy,mbm_total_bytes
        note where $(where $pid)
        for tid in $(ls /proc/$pid/task); do fake hold $tid 1 10; fake charge $tid 0 2 3; done
        kill -USR2 $pid; await has_threads $pid 5
        fake hold $(ls /proc/$pid/task | sort -n | tail -n 1) 2 500
        expect llc_occupancy '"exact"'
        mark end
        stop
        note after $(where $pid)
    """,
    "new_id": """
        spawn p 1
        await eval 'pmustat --json -p $pid -e llc_occupancy true 2>&1 | grep partial'
    """,
    "thread": """
        spawn p 3
        pmustat -t $pid -e llc_occupancy -o /dev/null \\
            sh -c "cat /proc/$pid/task/*/cpu_resctrl_groups"
    """,
    "exiting_thread": """
        spawn p 4
        lock
        trace -o calls -e trace=flock,write pmustat --json -p $pid -e llc_occupancy -o out \\
            sh -c "cat /proc/$pid/task/*/cpu_resctrl_groups >seen" 9<&- &
        tracer=$!; started="$started $tracer"
        await grep -qs EAGAIN calls
        kill -USR1 $pid; await eval "! has_threads $pid 4"
        note locked $(groups)
        unlock
        wait $tracer
        cat out
        note assigned $(grep -c pmustat seen)
        note gone $(grep -c ESRCH calls)
    """,
    "words": """
        fake set 0 0 1 24005; fake set 1 0 1 0x4000000000000000; fake set 2 0 1 0x8000000000000000
        pmustat --json -a --per-cache -e llc_occupancy true 2>&1
        pmustat --json -a -e llc_occupancy true 2>&1
    """,
    "hidden_word": """
        mkdir $R/mon_groups/other
        fake set 0 0 1 5; fake set 0 $(cat $R/mon_groups/other/mon_hw_id) 1 0x8000000000000000
        pmustat --json -a -e llc_occupancy true 2>&1
    """,
    "reset": """
        mkdir $R/mon_groups/other
        fake set 0 $(cat $R/mon_groups/other/mon_hw_id) 2 10752
        note before $(cat $R/mon_data/mon_L3_00/mbm_total_bytes)
        pmustat --json -a -e mbm_total_bytes rmdir $R/mon_groups/other 2>&1
        note after $(cat $R/mon_data/mon_L3_00/mbm_total_bytes)
    """,
    "cpus": """
        fake set 0 0 1 1; fake set 1 0 1 20; fake set 2 0 1 300
        pmustat --json -C 1-2 -e llc_occupancy true 2>&1
    """,
    "user": """
        fake set 0 0 1 8
        su nobody -c 'pmustat --json -a -e llc_occupancy true' 2>&1
        su nobody -c 'pmustat --json -e llc_occupancy,duration_time true' 2>&1
    """,
    "region": "region; groups",
    "region with child": "region child; groups",
    "info": "mkdir $R/mon_groups/other; pmustat info --json",
    "list": "pmustat list --json '*_*'",
    "unmounted": """
        umount $R
        pmustat -e llc_occupancy true 2>&1 || echo "status $?"
        grep -c resctrl /proc/mounts || true
    """,
}


def test_a_command_and_its_children_count_from_the_start_beside_perf_events(roomy):
    output = Output(roomy["command"])
    assert [result(one(output.rows, event)) for event in (OCCUPANCY, TOTAL, LOCAL)] == [
        (1200, "exact"), (30, "exact"), (4, "exact")]
    assert one(output.rows, "page-faults")["count"] > 0
    assert output.notes["left"] == ""


def test_an_id_that_comes_with_old_lines_says_so(roomy):
    row = one(Output(roomy["residue"]).rows)
    assert result(row) == (9, "partial") and "earlier user" in row["reason"]
    assert result(one(Output(roomy["small_residue"]).rows)) == (1009, "partial")


def test_all_threads_of_a_process_are_assigned_and_new_ones_follow(roomy):
    output = Output(roomy["process"])
    assert output.notes["where"].split() == ["res:/", "mon:pmustat"] * 4
    assert result(one(output.at("end"))) == (540, "exact")
    assert sum(result(row)[0] for row in pick(output.rows, TOTAL)) == 12
    assert output.notes["after"].split() == ["res:/", "mon:"] * 5


def test_a_running_process_is_partial_until_its_id_has_had_time_to_fill(roomy):
    output = Output(roomy["process"])
    rows = pick(output.rows)
    assert all(row["status"] == "exact" for row in rows if row["interval"] > 1)
    assert "is new" in one(Output(roomy["new_id"]).rows)["reason"]


def test_one_thread_is_assigned_alone(roomy):
    assert roomy["thread"].ok().stdout.count("mon:pmustat-") == 1


def test_a_thread_that_exits_while_we_wait_for_the_lock_is_no_error(roomy):
    output = Output(roomy["exiting_thread"])
    assert output.notes == {"locked": "", "assigned": "3", "gone": "1"}
    assert one(output.rows)["count"] == 0


def test_words_are_reasons_and_make_the_total_partial(roomy):
    number, unavailable, error, total = Output(roomy["words"]).rows
    assert (number["count"], number["status"]) == (1536320, "exact")
    assert result(unavailable) == result(error) == (None, "not-counted")
    assert "Unavailable" in unavailable["reason"] and "Error" in error["reason"]
    assert (total["count"], total["status"]) == (1536320, "partial")
    assert "Unavailable" in total["reason"] and "Error" in total["reason"]


def test_a_word_that_the_kernel_leaves_out_of_a_sum_makes_it_partial(roomy):
    assert result(one(Output(roomy["hidden_word"]).rows)) == (5, "partial")


def test_a_bandwidth_counter_that_falls_is_a_reset(roomy):
    output = Output(roomy["reset"])
    assert output.notes == {"before": "688128", "after": "0"}
    row = one(output.rows, TOTAL)
    assert result(row) == (0, "partial") and "reset" in row["reason"]


def test_chosen_cpus_count_their_domains(roomy):
    assert result(one(Output(roomy["cpus"]).rows)) == (320, "exact")


def test_any_user_may_read_the_machine_but_not_make_groups(roomy):
    machine, command = pick(Output(roomy["user"]).rows)
    assert result(machine) == (8, "exact")
    assert command["status"] == "denied" and "root" in command["reason"]


def test_the_library_counts_a_region(roomy):
    assert roomy["region"].ok().stdout == f"{20 * UNIT} exact exact\n"


def test_a_child_that_came_and_went_in_the_region_makes_it_partial(roomy):
    assert roomy["region with child"].ok().stdout == f"{25 * UNIT} partial exact\n"


def test_info_and_list_show_what_there_is(roomy):
    checks = {check["name"]: check for check in json.loads(roomy["info"].ok().stdout)["checks"]}
    assert all(checks[name]["ok"] for name in ("resctrl", "resctrl-ids", "resctrl-groups"))
    assert checks["resctrl"]["detail"] == f"{OCCUPANCY}, {TOTAL}, {LOCAL} on 3 L3 domains"
    assert checks["resctrl-ids"]["detail"].startswith("2 of 16 ")
    assert {OCCUPANCY, TOTAL, LOCAL} <= {row["name"] for row in Output(roomy["list"]).rows}


def test_resctrl_is_not_mounted_for_the_user_who_is_told_how(roomy):
    text = roomy["unmounted"].ok().stdout
    assert "mount -t resctrl resctrl /sys/fs/resctrl" in text and text.endswith("status 125\n0\n")
