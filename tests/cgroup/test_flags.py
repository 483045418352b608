"""perf stat's flags with cgroups."""

from tests.support.control import OWN_WRITES, fifos, phases, writes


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
