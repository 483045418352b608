"""What particular servers need of events, on made-up machines and a model of their PMUs."""

import os
import subprocess

import pytest

from tests.support.access import needs_root
from tests.support.machines import ARM_EVENTS, ARM_FORMAT, DEVICES, cpus, machine, pmu
from tests.support.product import PMUSTAT, json_lines, pmustat, stat, workload, write_tree
from tests.support.tables import write_tables

FORMAT = {"event": "config:0-7"}
PRELOAD = os.environ | {"LD_PRELOAD": str(workload("pmu_preload.so"))}
TAPE = 102
GNR, EMR, SPR = (f"GenuineIntel-6-{model}-1" for model in ("AD", "CF", "8F"))


def encodings(*arguments):
    return [(row["pmu"], row["type"], row["config"]) for row in stat("--plan", *arguments)]


def units(name, count, **files):
    """Unit N counts 2 to the power of N, so that a sum shows which units are in it."""
    return [pmu(f"{name}_{n}", TAPE, FORMAT, {"ticks": f"event={n}"}, **files)
            for n in range(count)]


def on_tape(*arguments, key):
    tapes = {f"MODEL_READINGS_{n}": f"0 0 0 {1 << n} 9 9" for n in range(12)}
    rows = stat(*arguments, "true", env=PRELOAD | tapes)
    return {row.get(key): row["count"] if row["status"] == "exact" else row["reason"]
            for row in rows}


