"""Tasks that the counters lose, outlive or follow too far, and the end of a run."""

import os
import resource
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support import family
from tests.support.access import AS_ORDINARY_USER, PARANOID, needs_root
from tests.support.comparing import changes, compare
from tests.support.product import BUILD, PMUSTAT, json_lines, pmustat, stat, workload
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(PARANOID > 2, reason="needs kernel.perf_event_paranoid at most 2")

FAMILY = workload("family")
# A made-up machine's CPUs are not those that tasks run on.
MADE_UP = ["--sysroot", "/"]


@pytest.fixture(scope="module")
def programs():
    with family.programs() as made:
        yield made


def ordinary(programs, *arguments, **options):
    return stat(*arguments, program=programs.pmustat, cwd="/", **AS_ORDINARY_USER, **options)


def words(text):
    return [FAMILY, *text.split()]


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


@pytest.mark.parametrize("machine", [[], MADE_UP])
@pytest.mark.parametrize("wrapper", [["env"], ["sh", "-c", '"$@"; :', "sh"]])
def test_a_program_that_the_kernel_stops_counting_is_missed_openly(programs, machine, wrapper):
    faults, user = ordinary(programs, *machine, "-e", "page-faults,user_time", "--", *wrapper,
                            programs.unreadable, "touch", 20000)
    assert faults["status"] == "partial" and "or unreadable" in faults["reason"]
    assert user["status"] == "exact"


@needs_root
def test_root_loses_a_set_id_program_too_and_it_is_named(programs):
    for program in programs.set_id:
        [row] = stat("--strict", "-e", "page-faults", "sh", "-c", f"{program}; :")
        assert row["status"] == "partial" and f"'{program.name}' is missing" in row["reason"]
        assert stat("-i", "-e", "page-faults", "sh", "-c", f"{program}; :")[0]["status"] == "exact"


def test_a_small_such_program_is_not_lost_among_many_records(programs):
    """The command stops pmustat, whose rings overflow."""
    script = ('kill -STOP $PPID; for i in $(seq 150); do taskset -c "$1" /bin/true; done; '
              'taskset -c "$1" "$0"; kill -CONT $PPID')
    [row] = ordinary(programs, "-e", "page-faults", "sh", "-c", script, programs.unreadable,
                     min(os.sched_getaffinity(0)))
    assert row["status"] == "partial"


def test_no_gate_passes_on_such_a_program(programs):
    done = compare("--shell", "-r", 5, "-e", "page-faults", "--fail-above", "page-faults=5%",
                   *(f"{programs.unreadable} touch {pages}; :" for pages in (100, 101)),
                   program=programs.pmustat, cwd="/", status=None, **AS_ORDINARY_USER)
    assert done.returncode and "unreadable" in done.stdout + done.stderr


@pytest.mark.parametrize("machine", [[], MADE_UP])
def test_many_short_processes_stay_exact(programs, machine):
    rows = ordinary(programs, *machine, "-e", "page-faults,task-clock,cs,duration_time", "sh", "-c",
                    "for i in $(seq 300); do /bin/true & (:) & done; wait")
    assert [row["status"] for row in rows] == ["exact"] * 4


@pytest.mark.parametrize("machine", [[], MADE_UP])
def test_children_that_outlive_the_command_are_counted_or_waited_for(machine, tmp_path):
    output = tmp_path / "counts"
    with subprocess.Popen([PMUSTAT, *machine, "-j", "-e", "page-faults,user_time,duration_time",
                           "-o", output, *words("fork { await 0 } fork { await 0 }")],
                          stdin=subprocess.PIPE) as process:
        assert process.wait(60) == 0
    faults, user, duration = json_lines(output.read_text())
    assert (faults["status"], user["status"], duration["status"]) == ("partial", "partial", "exact")
    assert faults["reason"].startswith("2 processes") and "--wait-children" in faults["reason"]
    faults, duration = stat(*machine, "--wait-children", "-e", "page-faults,duration_time",
                            *words("fork { setsid survive nap 100 touch 5000 }"))
    assert faults["status"] == "exact" and 5000 < faults["count"] < 5300
    assert duration["count"] >= 100 * 200_000


def test_waiting_for_children_keeps_the_commands_status_and_ignores_strangers():
    script = 'cat <&3 >/dev/null 2>&1 & exec "$@"'
    gate = os.pipe()
    done = subprocess.run(["sh", "-c", f"exec 3<&0; {script}", "sh", PMUSTAT, "-j", "-e",
                           "page-faults", "--wait-children", "sh", "-c",
                           f"{FAMILY} nap 50 touch 3000 & exit 3"],
                          stdin=gate[0], capture_output=True, text=True, timeout=60)
    for fd in gate:
        os.close(fd)
    [row] = json_lines(done.stderr)
    assert (done.returncode, row["status"]) == (3, "exact") and row["count"] > 3000


