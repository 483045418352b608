"""Programs, probes, regions, simulation and gauges: each number is true or marked."""

import os
import subprocess

import pytest

from tests.cli.test_gauges import GPU, TICK_NS, chip, client, meter
from tests.faults.judges import check_rows, reporting
from tests.markers.programs import HERE, build
from tests.support import probes
from tests.support.access import needs_counting, needs_root
from tests.support.machines import cpus, machine, pmu
from tests.support.product import json_lines, stat, workload, write_tree

pytestmark = needs_counting

STORES = "mem:0x10000000:w:u"
# These do not survive a failed allocation, or report it as a flaw in the file.
LIBRARIES = "libbpf libdw libelf libz"


@needs_root
@pytest.mark.parametrize("wrapper", [[], ["setpriv", "--bounding-set=-bpf,-sys_admin"]],
                         ids=["bpf", "fallback"])
def test_programs_add_up(sweep, wrapper):
    def judge(outcome):
        rows = json_lines(outcome.stderr)
        if rows or not outcome.refused:
            counts = {row["program"]: row["count"] for row in rows if row["status"] == "exact"}
            assert counts.get("store", 100) == 100 and counts.get("sh", 0) == 0, rows
            assert len(counts) < len(rows) or sum(counts.values()) == 100, rows
    sweep("-j", "--per-program", "-e", STORES, "sh", "-c", '"$0" 100; exit', workload("store"),
          judge=judge, spare=LIBRARIES, wrapper=wrapper)


@needs_root
def test_a_function(sweep):
    sweep("-j", "-e", "page-faults", "--function", "inner", probes.CALLS, "nested", 10,
          judge=reporting({("inner",): 70}, "function", slack=probes.STRAY_FAULTS), spare=LIBRARIES)


@needs_root
def test_a_filtered_probe_and_a_tracepoint_of_other_tasks(sweep):
    probe, waking = f"uprobe:{probes.CALLS}:inner", "sched:sched_waking"
    sweep("-j", "-e", probe, "-e", waking, "--filter", "pid < 0", probes.CALLS, "nested", 1,
          judge=reporting({(probe,): 7, (waking,): 0}, "event"), spare=LIBRARIES)


def test_regions(sweep, tmp_path):
    def judge(outcome):
        rows = [row for row in json_lines(outcome.stderr) if row["region"] != "(none)"]
        if rows or not outcome.refused:
            check_rows(rows, {("outer",): 130, ("outer/inner",): 30}, "region")
    sweep("-j", "-e", "page-faults", "--regions", build(HERE / "marked.c", tmp_path, "-fopenmp"),
          *"+outer 100 +inner 30 -inner -outer".split(), judge=judge)


def test_simulation(sweep):
    words = "--simulate", "-e", "L1-dcache-stores", workload("loop"), 100
    [row] = stat(*words)
    sweep("-j", *words, judge=reporting({("L1-dcache-stores",): row["count"]}, "event"))


def test_sensors_constants_and_the_times_of_cpus(sweep, tmp_path):
    energy = "sys/class/hwmon/hwmon1/energy1_input"
    before = {energy: 1000, "proc/stat": "cpu\ncpu0 1 1 1 1 1 1 1\ncpu1 1 1 1 1 1 1 1"}
    later = "echo 1700 >$0/energy; mv $0/energy $0/$1; sed -i 's/^cpu. 1/&0/' $0/proc/stat"
    system = machine(tmp_path, cpus({0: (0, 0, 0, 0), 1: (1, 0, 0, 1)}), before,
                     chip(0, "coretemp", temp1_input=41500, temp1_label="Core 0"),
                     chip(1, "board", temp1_input=52000, temp1_fault=0),
                     meter(2, "Grace Power Socket 0", 110),
                     {"sys/devices/system/cpu/smt/active": 1})
    counts = {"temp_core_0": 41500, "temp1 [hwmon_coretemp]": 41500, "temp1 [hwmon_board]": 52000,
              "energy1": 700, "hwmon/energy-pkg/": None, "num_packages": 2, "smt_on": 1,
              "user_time": 18 * TICK_NS}
    sweep("-j", *system, "-a", "-e", "temp_core_0,temp1," + ",".join(list(counts)[3:]),
          "sh", "-c", later, tmp_path, energy, prepare=lambda: write_tree(tmp_path, before),
          judge=reporting({(name,): count for name, count in counts.items()}, "event"))


@pytest.mark.parametrize("target", [["-a"], ["-p", os.getpid()]], ids=["machine", "process"])
def test_a_gpu(sweep, tmp_path, target):
    """A client that was missed at the start must not bring its earlier time along."""
    system = machine(tmp_path, GPU)
    subprocess.run(client(tmp_path, os.getpid(), 3, 1, 9000, "3 MiB") +
                   client(tmp_path, os.getpid(), 4, 2, 500, "2 KiB"), shell=True, check=True)
    sweep("-j", *system, *target, "-e", "drm-engine-render,drm-resident-vram", "true",
          judge=reporting({("drm-engine-render",): 0, ("drm-resident-vram",): 3 * 2**20 + 2048},
                          "event"))


def test_an_arcompact_core_is_never_exact_in_one_mode(sweep, tmp_path):
    """Its PMU is the kernel's software one under ARC's name."""
    def judge(outcome):
        assert [row for row in json_lines(outcome.stderr) if row["status"] == "exact"] == []
    system = write_tree(tmp_path, cpus({0: (0, 0, 0, 0)}) | {"proc/cpuinfo": "(ARCompact ISA)"}
                        | pmu("arc_pct", 1, {"event": "config:0-14"}, {"faults": "event=2"}))
    sweep("-j", "--sysroot", system, "-e", "arc_pct/faults/u", "true", judge=judge)
