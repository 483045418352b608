"""Metrics in Intel's and Arm's own formats, and what perf's tables have besides formulas."""

import json
import os

import pytest

from tests.support.access import needs_root
from tests.support.machines import ARM_FORMAT, INTEL_FORMAT, cpus, machine, pmu
from tests.support.metrics import by_name, replayed
from tests.support.product import pmustat, stat
from tests.support.tables import write_tables

CPU = "GenuineIntel-6-AD"
BOX = {"event": "config:0-7", "umask": "config:8-15", "thresh": "config:24-31",
       "filter_tid": "config1:0-5", "filter_opc": "config1:52-60"}


@pytest.fixture
def intel(tmp_path):
    """Options for a machine with two C-boxes and a metric m, from its formula and its events."""
    def options(formula, *events):
        tables = write_tables(tmp_path / "perfmon", {
            "mapfile.csv": "Family-model,Version,Filename,EventType\n" + "".join(
                f"{CPU},V1,/X/{name.replace(' ', '_')}.json,{name}\n"
                for name in ("core", "uncore", "metrics", "retire latency")),
            "X/core.json": {"Events": [{"EventName": name, "EventCode": code} for name, code in
                                       [("WORK.DONE", "0xc2"), ("WORK.LOST", "0xc3")]]},
            "X/uncore.json": {"Events": [
                {"Unit": "CHA", "EventName": "UNC_CHA_TICKS", "EventCode": "0x35"}]},
            "X/retire_latency.json": {"Data": {"WORK.DONE": {"MIN": 0, "MEAN": 7.5}}},
            "X/metrics.json": {"Metrics": [{"MetricName": "m", "Formula": formula, "Events": [
                {"Name": name, "Alias": alias} for name, alias in zip(events, "ab")]}]}})
        boxes = (pmu(f"uncore_cha_{i}", 20 + i, BOX, cpumask=0) for i in range(2))
        return [*machine(tmp_path / "root", pmu("cpu", 4, INTEL_FORMAT), *boxes),
                "--tables", tables, "--cpuid", f"{CPU}-1", "-a", "-M", "m"]
    return options


def test_an_index_is_the_count_of_one_unit(intel):
    results = replayed(*intel("b / a[0]", "UNC_CHA_TICKS", "WORK.DONE"),
                       counts={"UNC_CHA_TICKS": 200, "WORK.DONE": 300})
    assert results["m"]["value"] == 3


@pytest.mark.parametrize("qualifiers, config, config1", [
    ("filter1=0x40433", 0x35, 0x40433 << 32), ("opc=0x182:c1", 0x1000035, 0x182 << 52),
    ("opc=0x1c8:tid=0x3e", 0x35, 0x1c8 << 52 | 0x3e)])
def test_uncore_filters(intel, qualifiers, config, config1):
    plan = stat("--plan", *intel("a", f"UNC_CHA_TICKS:{qualifiers}"))
    assert [(int(line["config"], 0), int(line["config1"], 0))
            for line in plan if "config" in line] == [(config, config1)] * 2


@needs_root
@pytest.mark.skipif(os.cpu_count() < 2, reason="needs CPUs 0 and 1")
def test_percore_is_the_count_of_both_threads(tmp_path):
    (tmp_path / "m.json").write_text(json.dumps({"Metrics": [{
        "MetricName": "m", "Formula": "a", "Events": [{"Name": "faults:percore", "Alias": "a"}]}]}))
    options = [*machine(tmp_path, cpus({0: (0, 0, 0, 0), 1: (0, 0, 0, 0)}),
                        {"sys/devices/system/cpu/smt/active": 1}),
               "--metric-file", tmp_path / "m.json", "-M", "m", "-e", "faults"]
    for split in ["-A"], []:
        rows = stat(*options, "-a", *split, "true")
        both = sum(row["count"] for row in rows if "event" in row)
        assert both and [row["value"] for row in rows if "metric" in row] == (
            [both, both] if split else [2 * both])
    for target in [], ["-C", 0]:
        assert "every thread of a core" in by_name(stat(*options, *target, "true"))["m"]["reason"]


def test_energy_is_in_the_unit_that_intels_formula_expects(intel):
    options = intel("(a * 61 + 15.6 * b) / 1e6", "FREERUN_PKG_ENERGY_STATUS",
                    "FREERUN_DRAM_ENERGY_STATUS")
    events = {"energy-pkg": "config=2", "energy-pkg.scale": 2 ** -32,
              "energy-ram": "config=3", "energy-ram.scale": 2 ** -32}
    machine(options[1], pmu("power", 30, events=events, cpumask=0))
    joules = {"power/energy-pkg/": 100 << 32, "power/energy-ram/": 20 << 32}
    assert replayed(*options, counts=joules)["m"]["value"] == pytest.approx(120)


def test_a_mean_retirement_latency_makes_an_estimate(intel):
    line = replayed(*intel("a * b", "WORK.DONE", "WORK.DONE:retire_latency"),
                    counts={"WORK.DONE": 4})["m"]
    assert (line["value"], line["status"]) == (30, "scaled") and "mean" in line["reason"]
    line = replayed(*intel("a * b", "WORK.DONE", "WORK.LOST:retire_latency"))["m"]
    assert line["status"] == "unsupported" and "WORK.LOST takes sampling" in line["reason"]


