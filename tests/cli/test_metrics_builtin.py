"""The built-in metrics on made-up machines. Expected values are worked out in the comments."""

import pytest
from pytest import approx

from tests.support.access import needs_counting
from tests.support.machines import cpus
from tests.support.metrics import by_name, replay, replayed
from tests.support.product import json_lines, pmustat, stat, write_tree
from tests.support.tables import write_tables

SHARES = ("frontend_bound", "bad_speculation", "retiring", "backend_bound")
ARM_EVENTS = {"cpu_cycles": 0x11, "br_mis_pred": 0x10, "op_retired": 0x3a, "op_spec": 0x3b,
              "stall_slot_backend": 0x3d, "stall_slot_frontend": 0x3e, "stall_slot": 0x3f,
              "bus_access": 0x19, "bus_cycles": 0x1d}
ARM_COUNTS = {"cpu_cycles": 1000, "br_mis_pred": 10, "op_retired": 1600, "op_spec": 2000,
              "stall_slot_backend": 1500, "stall_slot_frontend": 1500, "stall_slot": 3000,
              "bus_access": 3_000_000, "bus_cycles": 6_000_000}
ARM_CAPS = {"slots": "0x00000005", "bus_slots": "0x00000002", "bus_width": "0x00000020"}
INTEL_EVENTS = {"slots": "umask=0x4", "topdown-retiring": "umask=0x80",
                "topdown-bad-spec": "umask=0x81", "topdown-fe-bound": "umask=0x82",
                "topdown-be-bound": "umask=0x83"}
X86_FORMAT = {"format/event": "config:0-7,32-35", "format/umask": "config:8-15",
              "format/edge": "config:18", "format/cmask": "config:24-31"}
NEOVERSE_V1, NEOVERSE_V2, UNKNOWN_ARM = "0x410fd401", "0x410fd4f0", "0x410fffe0"


def machine(root, **pmus):
    files = {f"sys/bus/event_source/devices/{pmu}/{name}": text
             for pmu, contents in pmus.items() for name, text in contents.items()}
    return ["--sysroot", write_tree(root, {"sys/devices/system/cpu/online": "0-1", **files})]


def arm_pmu(events=ARM_EVENTS, caps=ARM_CAPS, **files):
    return {"type": 8, "cpus": "0-1", "format/event": "config:0-15", **files,
            **{f"events/{name}": f"event={code:#x}" for name, code in events.items()},
            **{f"caps/{name}": value for name, value in caps.items()}}


def intel_pmu(events=INTEL_EVENTS, **files):
    return {"type": 4, **X86_FORMAT, **files,
            **{f"events/{name}": terms for name, terms in events.items()}}


def on(pmu, counts):
    return {f"{pmu}/{name}/": count for name, count in counts.items()}


def shares(results, pmu=None):
    return [results[(name, pmu) if pmu else name]["value"] for name in SHARES]


@pytest.fixture
def arm(tmp_path):
    return machine(tmp_path, armv8_pmuv3=arm_pmu())


def test_rates(arm):
    counts = {"instructions": 3000, "cycles": 2000, "task-clock": 800, "branches": 400,
              "branch-misses": 10, "cache-references": 50, "cache-misses": 20,
              "L1-dcache-loads": 1000, "L1-dcache-load-misses": 30, "L1-icache-loads": 500,
              "L1-icache-load-misses": 5, "LLC-loads": 30, "LLC-load-misses": 15,
              "dTLB-loads": 1000, "dTLB-load-misses": 2, "iTLB-loads": 200, "iTLB-load-misses": 1}
    results = replayed(*arm, "-M", "ipc,cpi,frequency,branch_miss_rate,cache,tlb", counts=counts)
    assert {name: (line["value"], line["metric-unit"]) for name, line in results.items()} == {
        "ipc": (1.5, ""), "cpi": (approx(2 / 3, abs=1e-5), ""), "frequency": (2.5, "GHz"),
        "branch_miss_rate": (2.5, "%"), "cache_miss_rate": (40, "%"), "l1d_miss_rate": (3, "%"),
        "l1i_miss_rate": (1, "%"), "llc_miss_rate": (50, "%"), "dtlb_miss_rate": (0.2, "%"),
        "itlb_miss_rate": (0.5, "%")}


