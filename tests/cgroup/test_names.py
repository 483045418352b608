"""Naming cgroups, finding their mount, and showing them."""

import csv
import io
import os
import re

import pytest

from tests.cgroup.tools import visit
from tests.support import cgroups
from tests.support.product import PMUSTAT, json_lines, pmustat

FAULTS = ("-e", "page-faults")
ODD_NAMES = {'say "hi"': 'say "hi"', "a,b": "a,b", " spaced out ": " spaced out ", "é✓": "é✓",
             os.fsdecode(b"\xff\xfe"): r"\xff\xfe", "%s$(x)": "%s$(x)"}


def names(method, *arguments, **options):
    return list(method.counts(*FAULTS, *arguments, "true", **options))


def test_every_spelling_names_the_same_cgroup(bpf, top):
    child = (top / "child").make()
    for spelling in (child.name, child.name[1:], child.directory, f"{child.directory}/",
                     f"/{top}//./x/../child/", f" {child}\r"):
        assert names(bpf, "-G", spelling) == [child.name]
    assert names(bpf, "-G", "./child", cwd=top.directory) == [child.name]


def test_a_missing_cgroup_is_a_clear_error(bpf, top, tmp_path):
    (top / "child").make()
    for name in (f"{top}/childe", top.directory / "childe"):
        message = bpf.run(*FAULTS, "-G", name, "touch", tmp_path / "ran", status=125).stderr
        assert f"there is no cgroup '{name}'" in message and f"'{top}/child'" in message
    assert "there is no cgroup" in bpf.run("-G", f"{top}/cpu.stat", "true", status=125).stderr
    assert "no cgroup 'typo'" in bpf.run("-G", f"{top},typo", "true", status=125).stderr
    assert "empty" in bpf.run("-G", "", "true", status=125).stderr
    assert not (tmp_path / "ran").exists()


def test_commas_make_a_list_unless_they_are_in_a_name(bpf, top):
    one, two, both = [(top / name).make() for name in ("a", "b", "a,b")]
    assert names(bpf, "-G", f"{one}, {two}") == [one.name, two.name]
    assert names(bpf, "-G", both) == [both.name]


def test_several_tops_make_one_report_with_nothing_twice(method, top):
    a, _, b = (top / "a").make(), (top / "a/x/y/z").make(), (top / "b").make()
    (top / "c").make()
    rows = method.stat(*FAULTS, "-G", a, "-G", b, "-G", a / "x", "-G", a, "true")
    assert [row["cgroup"] for row in rows] == [f"{top}/{name}"
                                               for name in ("a", "a/x", "a/x/y", "a/x/y/z", "b")]
    assert names(method, "-G", a, "-G", a / "x/y", "--depth", 0) == [a.name, f"{a}/x/y"]


def test_for_each_cgroup_takes_names_or_patterns(method, top, home):
    inner = (top / "web1/inner").make()
    (top / "web2").make()
    (top / "db").make()
    for chosen, expected in ((f"{top.name[1:]}/web1, {top}/db", ["db", "web1"]),
                             (f"^{top.name[1:]}/web[0-9]$", ["web1", "web2"])):
        done = method.run("stat", "--json", *FAULTS, "-a", "--for-each-cgroup", chosen,
                          *visit(home, 50, inner))
        assert {row["cgroup"]: row["count"] for row in json_lines(done.stderr)} == {
            f"{top}/{name}": int(done.stdout) * (name == "web1") for name in expected}
    assert "matches" in method.run("--for-each-cgroup", f"^{top}x$", "true", status=125).stderr
    assert "pattern" in method.run("--for-each-cgroup", "a[", "true", status=125).stderr


@pytest.mark.parametrize("born", ["before", "during"])
def test_odd_names_come_through_every_format(bpf, top, born):
    def report(*options):
        paths = [(top / name).directory for name in [*ODD_NAMES, "\x1b[2J"]]
        for path in paths if born == "before" else []:
            path.mkdir()
        text = bpf.run(*FAULTS, "-G", top, *options, "mkdir", "-p", *paths).stderr
        for path in paths:
            path.rmdir()
        assert "\x1b" not in text
        return text

    shown = {f"{top}/{name}" for name in ODD_NAMES.values()}
    assert shown < {row["cgroup"] for row in json_lines(report("--json"))}
    assert shown < {row["cgroup"] for row in csv.DictReader(io.StringIO(report("--csv")))}
    assert shown < {row[3] for row in csv.reader(io.StringIO(report("-x,")))}
    table = report()
    assert all(f"- {name}\n" in table for name in [*ODD_NAMES.values(), r"\x1b[2J"])


