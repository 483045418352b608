"""Cgroups that come and go, rows that run out, and what a meter holds of the machine."""

import itertools
import re
import subprocess
import threading
from pathlib import Path

import pytest

from tests.cgroup.tools import WORK, fault, visit, wait_for
from tests.support.product import json_lines


def summary(rows):
    return [(row.path, row.status, row.count, row.removed) for row in rows]


def test_a_new_cgroup_is_exact_from_birth_with_no_service(bpf, top, home, meter):
    reader = meter(bpf, "page-faults", top)
    child = (top / "new/deeper").make()
    faults = fault(home, 100, child)
    assert summary(reader.rows()) == [(path, "exact", faults, False)
                                      for path in (top.name, f"{top}/new", child.name)]


def test_the_fallback_says_that_it_may_have_missed_a_birth(fallback, top, home, meter):
    reader = meter(fallback, "page-faults", top)
    prompt = (top / "prompt").make()
    reader.service()
    missed = (top / "missed").make()
    faults = [fault(home, 100, prompt), fault(home, 50, missed)]
    assert summary(reader.rows()) == [(top.name, "exact", sum(faults), False),
                                      (prompt.name, "partial", faults[0], False),
                                      (missed.name, "partial", 0, False)]
    faults = fault(home, 70, missed)
    assert summary([reader.read()[missed.name]]) == [(missed.name, "exact", faults, False)]


def test_one_born_and_removed_between_reads_is_in_every_ancestor(method, top, home, meter):
    parent = (top / "parent").make()
    reader = meter(method, "page-faults", top)
    faults = fault(home, 100, (parent / "brief/inner").make())
    (parent / "brief").remove()
    expected = [(top.name, "exact", faults, False), (parent.name, "exact", faults, False)]
    if method.name == "bpf":
        expected += [(f"{parent}/{name}", "exact", faults, True)
                     for name in ("brief", "brief/inner")]
    assert summary(reader.rows()) == expected
    assert summary(reader.rows()) == [(top.name, "exact", 0, False),
                                      (parent.name, "exact", 0, False)]


def test_a_name_made_again_is_a_new_row(method, top, home, meter):
    child = (top / "again").make()
    reader = meter(method, "page-faults", top)
    first_id, first = child.directory.stat().st_ino, fault(home, 100, child)
    child.remove()
    child.make()
    reader.service()
    second = fault(home, 30, child)
    assert [(row.id, row.count, row.removed) for row in reader.rows()[1:]] == [
        (first_id, first, True), (child.directory.stat().st_ino, second, False)]


def test_the_cgroup_that_was_asked_for_may_be_made_again(method, top, home, meter):
    service = (top / "service").make()
    reader = meter(method, "page-faults", service)
    service.remove()
    assert summary(reader.rows()) == [(service.name, "exact", 0, True)]
    assert reader.rows() == []
    worker = (service / "worker").make()
    reader.service()
    faults = fault(home, 40, worker)
    assert summary(reader.rows()) == [(service.name, "partial", faults, False),
                                      (worker.name, "partial", faults, False)]


@pytest.mark.parametrize("name", ["service", "slice/service"])
def test_one_that_was_asked_for_and_came_and_went_unseen_has_a_row(method, top, home, meter, name):
    service, outermost = (top / name).make(), top / name.split("/")[0]
    reader = meter(method, "page-faults,task-clock,cpu_wait", service)
    outermost.remove()
    reader.rows()
    for _ in range(2):
        for _ in range(3):
            fault(home, 40, service.make())
            outermost.remove()
        assert summary(reader.rows()) == [(service.name, "not-counted", 0, True)] * 3
    assert reader.rows() == []


def test_rows_of_the_dead_are_used_again(method, top, home, meter):
    reader = meter(method, "page-faults", top, rows=2)
    status = "exact" if method.name == "bpf" else "partial"
    for number in range(30):
        child = (top / f"c{number}").make()
        reader.service()
        faults = fault(home, 5 + number, child)
        child.remove()
        assert summary(reader.rows()) == [(top.name, "exact", faults, False),
                                          (child.name, status, faults, True)]


def test_without_a_row_it_is_in_its_ancestor_until_one_is_free(method, top, home, meter):
    first, second = (top / "a").make(), (top / "b").make()
    inner = (first / "inner").make()
    reader = meter(method, "page-faults", top, rows=3)
    faults = fault(home, 100, inner)
    rows = reader.read()
    assert rows[inner.name].status == "in-ancestor"
    assert (rows[first.name].count, rows[first.name].own) == (faults, faults)

    second.remove()
    reader.read()
    assert reader.read()[inner.name].status == "partial"
    faults = fault(home, 60, inner)
    rows = reader.read()
    assert (rows[inner.name].status, rows[inner.name].count) == ("exact", faults)
    assert (rows[first.name].count, rows[first.name].own) == (faults, 0)


def test_cgroups_that_leave_no_row_are_noted_on_the_one_that_has_their_counts(method, top, home):
    parent = (top / "parent").make()
    rows = method.counts("-e", "page-faults", "-G", top, "--max-cgroups", 2,
                         WORK, "churn", home.directory, 5, 10, parent.directory)
    assert rows[parent.name]["status"] == "exact" and rows[parent.name]["self"] >= 50
    assert "came and went" in rows[parent.name]["reason"] and "reason" not in rows[top.name]


