"""Top-down and the metrics of the whole machine, against the model's true rates and beside perf."""

import re

import pytest

from tests.support.metrics import by_name
from tests.x86.machines import Script
from tests.x86.truth import STAT, objects

SHARES = ("frontend_bound", "bad_speculation", "retiring", "backend_bound")
LOOP = "loop 20000000"


def corrected(dropped, cleared=0):
    """The model's 20, 6.67, 40 and 33.33%, after Intel's corrections, in percent of the slots."""
    return [20 - dropped, 20 / 3 + dropped - cleared, 40, 100 / 3 + cleared]


# By the model's rule for other events, 1000 instructions have 62 dropped operations and 29 clears
# in Ice Lake's 10,000 slots, and 28 dropped operations in the 12,000 of later cores.
TRUTH = {"skx": [20, 7.5, 40, 32.5], "icx": corrected(0.62, 5 * 0.29), "spr": corrected(28 / 120),
         "adl": corrected(28 / 120), "adl-big": corrected(28 / 120), "zen4": [20, 5, 40, 30]}
SMALL_CORE = [25, 10, 30, 35]


def steps_for(model):
    groups = "PipelineL1,PipelineL2" if model == "zen4" else "TopdownL1,TopdownL2"
    # On Skylake, perf's formula for a task needs two events that the model does not make true.
    target = {"skx": "-a", "adl-big": "--cputype core"}.get(model, "")
    steps = {
        "tables": f"taskset 1 {STAT} --topdown {LOOP}",
        "built-in": f"PMUSTAT_TABLES= taskset 1 {STAT} --topdown {LOOP}",
        "tree": f"taskset 1 {STAT} --td-level 2 {LOOP}",
        "drawn": f"taskset 1 pmustat --td-level 2 {LOOP}",
        "perf": f"taskset 1 perf stat {target} -M {groups} loop 100000000",
    }
    if model == "adl":
        steps["small"] = f"PMUSTAT_TABLES= taskset 2 {STAT} --topdown {LOOP}"
    if model == "spr":
        steps["cgroup"] = ("mkdir /sys/fs/cgroup/job; pmustat -G /job --td-level 2 "
                           f"sh -c 'echo $$ > /sys/fs/cgroup/job/cgroup.procs; exec {LOOP}'")
    if model == "zen4":
        steps["machine"] = f"insmod /lib/modules/rapl.ko; {STAT} -a -M memory,package_power {LOOP}"
    return steps


SCRIPTS = {model: Script(model, steps_for(model)) for model in TRUTH}


@pytest.fixture(params=TRUTH)
def run(request):
    return request.param, SCRIPTS[request.param]


def metrics(step, pmu="cpu_core"):
    return by_name({**line, "pmu": None} for line in objects(step)
                   if line.get("pmu") in (None, pmu))


@pytest.mark.parametrize("formulas", ["tables", "built-in"])
def test_the_four_shares_are_true(run, formulas):
    model, steps = run
    results = metrics(steps[formulas])
    assert [results[name]["value"] for name in SHARES] == pytest.approx(TRUTH[model], abs=0.5)
    # Skylake's five events do not fit four counters while the watchdog has the fixed one.
    assert {line["status"] for line in results.values()} == {
        "scaled" if model == "skx" else "exact"}
    if model == "adl":
        small = metrics(steps["small"], "cpu_atom")
        assert [small[name]["value"] for name in SHARES] == pytest.approx(SMALL_CORE, abs=0.5)


def test_the_tree_has_perfs_figures_and_names_the_back_end(run):
    model, steps = run
    ours = metrics(steps["tree"])
    assert ours.pop("bottleneck")["conclusion"].startswith("The bottleneck is the back end")
    theirs = {}
    for value, name in re.findall(r"(-?[\d.]+) % +(\w+)", steps["perf"].ok().stderr):
        theirs.setdefault(name.removeprefix("tma_"), []).append(float(value))
    assert {line["parent"] for line in ours.values() if line["level"] == 2} >= {"backend_bound"}
    for name, line in ours.items():
        close = pytest.approx(line["value"], abs=1, rel=0.05)
        assert any(value == close for value in theirs[name.removeprefix("tma_")]), (line, theirs)
    assert re.search(r"`- \w+ .*\|.*\n(.*\n)* +The bottleneck is the back end \(3\d%",
                     steps["drawn"].ok().stderr)


@pytest.mark.parametrize("run", ["spr"], indirect=True)
def test_a_cgroups_row_has_the_opened_shares_and_the_sentence(run):
    table = run[1]["cgroup"].ok().stderr
    assert "tma_memory_bound" in table and "tma_machine_clears" not in table
    assert re.search(r"/job +# The bottleneck is the back end \(33%.*memory bound \(27%\)", table)


@pytest.mark.parametrize("run", ["zen4"], indirect=True)
def test_amds_bandwidth_and_power(run):
    results = metrics(run[1]["machine"])
    # Each of two controllers counts 14 reads and 17 writes in a microsecond.
    assert [line["value"] for line in results.values()] == pytest.approx(
        [2 * 64 * 31, 2 * 64 * 14, 2 * 64 * 17, 100], rel=0.05)
