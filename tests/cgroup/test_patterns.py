"""--for-each-cgroup with patterns, while cgroups that match and others come and go."""

import pytest

from tests.cgroup.tools import SPIN, fault, visit, wait_for


def pattern(top, rest):
    return f"^{top.name[1:]}/{rest}"


def summary(rows):
    return sorted((row.path, row.status, row.count) for row in rows)


def while_stopped(script):
    """A command during which pmustat cannot look at the tree."""
    return ["sh", "-c", f"kill -STOP $PPID; {script}; kill -CONT $PPID"]


def test_only_matches_count_against_the_limit(method, top, home, meter):
    for name in "abc":
        (top / name).make()
    job = (top / "c/job").make()
    reader = meter(method, "page-faults", pattern(top, "c/job$"), rows=1)
    faults = fault(home, 70, job)
    assert summary(reader.rows()) == [(job.name, "exact", faults)]


def test_a_match_beyond_the_limit_is_in_no_ancestor_that_has_no_row(method, top, meter):
    first, second = (top / "job1").make(), (top / "other/job2").make()
    reader = meter(method, "page-faults", pattern(top, ".*job"), rows=1)
    assert summary(reader.rows()) == [(first.name, "exact", 0), (second.name, "not-counted", 0)]


@pytest.mark.parametrize("stay", [True, False])
def test_new_cgroups_that_do_not_match_give_their_rows_back(bpf, top, home, meter, stay):
    old = (top / "job0").make()
    reader = meter(bpf, "page-faults", pattern(top, ".*job[0-9]$"), rows=50)
    inside = fault(home, 30, old)
    for number in range(60):
        for parent in (top, old):
            other = (parent / f"other{number}").make()
            faults = fault(home, 5, other)
            inside += faults if parent is old else 0
            if not stay:
                other.remove()
        reader.service()
    new = (top / "other59/job1").make()
    faults = fault(home, 100, (new / "inner").make())
    new.remove()
    assert summary(reader.rows()) == [(old.name, "exact", inside), (new.name, "exact", faults)]
    assert summary(reader.rows()) == [(old.name, "exact", 0)]


def test_a_task_that_runs_while_its_row_is_taken_back_stays_counted(bpf, top, meter, background):
    job = (top / "job").make()
    reader = meter(bpf, "task-clock", pattern(top, "job[0-9]*$"), rows=20)
    spinner = background((job / "inner").make().command(*SPIN))
    wait_for(lambda: job.cpu_ns() > 1e8)
    reader.service()
    idle = (top / "job1").make()
    wait_for(lambda: job.cpu_ns() > 3e8)
    spinner.kill()
    spinner.wait()
    rows = reader.read()
    assert (rows[idle.name].status, rows[idle.name].count) == ("exact", 0)
    assert rows[job.name].status == "exact" and rows[job.name].count > 0.95 * job.cpu_ns()


def test_a_match_that_came_and_went_uncounted_has_a_row(method, top, home, meter):
    old = (top / "job0").make()
    reader = meter(method, "page-faults", pattern(top, "job"), rows=1)
    brief = (top / "job1").make()
    fault(home, 40, brief)
    brief.remove()
    assert summary(reader.rows()) == [(old.name, "exact", 0), (brief.name, "not-counted", 0)]
    assert summary(reader.rows()) == [(old.name, "exact", 0)]


def test_matches_too_many_to_list_are_noted(method, top):
    old = (top / "job").make()
    names = " ".join(f"job{number}" for number in range(1100))
    rows = method.counts("-e", "page-faults", "--for-each-cgroup", pattern(top, "job"),
                         "--max-cgroups", 1, *while_stopped(f"mkdir {names}; rmdir {names}"),
                         cwd=top.directory)
    assert len(rows) == 1 + 1000 and "have no row" in rows[old.name]["reason"]


def test_a_match_that_may_have_been_in_an_unseen_parent_is_noted(fallback, top):
    old = (top / "a/job").make()
    rows = fallback.counts("-e", "page-faults", "--for-each-cgroup", pattern(top, ".*/job"),
                           *while_stopped("mkdir b b/job; rmdir b/job b"), cwd=top.directory)
    assert list(rows) == [old.name] and "have no row" in rows[old.name]["reason"]


def test_a_listed_cgroup_that_came_and_went_inside_another_is_noted(fallback, top):
    inner = (top / "inner").make()
    script = "rmdir inner; mkdir inner; rmdir inner"
    rows = fallback.counts("-e", "page-faults", "--for-each-cgroup", f"{top},{inner}",
                           *while_stopped(script), cwd=top.directory)
    assert "came and went" in rows[top.name]["reason"]


def test_counts_below_a_cgroup_whose_birth_was_lost_are_not_dropped(bpf, top, home, meter):
    job = (top / "job").make()
    reader = meter(bpf, "page-faults", pattern(top, "job$"))
    flood = top / ("x" * 250)
    for _ in range(2500):
        flood.directory.mkdir()
        flood.directory.rmdir()
    faults = fault(home, 100, (job / ("y" * 250) / "inner").make())
    row = reader.read()[job.name]
    assert row.status == "partial" or (row.status, row.count) == ("exact", faults)
    faults = fault(home, 20, job / ("y" * 250) / "inner")
    assert summary(reader.rows()) == [(job.name, "exact", faults)]


@pytest.mark.parametrize("patterns", [True, False])
def test_a_mean_has_no_exact_zero_for_a_row_that_a_run_may_have_missed(fallback, top, home,
                                                                       patterns):
    """The first run knows b/job from its start. In the second it comes and goes unseen."""
    idle, job = (top / "a/job").make(), (top / "b/job").make()
    work = " ".join(map(str, visit(home, 100, job))) + " >/dev/null"
    target = ["--for-each-cgroup", pattern(top, ".*/job")] if patterns else ["-G", top]
    rows = fallback.counts("-e", "page-faults", "-r", 2, *target, cwd=top.directory,
                           *while_stopped(f"mkdir -p b/job; {work}; rmdir b/job b"))
    assert (rows[idle.name]["status"], rows[job.name]["status"]) == ("exact", "partial")


def test_the_same_holds_for_a_wait(fallback, top, tmp_path):
    job = top / "job"
    script = f"mkdir {job.directory}; [ -e flag ] || rmdir {job.directory}; touch flag"
    rows = fallback.counts("-e", "cpu_wait", "-r", 2, "-G", top, *while_stopped(script),
                           cwd=tmp_path)
    assert (rows[top.name]["status"], rows[job.name]["status"]) == ("exact", "partial")