def test_tops_beyond_the_rows_are_not_counted(method, top, meter):
    reader = meter(method, "page-faults", (top / "a").make(), (top / "b").make(), rows=1)
    assert sorted(row.status for row in reader.rows()) == ["exact", "not-counted"]


def test_more_news_than_the_kernel_can_queue(method, top, home, meter):
    doomed = (top / "doomed").make()
    reader = meter(method, "page-faults", top, rows=50)
    flood = top / ("x" * 250)
    for _ in range(2500 if method.name == "bpf" else 8500):
        flood.directory.mkdir()
        flood.directory.rmdir()
    doomed.remove()
    unheard = (top / "unheard").make()
    faults = fault(home, 100, unheard)
    rows = reader.read()
    assert rows[top.name].count == faults and rows[doomed.name].removed
    assert rows[unheard.name].status in ("in-ancestor", "partial")

    reader.read()
    faults = fault(home, 20, unheard)
    assert summary(reader.rows()) == [(top.name, "exact", faults, False),
                                      (unheard.name, "exact", faults, False)]


def test_five_thousand_cgroups_under_a_limit_of_1024_descriptors(method, top, home):
    last = [(top / f"c{number}").make() for number in range(5000)][-1]
    done = method.run("stat", "--json", "-e", "page-faults,task-clock", "-G", top,
                      *visit(home, 100, last), before=["prlimit", "--nofile=1024:1024"])
    rows = [row for row in json_lines(done.stderr) if row.get("event") == "page-faults"]
    assert len(rows) == 5001 and rows[0]["count"] == int(done.stdout)
    if method.name == "bpf":
        assert {row["status"] for row in rows} == {"exact"}
        assert (rows[-1]["cgroup"], rows[-1]["count"]) == (last.name, int(done.stdout))
    else:
        assert rows[-1]["status"] == "in-ancestor" and "descriptors" in rows[-1]["reason"]


def test_few_descriptors_fold_cgroups_and_too_few_get_a_limit_that_works(fallback, top):
    def run(limit, events):
        return fallback.run("stat", "--json", "-e", events, "-G", top, "-C", 0, "true",
                            before=["prlimit", f"--nofile={limit}:{limit}", "setpriv",
                                    "--bounding-set=-sys_resource"], status=None)

    for number in range(30):
        (top / f"c{number}").make()
    statuses = [row["status"] for row in json_lines(run(64, "cs,faults").stderr)]
    assert (statuses[0], statuses[-1]) == ("exact", "in-ancestor")

    many = ",".join(f"software/config=2,name=f{number}/" for number in range(70))
    refused = run(64, many)
    assert refused.returncode == 125
    assert run(re.search(r"ulimit -n (\d+)", refused.stderr)[1], many).returncode == 0


def test_descriptors_do_not_depend_on_the_cgroups(bpf, top, meter):
    reader = meter(bpf, "page-faults,task-clock", top)
    descriptors = Path(f"/proc/{reader.process.pid}/fd")
    before = len(list(descriptors.iterdir()))
    for number in range(300):
        (top / f"c{number}").make()
    assert len(reader.rows()) == 2 * 301
    assert len(list(descriptors.iterdir())) == before < 40


def test_sigkill_leaves_nothing_in_the_kernel(bpf, top, meter):
    def exists(kind, number):
        return subprocess.run(["/usr/sbin/bpftool", kind, "show", "id", number],
                              capture_output=True).returncode == 0

    process = meter(bpf, "page-faults", top).process
    held = {found for info in Path(f"/proc/{process.pid}/fdinfo").iterdir()
            for found in re.findall(r"^(prog|map|link)_id:\s*(\d+)", info.read_text(), re.M)}
    assert {kind for kind, _ in held} == {"prog", "map", "link"}
    assert all(exists(*each) for each in held)
    process.kill()
    for each in held:
        wait_for(lambda: not exists(*each))


def test_cgroups_that_change_while_it_starts_are_each_listed_once(method, top, home, meter):
    stop = threading.Event()

    def churn():
        for number in itertools.count():
            if stop.is_set():
                return
            (top / f"c{number}/inner").make()
            if number % 8:
                (top / f"c{number}").remove()

    churner = threading.Thread(target=churn)
    churner.start()
    try:
        reader = meter(method, "page-faults", top)
    finally:
        stop.set()
        churner.join()
    reader.rows()
    last = max(top.directory.glob("c*/inner"), key=lambda path: path.stat().st_ino)
    faults = fault(home, 100, top / last.parent.name / "inner")
    rows = reader.rows()
    present = [top.name, *(f"{top}/{path.relative_to(top.directory)}"
                           for path in top.directory.rglob("*") if path.is_dir())]
    assert sorted(row.path for row in rows) == sorted(present)
    assert {row.status for row in rows} == {"exact"}
    assert sorted(row.count for row in rows if row.count) == [faults] * 3


def test_bpf_works_after_a_try_without_privilege(bpf, top, meter, monkeypatch):
    monkeypatch.setenv("FIRST_AS", "65534")
    assert summary(meter(bpf, "preemptions", top).rows()) == [(top.name, "exact", 0, False)]