# Of 5,000 slots, 40% issue, and 80% of that retires. One cycle in 100 has a mispredicted branch.
@pytest.mark.parametrize("midr, expected", [
    (NEOVERSE_V1, [30 - 4, 8 + 4, 32, 30]),
    # N3, V3 and V3AE count the cycles lost to a flush: 7 in 100.
    ("0x410fd8e0", [30 - 7, 8 + 7, 32, 30]),
    ("0x410fd840", [30 - 7, 8 + 7, 32, 30]),
    ("0x410fd830", [30 - 7, 8 + 7, 32, 30]),
    # AmpereOne: 1,600 slots retire, and 400 more issue.
    ("0xc00fac30", [100 - 32 - 8 - 30, 8, 32, 30]),
    (NEOVERSE_V2, [30 - 1, 8 + 4, 32, 30 - 3]),
    ("0x410fd493", [30 - 1, 8 + 4, 32, 30 - 3]),
    ("0x411fd490", [30 - 1, 8 + 4, 32, 30 - 3]),
    # N2 before r0p3: 1,000 of the stalls are false, so 60% issue.
    ("0x410fd490", [10 - 1, 12 + 4, 48, 30 - 3]),
    ("0x410fd492", [10 - 1, 12 + 4, 48, 30 - 3]),
    ("0x6d0fd490", [10 - 1, 12 + 4, 48, 30 - 3]),
])
def test_arm_topdown_by_revision(arm, midr, expected):
    results = replayed(*arm, "--cpuid", midr, "-M", "topdown",
                       counts=on("armv8_pmuv3", {**ARM_COUNTS, "event=0x8162": 70}))
    assert shares(results) == approx(expected)
    assert {line["status"] for line in results.values()} == {"exact"}


def test_a_core_with_no_known_formula_says_that_its_figure_is_generic(arm):
    results = replayed(*arm, "--cpuid", UNKNOWN_ARM, "-M", "topdown",
                       counts=on("armv8_pmuv3", ARM_COUNTS))
    assert shares(results) == approx([30, 8, 32, 30])
    for line in results.values():
        assert line["status"] == "scaled" and "generic" in line["reason"]


def test_the_tables_formula_comes_first_if_the_machine_has_its_events(arm, tmp_path):
    def topdown(event):
        tables = write_tables(tmp_path / event, {
            "arm64/mapfile.csv": f"{UNKNOWN_ARM},v1,new,core",
            "arm64/new/metrics.json": [{"MetricName": name, "MetricExpr": f"{n} * {event} / 1e5"}
                                       for n, name in enumerate(SHARES, 1)]})
        return replayed(*arm, "--cpuid", UNKNOWN_ARM, "--tables", tables, "-M", "topdown",
                        counts={"op_spec": 5000, **on("armv8_pmuv3", ARM_COUNTS)})

    results = topdown("op_spec")
    assert shares(results) == approx([5, 10, 15, 20])
    assert {(line["status"], line["metric-unit"]) for line in results.values()} == {("exact", "%")}
    assert shares(topdown("not_here")) == approx([30, 8, 32, 30])


def test_arm_topdown_is_one_group(arm):
    plan = [line for line in stat(*arm, "--cpuid", NEOVERSE_V2, "--plan", "--topdown")
            if "config" in line]
    assert [line["group"] for line in plan] == [0] * 7


def test_intel_topdown_is_one_group_led_by_slots(tmp_path):
    system = machine(tmp_path, cpu=intel_pmu())
    counts = on("cpu", dict(zip(INTEL_EVENTS, [2000, 800, 100, 500, 600])))
    assert shares(replayed(*system, "-M", "topdown", counts=counts)) == approx([25, 5, 40, 30])
    plan = [line for line in stat(*system, "--plan", "--topdown") if "config" in line]
    assert [line["config"] for line in plan] == ["0x400", "0x8200", "0x8000", "0x8100", "0x8300"]
    assert len({line["group"] for line in plan}) == 1


@pytest.mark.parametrize("cpuid, slots", [("AuthenticAMD-25-11-1", 6), ("AuthenticAMD-25-61-2", 6),
                                          ("AuthenticAMD-26-2-1", 8), ("AuthenticAMD-26-44-0", 8),
                                          ("AuthenticAMD-26-50-0", 8)])
