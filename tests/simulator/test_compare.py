"""compare --simulate: gates on small changes, the functions that grew, and baselines."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.comparing import changes, compare
from tests.support.product import TOP, workload

SIMULATE = ("--simulate", "-e", "instructions")
# Saved by the first release that could; never change it.
SAMPLE = TOP / "tests/simulator/baseline-version-2.json"
GATE = ("--fail-above", "instructions=0.1%")


def stages(parse, emit=1000000):
    return f"{shlex.quote(str(workload('stages')))} {parse} {emit}"


OLD, NEW = stages(1000000), stages(1004100)


@pytest.mark.parametrize("new, status", [(NEW, 1), (OLD, 0)], ids=["0.2% more", "unchanged"])
def test_a_gate_is_right_twenty_times_in_twenty_on_a_busy_machine(new, status):
    with ThreadPoolExecutor(5) as pool:
        done = pool.map(lambda _: compare(*SIMULATE, *GATE, OLD, new, status=None), range(20))
        assert [each.returncode for each in done] == [status] * 20


def test_steady_counts_take_two_runs_and_name_the_function_that_grew():
    row, = changes(*SIMULATE, OLD, NEW)
    assert (row["runs"], row["change"], row["status"]) == (2, 8200, "simulated")
    assert [(grown["function"], grown["count"] - grown["base-count"])
            for grown in row["functions"]] == [("parse", 8200)]
    assert " in parse\n" in compare(*SIMULATE, OLD, NEW).stdout
    assert "<code>parse</code> | 2,000," in compare(*SIMULATE, "--markdown", OLD, NEW).stdout


def test_unsteady_counts_take_more_runs(tmp_path):
    growing = "sh -c 'echo >>log; while read _; do :; done <log'"
    row, = changes(*SIMULATE, "--budget", 0.01, "--jobs", 1, "true", growing, cwd=tmp_path)
    assert row["runs"] == 5 and (tmp_path / "log").read_text() == "\n" * 7


def test_runs_go_side_by_side(tmp_path):
    """Each waits for the other, so one at a time they would never end."""
    meet = "sh -c 'touch {}; until [ -e {} ]; do sleep 0.1; done'"
    assert changes(*SIMULATE, "--jobs", 2, "-r", 2, meet.format("a", "b"), meet.format("b", "a"),
                   cwd=tmp_path)[0]["runs"] == 2


def test_a_failure_in_one_job_ends_the_others():
    done = compare(*SIMULATE, "--jobs", 2, "sleep 600", "sh -c 'echo broken >&2; exit 3'",
                   status=125)
    assert "status 3" in done.stderr and "broken" in done.stderr


def test_a_baseline_says_what_simulated_it_and_keeps_the_functions(tmp_path):
    compare(*SIMULATE, "--save", tmp_path / "base", OLD)
    saved = json.loads((tmp_path / "base").read_text())
    assert saved["version"] == 2 and "valgrind" in saved["simulator"]
    row, = changes("--simulate", "--baseline", tmp_path / "base", *GATE, NEW, status=1)
    assert row["functions"][0]["function"] == "parse"

    (tmp_path / "other").write_text(json.dumps(saved | {"simulator": "model 0"}))
    assert "another simulator" in compare("--simulate", "--baseline", tmp_path / "other",
                                          OLD).stderr


def test_a_gate_refuses_a_baseline_of_an_earlier_model():
    message = compare("--simulate", "--baseline", SAMPLE, *GATE, OLD, status=125).stderr
    assert "model 1" in message and "save the baseline again" in message


def test_simulated_and_counted_values_never_meet():
    samples = TOP / "tests/cli/baselines"
    assert "drop --simulate" in compare("--simulate", "--baseline", samples / "version-1.json",
                                        OLD, status=125).stderr
    assert "add --simulate" in compare("--baseline", SAMPLE, OLD,
                                       status=125).stderr


def test_a_baseline_of_a_metric_alone_is_simulated_too(tmp_path):
    compare("--simulate", "-M", "twice=instructions*2", "--save", tmp_path / "saved", OLD)
    row, = changes("--simulate", "--baseline", tmp_path / "saved", NEW)[-1:]
    assert (row["event"], row["change"]) == ("twice", 2 * 8200)
    assert "has simulated values" in compare("--baseline", tmp_path / "saved", NEW,
                                             status=125).stderr


def test_times_cannot_be_gated():
    done = compare(*SIMULATE, "--fail-above", "wall-time=5%", OLD, NEW, status=125)
    assert "not taken from a simulated run" in done.stderr


def test_the_kept_sample_is_read():
    saved = json.loads(SAMPLE.read_text())["commands"][0]["series"][2]["values"]
    row, = changes("--simulate", "--baseline", SAMPLE, f"{workload('loop')} 100000")
    assert (row["base-centre"], row["verdict"]) == (saved[0], "more") and row["functions"]
