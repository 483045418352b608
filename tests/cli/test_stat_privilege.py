"""An ordinary user never gets a false number."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.access import AS_ORDINARY_USER, PARANOID, needs_root
from tests.support.machines import machine, pmu
from tests.support.metrics import by_name
from tests.support.product import PMUSTAT, json_lines, pmustat, workload

pytestmark = pytest.mark.skipif(PARANOID < 2, reason="needs kernel.perf_event_paranoid 2 or more")


@pytest.fixture(scope="module")
def ordinary():
    """Run a lone copy of the command as an ordinary user."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        program = shutil.copy(PMUSTAT, folder)
        yield lambda *arguments, **options: pmustat(*arguments, program=program, cwd="/",
                                                    **options, **AS_ORDINARY_USER)


def test_own_commands_count_in_user_mode_or_not_at_all(ordinary):
    done = ordinary("-j", "sh", "-c", "for i in 1 2 3 4 5 6 7 8 9 10; do sleep 0.001; done",
                    status=None)
    # Only some distributions' kernels give 3 a meaning of its own.
    if PARANOID > 2 and done.returncode == 125:
        assert f"perf_event_paranoid is {PARANOID}" in done.stderr
        return
    rows = {row["event"]: row for row in json_lines(done.stderr)}
    assert rows["task-clock"]["status"] == "exact"
    assert rows["page-faults:u"]["count"] > 0
    assert "user mode only" in rows["page-faults:u"]["reason"]
    assert rows["context-switches"]["count"] >= 10
    assert (rows["cpu-migrations"]["count"], rows["cpu-migrations"]["status"]) == (None, "denied")
    series = json_lines(ordinary("-j", "-I", 10, "-e", "task-clock,cs", "sleep", 0.5).stderr)
    assert {row["status"] for row in series if row["event"] == "cs"} == {"denied"}


@pytest.fixture
def made_up():
    """A machine whose core PMU has the software type, so that its event 2 counts page faults."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield machine(Path(folder), pmu("cpu", 1, {"event": "config:0-7"}))


@pytest.mark.skipif(PARANOID > 2, reason="needs kernel.perf_event_paranoid at most 2")
def test_counts_under_a_sysroot_are_exact_in_user_mode(ordinary, made_up):
    [row] = json_lines(ordinary(*made_up, "-j", "-e", "cpu/event=2/", "true").stderr)
    assert (row["event"], row["status"]) == ("cpu/event=2/u", "exact") and row["count"] > 0


def test_another_machines_plan_is_the_same_for_every_user(ordinary, made_up):
    done = ordinary(*made_up, "-j", "--plan", "-e", "cpu/event=2/,page-faults")
    assert [(row["event"], row["exclude"]) for row in json_lines(done.stderr)] == [
        ("cpu/event=2/", []), ("page-faults", [])]


def test_the_whole_machine_names_the_setting_and_the_capability(ordinary):
    refusal = ordinary("-a", "true", status=125).stderr
    assert "perf_event_paranoid" in refusal and "CAP_PERFMON" in refusal


def test_another_users_process_is_denied(ordinary):
    assert "CAP_PERFMON" in ordinary("-p", 1, "true", status=125).stderr


def test_a_tracepoint_is_denied_and_not_zero(ordinary):
    assert "denied" in ordinary("-e", "sched:sched_switch", "true", status=125).stderr


def test_list_and_info_say_what_is_out_of_reach(ordinary):
    [entry] = json_lines(ordinary("list", "--json", "cpu-migrations").stdout)
    assert entry["status"] == "denied" and "CAP_PERFMON" in entry["reason"]
    checks = {check["name"]: check for check in json.loads(ordinary("info", "-j").stdout)["checks"]}
    assert not checks["paranoid"]["ok"] and "CAP_PERFMON" in checks["paranoid"]["remedy"]


def test_seccomp_is_named_as_the_cause():
    sandbox = workload("sandbox")
    assert "seccomp" in pmustat(PMUSTAT, "-e", "task-clock", "true", program=sandbox,
                                status=125).stderr
    checks = json.loads(pmustat(PMUSTAT, "info", "-j", program=sandbox).stdout)["checks"]
    assert [check["ok"] for check in checks if check["name"] == "seccomp"] == [False]


@needs_root
def test_a_program_that_gains_privileges_is_not_a_false_zero(ordinary):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        Path(folder).chmod(0o755)
        unreadable = Path(shutil.copy("/bin/true", folder))
        unreadable.chmod(0o111)
        done = ordinary("-j", "-e", "page-faults", unreadable, status=None)
    assert done.returncode == 125 or json_lines(done.stderr)[0]["status"] == "not-counted"
    assert "unreadable" in done.stderr or PARANOID > 2


@pytest.mark.skipif(PARANOID > 2, reason="needs kernel.perf_event_paranoid at most 2")
def test_a_metric_says_that_it_left_out_the_kernel(ordinary):
    rows = by_name(json_lines(ordinary("-j", "-M", "page_faults_per_second,f=2*faults,t=task-clock",
                                       "true").stderr))
    assert rows["page_faults_per_second"]["status"] == "partial"
    assert "leave out the kernel" in rows["page_faults_per_second"]["reason"]
    assert rows["f"]["status"] == "exact" and "user mode only" in rows["f"]["reason"]
    assert rows["t"]["status"] == "exact" and "reason" not in rows["t"]


@pytest.mark.skipif(PARANOID > 2, reason="needs kernel.perf_event_paranoid at most 2")
def test_has_event_does_not_guess_at_a_tracepoint(ordinary):
    done = ordinary("-j", "-M", "a=has_event(nonesuch:nothing),b=has_event(migrations),c=faults",
                    "true")
    rows = by_name(json_lines(done.stderr))
    assert (rows["a"]["value"], rows["a"]["status"]) in [(None, "denied"), (0, "exact")]
    assert rows["b"]["value"] == 1
