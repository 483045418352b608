"""perf stat's flags with cgroups."""

import pytest

from tests.support.control import OWN_WRITES, fifos, phases, send, writes


def test_a_filter_and_pauses_hold_in_a_cgroup_that_is_made_meanwhile(method, top, tmp_path):
    late = top / "late"
    script = f"mkdir {late.directory}; echo 0 >{late.directory}/cgroup.procs; {phases(tmp_path)}"
    row = method.counts(fifos(tmp_path), "-D", -1, *OWN_WRITES, "-G", top,
                        "sh", "-c", script)[top.name]
    assert (row["count"], row["status"]) == (101, "exact")


def test_an_event_for_each_cgroup_as_mesos_writes_it_gives_each_row_once(method, top):
    one, two = (top / "a").make(), (top / "b").make()
    pairs = [word for cgroup in (one, two) for event in ("faults", "cs")
             for word in ("--event", event, "--cgroup", cgroup)]
    assert [(row["cgroup"], row["event"]) for row in method.stat("-a", *pairs, "true")] == [
        (cgroup.name, event) for cgroup in (one, two) for event in ("faults", "cs")]


def test_the_summary_keeps_a_cgroup_that_was_removed(bpf, top):
    child = (top / "child").make()
    script = (f"echo 0 >{child.directory}/cgroup.procs; {writes(5)}; "
              f"echo 0 >{top.directory}/cgroup.procs; rmdir {child.directory}; sleep 0.1; "
              f"{writes(2)}")
    rows = bpf.stat("-I", 10, "--summary", *OWN_WRITES, "-G", top, "sh", "-c", script)
    assert [(row["cgroup"], row["count"], row["self"]) for row in rows if "summary" in row] == [
        (top.name, 7, 2), (child.name, 5, 5)]


def test_the_summary_keeps_cgroups_of_one_name_apart(bpf, top, tmp_path):
    child = (top / "child").make()
    enter, leave = (f"echo 0 >{each.directory}/cgroup.procs" for each in (child, top))
    script = "; ".join([enter, writes(100), leave, f"rmdir {child.directory}",
                        f"mkdir {child.directory}", enter, writes(20), send(tmp_path, "disable"),
                        send(tmp_path, "enable"), writes(3)])
    rows = bpf.stat(fifos(tmp_path), "-I", 600000, "--summary", *OWN_WRITES, "-G", top,
                    "sh", "-c", script)
    assert sorted(row["count"] for row in rows if "summary" in row) == [23, 100, 123]


def test_a_cgroup_that_had_no_row_in_one_run_has_a_partial_mean(bpf, top, tmp_path):
    filler, brief = top / "filler", top / "brief"
    script = (f"mkdir {tmp_path}/once 2>&- || mkdir {filler.directory}; mkdir {brief.directory}; "
              f"sh -c 'echo 0 >{brief.directory}/cgroup.procs; {writes(300)}'; "
              f"rmdir {brief.directory}")
    rows = bpf.counts("-r", 2, "--max-cgroups", 2, *OWN_WRITES, "-G", top, "sh", "-c", script)
    assert [(rows[each.name]["count"], rows[each.name]["status"]) for each in (top, brief)] == [
        (300, "exact"), (150, "partial")]


def test_others_have_no_sum_of_waits(bpf, top):
    for name in "abc":
        (top / name).make()
    rows = bpf.stat("-G", top, "--top", 1, "-e", "cpu_wait", "true")
    assert [row["status"] for row in rows] == ["exact", "exact", "unsupported"]
    assert "do not add up" in rows[-1]["reason"]


@pytest.mark.parametrize("separator", [",", ";;", "A"])
def test_idle_rows_of_a_large_tree_have_the_lines_of_a_small_one(bpf, top, separator):
    names = [f"c{number}" for number in range(10)] + ["a,b;;c", 'say "A"', "\u00e9", "x" * 200]
    members = [(top / name).make() for name in names]

    def lines(cgroup, *command):
        return bpf.run("stat", "-x", separator, "-e", "task-clock,faults,cs", "-G", cgroup,
                       *command).stderr.splitlines()

    whole = lines(top, *members[3].command("true"))
    assert len(whole) == 3 * (1 + len(members))
    for member in members[:1] + members[-4:]:
        alone = lines(member, "true")
        assert whole[whole.index(alone[0]):][:3] == alone
    assert int(next(line for line in whole if "faults" in line and "/c3" in line)
               .split(separator)[0]) > 0


@pytest.mark.parametrize("deep", [0, 4, 8])
def test_one_grandchild_among_many_leaves_has_a_row(method, top, deep):
    members = [(top / f"c{number}").make() for number in range(9)]
    members.append((members[deep] / "below").make())
    assert set(method.counts("-e", "faults", "-G", top, "true")) == {
        member.name for member in (top, *members)}
