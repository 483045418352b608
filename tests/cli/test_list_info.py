"""`list` and `info`."""

import json
import tarfile

import pytest

from tests.support.access import HAS_PMU, needs_root
from tests.support.machines import ARM_EVENTS, ARM_FORMAT, machine, pmu
from tests.support.product import json_lines, pmustat, stat


def names(*arguments):
    return [entry["name"] for entry in json_lines(pmustat("list", "--json", *arguments).stdout)]


def info(*arguments):
    return json.loads(pmustat("info", "--json", *arguments).stdout)


@pytest.mark.parametrize("name", ["arc_pct", "arc_pmu"])
def test_names_that_arc_hardware_reported(tmp_path, name):
    arc = machine(tmp_path, pmu(name, 4, {"event": "config:0-14"},
                                {"crun": "event=0x0001", "bdata64": "event=0x002a"}))
    assert f"  {name}/bdata64/ [Kernel PMU event]\n" in pmustat("list", *arc).stdout
    assert json_lines(pmustat("list", "--json", *arc, "BDATA*").stdout) == [
        {"name": f"{name}/bdata64/", "kind": "Kernel PMU event", "pmu": name, "description": None}]
    rows = stat(*arc, "--plan", "-e", "arc_pct/bdata64/,arc_pmu/bdata64/,bdata64,r2a")
    assert {(row["pmu"], row["type"], row["config"]) for row in rows} == {(name, 4, "0x2a")}


def test_instances_are_listed_once_and_a_broken_pmu_spoils_nothing(tmp_path):
    events = {"reads": "event=1", "reads.scale": "2", "ask": "event=2,core=?"}
    server = machine(tmp_path, pmu("broken", "", events={"lost": "event=1"}), *(
        pmu(f"uncore_cha_{i}", 20 + i, {"event": "config:0-7"}, events, cpumask="0")
        for i in range(12)))
    assert names(*server, "Kernel PMU") == ["uncore_cha/ask,core=?/", "uncore_cha/reads/"]
    report = info(*server)
    assert len(report["pmus"]) == 14
    [check] = [check for check in report["checks"] if "broken/type" in check["detail"]]
    assert not check["ok"]


def test_every_listed_name_is_accepted(tmp_path):
    arm = machine(tmp_path, pmu("armv8_pmuv3", 8, ARM_FORMAT, ARM_EVENTS, cpus="0"))
    listed = names(*arm)
    assert len(listed) > 50
    assert [row["event"] for row in stat(*arm, "--plan", "-e", ",".join(listed))] == listed


@needs_root
def test_tracepoints_are_listed():
    assert names("sched:sched_sw?tch") == ["sched:sched_switch"]


@pytest.mark.parametrize("files, caps", [
    ({"slots": "0x00000008", "bus_slots": "0x00000002", "bus_width": "0x00000020"}, [8, 2, 32]),
    ({"slots": "0x0000000a", "bus_slots": "0x00000000"}, [10, None, None]), ({}, [None] * 3)])
def test_arm_capabilities_where_absent_and_zero_are_unknown(tmp_path, files, caps):
    arm = machine(tmp_path, pmu("armv8_pmuv3", 8, ARM_FORMAT, caps=files, cpus="0"))
    assert info(*arm)["pmus"][0]["caps"] == dict(zip(["slots", "bus_slots", "bus_width"], caps))
    assert pmustat("info", *arm).stdout.count("unknown") >= caps.count(None)


@pytest.mark.parametrize("paranoid, watchdog, failing", [
    (-1, 0, []), (2, 0, ["paranoid"]), (4, 1, ["paranoid", "nmi-watchdog"])])
def test_obstacles_come_with_remedies(tmp_path, paranoid, watchdog, failing):
    options = machine(tmp_path, pmu("cpu", 4), {"proc/sys/kernel/perf_event_paranoid": paranoid,
                                                "proc/sys/kernel/nmi_watchdog": watchdog})
    checks = [check for check in info(*options)["checks"]
              if check["name"] in ("pmu", "paranoid", "nmi-watchdog")]
    assert [check["name"] for check in checks if not check["ok"] and check["remedy"]] == failing


def test_this_machine_is_told_truly():
    assert [check["ok"] for check in info()["checks"] if check["name"] == "pmu"] == [HAS_PMU]


@pytest.mark.parametrize("file", ["capture.tar", "capture.tar.gz"])
def test_a_capture_works_as_a_sysroot(tmp_path, file):
    arm = machine(tmp_path / "arm", pmu("armv8_pmuv3", 8, ARM_FORMAT, ARM_EVENTS, {"slots": 8},
                                        cpus="0"))
    for index, source in enumerate([arm, []]):
        pmustat("info", *source, "--capture", tmp_path / file)
        with tarfile.open(tmp_path / file) as archive:
            archive.extractall(tmp_path / str(index))
        copy = ["--sysroot", tmp_path / str(index)]
        assert names(*copy, "*/*/") == names(*source, "*/*/")
        assert [(unit["name"], unit["type"], unit["caps"]) for unit in info(*copy)["pmus"]] == [
            (unit["name"], unit["type"], unit["caps"]) for unit in info(*source)["pmus"]]
    assert "No space left" in pmustat("info", "--capture", "/dev/full", status=125).stderr


def test_perfs_kinds_and_system_options_before_the_verb(tmp_path):
    listed = pmustat(*machine(tmp_path), "list", "--names", "sw").stdout.split()
    assert "page-faults" in listed and "cycles" not in listed


@pytest.mark.parametrize("what, first", [([], "cycles"), (["--metrics"], "bus_utilisation")])
def test_what_cannot_be_counted_is_summed_up_in_a_line(tmp_path, what, first):
    options = [*machine(tmp_path), *what]
    entries = json_lines(pmustat("list", "--json", *options).stdout)
    lacking = [entry["name"] for entry in entries if "status" in entry]
    *lines, blank, last = pmustat("list", "--no-desc", *options).stdout.splitlines()
    assert [line.split()[0] for line in lines] == [
        entry["name"] for entry in entries if "status" not in entry]
    assert not blank and last.startswith(f"{len(lacking)} more cannot be counted here, such as "
                                         f"{first} (")
    marked = [line.split()[0] for line in pmustat("list", *options, "*").stdout.splitlines()
              if "(unsupported" in line]
    assert marked == lacking and ("power" in lacking) == bool(what)
