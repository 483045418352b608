"""Metrics on a real PMUv3 driver, where a cycle is exactly one instruction."""

import pytest

from tests.lab import builds
from tests.lab.guest import EXACT_COUNTS, Guest
from tests.support.metrics import by_name
from tests.support.product import json_lines

STAT = "pmustat stat --json"
WORK = "loop 5000000"


@pytest.fixture(scope="module")
def guest():
    """PMMIR says 8 slots, 2 bus slots and bus width code 6, which is 32 bytes."""
    return Guest("arm64").add_product().boot({
        "info": "pmustat info --json",
        "ipc": f"{STAT} -M ipc,frequency {WORK}",
        "table": f"pmustat -M ipc {WORK}",
        "user": f"sysctl -qw kernel.perf_event_paranoid=2; "
                f"su nobody -c '{STAT} -M ipc,frequency {WORK}'",
        "passes": f"{STAT} --counters 1 --passes -M x=inst_retired:u/inst_retired {WORK}",
        "bus": f"{STAT} -M bus {WORK}",
        "topdown": f"pmustat --topdown {WORK}",
    }, qemu=builds.patched_qemu(),
        options=[*EXACT_COUNTS, "-cpu", "max,pauth-impdef=on,x-pmmir=0x60208"])


def metrics(step):
    return by_name(json_lines(step.ok().stderr))


@pytest.mark.parametrize("step", ["ipc", "user"])
def test_ipc_is_one(guest, step):
    ipc = metrics(guest[step])["ipc"]
    assert (f"{ipc['value']:.2f}", ipc["status"]) == ("1.00", "exact")


def test_table_shows_ipc(guest):
    assert ["1.00", "ipc"] in [line.split() for line in guest["table"].ok().stderr.splitlines()]


def test_frequency_is_an_instruction_each_nanosecond(guest):
    assert metrics(guest["ipc"])["frequency"]["value"] == pytest.approx(1, abs=0.02)


def test_user_mode_cycles_over_all_cpu_time_are_partial(guest):
    assert metrics(guest["user"])["frequency"]["status"] == "partial"


def test_inputs_from_separate_runs_make_an_estimate(guest):
    line = metrics(guest["passes"])["x"]
    assert line["status"] == "scaled" and 0.5 < line["value"] < 1


def test_info_shows_the_capabilities(guest):
    [info] = json_lines(guest["info"].ok().stdout)
    [caps] = [pmu["caps"] for pmu in info["pmus"] if pmu["name"].startswith("armv8")]
    assert (caps["slots"], caps["bus_slots"], caps["bus_width"]) == (8, 2, 32)


def test_bus_has_a_peak_but_no_events(guest):
    bus = metrics(guest["bus"])
    peak = bus.pop("bus_peak_per_cycle")
    assert (peak["value"], peak["status"], len(bus)) == (64, "exact", 4)
    for line in bus.values():
        assert (line["value"], line["status"]) == (None, "unsupported")
        assert "bus_access" in line["reason"] or "bus_cycles" in line["reason"]


def test_topdown_without_its_events_is_refused(guest):
    assert guest["topdown"].status == 125 and "stall_slot" in guest["topdown"].stderr
