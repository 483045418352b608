"""pmustat imc, on trees of plain files."""

import itertools
import os
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.imc import PAUSE, PMUS, RESUME, Machine, writes
from tests.support.product import PMUSTAT, json_lines, pmustat, write_tree

BEFORE = {0: (RESUME, 0), 8: (PAUSE, 0)}
MODES = ["production", "powerbus", "memory", "pcie", "capp", "npu1", "npu2"]
NEST = {f"{PMUS}/nest_mcs01_imc/type": 10}


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path, BEFORE)


@pytest.mark.parametrize("folder", ["powerpc/imc", "imc"])
def test_chips_are_found_by_listing_either_folder(tmp_path, folder):
    rows = Machine(tmp_path, {16: (0, 1234), 8: (PAUSE, 2), 0: (RESUME, 0)}, folder).status()
    assert [(row["chip"], row["mode"], row["state"]) for row in rows.values()] == [
        (0, "production", "running"), (8, "memory", "paused"), (16, "1234", "unknown")]
    assert not (tmp_path / "run").exists()


def test_modes_go_by_name_or_number_as_people_type_them(machine):
    for number, name in enumerate(MODES):
        for text in name, number, f" {name.upper()}\r\n":
            machine.put(0, mode=9)
            assert machine.status("set", text)[0]["mode"] == name
            assert machine.state() == {0: (RESUME, number), 8: (PAUSE, number)}


@pytest.mark.plain_build
def test_journal_comes_first_then_pause_mode_and_resume(machine):
    assert writes(machine.traced("imc", "set", "pcie", status=0).stdout) == [
        "journal", "imc_cmd_0 2", "imc_mode_0 3", "imc_cmd_0 1", "imc_cmd_8 2", "imc_mode_8 3",
        "journal"]


def test_only_the_chosen_chips_change(machine):
    assert list(machine.status("set", "capp", "--chip", 8)) == [8]
    assert machine.state() == {0: (RESUME, 0), 8: (PAUSE, 4)}
    machine.imc("resume", "--chip", 8, "--chip", "0, 8")
    machine.imc("pause", "--chip", 0)
    assert machine.state() == {0: (PAUSE, 0), 8: (RESUME, 4)}
    machine.imc("restore", "--chip", 0)
    assert machine.state() == {0: (RESUME, 0), 8: (RESUME, 4)}


@pytest.mark.parametrize("before", [BEFORE, {0: (0, 5), 1: (RESUME, 2**64 - 1)}])
def test_restore_goes_back_to_before_the_first_change(tmp_path, before):
    machine = Machine(tmp_path, before)
    for words in ["set", "memory"], ["pause"], ["set", "npu2"], ["resume"], ["status"]:
        machine.imc(*words)
    assert set(machine.state().values()) == {(RESUME, 6)}
    assert machine.status()[0]["restorable"]
    for _ in range(2):
        assert not machine.status("restore")[0]["restorable"]
        assert machine.state() == before and not machine.journal.exists()


def test_restoring_a_mode_does_not_stop_counts_that_began_since(machine):
    machine.imc("set", "memory")
    machine.put(8, cmd=RESUME)
    machine.imc("restore")
    assert machine.state()[8] == (RESUME, 0)


@pytest.mark.plain_build
@pytest.mark.parametrize("words", [["set", "pcie"], ["pause"], ["restore"]])
@pytest.mark.parametrize("next_run", ["status", "restore"])
def test_killed_change_is_all_or_nothing(machine, words, next_run):
    def outcome(kill_after):
        machine.imc("restore")
        assert machine.state() == BEFORE
        machine.imc("set", "memory")
        status = machine.traced("imc", *words, kill_after=kill_after).returncode
        machine.imc(next_run)
        return status, machine.state()

    _, finished = outcome(0)
    untouched = BEFORE if next_run == "restore" else {0: (RESUME, 2), 8: (PAUSE, 2)}
    ends = list(itertools.takewhile(lambda end: end[0], map(outcome, itertools.count(1))))
    assert len(ends) >= 5
    assert ends == [(137, untouched)] * (len(ends) - 1) + [(137, finished)]


@pytest.mark.plain_build
def test_info_shows_the_state_and_changes_nothing(machine):
    machine.traced("imc", "set", "pcie", kill_after=4, status=137)
    info, = json_lines(pmustat("info", "--json", "--sysroot", machine.root).stdout)
    checks = {check["name"]: check for check in info["checks"]}
    assert not checks["imc chip 0"]["ok"] and "imc restore" in checks["imc chip 0"]["remedy"]
    assert "mode pcie; paused" in checks["imc chip 0"]["detail"]
    assert machine.state()[0] == (PAUSE, 3)
    assert "undid what a killed run left" in machine.imc().stdout


