"""The real kernel's IMC driver and debugfs files, on two chips."""

import re

import pytest

from tests.lab.guest import Guest
from tests.power import powernv
from tests.support.imc import PAUSE, RESUME, writes
from tests.support.product import json_lines

# Every step starts from the same state: chip 0 idle in production, chip 1 running in mode 2.
BEFORE = [PAUSE, RESUME, 0, 2]
PRELUDE = """
cd /sys/kernel/debug/powerpc/imc
rm -f /run/pmustat/imc.journal
echo 2 > imc_cmd_0; echo 1 > imc_cmd_1; echo 0 > imc_mode_0; echo 2 > imc_mode_1
state() { echo state $(cat imc_cmd_0 imc_cmd_1 imc_mode_0 imc_mode_1); }
idle() { echo 2 > imc_cmd_1; echo 0 > imc_mode_1; }
WORD=nest_mcs01_imc/PM_MCS01_MODEWORD/
STAT="pmustat stat --json -a -e $WORD"
LEASE="$STAT --imc-mode powerbus"
"""
KILL_EACH = """
n=1
while imc_writes $n {} >/dev/null 2>&1; [ $? = 137 ]; do
    pmustat imc restore >/dev/null; state; n=$((n + 1))
done
"""
STEPS = {
    "order": "imc_writes 0 pmustat imc set pcie; state; imc_writes 0 pmustat imc restore; state",
    "count": """idle
        $STAT,nest_mcs01/PM_MCS01_BYTES/ --imc-mode production -- sh -c 'echo 1234 > imc_mode_0'
        state""",
    "sockets": """idle
        $STAT --per-socket -- sh -c 'echo 1234 > imc_mode_1; sleep 1'""",
    "production": "idle; $STAT -- sleep 1",
    "normal": "imc_writes 0 $LEASE -- sh -c 'cat imc_cmd_0 imc_mode_[01]; sleep 1'; state",
    "failed": "$LEASE -- sh -c 'exit 3' || echo exit $?; state",
    "missing": "$LEASE -- no-such-command || echo exit $?; state",
    "sigterm": "$LEASE -- sh -c 'kill $PPID; exec sleep 600' || echo exit $?; state",
    "kill lease": KILL_EACH.format("$LEASE -- true"),
    "kill set": KILL_EACH.format("pmustat imc set capp"),
    "next run": """pmustat imc set npu1 --chip 0 >/dev/null
        $LEASE -- sh -c 'kill -9 $PPID' || state
        pmustat stat -e task-clock true; state""",
    "rivals": """$LEASE -- sh -c "pmustat imc set pcie; pmustat imc restore; $LEASE true
        pmustat imc --json"; state""",
    "debug mode": "$STAT -- true; $STAT -C 0 -- sleep 1",
    "paused": """idle
        $STAT -C 0 -- sh -c "pmustat imc pause --chip 0; $STAT -C 0 true"
        $STAT -C 0 -- sleep 1""",
    "brief pause": "idle; $STAT -- sh -c 'echo 2 > imc_cmd_1; echo 1 > imc_cmd_1'",
    "core and thread": """pmustat stat --json -a -e core_imc/CPM_CYCLES/ true
        pmustat stat --json -e thread_imc/CPM_CYCLES/ true""",
    "list": "pmustat list --json '*_imc/*'",
    "info": "pmustat info --json",
    "user": """echo 0 > /proc/sys/kernel/perf_event_paranoid
        su nobody -c "$STAT true; pmustat imc pause" || state""",
    "unmounted": """cd /; umount /sys/kernel/debug
        pmustat imc pause || mount -t debugfs debugfs /sys/kernel/debug""",
    # Only a reboot ends lockdown, so this comes last.
    "lockdown": """mount -t securityfs securityfs /sys/kernel/security
        echo integrity > /sys/kernel/security/lockdown
        $STAT -- sleep 1
        ! pmustat imc pause""",
}


@pytest.fixture(scope="module")
def steps():
    scripts = {name: PRELUDE + script for name, script in STEPS.items()}
    return powernv.boot(Guest("ppc64el").add_product(), scripts)


def states(step):
    return [[int(word, 0) for word in line.split()]
            for line in re.findall(r"^state (.*)", step.ok().stdout, re.MULTILINE)]


def counts(step):
    return [row for row in json_lines(step.ok().stderr) if "/" in row.get("event", "")]


