"""Following cgroups and their threads, when there are ids for all."""

from tests.resctrl.reports import TOTAL, Output, one, pick, result

STEPS = {
    # Ids for the top and four more; the fifth waits until one is reused, with 8 units left on it.
    "reused_id": """
        echo 0 >$FAKE/follow
        echo 6400 >$R/info/L3_MON/max_threshold_occupancy
        for n in $(seq 8); do mkdir $R/mon_groups/other$n; done
        spawn top/old/job 1; old=$pid
        spawn top/old 1
        spawn top/new 1
        spawn top/new/first 1; first=$pid
        watch -G top -e llc_occupancy
        fake hold $old 0 8
        expect '"/top/old"' '"exact"'
        kill -KILL $old; wait $old || true; rmdir $C/top/old/job
        mark removed
        mkdir $C/top/new/second; spawn top/new/second 1
        await has_line 1 '"/top/new"' 'earlier user'
        await has_line 1 '"/top/old"' 'passed on'
        stop
    """,
    "moves": """
        spawn top/a 2; a=$pid; fake hold $a 0 1
        spawn top/b 2; b=$pid; fake hold $b 1 20
        spawn outside 3; guest=$pid; fake hold $guest 2 300
        watch -G top -e llc_occupancy,mbm_total_bytes,task-clock
        mark start
        echo $guest >$C/top/a/cgroup.procs; mark in
        echo $guest >$C/top/b/cgroup.procs; mark across
        echo $guest >$C/outside/cgroup.procs; mark out
        note out $(where $guest)
        spawn top/b/new 1; fake hold $pid 0 4000; mark born
        echo $pid >$C/outside/cgroup.procs; rmdir $C/top/b/new; mark removed
        for cgroup in /top/a /top/b /top; do expect "\\"$cgroup\\"" 'llc_occupancy.*"exact"'; done
        mark calm
        stop
    """,
    "named": """
        id=$(printf %064d 7)
        mkdir -p var/log/containers; : >var/log/containers/cart_shop_redis-$id.log
        spawn top/pod$(printf %032d 1)/$id 1; fake hold $pid 0 90
        watch -G top -e llc_occupancy --host-root .
        expect '"container":"redis"' '"exact"'; mark end
        stop
    """,
    # Between two looks, so that no list of the tree's threads ever has the child.
    "escape": """
        spawn top 1
        mkdir $C/outside; mkfifo go
        sh -c "echo 0 >$C/top/cgroup.procs; read word <go
               (echo 0 >$C/outside/cgroup.procs; exec crowd 2) >child; :" &
        parent=$!; started="$started $parent"
        watch -G top -e llc_occupancy
        await eval "where $parent | grep -q pmustat"; mark settled
        kill -STOP $watcher; echo >go; await test -s child
        started="$started $(cat child)"
        note inherited $(where $(cat child))
        kill -CONT $watcher; mark end
        note later $(where $(cat child))
    """,
    "lines_outlive_cgroup": """
        echo 0 >$FAKE/follow
        spawn top/stays 1; spawn top/goes 1
        watch -G top -e llc_occupancy,mbm_total_bytes
        fake hold $pid 0 50; fake charge $pid 0 2 7
        kill $pid; wait $pid || true; rmdir $C/top/goes
        mark removed
        fake refill
        mark evicted
        note groups $(groups | wc -l)
        stop
    """,
    "depth": """
        spawn top/a/deep/deeper 1; fake hold $pid 0 5
        spawn top/a 1; fake hold $pid 0 60
        mkdir $C/top/empty
        pmustat --json -G top --depth 1 -e llc_occupancy true 2>&1
    """,
    "root": """
        fake hold $$ 0 4000
        spawn a 1; fake hold $pid 0 1; a=$pid
        spawn a/b 1; fake hold $pid 0 20
        mkdir $R/mon_groups/other; spawn c 1; echo $pid >$R/mon_groups/other/tasks
        fake hold $pid 0 300
        watch -G / -e llc_occupancy,mbm_total_bytes
        fake charge $a 1 2 9; fake charge $$ 1 2 100
        mark end
        stop
    """,
    "brief_visit": """
        mkdir -p $C/top/job
        pmustat --json -G top -e mbm_total_bytes sh -c "echo \\$\\$ >$C/top/job/cgroup.procs" 2>&1
    """,
    "namespace": """
        spawn top 1; fake hold $pid 0 5
        unshare -p -f --mount-proc pmustat --json -G top -e llc_occupancy true 2>&1
    """,
    "quiet": """
        spawn top/a 3; spawn top/b 3
        trace -o calls -y -e trace=write,mkdirat,unlinkat \\
            pmustat -x, -I 100 --interval-count 6 -o out -G top -e llc_occupancy,mbm_total_bytes
        cat calls
    """,
}


def counts(report):
    return {row["cgroup"]: result(row)[0] for row in pick(report)}


