"""Events that belong to the machine and to no cgroup."""

from pathlib import Path

from tests.support.exporter import serving
from tests.support.machines import machine, pmu


def test_uncore_events_are_exported_beside_the_root_cgroup(tmp_path):
    options = machine(tmp_path, pmu("box", 1, {"event": "config:0-7"}, {"ticks": "event=0"},
                                    cpumask="0"))
    (tmp_path / "proc").symlink_to("/proc")
    for real in ("sys/fs", "sys/kernel"):
        (tmp_path / real).symlink_to(Path("/", real))
    with serving(*options, "-e", "page-faults,box/ticks,name=ticks/") as exporter:
        scrape = exporter.scrape()
    assert scrape.value("pmustat_event_available", event="ticks") == 1
    assert scrape.value("pmustat_machine_ticks_total") > 0
    assert not scrape.select("pmustat_cgroup_ticks_total")