@pytest.mark.parametrize("how", ["signal", "timeout"])
def test_the_wait_for_children_can_be_ended(how, tmp_path):
    output = tmp_path / "counts"
    with subprocess.Popen([PMUSTAT, "-j", "-o", output, "-e", "page-faults", "--wait-children",
                           *(["--timeout", "200"] if how == "timeout" else []),
                           *words("fork { survive tell 1 await 0 }")],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        if how == "signal":
            process.stdout.read(1)
            process.terminate()
        process.wait(60)
    assert how == "timeout" or json_lines(output.read_text())[0]["status"] == "partial"


def test_compare_waits_for_children_on_request():
    old, new = (shlex.join(map(str, words(f"fork {{ survive touch {pages} }}")))
                for pages in (1000, 2000))
    [row] = changes("--wait-children", "-r", 5, "-e", "page-faults", old, new)
    assert row["verdict"] == "more"


def test_rusage_has_orphans(programs):
    switches, user, system = ordinary(
        programs, "-e", "cs,user_time,system_time", programs.plain,
        *"fork { fork { nap 300 spin 30 } } wait gather".split())
    assert {row["status"] for row in (switches, user, system)} == {"exact"}
    assert switches["count"] >= 300 and user["count"] + system["count"] >= 30_000_000


def test_rusage_says_what_it_cannot_have():
    [row] = stat("-e", "user_time", *words("no-zombies fork { touch 500 } gather"))
    assert row["status"] == "partial" and "did not wait" in row["reason"]
    # The kernel's own faults hide those of so small a child.
    [row] = stat("-e", "user_time", sys.executable, "-c", "import mmap, os, signal\n"
                 "mmap.mmap(-1, 1 << 24, mmap.MAP_PRIVATE | mmap.MAP_POPULATE)\n"
                 "signal.signal(signal.SIGCHLD, signal.SIG_IGN); os.system('')")
    assert row["status"] == "partial" and "did not wait" in row["reason"]
    [row] = stat("-i", "-e", "user_time", *words("fork { } wait"))
    assert row["status"] == "partial" and "cannot leave out" in row["reason"]


def test_task_clock_has_the_freeing_of_memory():
    rows = [stat("-e", "task-clock,user_time,system_time", *words("keep 50000")) for _ in range(3)]
    # What pmustat's child did before the exec is in rusage only.
    assert min(user["count"] + system["count"] - clock["count"]
               for clock, user, system in rows) < 1_500_000


@pytest.mark.parametrize("machine", [[], MADE_UP])
def test_a_stopped_pmustat_does_not_lengthen_the_command(machine):
    with subprocess.Popen([PMUSTAT, *machine, "-j", "-e", "duration_time", "sh", "-c",
                           "echo $$; read -r line"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as process:
        before = time.monotonic_ns()
        pid = int(process.stdout.readline())
        process.send_signal(signal.SIGSTOP)
        eventually(lambda: state_of(process.pid) == "T")
        process.stdin.close()
        eventually(lambda: state_of(pid) == "Z")
        longest = time.monotonic_ns() - before
        time.sleep(0.5)
        process.send_signal(signal.SIGCONT)
        [row] = json_lines(process.stderr.read())
    assert row["status"] == "exact" and row["count"] < longest + 250_000_000


def test_a_main_threads_exit_ends_its_run(tmp_path):
    output = tmp_path / "counts"
    start = os.pipe()
    with subprocess.Popen(words(f"thread {{ await 0 }} tell 1 await {start[0]} touch 1000 leave"),
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, pass_fds=start) as target:
        target.stdout.read(1)
        with subprocess.Popen([PMUSTAT, "-j", "-o", output, "-e", "page-faults", "-t",
                               str(target.pid)]) as process:
            eventually(output.exists)
            os.write(start[1], b".")
            assert process.wait(60) == 0
    for fd in start:
        os.close(fd)
    [row] = json_lines(output.read_text())
    assert row["status"] == "exact" and 1000 <= row["count"] < 1200


def test_a_child_that_outlives_a_process_is_missed_openly(tmp_path):
    output = tmp_path / "counts"
    start = os.pipe()
    with subprocess.Popen(words(f"await {start[0]} fork {{ await 0 }}"), stdin=subprocess.PIPE,
                          pass_fds=start) as target, \
            subprocess.Popen([PMUSTAT, "-j", "-o", output, "-e", "page-faults", "-p",
                              str(target.pid)]) as process:
        eventually(output.exists)
        os.write(start[1], b".")
        process.wait(60)
    for fd in start:
        os.close(fd)
    assert json_lines(output.read_text())[0]["status"] == "partial"


REUSE = """
import os, pathlib, subprocess, sys, time
def start():
    return subprocess.Popen(["cat"], stdin=subprocess.PIPE)
first, second = start(), start()
output = pathlib.Path(sys.argv[2])
counter = subprocess.Popen([sys.argv[1], "-o", output, "-e", "page-faults", sys.argv[3],
                            f"{first.pid},{second.pid}"])
while not output.exists():
    time.sleep(0.01)
second.communicate()
pathlib.Path("/proc/sys/kernel/ns_last_pid").write_text(str(second.pid - 1))
stranger = start()
assert stranger.pid == second.pid
first.communicate()
sys.exit(counter.wait(30))
"""


@needs_root
@pytest.mark.parametrize("option", ["-p", "-t"])
def test_a_stranger_with_a_targets_id_is_not_waited_for(option, tmp_path):
    """The last pid belongs to the test's own PID namespace."""
    subprocess.run(["unshare", "-pf", "--mount-proc", sys.executable, "-c", REUSE, PMUSTAT,
                    tmp_path / "counts", option], check=True)


@needs_root
@pytest.mark.plain_build
def test_proc_of_another_pid_namespace(tmp_path):
    script = ('mkfifo ready go; "$1" thread { await 0 touch 2000 } tell 1 join <go >ready & '
              'exec 3>go; head -c1 ready >/dev/null; '
              '"$0" -j -e page-faults --per-thread -p $! -- "$1" tell 3 outlast $!')
    done = pmustat("-pf", "sh", "-c", script, PMUSTAT, FAMILY, program="unshare", cwd=tmp_path)
    main, thread = json_lines(done.stderr)
    assert main["thread"].startswith("family-") and main["count"] < 100
    assert thread["status"] == "exact" and 2000 <= thread["count"] < 2100
    done = pmustat("-m", "sh", "-c", 'mount -t tmpfs none /proc; exec "$0" -p $$ true', PMUSTAT,
                   program="unshare", status=125)
    assert "another PID namespace" in done.stderr


def few_descriptors():
    """Too few for an event for each of 41 threads on each CPU."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (300, 300))


THREADS = """
import subprocess, sys, threading
for _ in range(40):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
"""
STARTER = THREADS + """
pmustat, program, *options = sys.argv[1:]
counter = subprocess.Popen([pmustat, "-j", "-e", "page-faults", *options, "sh", "-c",
                            "echo; read -r line"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
counter.stdout.readline()
subprocess.run([program])
counter.communicate(b"\\n")
"""


def start_from_many_threads(programs, program, *options):
    """Process 1 of a PID namespace, where no other test's programs show, starts PROGRAM."""
    done = pmustat("-pf", "--mount-proc", "/usr/bin/python3", "-c", STARTER, programs.pmustat,
                   program, *options, program="unshare", preexec_fn=few_descriptors)
    return json_lines(done.stderr)


@needs_root
@pytest.mark.plain_build
@pytest.mark.parametrize("target", [["-p", 1], ["-t", ",".join(map(str, range(1, 42)))]])
def test_one_of_very_many_threads_starts_a_set_id_program(programs, target):
    [row] = start_from_many_threads(programs, programs.set_id[0], *target)
    assert row["status"] == "partial" and f"'{programs.set_id[0].name}'" in row["reason"]
    [row] = start_from_many_threads(programs, programs.plain, *target)
    assert row["status"] == "exact"


@needs_root
@pytest.mark.plain_build
def test_each_thread_of_the_machine_answers_for_its_own_children(programs):
    rows = start_from_many_threads(programs, programs.set_id[0], "-a", "--per-thread")
    python = {row["thread"]: row["status"] for row in rows if row["thread"].startswith("python")}
    assert python.pop("python3-1") == "partial" and set(python.values()) == {"exact"}


@pytest.mark.parametrize("user", [{}, AS_ORDINARY_USER], ids=["own", "ordinary"])
@pytest.mark.parametrize("then, status", [("os.wait()", "exact"), ("", "partial")])
def test_a_child_outlives_very_many_threads(programs, user, then, status):
    options = {"cwd": "/", "preexec_fn": few_descriptors, "stdout": subprocess.PIPE, **user}
    script = THREADS + f"""
import os
print(); os.read(0, 1)
if not os.fork():
    os._exit(len(os.read(0, 1)))
{then}
"""
    with subprocess.Popen(["/usr/bin/python3", "-uc", script], stdin=subprocess.PIPE,
                          **options) as target:
        target.stdout.read(1)
        with subprocess.Popen([programs.pmustat, "-j", "-o", "-", "-I", "10", "-e", "page-faults",
                               "-p", str(target.pid)], text=True, **options) as counter:
            counter.stdout.readline()
            os.write(target.stdin.fileno(), b".." if then else b".")
            assert json_lines(counter.stdout.read())[-1]["status"] == status


def test_very_many_threads_of_an_ordinary_user_stay_exact(programs):
    options = {"cwd": "/", "preexec_fn": few_descriptors, **AS_ORDINARY_USER}
    with subprocess.Popen(["/usr/bin/python3", "-uc", THREADS + "print(); sys.stdin.read()"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as target:
        target.stdout.read(1)
        [row] = stat("-e", "page-faults", "-p", target.pid, "true", program=programs.pmustat,
                     **options)
    assert row["status"] == "exact"


def test_commands_in_the_library():
    done = subprocess.run([BUILD / "tests" / "commands", FAMILY], capture_output=True, text=True,
                          timeout=120)
    assert done.returncode == 0 and "[  PASSED  ]" in done.stderr, done.stdout + done.stderr
