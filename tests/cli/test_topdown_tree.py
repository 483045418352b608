"""--td-level on a made-up CPU whose shares are each one event's count, in percent."""

import csv

import pytest

from tests.support.access import needs_counting
from tests.support.machines import INTEL_FORMAT, machine, pmu
from tests.support.metrics import replay, replayed
from tests.support.product import pmustat
from tests.support.tables import write_tables

# Each share's parent, threshold and usual size.
TREE = {"frontend_bound": (None, 15, 10), "fetch_latency": ("frontend_bound", 5, 8),
        "bad_speculation": (None, 15, 5), "retiring": (None, 70, 40),
        "heavy_operations": ("retiring", 10, 30), "backend_bound": (None, 20, 45),
        "memory_bound": ("backend_bound", 20, 30), "l1_bound": ("memory_bound", 10, 8),
        "dram_bound": ("memory_bound", 10, 22), "mem_latency": ("dram_bound", 10, 4),
        "core_bound": ("backend_bound", 20, 15), "divider": ("core_bound", 5, 9)}
COUNTS = {name: size for name, (_, _, size) in TREE.items()}
SENTENCE = ("The bottleneck is the back end (45% of the slots), in particular memory bound "
            "(30%), and within that dram bound (22%).")


def system(root, thresholds=True):
    metrics = [{"MetricName": f"tma_{name}", "MetricExpr": f"{name}.count / 100",
                "ScaleUnit": "100%", "MetricGroup": f"tma_{parent}_group",
                "MetricThreshold": f"tma_{name} > {threshold / 100}" if thresholds else ""}
               for name, (parent, threshold, _) in TREE.items()]
    events = [{"EventName": f"{name}.count", "EventCode": code}
              for code, name in enumerate(TREE, 1)]
    tables = write_tables(root / "tables", {"x86/mapfile.csv": "Nobody-1-2,v1,x,core",
                                            "x86/x/all.json": metrics + events})
    return [*machine(root / "root", pmu("cpu", 4, INTEL_FORMAT)), "--tables", tables,
            "--cpuid", "Nobody-1-2-3", "--counters", 16]


def counts(**changes):
    return {f"{name}.count": count for name, count in (COUNTS | changes).items()}


def drawn(options, level, **changes):
    """The names beside the bars, and the line below them."""
    lines = replay(*options, "-L", level, counts=counts(**changes)).stdout.splitlines()
    assert ".count" not in "".join(lines).replace(".count =", "")
    bars = [i for i, line in enumerate(lines) if " % " in line]
    return [lines[i][24:].split("  |#")[0].rstrip() for i in bars], lines[bars[-1] + 1].strip()


def test_only_the_branches_over_their_thresholds_are_opened(tmp_path):
    assert drawn(system(tmp_path), 0) == ([
        "frontend_bound", "bad_speculation", "retiring", "backend_bound",
        "|- tma_memory_bound",
        "|  |- tma_l1_bound",
        "|  `- tma_dram_bound",
        "|     `- tma_mem_latency",
        "`- tma_core_bound"], SENTENCE)


def test_the_level_limits_the_tree_and_its_events(tmp_path):
    names, sentence = drawn(system(tmp_path), 2)
    assert names[4:] == ["|- tma_memory_bound", "`- tma_core_bound"]
    assert sentence.endswith("in particular memory bound (30%).")
    plan = pmustat(*system(tmp_path), "--plan", "--td-level", 2).stderr
    assert "core_bound.count" in plan and "dram_bound.count" not in plan


@pytest.mark.parametrize("changes, sentence", [
    ({"frontend_bound": 17, "retiring": 75, "backend_bound": 3},
     "The bottleneck is the front end (17% of the slots), in particular fetch latency (8%)."),
    ({"retiring": 80, "backend_bound": 5}, "The bottleneck is the amount of useful work (80% of "
                                           "the slots), in particular heavy operations (30%)."),
    ({"retiring": 67, "backend_bound": 18}, "There is no clear bottleneck"),
    ({"memory_bound": 300}, "The bottleneck is the back end (45% of the slots)."),
    ({"backend_bound": 90}, "no conclusion")])
def test_the_sentence(tmp_path, changes, sentence):
    assert drawn(system(tmp_path), 3, **changes)[1].startswith(sentence)


def test_a_vendor_with_no_thresholds_gets_intels(tmp_path):
    names, sentence = drawn(system(tmp_path, thresholds=False), 3)
    assert names[-2:] == ["`- tma_core_bound", "   `- tma_divider"] and sentence == SENTENCE


def test_json_has_the_same_tree(tmp_path):
    results = replayed(*system(tmp_path), "-L", 3, counts=counts())
    tree = [(name, line.get("level"), line.get("parent")) for name, line in results.items()]
    assert tree[3:] == [
        ("backend_bound", 1, None), ("tma_memory_bound", 2, "backend_bound"),
        ("tma_l1_bound", 3, "tma_memory_bound"), ("tma_dram_bound", 3, "tma_memory_bound"),
        ("tma_core_bound", 2, "backend_bound"), ("bottleneck", None, "tma_dram_bound")]
    assert (results["bottleneck"]["value"], results["bottleneck"]["conclusion"]) == (22, SENTENCE)
    assert "bottleneck" not in replayed(*system(tmp_path), "-T", counts=counts())


def test_csv_and_perfs_columns_end_in_the_sentence(tmp_path):
    def report(*style):
        return replay(*system(tmp_path), *style, "-L", 3, counts=counts()).stdout.splitlines()

    rows = [row for row in csv.DictReader(report("-c")) if row["metric"]]
    assert len(rows) == 9 and (rows[-1]["metric"], rows[-1]["reason"]) == ("bottleneck", SENTENCE)
    assert report("-x")[-1].split(",") == [*[""] * 5, "22.00",
                                           "% bottleneck: " + SENTENCE.replace(",", " ")]


@needs_counting
def test_arms_file_gives_the_tree(tmp_path):
    shares = {"frontend_bound": 10, "bad_speculation": 5, "retiring": 35, "backend_bound": 50,
              "backend_mem_bound": 80, "backend_core_bound": 20}
    write_tables(tmp_path, {"arm.json": {
        "metrics": {name: {"formula": str(size), "units": "percent of slots"}
                    for name, size in shares.items()},
        "methodologies": {"topdown_methodology": {"decision_tree": {"metrics": [
            {"name": "backend_bound", "next_items": [*shares][4:] + ["A_Group"]}]}}}}})
    report = pmustat("--metric-file", tmp_path / "arm.json", "--td-level", 2, "true").stderr
    assert "back end (50% of the slots), in particular backend mem bound (80%)." in report


def test_deeper_levels_without_tables_say_how_to_get_them(tmp_path):
    options = [*machine(tmp_path, pmu("cpu", 4, INTEL_FORMAT | {"event": "config:0-7,32-35"})),
               "--cpuid", "AuthenticAMD-25-11-1", "--plan", "--td-level"]
    assert "pmustat tables import" in pmustat(*options, 2, status=125).stderr
    assert "event=0xc1" in pmustat(*options, 0).stderr
    assert "from 0 to 8" in pmustat(*options, "deep", status=125).stderr
