"""Instructions of whole trees of tasks, on both kernels: none is lost without a sign."""

import pytest

from tests.support.product import json_lines
from tests.x86.machines import ONE_CPU, Script

STAT = "pmustat stat --json -e instructions:u,duration_time"
MILLION = "loop 1000000"  # two million instructions
STARTUP = 400_000  # at most, for each process

STEPS = {
    "set-up": """
        sysctl -w kernel.perf_event_paranoid=2
        cp /usr/bin/family /usr/bin/set-uid; chown nobody /usr/bin/set-uid
        chmod 4755 /usr/bin/set-uid
        cp /usr/bin/family /usr/bin/unreadable; chmod 711 /usr/bin/unreadable""",
    "ordinary": f"su nobody -c '{STAT} family fork {{ fork {{ {MILLION} }} }} "
                f"thread {{ {MILLION} }} vfork {{ exec /usr/bin/family {MILLION} }} join gather'",
    "set-uid": f"{STAT} family fork {{ exec /usr/bin/set-uid {MILLION} }} wait",
    "unreadable": f"su nobody -c '{STAT} env unreadable {MILLION}'",
    "first thread only": f"su nobody -c '{STAT} --sysroot / env unreadable {MILLION}'",
    "attached": f"mkfifo go; family await 0 fork {{ exec /usr/bin/set-uid }} wait <go & "
                f"{STAT} -p $! family tell 1 outlast $! >go",
    "outlived": f"{STAT} family fork {{ survive nap 500 }}",
    "waited for": f"{STAT} --wait-children family fork {{ survive {MILLION} }}",
    "main thread": f"family thread {{ nap 100000 }} nap 1000 leave & {STAT} -t $!; kill $!",
    "stopped": f"{STAT} sh -c 'kill -STOP $PPID' & sleep 2; kill -CONT $!; wait -n || wait $!",
    # The probe is on the program's entry point, which its ELF header gives.
    "uprobe": f"""
        echo "p:test/start /usr/bin/family:$(od -An -j24 -N8 -tu8 /usr/bin/family | tr -d ' ')" \\
            >/sys/kernel/tracing/uprobe_events
        {STAT} -e test:start:u,test:start:k,syscalls:sys_enter_exit_group:u family""",
    "foreign proc": f"mkfifo went; unshare -pf sh -c 'family await 0 {MILLION} <went & "
                    f"{STAT} -p $! family tell 1 outlast $! >went'",
    "one CPU": ONE_CPU,
    "teardown": "pmustat stat --json -e task-clock,user_time,system_time family keep 20000",
    "frequency": "for work in 'keep 20000' 'touch 20000'; do "
                 "pmustat stat --json -e cycles,task-clock -M frequency family $work; done",
}
SCRIPTS = {"6.1": Script("two spr on 6.1", STEPS), "6.12": Script("two spr", STEPS)}


@pytest.fixture(scope="module", params=SCRIPTS)
def rows(request):
    return {name: json_lines(SCRIPTS[request.param][name].ok().stderr) for name in STEPS}


@pytest.mark.parametrize("name, loops, processes", [("ordinary", 3, 4), ("waited for", 1, 2),
                                                    ("foreign proc", 1, 1)])
def test_every_task_is_counted(rows, name, loops, processes):
    row = rows[name][0]
    assert row["status"] == "exact" and 0 < row["count"] - loops * 2_000_000 < processes * STARTUP


@pytest.mark.parametrize("name, reason", [
    ("set-uid", "'set-uid' is missing"), ("unreadable", "'unreadable' is missing"),
    ("first thread only", "'unreadable' is missing"), ("attached", "'set-uid' is missing"),
    ("outlived", "1 process ")])
def test_what_is_missing_is_said(rows, name, reason):
    assert rows[name][0]["status"] == "partial" and reason in rows[name][0]["reason"]


@pytest.mark.parametrize("name, longest_s", [("main thread", 10), ("stopped", 1)])
def test_the_run_ends_with_its_target(rows, name, longest_s):
    """The guest's clock counts instructions, whatever the host's load."""
    duration = rows[name][1]
    assert duration["status"] == "exact" and duration["count"] < longest_s * 1e9


def test_task_clock_has_the_freeing_of_memory(rows):
    clock, user, system = rows["teardown"]
    assert clock["raw"] < clock["count"] <= user["count"] + system["count"] < clock["count"] * 1.03


def test_that_time_does_not_lower_the_frequency(rows):
    """`keep` leaves its pages for the exit to free, and `touch` frees them itself."""
    kept, freed = ([row["value"] for row in rows["frequency"] if "metric" in row][index]
                   for index in (0, 1))
    beside = [float(row["metric-value"]) for row in rows["frequency"]
              if row.get("event") == "cycles"]
    assert [kept, *beside] == pytest.approx([freed] * 3, rel=0.01)


def test_a_probe_in_user_mode_takes_u_and_refuses_k(rows):
    assert [(row["count"], row["status"]) for row in rows["uprobe"][2:]] == [
        (1, "exact"), (None, "unsupported"), (1, "exact")]