@pytest.mark.parametrize("latency", ["WORK.DONE:R", "cpu@WORK.DONE@R"])
def test_perfs_tables_have_the_mean_beside_the_event(tmp_path, latency):
    tables = write_tables(tmp_path / "arch", {
        "x86/mapfile.csv": f"{CPU},v1,x,core",
        "x86/x/all.json": [
            {"EventName": "WORK.DONE", "EventCode": "0xc2", "RetirementLatencyMean": 2.5},
            {"MetricName": "m", "MetricExpr": f"WORK.DONE * {latency}"}]})
    results = replayed(*machine(tmp_path, pmu("cpu", 4, INTEL_FORMAT)), "--tables", tables,
                       "--cpuid", f"{CPU}-1", "-M", "all", counts={"WORK.DONE": 4})
    assert {name: (line["value"], line["status"]) for name, line in results.items()} == {
        "m": (10, "scaled")}


@pytest.fixture
def arms_file(tmp_path):
    (tmp_path / "core.json").write_text(json.dumps({
        "product_configuration": {"product_name": "Neoverse X", "part_num": "0xdee"},
        "events": {"CPU_CYCLES": {"code": "0x0011"}, "STALL_FLUSH": {"code": "0x8162"}},
        "metrics": {"flushing": {"formula": "STALL_FLUSH / CPU_CYCLES * 100",
                                 "units": "percent of cycles"},
                    "other": {"formula": "CPU_CYCLES"}},
        "groups": {"metrics": {"Stalls": {"metrics": ["flushing"]}}}}))
    return ["--metric-file", tmp_path / "core.json", "-M", "stalls"]


def arm_core(name, type, cpu, midr):
    return pmu(name, type, ARM_FORMAT, {"cpu_cycles": "event=0x11"}, cpus=cpu) | {
        f"sys/devices/system/cpu/cpu{cpu}/regs/identification/midr_el1": midr}


def test_arms_file_brings_its_own_events_and_groups(tmp_path, arms_file):
    system = machine(tmp_path, arm_core("armv8_pmuv3_0", 8, 0, "0x410fdee1"))
    plan = stat(*system, "--plan", *arms_file)
    assert [line["config"] for line in plan if "config" in line] == ["0x8162", "0x11"]
    results = replayed(*system, *arms_file, counts={"STALL_FLUSH": 30, "CPU_CYCLES": 200})
    assert {name: (line["value"], line["metric-unit"]) for name, line in results.items()} == {
        "flushing": (15, "percent of cycles")}


def test_arms_file_serves_only_its_own_core(tmp_path, arms_file):
    little = arm_core("armv8_little", 8, 0, "0x410fd050")
    error = pmustat(*machine(tmp_path, little), *arms_file, "true", status=125).stderr
    assert "is for Neoverse X, and this CPU is 0x00000000410fd050" in error
    system = machine(tmp_path, little, arm_core("armv8_big", 9, 1, "0x410fdee0"),
                     {"sys/devices/system/cpu/online": "0-1"})
    assert list(replayed(*system, *arms_file)) == [("flushing", "armv8_big")]


def specification(revision, code):
    return {"product_configuration": {"implementer": "0x41", "part_num": "0xd49",
                                      "major_revision": "0", "minor_revision": str(revision),
                                      "pmu_architecture": "pmu_v3"},
            "events": {"STALL_FLUSH": {"code": code, "title": "Flush stalls"}},
            "metrics": {"flushes": {"formula": "2 * STALL_FLUSH"}}}


@pytest.mark.parametrize("imported", [False, True])
@pytest.mark.parametrize("midr, config", [
    ("0x410fd490", "0x8162"), ("0x410fd493", "0x8163"), ("0x6d0fd490", "0x8162"),
    ("0x411fd0b0", "0x21"), ("0x410fd050", None)])
def test_a_folder_of_arms_files_serves_as_tables(tmp_path, imported, midr, config):
    tables = write_tables(tmp_path / "arm", {
        "old.json": specification(2, "0x8162"), "new.json": specification(3, "0x8163"),
        "list.json": {"cpuid": "0x41d0b", "pmu_architecture": "pmuv3",
                      "events": [{"code": 7}, {"code": 33, "name": "STALL_FLUSH"}]},
        "mapping.json": {"0x41d49": {"name": "old"}}})
    if imported:
        pmustat("tables", "import", tables, "-o", tmp_path / "index")
    options = [*machine(tmp_path / "root", arm_core("armv8_pmuv3_0", 8, 0, midr)),
               "--tables", tmp_path / "index" if imported else tables]
    if not config:
        assert "nothing for" in pmustat(*options, "-e", "stall_flush", "true", status=125).stderr
        return
    assert [line["config"] for line in stat(*options, "--plan", "-e", "stall_flush")] == [config]
    if config != "0x21":
        results = replayed(*options, "-M", "flushes", counts={"STALL_FLUSH": 30})
        assert results["flushes"]["value"] == 60
