"""Marks that the guest cannot show, on plain files, with the CPU clock as a nest event."""

import pytest

from tests.support.imc import PAUSE, RESUME, Machine, imc_pmu
from tests.support.product import pmustat, stat, write_tree

SOFTWARE, CPU_CLOCK, DUMMY = 1, 0, 9
CPUS = "sys/devices/system/cpu"


@pytest.fixture
def machine(tmp_path):
    if "denied" in pmustat("stat", "--json", "-a", "-e", "cpu-clock", "true", status=None).stderr:
        pytest.skip("this user may not count the whole machine")
    events = {"BUSY": (CPU_CLOCK, None), "STILL": (DUMMY, None)}
    write_tree(tmp_path, {f"{CPUS}/online": 0, f"{CPUS}/cpu0/topology/physical_package_id": 8,
                          **imc_pmu("nest_mcs01_imc", SOFTWARE, 0, events)})
    return Machine(tmp_path, {0: (RESUME, 0), 8: (RESUME, 0)})


def measure(machine, *words):
    return stat("--sysroot", machine.root, "-a", "-e", "nest_mcs01/BUSY/,nest_mcs01/STILL/", *words)


def statuses(machine):
    return [row["status"] for row in measure(machine, "sleep", 1)]


def test_chip_is_found_by_package_id_and_a_spoiled_zero_is_no_number(machine):
    machine.put(0, cmd=PAUSE, mode=3)
    assert statuses(machine) == ["exact", "exact"]
    machine.put(8, mode=3)
    assert statuses(machine) == ["partial", "not-counted"]


@pytest.mark.parametrize("speed, status", [(None, "partial"), (7, "partial"), (2, "exact")])
def test_less_than_a_collection_period_is_partial(machine, speed, status):
    for chip in machine.ids if speed else ():
        machine.export(chip, RESUME, speed=speed)
    busy, still, duration = measure(machine, "-e", "duration_time", "sleep", 0.01)
    assert duration["count"] > 9e8 or busy["status"] == still["status"] == status


def test_every_chip_answers_for_a_cpu_that_is_on_none(machine):
    write_tree(machine.root, {f"{CPUS}/cpu0/topology/physical_package_id": 5})
    machine.put(0, mode=3)
    assert statuses(machine) == ["partial", "partial"]


def test_microcode_that_ignores_the_resume_is_noticed(machine):
    machine.export(8, PAUSE)
    assert all("microcode of chip 8" in row["reason"] for row in measure(machine, "true"))


def test_mark_reaches_every_format(machine):
    machine.put(8, mode=2)
    for form in [], ["-x,"], ["--csv"]:
        done = pmustat("stat", "--sysroot", machine.root, *form, "-e", "nest_mcs01/BUSY/", "true")
        assert "debug mode memory" in " ".join(done.stderr.split())


def test_lease_lasts_through_repeats_and_outlives_its_journal(machine):
    script = f"rm -f {machine.journal}; grep -q 4$ {machine.folder}/imc_mode_8"
    assert measure(machine, "--imc-mode", "capp", "-r", 2, "sh", "-c", script)
    assert set(machine.state().values()) == {(RESUME, 0)}


@pytest.mark.parametrize("ending", [":", "kill -KILL $PPID"])
def test_the_end_of_a_lease_does_not_pause_whoever_has_begun_to_count(machine, ending):
    machine.put(0, cmd=PAUSE)
    machine.put(8, cmd=PAUSE)
    pmustat("stat", "--sysroot", machine.root, "--imc-mode", "capp", "-e", "nest_mcs01/BUSY/",
            "sh", "-c", f"echo {RESUME} >{machine.folder}/imc_cmd_8; {ending}", status=None)
    machine.imc("restore")
    assert machine.state() == {0: (PAUSE, 0), 8: (RESUME, 0)}


@pytest.mark.parametrize("name", ["XCPU", "PWR", "VTALRM", "PROF", "IO"])
def test_every_signal_that_would_end_it_returns_the_lease(machine, name):
    pmustat("stat", "--sysroot", machine.root, "--imc-mode", "capp", "-e", "nest_mcs01/BUSY/",
            "bash", "-c", f"ulimit -c 0; kill -{name} $PPID; exec sleep 5", status=None)
    assert set(machine.state().values()) == {(RESUME, 0)}