def test_threads_are_followed_into_across_and_out_of_the_tree(roomy):
    output = Output(roomy["moves"])
    assert counts(output.at("start")) == {"/top": 21, "/top/a": 1, "/top/b": 20}
    assert counts(output.at("in")) == {"/top": 321, "/top/a": 301, "/top/b": 20}
    assert counts(output.at("across")) == {"/top": 321, "/top/a": 1, "/top/b": 320}
    assert counts(output.at("out")) == counts(output.at("start"))
    assert output.notes["out"].split() == ["res:/", "mon:"] * 3


def test_occupancy_is_given_by_name(roomy):
    [row] = [row for row in pick(Output(roomy["named"]).at("end")) if "container" in row]
    assert (row["namespace"], row["pod"], row["container"]) == ("shop", "cart", "redis")
    assert result(row) == (90, "exact")


def test_a_child_that_leaves_the_tree_unseen_is_let_go(roomy):
    notes = Output(roomy["escape"]).notes
    assert notes["inherited"].split() == ["res:/", "mon:pmustat"] * 2
    assert notes["later"].split() == ["res:/", "mon:"] * 2


def test_a_late_move_is_partial_for_a_while(roomy):
    output = Output(roomy["moves"])
    rows = [row for report in output.reports(end="in") for row in pick(report, TOTAL)]
    doubted = [row for row in rows if row["status"] == "partial"]
    assert {row["cgroup"] for row in doubted} == {"/top", "/top/a"}
    assert all("threads came" in row["reason"] for row in doubted)
    assert {row["status"] for row in pick(output.at("calm"))} == {"exact"}


def test_cgroups_are_followed_from_birth_to_removal_beside_perf_events(roomy):
    output = Output(roomy["moves"])
    assert counts(output.at("born")) == {"/top": 4021, "/top/a": 1, "/top/b": 4020,
                                         "/top/b/new": 4000}
    assert counts(output.at("removed")) == counts(output.at("start"))
    assert len(pick(output.at("born"), "task-clock")) == 4


def test_a_removed_cgroup_counts_for_its_parent_until_its_lines_are_evicted(roomy):
    output = Output(roomy["lines_outlive_cgroup"])
    assert counts(output.at("removed")) == {"/top": 50, "/top/stays": 0}
    assert counts(output.at("evicted")) == {"/top": 0, "/top/stays": 0}
    assert output.notes["groups"] == "2"
    assert sum(result(row)[0] for row in pick(output.rows, TOTAL, cgroup="/top")) == 7


def test_deeper_levels_are_folded_and_an_empty_cgroup_is_an_exact_zero(roomy):
    rows = Output(roomy["depth"]).rows
    assert counts(rows) == {"/top": 65, "/top/a": 65, "/top/empty": 0}
    assert one(rows, cgroup="/top/empty")["status"] == "exact"


def test_the_root_cgroup_is_the_machine_and_includes_other_tools_groups(roomy):
    output = Output(roomy["root"])
    assert counts(output.at("end")) == {"/": 4321, "/a": 21, "/a/b": 20, "/c": 0}
    assert one(output.at("end"), cgroup="/")["status"] == "exact"
    assert one(output.at("end"), cgroup="/c")["status"] == "partial"
    assert [sum(result(row)[0] for row in pick(output.rows, TOTAL, cgroup=cgroup))
            for cgroup in ("/", "/a", "/a/b")] == [109, 9, 0]


def test_a_thread_that_came_and_went_between_two_looks_is_no_exact_zero(roomy):
    assert [row["status"] for row in Output(roomy["brief_visit"]).rows] == ["partial"] * 2


def test_threads_of_another_pid_namespace_are_reported_as_missing(roomy):
    row = one(Output(roomy["namespace"]).rows)
    assert result(row) == (0, "partial") and "PID namespace" in row["reason"]


def test_quiet_intervals_write_nothing_to_resctrl(roomy):
    kinds = "".join("o" if "/out>" in call else call[0]
                    for call in roomy["quiet"].ok().stdout.splitlines() if "(" in call)
    # Three groups are made, six threads written, six reports printed, and the groups removed.
    assert kinds == "mmm" + "w" * 6 + "o" * 6 + "uuu"


def test_the_ancestors_that_a_reused_id_skews_are_never_exact(roomy):
    output = Output(roomy["reused_id"])
    rows = [row for report in output.reports("removed") for row in report]
    for cgroup, truth in ("/top", 8), ("/top/old", 8), ("/top/new", 0):
        assert {result(row)[0] for row in pick(rows, cgroup=cgroup, status="exact")} <= {truth}
    assert (8, "partial") in map(result, pick(rows, cgroup="/top/new"))
    assert (0, "partial") in map(result, pick(rows, cgroup="/top/old"))
    assert not any("earlier user" in row.get("reason", "") for row in pick(rows, cgroup="/top"))
