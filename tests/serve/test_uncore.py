"""Events that belong to the machine and to no cgroup."""

from pathlib import Path

from tests.support.exporter import serving
from tests.support.machines import machine, pmu


def with_real_cgroups(root, part):
    options = machine(root, part)
    for real in ("proc", "sys/fs", "sys/kernel"):
        (root / real).symlink_to(Path("/", real))
    return options


def test_uncore_events_are_exported_beside_the_root_cgroup(tmp_path):
    options = with_real_cgroups(
        tmp_path, pmu("box", 1, {"event": "config:0-7"}, {"ticks": "event=0"}, cpumask="0"))
    with serving(*options, "-e", "page-faults,box/ticks,name=ticks/") as exporter:
        scrape = exporter.scrape()
    assert scrape.value("pmustat_event_available", event="ticks") == 1
    assert scrape.value("pmustat_machine_ticks_total") > 0
    assert not scrape.select("pmustat_cgroup_ticks_total")


def test_sensors_are_named_by_their_base_units(tmp_path):
    files = {"name": "board", "temp1_input": 41500, "in0_input": 1200, "energy1_input": 7}
    options = with_real_cgroups(
        tmp_path, {f"sys/class/hwmon/hwmon0/{name}": files[name] for name in files})
    with serving(*options, "-e", "page-faults,temp1,in0,energy1") as exporter:
        scrape = exporter.scrape()
    for name, value in ("temp1_celsius", 41.5), ("in0_volts", 1.2), ("energy1_joules_total", 0):
        assert scrape.value(f"pmustat_machine_{name}") == value