def test_files_take_the_values_in_order(steps):
    def route(first, second):
        return ["journal", "imc_cmd_0 2", f"imc_mode_0 {first}",
                "imc_cmd_1 2", f"imc_mode_1 {second}", "imc_cmd_1 1", "journal"]

    assert writes(steps["order"].stdout) == route(3, 3) + route(0, 2)
    assert states(steps["order"]) == [[PAUSE, RESUME, 3, 3], BEFORE]
    assert "requested" in steps["order"].stdout and "confirmed" not in steps["order"].stdout


def test_nest_event_counts_once_per_chip_and_is_scaled(steps):
    word, scaled = counts(steps["count"])
    assert word["count"] == 1234
    assert (float(scaled["counter-value"]), scaled["unit"]) == (1234 * 64, "Bytes")
    assert states(steps["count"]) == [[PAUSE, PAUSE, 0, 0]]


def test_only_the_chip_that_was_switched_is_marked(steps):
    assert [(row["count"], row["status"]) for row in counts(steps["sockets"])] == [
        (0, "exact"), (1234, "partial")]


def test_undisturbed_count_has_no_remark(steps):
    row, = counts(steps["production"])
    assert row["status"] == "exact" and "reason" not in row


def test_command_runs_in_the_leased_mode(steps):
    words = re.findall(r"^0x.*", steps["normal"].stdout, re.MULTILINE)
    assert [int(word, 0) for word in words] == [RESUME, 1, 1]
    row, = counts(steps["normal"])
    assert row["status"] == "exact" and "powerbus" in row["reason"]
    assert states(steps["normal"]) == [BEFORE]


@pytest.mark.parametrize("name, status", [("failed", 3), ("missing", 127), ("sigterm", 143)])
def test_state_is_put_back_however_the_run_ends(steps, name, status):
    assert f"exit {status}\n" in steps[name].stdout
    assert states(steps[name]) == [BEFORE]


@pytest.mark.parametrize("name, total", [("kill lease", 13), ("kill set", 9)])
def test_restore_follows_a_kill_after_each_write(steps, name, total):
    assert states(steps[name]) == [BEFORE] * total


def test_next_run_undoes_a_killed_lease_but_not_a_deliberate_mode(steps):
    assert states(steps["next run"]) == [[PAUSE, PAUSE, 1, 1], [PAUSE, RESUME, 5, 2]]


def test_other_runs_are_refused_during_a_lease(steps):
    step = steps["rivals"]
    holders = re.findall(r"busy: another run, process (\d+)", step.stderr)
    rows = json_lines(step.stdout)
    assert [(row["mode"], str(row["holder"])) for row in rows] == [("powerbus", holders[0])] * 2
    assert len(holders) == 3 and states(step) == [BEFORE]


def test_count_in_a_debug_mode_is_marked(steps):
    both, first = counts(steps["debug mode"])
    assert both["status"] == "partial" and "chip 1 is in debug mode memory" in both["reason"]
    assert first["status"] == "exact"


def test_count_on_a_paused_chip_is_marked(steps):
    rows = counts(steps["paused"]) + counts(steps["brief pause"])
    assert [row["status"] for row in rows] == ["not-counted", "partial", "exact", "partial"]
    assert all("paused" in row["reason"] for row in rows)


def test_core_and_thread_events_open(steps):
    assert [(row["event"], row["status"]) for row in counts(steps["core and thread"])] == [
        ("core_imc/CPM_CYCLES/", "exact"), ("thread_imc/CPM_CYCLES/", "exact")]


def test_list_and_info_show_the_counters(steps):
    assert {row["pmu"] for row in json_lines(steps["list"].ok().stdout)} == {
        "nest_mcs01_imc", "core_imc", "thread_imc"}
    info, = json_lines(steps["info"].ok().stdout)
    assert {check["name"]: check["ok"] for check in info["checks"] if "imc" in check["name"]} == {
        "imc chip 0": True, "imc chip 1": False}


def test_user_who_cannot_see_the_mode_is_told_so(steps):
    row, = counts(steps["user"])
    assert row["status"] == "partial" and "would go unseen" in row["reason"]


def test_count_is_exact_when_lockdown_keeps_everybody_from_the_controls(steps):
    row, = counts(steps["lockdown"])
    assert row["status"] == "exact" and "lockdown" in row["reason"]


@pytest.mark.parametrize("name, message", [("user", "only root"), ("lockdown", "lockdown"),
                                           ("unmounted", "debugfs is not mounted")])
def test_each_obstacle_has_its_own_message(steps, name, message):
    assert message in steps[name].ok().stderr
