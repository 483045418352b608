"""With -r, a mean of rare events is neither 0 nor rounded before it is used."""

import csv
import io
import re

import pytest

from tests.support.access import needs_root
from tests.support.metrics import by_name
from tests.support.product import json_lines, pmustat

pytestmark = needs_root

LINKS = "syscalls:sys_enter_symlinkat"


@pytest.fixture
def five_runs(tmp_path):
    """The first run makes two links, and the other four make none."""
    def run(*arguments, first="ln -s x a; ln -s x b"):
        for path in tmp_path.iterdir():
            path.unlink()
        return pmustat("stat", "-r", 5, *arguments, "--", "sh", "-c",
                       f"test -e flag || {{ : >flag; {first}; }}", cwd=tmp_path).stderr
    return run


def test_metrics_and_figures_use_the_true_mean(five_runs):
    rows = json_lines(five_runs("-j", "-e", f"{LINKS},task-clock", "-M",
                                f"k=1000*{LINKS},inverse=1/{LINKS}"))
    links, clock = rows[:2]
    assert (links["counter-value"], links["count"], links["raw"]) == ("0.400000", 1, 1)
    assert [row["value"] for row in by_name(rows).values()] == [400, 2.5]
    prefix = {"/sec": 1, "K/sec": 1000}[links["metric-unit"]]
    assert float(links["metric-value"]) * prefix == pytest.approx(0.4e9 / clock["count"], rel=1e-4)


def test_no_format_shows_a_false_zero(five_runs):
    assert re.search(rf" 0\.40 +{LINKS}", five_runs("-e", LINKS))
    assert five_runs("-x,", "-e", LINKS).startswith("1,")
    row, = csv.DictReader(io.StringIO(five_runs("--csv", "-e", LINKS)))
    assert (row["value"], row["count"]) == ("0.400000", "1")


def test_a_true_zero_stays_zero(five_runs):
    row, = json_lines(five_runs("-j", "-e", LINKS, first=":"))
    assert (row["counter-value"], row["count"]) == ("0.000000", 0)


def test_folded_events_add_up_their_true_means(five_runs):
    names = "faults", *(f"tracepoint/{LINKS},name={name}/" for name in "abcd")
    rows = json_lines(five_runs("-j", "--top", 1, "-e", ",".join(names)))
    assert [(row["counter-value"], row["count"]) for row in rows[1:]] == [("1.600000", 2)]


def test_rows_and_their_sums_keep_the_true_mean(five_runs):
    first = "cp /bin/ln one; cp /bin/ln two; ./one -s x a; ./two -s x b"
    options = "--per-program", "-e", f"faults,{LINKS}", "-M", f"k=1000*{LINKS}"
    rows = [row for row in json_lines(five_runs("-j", *options, first=first))
            if row["program"] == "one"]
    assert (rows[1]["counter-value"], rows[1]["processes"]) == ("0.200000", 1)
    assert rows[2]["value"] == 200
    *_, links, metric = json_lines(five_runs("-j", "--top", 1, *options, first=first))
    assert (links["program"], links["counter-value"], links["count"], metric["value"]) == (
        "(others)", "0.400000", 1, 400)
    assert links["processes"] == 1, "two of cp and two of ln, in five runs"
    assert re.search(r" 0\.40 +400\.00 .*\(total\)", five_runs(*options, first=first))