def test_zen_topdown(tmp_path, cpuid, slots):
    system = [*machine(tmp_path, cpu=intel_pmu({})), "--cpuid", cpuid]
    counts = on("cpu", {"event=0x76": 100, "event=0x1a0,umask=0x1": 120, "event=0xc1": 240,
                        "event=0xaa,umask=0x7": 264, "event=0x1a0,umask=0x1e": 192})
    assert shares(replayed(*system, "-M", "topdown", counts=counts)) == approx(
        [120 / slots, 24 / slots, 240 / slots, 192 / slots])


@pytest.mark.parametrize("cpuid", ["AuthenticAMD-25-1-1", "AuthenticAMD-25-21-0",
                                   "GenuineIntel-6-55-4"])
def test_other_x86_has_no_topdown(tmp_path, cpuid):
    system = [*machine(tmp_path, cpu=intel_pmu({})), "--cpuid", cpuid]
    for line in replayed(*system, "-M", "topdown").values():
        assert (line["value"], line["status"]) == (None, "unsupported")
    assert "Zen 4" in line["reason"]


def test_bus(arm):
    counts = {**on("armv8_pmuv3", ARM_COUNTS), "duration_time": 2_000_000_000}
    results = replayed(*arm, "-M", "bus", counts=counts)
    assert {name: (line["value"], line.get("bound")) for name, line in results.items()} == {
        "bus_utilisation": (25, None), "bus_peak_per_cycle": (64, None),
        "bus_peak_bandwidth": (approx(64 * 6 / 2), None),
        "bus_traffic_bound": (96e6, "upper"), "bus_bandwidth_bound": (approx(48), "upper")}
    table = replay(*arm, "-M", "bus_bandwidth_bound", counts=counts).stdout
    assert "<= 48.00 MB/s bus_bandwidth_bound  # an upper bound" in table


@pytest.mark.parametrize("caps", [{}, dict.fromkeys(ARM_CAPS, "0x00000000"),
                                  {"slots": "0x100", "bus_slots": "x", "bus_width": "0x21"}])
def test_unknown_capabilities_give_no_number(tmp_path, caps):
    results = replayed(*machine(tmp_path, armv8_pmuv3=arm_pmu(caps=caps)), "--cpuid", UNKNOWN_ARM,
                       "-M", "topdown,bus")
    assert len(results) == 9
    for line in results.values():
        assert (line["value"], line["status"]) == (None, "unsupported")
        assert "slots" in line["reason"] or "bus_width" in line["reason"]


def test_missing_event_spoils_only_the_metrics_that_need_it(tmp_path):
    events = {name: code for name, code in ARM_EVENTS.items() if name != "bus_access"}
    results = replayed(*machine(tmp_path, armv8_pmuv3=arm_pmu(events)), "-M", "bus")
    assert [name for name, line in results.items() if line["status"] == "exact"] == [
        "bus_peak_per_cycle", "bus_peak_bandwidth"]
    assert "bus_access" in results["bus_utilisation"]["reason"]


def test_each_kind_of_core_has_its_own_capabilities(tmp_path):
    system = machine(tmp_path, big=arm_pmu(cpus="0"),
                     little=arm_pmu(caps={"slots": "10"}, cpus="1", type=9))
    results = replayed(*system, "--cpuid", UNKNOWN_ARM, "-M", "topdown,ipc,bus_peak_per_cycle",
                       counts={**on("big", ARM_COUNTS), **on("little", ARM_COUNTS)})
    assert shares(results, "big") == approx([30, 8, 32, 30])
    assert shares(results, "little") == approx([15, 14, 56, 15])
    assert {("ipc", "big"), ("ipc", "little")} < set(results)
    assert [results["bus_peak_per_cycle", pmu]["value"] for pmu in ("big", "little")] == [64, None]


def test_hybrid_frequency_uses_the_time_on_each_kind_of_core(tmp_path):
    system = machine(tmp_path, cpu_core=intel_pmu(cpus="0"),
                     cpu_atom=intel_pmu({}, cpus="1", type=10))
    results = replayed(*system, "-M", "frequency,faults=page-faults", counts={
        "cpu_core/cycles/": (4000, 1000, 1000), "cpu_atom/cycles/": (500, 250, 250),
        "page-faults": 3})
    assert {name: line["value"] for name, line in results.items()} == {
        ("frequency", "cpu_core"): 4, ("frequency", "cpu_atom"): 2, "faults": 3}


