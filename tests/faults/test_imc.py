"""Changes to POWER's nest counters are made whole, or undone."""

import shutil
import signal

import pytest

from tests.support.access import needs_counting
from tests.support.imc import PAUSE, RESUME, Machine
from tests.support.machines import machine as write_machine
from tests.support.product import pmustat

BEFORE = {0: (RESUME, 0), 8: (PAUSE, 1)}
CHANGED = {0: (RESUME, 3), 8: (PAUSE, 3)}


@pytest.fixture
def machine(tmp_path):
    write_machine(tmp_path)
    return Machine(tmp_path, BEFORE)


def reset(machine):
    shutil.rmtree(machine.root / "run", ignore_errors=True)
    for chip, (command, mode) in BEFORE.items():
        machine.put(chip, cmd=command, mode=mode)


def check_restorable(machine):
    machine.imc("restore")
    assert machine.state() == BEFORE, "restore does not go back"


def test_setting_a_mode(sweep, machine):
    def judge(outcome):
        assert machine.state() in ([BEFORE, CHANGED] if outcome.refused else [CHANGED]), "mixed"
        check_restorable(machine)
    sweep("imc", "set", "pcie", "--sysroot", machine.root, judge=judge,
          prepare=lambda: reset(machine))


def test_restoring(sweep, machine):
    def prepare():
        reset(machine)
        machine.imc("set", "pcie")

    def judge(outcome):
        assert outcome.refused or machine.state() == BEFORE, "not restored"
        check_restorable(machine)
    sweep("imc", "restore", "--sysroot", machine.root, judge=judge, prepare=prepare)


@needs_counting
def test_a_lease(sweep, machine):
    def judge(outcome):
        assert int(outcome.stdout or "3", 0) == 3, "the command ran in another mode"
        if machine.state() != BEFORE:
            assert outcome.refused and "imc restore" in outcome.stderr, "left changed, unsaid"
        check_restorable(machine)
    sweep("--sysroot", machine.root, "--imc-mode", "pcie", "-e", "task-clock", "cat",
          machine.folder / "imc_mode_8", judge=judge, prepare=lambda: reset(machine))


@needs_counting
@pytest.mark.parametrize("name", ["USR1", "USR2", "ALRM"])
def test_a_signal_reaches_the_command_and_ends_the_lease(machine, name):
    number = signal.Signals[f"SIG{name}"]
    pmustat("--sysroot", machine.root, "--imc-mode", "pcie", "-e", "task-clock", "sh", "-c",
            f"kill -{name} $PPID; exec sleep 600", status=128 + number,
            preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    assert machine.state() == BEFORE
