"""Events that are read from files: constants, sensors, GPUs' figures and CPUs' times."""

import ctypes
import os
import select
import subprocess

import pytest

from tests.support.control import fifos, send
from tests.support.machines import ARM_FORMAT, cpus, machine, pmu
from tests.support.metrics import by_name
from tests.support.product import PMUSTAT, json_lines, pmustat, stat, write_tree

HWMON = "sys/class/hwmon"
GPU = {"sys/class/drm/card0/dev": "226:0"}
IN_ACCESS = 1
TICK_NS = 10**9 // os.sysconf("SC_CLK_TCK")


def chip(number, name, folder="", **files):
    return {f"{HWMON}/hwmon{number}/{folder}{file}": text
            for file, text in ({"name": name} | files).items()}


def readings(rows):
    return {row["event"]: (float(row["counter-value"]), row["unit"]) for row in rows
            if row["status"] == "exact"}


def listed(*arguments):
    return [line["name"] for line in json_lines(pmustat("list", "--json", *arguments).stdout)]


def test_constants_describe_the_machine_and_the_target(tmp_path):
    places = {cpu: (cpu // 4, 0, cpu // 2, 0) for cpu in range(8)}
    system = machine(tmp_path, cpus(places), {"sys/devices/system/cpu/present": "0-11",
                                              "sys/devices/system/cpu/smt/active": 1})
    counts = {"num_cpus": 12, "tool/num_cpus_online/": 8, "num_cores": 4, "num_packages": 2,
              "num_dies": 2, "smt_on": 1, "has_pmem": 0, "target_cpu": 0, "core_wide": 0}
    rows = stat(*system, "-e", ",".join(counts), "true")
    assert {row["event"]: row["count"] for row in rows if row["status"] == "exact"} == counts
    for target, expected in ("0-1", [1, 1]), ("1-2", [1, 0]):
        rows = stat(*system, "-C", target, "-e", "target_cpu,core_wide", "true")
        assert [row["count"] for row in rows] == expected
    assert "num_cpus_online" in listed(*system, "num_*")


def test_a_constant_is_not_added_up_over_time_and_serves_a_formula():
    rows = stat("-I", 10, "--interval-count", 2, "--summary", "-e", "num_cpus_online", "-M",
                "twice=2*num_cpus_online + 0*smt_on", "sleep", 60, status=None)
    online = os.sysconf("SC_NPROCESSORS_ONLN")
    assert [row["count"] for row in rows if row.get("event") == "num_cpus_online"] == [online] * 3
    assert by_name(rows)["twice"]["value"] == 2 * online


def test_slots_is_a_constant_only_on_arm(tmp_path):
    arm = machine(tmp_path, pmu("armv8_pmuv3_0", 8, ARM_FORMAT, caps={"slots": "0x5"}, cpus=0))
    assert stat(*arm, "-e", "slots", "true")[0]["count"] == 5
    other = machine(tmp_path / "other")
    assert "unknown event" in pmustat(*other, "-e", "slots", "true", status=125).stderr


@pytest.mark.parametrize("options", [[], ["-I", 600000, "--summary"]])
def test_a_pause_keeps_a_level_and_gives_a_reset_sensor_no_number(tmp_path, options):
    system = machine(tmp_path, chip(0, "board", temp1_input=40000, energy1_input=1_000_000))
    files = tmp_path / HWMON / "hwmon0"
    script = (f"{send(tmp_path, 'enable')}; echo 90000 > {files}/temp1_input;"
              f"echo 5 > {files}/energy1_input; {send(tmp_path, 'disable')};"
              f"echo 30000 > {files}/temp1_input")
    rows = stat(*system, fifos(tmp_path), "-D", -1, *options, "-e", "temp1,energy1", "sh", "-c",
                script)[-2:]
    assert readings(rows) == {"temp1": (90, "'C")} and rows[1]["status"] == "not-counted"


@pytest.fixture
def sensors(tmp_path):
    return machine(
        tmp_path, chip(0, "coretemp", temp1_input=41500, temp1_label="Package id 0", temp1_max=99),
        chip(1, "coretemp", temp1_input=52000, temp1_label="Package id 1", temp2_input=-3000),
        chip(10, "Board X", in0_input=1200, fan1_input=900, curr1_input=2500,
             power1_input=75_250_000, power1_average=1, energy1_input=4_000_000))


def test_sensors_have_perfs_names_and_the_kernels_units(sensors):
    events = {"temp_package_id_0": (41.5, "'C"), "hwmon1/temp1/": (52, "'C"), "in0": (1.2, "V"),
              "hwmon_board_x/fan1/": (900, "rpm"), "curr1": (2.5, "A"), "power1": (75.25, "W")}
    assert readings(stat(*sensors, "-e", ",".join(events), "true")) == events
    assert {"hwmon0/temp_package_id_0/", "hwmon_board_x/in0/"} <= set(listed(*sensors, "hwmon"))


def test_two_chips_are_not_added_up_and_nothing_is_made_of_a_negative_value(sensors):
    rows = stat(*sensors, "-e", "temp1,temp2", "true")
    assert readings(rows) == {"temp1 [hwmon0]": (41.5, "'C"), "temp1 [hwmon1]": (52, "'C")}
    assert rows[2]["status"] == "not-counted" and "below zero" in rows[2]["reason"]
    assert "`pmustat list hwmon`" in pmustat(*sensors, "-e", "temp3", "true", status=125).stderr


def test_a_sensor_that_reports_a_fault_has_no_number(tmp_path):
    system = machine(tmp_path, chip(0, "lm90", temp1_input=30000, temp1_fault=0,
                                    temp2_input=127000, temp2_fault=1))
    rows = stat(*system, "-e", "temp1,temp2", "true")
    assert readings(rows) == {"temp1": (30, "'C")}
    assert rows[1]["status"] == "not-counted" and "fault" in rows[1]["reason"]


@pytest.mark.parametrize("later, expected", [(6_500_000, {"energy1": (2.5, "J")}), (5, {})])
def test_energy_is_a_counter(sensors, tmp_path, later, expected):
    assert readings(stat(*sensors, "-e", "energy1", "sh", "-c",
                         f"echo {later} >{tmp_path}/{HWMON}/hwmon10/energy1_input")) == expected


def meter(number, label, watts):
    return chip(number, "power_meter", "device/", power1_oem_info=label,
                power1_average=watts * 10**6, power1_average_interval=50)


@pytest.mark.parametrize("chips, package, cores", [
    ([meter(0, "Module Power Socket 0", 500), meter(1, "Grace Power Socket 0", 110),
      meter(2, "CPU Power Socket 0", 70), meter(3, "Grace Power Socket 1", 120),
      meter(4, "CPU Power Socket 1", 80), meter(5, "SysIO Power Socket 1", 3)], 230, 150),
    ([chip(0, "apm_xgene", power1_label="CPU power", power1_input=90 * 10**6,
           power2_label="IO power", power2_input=25 * 10**6)], 115, 90)])
def test_power_on_arm_servers_comes_from_their_sensors(tmp_path, chips, package, cores):
    metrics = by_name(stat(*machine(tmp_path, *chips), "-M", "power", "sleep", 0.02))
    for name, watts in ("package_power", package), ("core_power", cores):
        assert metrics[name]["value"] == pytest.approx(watts, rel=1e-4)
        assert metrics[name]["status"] == "scaled"
    assert metrics["dram_power"]["status"] == "unsupported"


def test_power_is_sampled_between_the_reads(tmp_path):
    system = machine(tmp_path, meter(0, "Grace Power Socket 0", 0))
    sensor = tmp_path / HWMON / "hwmon0/device/power1_average"
    write_tree(tmp_path, {"busy": 100 * 10**6, "idle": 0})
    libc = ctypes.CDLL(None)
    watch = libc.inotify_init()
    libc.inotify_add_watch(watch, bytes(tmp_path / "busy"), IN_ACCESS)
    with subprocess.Popen([PMUSTAT, "-j", *system, "-e", "hwmon/energy-pkg/", "sh", "-c",
                           "echo; cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        (tmp_path / "busy").rename(sensor)
        assert select.select([watch], [], [], 60)[0]
        (tmp_path / "idle").rename(sensor)
        [row] = json_lines(process.communicate()[1])
    os.close(watch)
    assert 0 < float(row["counter-value"]) < 100 * row["enabled"] / 1e9


def client(root, pid, fd, number, busy, memory="0", driver="i915"):
    """A shell command that gives a made-up process a GPU client, or changes it."""
    folder = f"{root}/proc/{pid}"
    text = (f"pos:\t0\ndrm-driver:\t{driver}\ndrm-pdev:\t0000:00:02.0\ndrm-client-id:\t{number}\n"
            f"drm-engine-render:\t{busy} ns\ndrm-engine-capacity-render:\t2\n"
            f"drm-resident-vram:\t{memory}\n")
    return (f"mkdir -p {folder}/fd {folder}/fdinfo; printf '{text}' >{folder}/new; "
            f"mv {folder}/new {folder}/fdinfo/{fd}; ln -sfn /dev/dri/renderD128 {folder}/fd/{fd}; ")


def test_each_gpu_client_counts_once_and_from_the_start(tmp_path):
    system = machine(tmp_path, GPU)
    subprocess.run(client(tmp_path, 7, 3, 1, 1000) + client(tmp_path, 8, 3, 2, 500), shell=True,
                   check=True)
    assert "drm_i915/drm-engine-render/" in listed(*system, "drm")
    rows = stat(*system, "-a", "-e", "drm-engine-render,drm_i915/drm-engine-render/,"
                "drm-resident-vram,drm-engine-capacity-render,drm-engine-video", "sh", "-c",
                client(tmp_path, 7, 3, 1, 1020, "3 MiB") +
                client(tmp_path, 9, 5, 1, 1020, "3 MiB") +
                client(tmp_path, 8, 3, 2, 400) + client(tmp_path, 8, 4, 3, 300, "2 KiB", "xe"))
    assert [(row["count"], row["status"]) for row in rows] == [
        (320, "partial"), (20, "partial"), (3 * 2**20 + 2048, "exact"), (2, "exact"),
        (None, "not-counted")]


def test_a_gpu_keeps_its_engines_when_its_last_client_closes(tmp_path):
    system = machine(tmp_path, GPU)
    subprocess.run(client(tmp_path, 7, 3, 1, 1000, "3 MiB"), shell=True, check=True)
    rows = stat(*system, "-a", "-e", "drm-engine-capacity-render,drm-resident-vram", "rm",
                tmp_path / "proc/7/fd/3")
    assert [(row["count"], row["status"]) for row in rows] == [(2, "exact"), (0, "exact")]


@pytest.mark.parametrize("memory", ["3 GiB", "1.5 MiB", f"{2**44} MiB", f"{2**64}"])
def test_a_gpu_figure_is_not_misread(tmp_path, memory):
    system = machine(tmp_path, GPU)
    subprocess.run(client(tmp_path, 7, 3, 1, 1000, memory), shell=True, check=True)
    assert stat(*system, "-a", "-e", "drm-resident-vram", "true")[0]["status"] == "not-counted"


def test_a_task_has_only_its_own_gpu_clients(tmp_path):
    system = machine(tmp_path, GPU)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        [row] = stat(*system, "-p", process.pid, "-e", "drm-engine-render", "sh", "-c",
                     client(tmp_path, process.pid, 3, 1, 70) + client(tmp_path, 1, 3, 2, 900))
    assert row["count"] == 70
    assert "no GPU" in pmustat(*machine(tmp_path / "none"), "-e", "drm-engine-render", "true",
                               status=125).stderr


def test_user_and_system_time_of_cpus(tmp_path):
    system = machine(tmp_path, cpus({0: (0, 0, 0, 0), 1: (0, 0, 1, 0)}),
                     {"proc/stat": "cpu  9 9 9 9 9 9 9\ncpu0 1 1 1 1 1 1 1\ncpu1 0 0 0 0 0 0 0"})
    later = "cpu  9 9 9 9 9 9 9\ncpu0 4 2 8 90 90 2 3\ncpu1 5 0 0 0 0 0 0\n"
    rows = stat(*system, "-a", "-A", "-e", "user_time,system_time", "sh", "-c",
                f"printf '{later}' >{tmp_path}/proc/stat")
    assert {(row["event"], row["cpu"]): row["count"] / TICK_NS for row in rows} == {
        ("user_time", "0"): 4, ("system_time", "0"): 10, ("user_time", "1"): 5,
        ("system_time", "1"): 0}


def test_user_and_system_time_of_a_running_process(tmp_path):
    def line(user, system):
        return f"1 (a) b) S {'0 ' * 10}{user} {system} 0 0 20 0"

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        path = f"proc/{process.pid}/stat"
        rows = stat(*machine(tmp_path, {path: line(10, 20)}), "-p", process.pid, "-e",
                    "user_time,system_time", "sh", "-c",
                    f"echo '{line(13, 27)}' >{tmp_path}/{path}")
    assert [(row["count"] / TICK_NS, row["status"]) for row in rows] == [
        (3, "scaled"), (7, "scaled")]