def test_hybrid_counts_are_summed_against_an_event_of_all_cores(tmp_path):
    system = machine(tmp_path, cpu_core=intel_pmu(cpus="0"),
                     cpu_atom=intel_pmu({}, cpus="1", type=10))
    results = replayed(*system, "-M", "ghz=cycles/task-clock,big=cpu_core@slots@",
                       counts={"cycles": 6, "task-clock": 2, "cpu_core/slots/": 5})
    assert {name: line["value"] for name, line in results.items()} == {"ghz": 3, "big": 5}


def uncore(scale, **events):
    return {"type": 20, "cpumask": 0, "format/event": "config:0-7",
            **{f"events/{name}": f"event={code}" for name, code in events.items()},
            **{f"events/{name}.scale": scale for name in events}}


@pytest.mark.parametrize("pmu, reads, writes", [
    ("uncore_imc", ["cas_count_read"], ["cas_count_write"]),
    ("uncore_imc", ["cas_count_read_sch0", "cas_count_read_sch1"],
     ["cas_count_write_sch0", "cas_count_write_sch1"]),
    ("uncore_imc", ["data_reads"], ["data_writes"]),
    ("uncore_imc_free_running", ["data_read"], ["data_write"]),
])
def test_memory_bandwidth(tmp_path, pmu, reads, writes):
    files = uncore("6.103515625e-5", **{name: i + 1 for i, name in enumerate(reads + writes)})
    system = machine(tmp_path, **{f"{pmu}_0": files, f"{pmu}_1": {**files, "type": 21}})
    counts = {**dict.fromkeys(reads, 4_000_000 // len(reads)),
              **dict.fromkeys(writes, 1_000_000 // len(writes))}
    results = replayed(*system, "-M", "memory",
                       counts={**on(pmu, counts), "duration_time": 500_000_000})
    # Each count is 64 bytes.
    assert [line["value"] for line in results.values()] == approx([640, 512, 128])


def bandwidths(system, counts):
    results = replayed(*system, "-M", "memory", counts={**counts, "duration_time": 10**9})
    return [line["value"] for line in results.values()], results["memory_bandwidth"]["status"]


@pytest.mark.parametrize("model", ["AD", "AE", "AF", "DD"])
def test_xeon_6_counts_both_sub_channels_where_sysfs_names_one(tmp_path, model):
    files = uncore("6.103515625e-5", cas_count_read=5, cas_count_write=5) | X86_FORMAT
    system = [*machine(tmp_path, uncore_imc_0=files), "--cpuid", f"GenuineIntel-6-{model}-1"]
    counts = {"event=0x5,umask=0xcf": 10**6, "event=0x6,umask=0xcf": 2 * 10**6,
              "event=0x5,umask=0xf0": 4 * 10**6, "event=0x6,umask=0xf0": 8 * 10**6}
    assert bandwidths(system, on("uncore_imc", counts)) == (approx([960, 192, 768]), "exact")


# Millions of counts, and then MB/s in all, read and written.
@pytest.mark.parametrize("pmu, instances, counts, expected, status", [
    ("amd_umc", "_0 _11", {"event=0xa,rdwrmask=1": 3, "event=0xa,rdwrmask=2": 1},
     [256, 192, 64], "exact"),
    ("amd_df", "", {f"event={7 + 64 * n:#x},umask=0x38": n for n in range(8)},
     [28 * 64, None, None], "scaled"),
    ("nvidia_scf_pmu", "_0 _1", {"cmem_rd_data": 3, "cmem_wr_total_bytes": 5},
     [101, 96, 5], "exact"),
    ("ali_drw", "_21000 _40021080", {"hif_rd": 4, "hif_wr": 2, "hif_rmw": 1},
     [448, 256, 192], "exact"),
    ("hisi_sccl*_ddrc*", "hisi_sccl1_ddrc0 hisi_sccl3_ddrc2", {"flux_rd": 3, "flux_wr": 1},
     [128, 96, 32], "exact"),
    ("ampere_mcu_pmu", "_0 _7", {"rd_rda_sent": 3, "wr_wra_sent": 1}, [256, 192, 64], "scaled"),
    ("mrvl_ddr_pmu", "_87e1c0000000", {"ddr_ddr_reads": 3, "ddr_ddr_writes": 1},
     [256, 192, 64], "scaled"),
    ("uncore_dmc", "_0 _1", {"read_txns": 3, "write_txns": 1}, [256, 192, 64], "scaled"),
    ("arm_dmc620", "_10008c000 _10008c400", {"clkdiv2_rdwr": 3}, [192, None, None], "scaled"),
    ("arm_cmn", "_0", {"hnf_mc_reqs": 3}, [192, None, None], "scaled"),
    ("arm_cmn", "_0", {"hns_mc_reqs_local_all": 3, "hns_mc_reqs_remote_all": 1},
     [256, None, None], "scaled"),
])
def test_memory_bandwidth_of_other_vendors(tmp_path, pmu, instances, counts, expected, status):
    named = {name: i + 1 for i, name in enumerate(counts) if "=" not in name}
    files = uncore(1, **named) | X86_FORMAT | {"format/rdwrmask": "config:8-9"}
    system = [*machine(tmp_path, **{name if "*" in pmu else pmu + name: files | {"type": 20 + i}
                                    for i, name in enumerate(instances.split(" "))}),
              "--cpuid", "AuthenticAMD-25-1-1"]
    millions = on(pmu, {name: count * 10**6 for name, count in counts.items()})
    assert bandwidths(system, millions) == (approx(expected), status)
    planned = [line for line in stat(*system, "--plan", "-M", "memory") if line.get("config")]
    assert len(planned) == len(counts) * len(instances.split(" "))


def test_a_hybrid_machine_has_one_memory_bandwidth(tmp_path):
    system = machine(tmp_path, cpu_core=intel_pmu(cpus="0"), cpu_atom=intel_pmu(cpus="1", type=10),
                     uncore_imc_free_running_0=uncore(1, data_read=1, data_write=2))
    assert list(replayed(*system, "--cpuid", "GenuineIntel-6-97-2", "-M", "memory_bandwidth")) == [
        "memory_bandwidth"]


def test_perfs_names_for_its_default_figures(arm):
    counts = {"task-clock": 5 * 10**8, "duration_time": 2 * 10**9, "context-switches": 1,
              "cpu-migrations": 2, "page-faults": 3, "branches": 4 * 10**6, "cycles": 10**9,
              "instructions": 2 * 10**9, "stalled-cycles-frontend": 10**8,
              "stalled-cycles-backend": 3 * 10**8, "L1-dcache-prefetches": 8,
              "L1-dcache-prefetch-misses": 2}
    expected = {"CPUs_utilized": 0.25, "cs_per_second": 2, "migrations_per_second": 4,
                "page_faults_per_second": 6, "branch_frequency": 8, "cycles_frequency": 2,
                "insn_per_cycle": 2, "frontend_cycles_idle": 0.1, "backend_cycles_idle": 0.3,
                "stalled_cycles_per_instruction": 0.15, "l1_prefetch_miss_rate": 25}
    results = replayed(*arm, "-M", ",".join(expected), counts=counts)
    assert {name: line["value"] for name, line in results.items()} == approx(expected)


@pytest.mark.parametrize("target, status", [
    (["-a"], "exact"), (["-C", "1,3"], "exact"), (["-C", "0-1"], "partial")])
def test_a_figure_for_the_machine_is_partial_if_cpus_leave_a_socket_out(tmp_path, target, status):
    system = machine(tmp_path, power=uncore(1, **{"energy-pkg": 2}) | {"cpumask": "0,2"})
    write_tree(tmp_path, cpus({cpu: (cpu // 2, 0, cpu, 0) for cpu in range(4)}))
    line = replayed(*system, *target, "-M", "package_power")["package_power"]
    assert line["status"] == status and ("-C" in line.get("reason", "")) == (status == "partial")


def test_amds_core_power(tmp_path):
    system = machine(tmp_path, power_core=uncore(2 ** -32, **{"energy-core": 1}))
    counts = {"power_core/energy-core/": 90 << 32, "duration_time": 2_000_000_000}
    assert replayed(*system, "-M", "core_power", counts=counts)["core_power"]["value"] == 45


@pytest.mark.parametrize("cpuid, rate", [("GenuineIntel-6-55-7", 75), ("AuthenticAMD-25-11-1", 75),
                                         ("GenuineIntel-6-5C-9", 300)])
def test_itlb_misses_join_the_loads_where_those_are_only_hits(tmp_path, cpuid, rate):
    results = replayed(*machine(tmp_path, cpu=intel_pmu({})), "--cpuid", cpuid, "-M", "tlb",
                       counts={"iTLB-loads": 100, "iTLB-load-misses": 300})
    assert results["itlb_miss_rate"]["value"] == rate


def test_arms_branch_miss_rate_is_of_retired_branches(tmp_path):
    events = {"br_retired": 0x21, "br_mis_pred_retired": 0x22}
    results = replayed(*machine(tmp_path, armv8_pmuv3=arm_pmu(events)), "-M", "branch_miss_rate",
                       counts=on("armv8_pmuv3", {"br_retired": 200, "br_mis_pred_retired": 6}))
    assert results["branch_miss_rate"]["value"] == 3


def test_a_formula_means_the_cores_event_where_a_dsu_has_its_name(tmp_path):
    system = machine(tmp_path, armv8_pmuv3=arm_pmu(), arm_dsu_0=uncore(1, bus_access=0x19))
    plan = stat(*system, "--plan", "-M", "x=bus_access/cpu_cycles,y=arm_dsu_0@bus_access@")
    assert [line["type"] for line in plan if "config" in line] == [8, 8, 20]


def test_power(tmp_path):
    system = machine(tmp_path, power=uncore("2.3283064365386962890625e-10", **{"energy-pkg": 2}))
    results = replayed(*system, "-M", "power",
                       counts={"power/energy-pkg/": 90 << 32, "duration_time": 2_000_000_000})
    assert [line["value"] for line in results.values()] == [45, None, None]


def bars(arm, **changes):
    return replay(*arm, "--cpuid", UNKNOWN_ARM, "-T", "-M", "topdown",
                  counts=on("armv8_pmuv3", {**ARM_COUNTS, **changes})).stdout


def test_topdown_bars(arm):
    table = bars(arm, stall_slot_frontend=500, stall_slot_backend=2500)
    drawn = [line.split("|")[1] for line in table.splitlines() if "|" in line]
    assert drawn == [("#" * round(share * 0.4)).ljust(40) for share in (10, 8, 32, 50)]
    assert "the largest share is back-end stalls" in table


def test_implausible_share_shows_its_inputs_and_draws_no_conclusion(arm):
    table = bars(arm, stall_slot_backend=9000)
    line = next(line for line in table.splitlines() if "backend_bound" in line)
    assert "180.00" in line and "implausible" in line and "|" not in line
    assert "stall_slot_backend/ = 9000" in line and "cpu_cycles/ = 1000" in line
    assert "no conclusion" in table and "largest" not in table
    assert "do not add up" in bars(arm, stall_slot_backend=4000)


@needs_counting
def test_real_counts_reach_the_formula(tmp_path):
    # Type 1 is the software PMU, where event 2 counts page faults: 1 access in each bus cycle.
    system = machine(tmp_path, armv8_pmuv3=arm_pmu({"bus_access": 2, "bus_cycles": 2}, type=1))
    lines = stat(*system, "-e", "page-faults", "-M", "bus", "true")
    results = by_name(lines)
    assert results["bus_utilisation"]["value"] == 50
    assert results["bus_traffic_bound"]["value"] == 32 * lines[0]["count"] > 0


def test_list_says_what_this_machine_lacks(arm):
    def listed(*pattern):
        return pmustat("list", *arm, "--cpuid", "0x0", "--metrics", *pattern).stdout

    names = {line["name"]: line for line in json_lines(listed("--json"))}
    assert names["topdown"]["description"] == ", ".join(SHARES)
    assert names["ipc"]["description"] and "arm_slots" not in names
    assert "uncore_imc" in names["memory_bandwidth"]["reason"]
    assert not names["bus_utilisation"].get("reason")
    assert "bus_utilisation" in listed("BUS_*") and "ipc" not in listed("BUS_*")