def test_a_name_may_end_in_a_space(bpf, top):
    (top / "a").make()
    assert names(bpf, "-G", (top / "a ").make()) == [f"{top}/a "]


def test_the_table_is_a_tree_with_totals_and_own_shares(bpf, top, home):
    tree = [(top / name).make() for name in ("a", "a/x", "c10", "c9")]
    done = bpf.run(*FAULTS, "-G", top, "--max-cgroups", 4, *visit(home, 1000, *tree))
    lines = re.findall(r"^ +([\d,]+|<.*>)  (.*)$", done.stderr, re.M)
    assert [(number[:3], name) for number, name in lines] == [
        ("4,0", top.name), ("0", "|- (own share)"), ("2,0", "|- a"), ("2,0", "|  |- (own share)"),
        ("<in", "|  `- x"), ("1,0", "|- c9"), ("1,0", "`- c10")]
    assert "--max-cgroups" in done.stderr


def test_the_table_gives_the_spread_of_repeated_runs(bpf, top):
    table = bpf.run("-e", "task-clock", "-G", top, "-r", 3, *top.command("true")).stderr
    assert re.search(rf"\(\+- [\d.]+%\) [\d.]+  {top}\n", table)


def test_metrics_are_worked_out_for_each_cgroup(bpf, top, home, tmp_path):
    child = (top / "child").make()
    (tmp_path / "m.json").write_text('[{"MetricName": "twice", "MetricExpr": "2 * faults"}]')
    arguments = ["--metric-file", tmp_path / "m.json", "-M", "twice", "-G", top,
                 *visit(home, 100, child)]
    done = bpf.run("stat", "--json", *arguments)
    assert {row["cgroup"]: row["value"] for row in json_lines(done.stderr) if "metric" in row} == {
        top.name: 2 * int(done.stdout), child.name: 2 * int(done.stdout)}
    done = bpf.run(*arguments)
    assert f"{2 * int(done.stdout)}.00  `- child" in done.stderr


@pytest.mark.parametrize("remount", [False, True])
def test_inside_a_cgroup_namespace(method, top, tmp_path, remount):
    container = (top / "container").make()
    (container / "app").make()
    (top / "neighbour/app").make()
    script = f'mount -t cgroup2 none "{tmp_path}" && ' * remount + 'exec "$@"'
    inside = container.command("unshare", "--cgroup", "--mount", "sh", "-c", script, "sh")
    rows = method.counts(*FAULTS, "-G", "/", "true", before=inside)
    assert list(rows) == ["/", "/app"] and rows["/"]["count"] > 0
    # The host's mount still reaches what has no name in the namespace.
    assert names(method, "-G", (top / "neighbour").directory, "--depth", 0, before=inside) == [
        f"{top}/neighbour"]


def test_a_subtree_may_be_mounted_anywhere(method, top, tmp_path):
    child = (top / "child").make()
    point = tmp_path / "a b"
    point.mkdir()
    moved = ["unshare", "--mount", "sh", "-c", 'mount --bind "$1" "$2" && umount -l "$0" && '
             'shift 2 && exec "$@"', cgroups.mount(), top.directory, point]
    for spelling in (child.name, point / "child"):
        assert names(method, "-G", spelling, before=moved) == [child.name]


def test_info_says_which_way_is_in_use_and_why(bpf, fallback):
    def checks(way):
        return {check["name"]: check
                for check in json_lines(way.run("info", "--json").stdout)[0]["checks"]}

    assert str(cgroups.mount()) in checks(bpf)["cgroups"]["detail"]
    assert checks(bpf)["cgroup counting"]["detail"] == "by BPF"
    without = checks(fallback)["cgroup counting"]
    assert "per-cgroup perf events" in without["detail"] and "CAP_BPF" in without["remedy"]


def test_two_capabilities_are_enough_and_none_is_a_clear_error(top):
    def as_nobody(*capabilities, **options):
        with open(PMUSTAT, "rb") as program:
            return pmustat("--reuid=65534", "--regid=65534", "--clear-groups", *capabilities,
                           f"/proc/self/fd/{program.fileno()}", "--json", "-e", "task-clock",
                           "-G", top, "true", program="setpriv", pass_fds=[program.fileno()],
                           **options).stderr

    [row] = json_lines(as_nobody("--inh-caps=+bpf,+perfmon", "--ambient-caps=+bpf,+perfmon"))
    assert row["status"] == "exact" and "reason" not in row
    assert "CAP_PERFMON" in as_nobody(status=125)
