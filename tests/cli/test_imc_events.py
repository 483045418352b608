"""IMC events on made-up trees with the layout of POWER9's and POWER10's catalogues."""

import pytest

from tests.support.imc import imc_pmu
from tests.support.product import json_lines, pmustat, write_tree

CORE = {"CPM_CCYC": (0x18, 512), "CPM_0THRD_NON_IDLE_PCYC": (0x1D0, 512)}
SHARED = {"core_imc": ("0,4,8,12", CORE), "thread_imc": (None, CORE)}
MACHINES = {
    "power9": {"nest_mcs01_imc": ("0,8", {"PM_MCS01_128B_RD_DISP_PORT01": (0xD0, 256)}),
               "nest_powerbus0_imc": ("0,8", {"PM_PB_CYC": (0x80, 256), "PM_PB_CYC2": (0x88, 256)}),
               **SHARED},
    "power10": {"nest_mcs0_imc": ("0,8", {"PM_MCS_READS_MC0_CHAN01": (0x8, 4096)}),
                "nest_mcs01_imc": ("0,8", {"PM_MCS_READS_MC1_CHAN01": (0x28, 4096)}),
                "nest_pb_imc": ("0,8", {"PM_PB_CYC": (0xB8, None)}), **SHARED},
}


@pytest.fixture(params=MACHINES)
def machine(request, tmp_path):
    """The root, and for each event's name its PMU's type, its offset and its CPUs."""
    files, events = {"sys/devices/system/cpu/online": "0-15"}, {}
    for number, (pmu, (cpus, table)) in enumerate(MACHINES[request.param].items(), 10):
        files |= imc_pmu(pmu, number, cpus, table)
        events |= {f"{pmu}/{name}/": (number, hex(offset), cpus)
                   for name, (offset, _) in table.items()}
    return write_tree(tmp_path, files), events


def plan(root, event):
    done = pmustat("stat", "--sysroot", root, "--plan", "--json", "-e", event)
    return [(row["type"], row["config"], row["cpus"], row["exclude"])
            for row in json_lines(done.stdout + done.stderr)]


def test_every_event_is_listed(machine):
    root, events = machine
    rows = json_lines(pmustat("list", "--json", "--sysroot", root).stdout)
    assert sorted(row["name"] for row in rows if "_imc/" in row["name"]) == sorted(events)


def test_events_encode_on_their_own_cpus_with_no_exclude_bits(machine):
    root, events = machine
    for name, encoding in events.items():
        assert plan(root, name) == [(*encoding, [])]
        if name.startswith("nest_"):
            assert plan(root, name.replace("_imc", "").lower()) == [(*encoding, [])]