def clustered(root, nodes, *parts):
    """Two sockets, each of this many nodes of two CPUs."""
    places = {cpu: (cpu // (2 * nodes), 0, cpu, cpu // 2) for cpu in range(4 * nodes)}
    return machine(root, cpus(places), *parts)


@pytest.mark.plain_build
@pytest.mark.parametrize("cpuid, unit, count, expected", [
    (GNR, "uncore_imc", 12, [0b001100001100, 0b000011000011, 0b110000110000]),
    (GNR, "uncore_imc", 8, [0b11001100, 0b00110011]),
    (EMR, "uncore_imc", 8, [0b00110011, 0b11001100]),
    (GNR, "uncore_cha", 6, [0b000011, 0b001100, 0b110000])])
def test_a_clusters_units_count_in_its_own_node(tmp_path, cpuid, unit, count, expected):
    nodes = len(expected)
    system = clustered(tmp_path, nodes, *units(unit, count, cpumask=f"0,{2 * nodes}"))
    options = [*system, "--cpuid", cpuid, "-a", "-e", f"{unit}/ticks/"]
    assert on_tape(*options, "--per-node", key="node") == {
        f"N{node}": expected[node % nodes] for node in range(2 * nodes)}
    assert on_tape(*options, "--per-socket", key="socket") == dict.fromkeys(
        ["S0", "S1"], sum(expected))


@pytest.mark.plain_build
@pytest.mark.parametrize("cpuid, unit", [(GNR, "uncore_upi"), (SPR, "uncore_imc")])
def test_a_sockets_traffic_is_not_given_to_one_of_its_nodes(tmp_path, cpuid, unit):
    options = ["--cpuid", cpuid, "-a", "--per-node", "-e", f"{unit}/ticks/"]
    system = clustered(tmp_path / "on", 2, *units(unit, 2, cpumask="0,4"))
    assert "use --per-socket" in pmustat(*system, *options, "true", env=PRELOAD, status=125).stderr
    system = clustered(tmp_path / "off", 1, *units(unit, 2, cpumask="0,2"))
    assert on_tape(*system, *options, key="node") == {"N0": 3, "N1": 3}


@pytest.mark.plain_build
@pytest.mark.parametrize("chosen, expected", [("1", 1), ("3", 2), ("1,3", 3), ("0-1", 1)])
def test_a_unit_counts_for_its_associated_cpus(tmp_path, chosen, expected):
    parts = [units("arm_dsu", 2, cpumask=2 * n, associated_cpus=f"{2 * n}-{2 * n + 1}")[n]
             for n in range(2)]
    system = machine(tmp_path, cpus({cpu: (0, 0, cpu, 0) for cpu in range(4)}), *parts)
    assert on_tape(*system, "-C", chosen, "-e", "arm_dsu/ticks/", key="") == {None: expected}


@pytest.mark.parametrize("module, setting, event, excluded", [
    ("kvm_intel", "Y", "cycles", ["guest"]), ("kvm_amd", "Y", "cpu/event=1/", ["guest"]),
    ("kvm_intel", "N", "cycles", []), ("kvm_intel", "Y", "cycles:GH", []),
    ("kvm_intel", "Y", "page-faults", [])])
def test_core_events_let_guests_with_a_mediated_pmu_start(tmp_path, module, setting, event,
                                                          excluded):
    system = machine(tmp_path, pmu("cpu", 4, FORMAT),
                     {f"sys/module/{module}/parameters/enable_mediated_pmu": setting})
    assert stat(*system, "--plan", "-e", event)[0]["exclude"] == excluded


@needs_root
@pytest.mark.plain_build
@pytest.mark.parametrize("target, status", [([], "exact"), (["-a"], "partial")])
def test_a_count_that_had_to_leave_guests_out_says_so(tmp_path, target, status):
    system = machine(tmp_path, pmu("host", 103, FORMAT))
    plain, chosen = stat(*system, *target, "-e", "host/event=2/,host/event=2/H", "true",
                         env=PRELOAD)
    assert plain["status"] == status and "virtual machines are left out" in plain["reason"]
    assert chosen["status"] == "exact" and not chosen.get("reason")


def test_the_sampling_pmu_of_s390_is_no_kind_of_core(tmp_path):
    system = machine(tmp_path, pmu("cpum_sf", 4, FORMAT), pmu("cpum_cf", 8, FORMAT))
    assert encodings(*system, "-e", "instructions,r20") == [("cpum_cf", 0, "0x1"),
                                                            ("cpum_cf", 8, "0x20")]


@pytest.mark.plain_build
@pytest.mark.parametrize("slots, stall, event, status", [
    (0, True, 0x3d, "exact"), (0, True, 0x3f, "exact"), (0, True, 0x3b, "unsupported"),
    (8, True, 0x3f, "unsupported"), (0, False, 0x3f, "unsupported")])
def test_stall_slots_are_tried_where_kvm_hides_them(tmp_path, slots, stall, event, status):
    events = ARM_EVENTS | ({"stall": "event=0x003c"} if stall else {})
    system = machine(tmp_path, pmu("armv8_pmuv3_0", TAPE, ARM_FORMAT, events,
                                   {"slots": f"{slots:#010x}"}, cpus="0"))
    rows = stat(*system, "-e", f"armv8_pmuv3_0/event={event}/,duration_time", "true",
                env=PRELOAD | {f"MODEL_READINGS_{event}": "0 0 0 5 9 9"})
    assert rows[0]["status"] == status


@needs_root
@pytest.mark.plain_build
@pytest.mark.parametrize("cycles, instructions, ok", [
    (10 ** 6, 10 ** 6, True), (10 ** 6, 395, False), (395, 395, False)])
def test_info_notices_a_pmu_that_counts_too_little(tmp_path, cycles, instructions, ok):
    write_tree(tmp_path, pmu("cpu", 4, FORMAT))
    tapes = {f"MODEL_GENERIC_{event}": " ".join(f"{count * n} 9 9" for n in range(1, 5))
             for event, count in enumerate([cycles, instructions])}
    script = f'mount --bind "$1/{DEVICES}" /{DEVICES} && LD_PRELOAD="$2" exec "$0" info --json'
    done = subprocess.run(["unshare", "-m", "sh", "-c", script, PMUSTAT, tmp_path,
                           PRELOAD["LD_PRELOAD"]],
                          env=os.environ | tapes, capture_output=True, text=True)
    [check] = [each for each in json_lines(done.stdout)[0]["checks"] if each["name"] == "counting"]
    assert check["ok"] == ok and ok != ("its counts are false" in check["detail"])


@pytest.mark.parametrize("new, old", [
    ("software/page-faults,name=x/u", "page-faults:u"), ("Software/task-clock/", "task-clock"),
    ("default_core/event=0x3c/", "cpu/event=0x3c/"), ("cpu/event=1,ratio-to-prev=0.5/X", "r1"),
    ("cpu/legacy-hardware-config=1/", "instructions"),
    ("cpu/legacy-cache-config=0x10002/", "LLC-load-misses"),
    ("uncore_type_6_1/event=4/", "uncore_imc_1/event=4/")])
def test_perfs_newer_spellings(tmp_path, new, old):
    system = machine(tmp_path, pmu("cpu", 4, FORMAT),
                     *(pmu(f"uncore_imc_{n}", 20 + n, FORMAT, cpumask=0, alias=f"uncore_type_6_{n}")
                       for n in range(2)))
    [(_, *got)], [(_, *wanted)] = encodings(*system, "-e", new), encodings(*system, "-e", old)
    assert got == wanted


@needs_root
def test_tool_events_and_tracepoints_are_named_through_their_pmus():
    rows = stat("-e", "tool/duration_time/,tracepoint/sched:sched_process_exe*/", "env", "true")
    assert rows[0]["unit"] == "ns" and rows[0]["count"] > 0
    assert (rows[1]["event"], rows[1]["count"]) == ("sched:sched_process_exec", 2)


@pytest.mark.plain_build
def test_intels_energy_registers_come_from_the_power_pmu(tmp_path):
    energy = {"energy-pkg": "event=3", "energy-pkg.scale": 0.5,
              "energy-ram": "event=1", "energy-ram.scale": 0.25}
    tables = write_tables(tmp_path / "perfmon", {
        "mapfile.csv": "GenuineIntel-6-8F,V1,/SPR/m.json,metrics",
        "SPR/m.json": {"Metrics": [{
            "MetricName": "Joules", "Formula": "(a * 61 + 15.6 * b) / 1000000",
            "Events": [{"Name": "FREERUN_PKG_ENERGY_STATUS", "Alias": "a"},
                       {"Name": "FREERUN_DRAM_ENERGY_STATUS", "Alias": "b"}]}]}})
    rows = stat(*machine(tmp_path / "machine", pmu("power", TAPE, FORMAT, energy, cpumask=0)),
                "--cpuid", SPR, "--tables", tables, "-a", "-M", "joules", "true",
                env=PRELOAD | {f"MODEL_READINGS_{n}": f"0 0 0 {1 << n} 9 9" for n in (1, 3)})
    assert [row["value"] for row in rows if "metric" in row] == [pytest.approx(4.5)]


def test_list_describes_the_events_of_powers_hypervisor(tmp_path):
    system = machine(tmp_path, pmu("hv_24x7", 9, FORMAT, {"PM_A": "event=1"}, cpumask=0),
                     {f"{DEVICES}/hv_24x7/event_descs/PM_A": "Reads of memory"})
    assert "hv_24x7/PM_A/" in pmustat("list", *system, "reads of mem").stdout


@pytest.fixture
def one_core(tmp_path):
    """CPUs 0 and 1 as the threads of a core."""
    return machine(tmp_path, cpus({0: (0, 0, 0, 0), 1: (0, 0, 0, 0)}),
                   pmu("tape", TAPE, FORMAT), pmu("second", 9, FORMAT, cpus=1))


@pytest.mark.plain_build
@pytest.mark.parametrize("term, counts", [
    ("percore", {"0": 16}), ("percore=0", {"0": 8, "1": 8}), ("cpu=1", {"1": 8}),
    ("cpu=second", {"1": 8}), ("cpu=0,cpu=1-5", {"0": 8, "1": 8})])
def test_terms_choose_an_events_cpus_and_rows(one_core, term, counts):
    options = [*one_core, "-a", "-e", f"tape/event=3,{term}/"]
    assert on_tape(*options, "-A", key="cpu") == counts
    assert on_tape(*options, key="cpu") == {None: sum(counts.values())}


@pytest.mark.parametrize("event, message", [
    ("tape/percore=2/", "0 or 1"), ("tape/cpu=none/", "cpu takes a number"),
    ("tape/cpu/", "cpu takes a number"), ("tape/cpu=1/", "applies to whole CPUs"),
    ("duration_time/percore/", "neither cpu nor percore")])
def test_those_terms_are_refused_where_they_mean_nothing(one_core, event, message):
    assert message in pmustat(*one_core, "-e", event, "true", status=125).stderr
