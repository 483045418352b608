"""Regions added up over intervals, runs and rows, of which some may lack a region."""

from pathlib import Path

import pytest

from tests.markers.programs import by_region
from tests.support.access import needs_counting
from tests.support.comparing import changes, compare
from tests.support.product import pmustat, stat

pytestmark = needs_counting
FAULTS = "--regions", "-e", "page-faults"
ONE_PARENT, SECOND_PARENT = "+a +x 100 -x -a", "+b +x 10 -x -b"


def two_runs(folder, first, second):
    return "-r", 2, "sh", "-c", f"if mkdir {folder}/once 2>&-; then {first}; else {second}; fi"


def outliving(marked, steps):
    """Its marked program starts only when the command has ended."""
    return f"{marked} +other -other; (tail --pid=$$ -s 0.3 -f /dev/null; {marked} {steps}) &\n:"


@pytest.mark.parametrize("options", [[], ["-I", 600000, "--summary"]])
def test_a_combined_row_has_the_calls_from_before_its_second_parent(steered, options):
    rows = steered(f"=disable =enable {ONE_PARENT} =disable =enable {SECOND_PARENT}", *options)
    assert by_region(row for row in rows if "interval" not in row) == {
        "a": (1, 100, "exact"), "a/x": (1, 100, "exact"), "b": (1, 10, "exact"),
        "b/x": (1, 10, "exact"), "*/x": (2, 110, "exact")}


def test_a_combined_row_has_the_runs_with_one_parent(marked, tmp_path):
    rows = stat(*FAULTS, *two_runs(tmp_path, f"{marked} {ONE_PARENT}",
                                   f"{marked} {ONE_PARENT} {SECOND_PARENT}"))
    assert by_region(rows)["*/x"][1:] == (105, "exact")
    assert by_region(rows)["b/x"][1:] == (5, "exact")


@pytest.mark.parametrize("order, change", [(1, 10), (-1, -10)])
def test_a_combined_row_is_compared_with_a_single_parent(marked, order, change):
    commands = [f"{marked} {ONE_PARENT}", f"{marked} {ONE_PARENT} {SECOND_PARENT}"][::order]
    [row] = (row for row in changes(*FAULTS, "-r", 3, *commands) if row["event"].endswith("*/x"))
    assert row["change"] == change


def test_a_region_that_a_partial_run_lacks_is_partial(marked, tmp_path):
    rows = stat(*FAULTS, *two_runs(tmp_path, f"{marked} +a 100 -a", outliving(marked, "+a -a")))
    assert by_region(rows)["a"][1:] == (50, "partial")


def test_a_run_with_no_region_has_no_row_in_the_mean(marked, tmp_path):
    rows = stat(*FAULTS, *two_runs(tmp_path, "true", f"{marked} +a 100 -a"))
    assert by_region(rows) == {"a": (1, 50, "partial")}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("split, label", [("--regions", "a"), ("--per-program", "marked")])
def test_no_gate_passes_on_a_row_that_a_partial_run_lacks(marked, split, label, order):
    commands = [f"{marked} +a 100 -a", "sh -c 'sleep 1 & :'"][::order]
    done = compare(split, "-e", "page-faults", "-r", 3, "--fail-above", f"page-faults@{label}=1%",
                   *commands, status=125)
    assert "cannot judge" in done.stderr and "(partial)" in done.stderr


@pytest.mark.parametrize("shallow", [ONE_PARENT, ""])
def test_no_gate_passes_on_a_combined_row_with_calls_that_were_too_deep(marked, shallow):
    deep = f"{'+d ' * 64} +x 1000 -x {'-d ' * 64}"
    done = compare(*FAULTS, "-r", 2, "--fail-above", "page-faults@*/x=1%",
                   f"{marked} {ONE_PARENT} {SECOND_PARENT}", f"{marked} {shallow} {deep}",
                   status=125)
    assert "more than 64 deep" in done.stderr


def test_the_figure_for_each_call_is_not_of_a_rounded_mean(marked, tmp_path):
    report = pmustat(*FAULTS, *two_runs(tmp_path, f"{marked} repeat=2 +a 100 -a",
                                        f"{marked} repeat=3 +a 100 -a")).stderr
    assert ["100.00", "`-", "(per", "call)"] in [line.split() for line in report.splitlines()]


def test_durations_add_up(marked):
    script = marked, *"+a 3000 -a +b 200 -b +c 200 -c".split()
    rows = stat("--regions", "-e", "task-clock,duration_time", "--top", 1, *script)
    clock, duration = (row["count"] for row in rows if row["region"] == "(others)")
    assert duration > 0.9 * clock
    report = pmustat("--regions", "-e", "duration_time", "-I", 600000, "--summary", *script).stderr
    lines = [line.replace(",", "").split() for line in report.splitlines()]
    parts = {line[-1]: int(line[-2]) for line in lines if line and line[-1] in "abc"}
    assert len(parts) == 3 and int(lines[-1][0]) == sum(parts.values())


def test_combined_rows_take_no_place_among_the_top(marked):
    rows = stat(*FAULTS, "--top", 2, marked, *f"{ONE_PARENT} {SECOND_PARENT} +c 1 -c".split())
    assert [(row["region"], row.get("folded")) for row in rows][-2:] == [
        ("(others)", 1), ("*/x", None)]


def test_others_of_several_threads_name_none_of_them(marked):
    rows = stat(*FAULTS, "--per-thread", "--top", 1, marked,
                *"+a 100 -a threads=2 +a 10 -a".split())
    assert (rows[-1]["thread"], rows[-1]["count"]) == ("(others)-0", 20)


def test_letter_case_tells_saved_regions_apart(marked, tmp_path):
    compare(*FAULTS, "-r", 3, "--save", tmp_path / "saved", f"{marked} +A 100 -A +a 10 -a")
    rows = changes(*FAULTS, "-r", 3, "--baseline", tmp_path / "saved",
                   f"{marked} +a 90 -a +A 100 -A")
    assert {row["event"][-1]: row["change"] for row in rows} == {"a": 80, "A": 0}


def test_a_region_is_not_compared_with_a_saved_program_of_its_name(marked, tmp_path):
    saved, name = tmp_path / "saved", Path(marked).name[:15]
    compare("--per-program", "-e", "page-faults", "-r", 3, "--save", saved, f"{marked} 500")
    done = compare(*FAULTS, "-r", 3, "--baseline", saved, "--fail-above", f"page-faults@{name}=5%",
                   f"{marked} +{name} 100 -{name}", status=125)
    assert "another kind of row" in done.stderr


@pytest.mark.parametrize("steps", ["+a +b -b -a +a/b -a/b", "+a/b -a/b +a +b -b -a"])
def test_two_regions_with_one_path_cannot_be_compared(marked, steps):
    done = compare(*FAULTS, "-r", 2, f"{marked} {steps}", status=125)
    assert "two regions have the path 'a/b'" in done.stderr
    compare(*FAULTS, "-r", 2, f"{marked} +a/b -a/b")


def test_a_region_that_only_the_baseline_has_keeps_its_row(marked, tmp_path):
    saved = tmp_path / "saved.json"
    compare(*FAULTS, "-r", 2, "--save", saved, f"{marked} +a 1 -a +gone 50 -gone")
    again = *FAULTS, "-r", 2, "--baseline", saved, f"{marked} +a 1 -a"
    done = compare("--fail-above", "page-faults@gone=1%", *again, status=125)
    assert "did not count" in done.stderr
    for expected in [-50], []:
        rows = changes("--save", saved, *again)
        assert [row["change"] for row in rows if "gone" in row["event"]] == expected