def test_simultaneous_changes_take_turns(tmp_path):
    before = {chip: (RESUME, 0) for chip in range(1, 7)}
    machine = Machine(tmp_path, before)
    runs = [subprocess.Popen([PMUSTAT, "imc", "--sysroot", tmp_path, "set", str(chip), "--chip",
                              str(chip)], stdout=subprocess.DEVNULL) for chip in before]
    assert [run.wait() for run in runs] == [0] * len(before)
    assert machine.state() == {chip: (RESUME, chip) for chip in before}
    machine.imc("restore")
    assert machine.state() == before


def test_state_is_only_requested_unless_the_export_confirms_it(tmp_path):
    machine = Machine(tmp_path, {0: (PAUSE, 0), 8: (PAUSE, 0), 16: (PAUSE, 0)})
    machine.export(8, RESUME)
    machine.export(16, PAUSE)
    assert [(row["status"], row["microcode"]) for row in machine.status().values()] == [
        ("requested", None), ("requested", "running"), ("confirmed", "paused")]
    assert ["requested" in line for line in machine.imc().stdout.splitlines()[1:]] == [
        True, True, False]


def test_export_is_read_where_the_device_tree_puts_the_block(machine):
    machine.export(0, RESUME, offset=0x1000)
    unit = machine.root / "sys/firmware/devicetree/base/imc-counters/mcs01"
    unit.mkdir(parents=True)
    (unit / "cb_offset").write_bytes(struct.pack(">I", 0x1000))
    assert machine.status()[0]["status"] == "confirmed"


@pytest.mark.parametrize("status, message", [(0, "chip 8 has not started"),
                                             (RESUME, "chip 8 did not acknowledge")])
def test_failure_on_the_second_chip_leaves_both_as_they_were(machine, status, message):
    machine.put(8, cmd=RESUME)
    machine.export(8, status)
    assert message in machine.imc("set", "memory", status=125).stderr
    assert machine.state() == {0: (RESUME, 0), 8: (RESUME, 0)} and not machine.journal.exists()


@pytest.mark.parametrize("words, message", [
    *((["set", mode], ", ".join(f"{name} ({number})" for number, name in enumerate(MODES)))
      for mode in ("turbo", "7", "", "1x", "4294967297")),
    (["set"], "needs a mode"),
    *((["pause", "--chip", chip], "the chips are 0, 8")
      for chip in ("1", "0,1", "-1", "x", "", "4294967296")),
    (["pause", "8"], "--chip"),
    (["stop"], "status, pause, resume, set MODE or restore"),
])
def test_bad_request_changes_nothing_and_lists_the_choices(machine, words, message):
    assert message in machine.imc(*words, status=125).stderr
    assert machine.state() == BEFORE and not (machine.root / "run").exists()


@pytest.mark.parametrize("files, message", [
    ({f"{PMUS}/software/type": 1}, "no nest PMUs"),
    (NEST, "debugfs is not mounted"),
    ({**NEST, "sys/kernel/security/lockdown": "none [integrity] confidentiality"}, "lockdown"),
    ({**NEST, "sys/kernel/security/lockdown": "[none] integrity", "sys/kernel/debug/x": ""},
     "has no powerpc/imc"),
    ({"sys/kernel/debug/imc/imc_cmd_0": 1}, "imc_mode_0: No such file"),
    ({"sys/kernel/debug/imc/imc_cmd_0": "junk"}, "cannot read a number from"),
    ({f"sys/kernel/debug/imc/imc_cmd_{chip}": 1 for chip in range(65)}, "limit of 64 chips"),
])
def test_each_obstacle_has_its_own_message(tmp_path, files, message):
    done = pmustat("imc", "pause", "--sysroot", write_tree(tmp_path, files), status=125)
    assert message in done.stderr and not done.stdout


@pytest.mark.plain_build
def test_user_without_access_is_told_to_be_root():
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o755)
        machine = Machine(Path(scratch), BEFORE)
        (machine.folder / "imc_cmd_0").chmod(0)
        done = machine.imc("pause", status=125, program=shutil.copy(PMUSTAT, scratch),
                           user=os.getuid() or 65534)
    assert "only root" in done.stderr


def test_nothing_changes_without_a_journal(machine):
    (machine.root / "run/pmustat/imc.journal.new").mkdir(parents=True)
    assert "cannot write the undo journal" in machine.imc("set", "capp", status=125).stderr
    assert machine.state() == BEFORE


@pytest.mark.parametrize("old, new", [("end\n", ""), ("first-mode 8", "first-mode 9"),
                                      ("first-mode", "undo-mode"), ("journal 1", "journal 2")])
def test_damaged_journal_is_reported_and_not_replayed(machine, old, new):
    machine.imc("set", "capp")
    machine.journal.write_text(machine.journal.read_text().replace(old, new))
    assert "imc.journal is damaged" in machine.imc("restore", status=125).stderr
    assert machine.imc("status", status=125).stdout.count("capp") == 2
