"""Rows by program, process and thread, for root and an ordinary user; --top and --sort."""

import csv
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.access import AS_ORDINARY_USER, needs_counting, needs_root
from tests.support.fixtures import top  # noqa: F401
from tests.support.probes import build
from tests.support.product import PMUSTAT, json_lines, pmustat, stat, workload
from tests.support.service import service
from tests.support.waiting import eventually

pytestmark = needs_counting

STORES = "mem:0x10000000:w:u"
LONG = "a-name-of-more-than-fifteen-bytes"


def store(count):
    return f"store 0x10000000 {count}"


# make stores 1 itself and 8 in a thread; cc 100 and 200 + 7 before its exec; ld 30; LONG 5.
BUILD = (f"./make {store(1)} fork {{ exec ./cc {store(100)} fork {{ exec ./ld {store(30)} }} "
         f"wait }} fork {{ {store(7)} exec ./cc {store(200)} }} thread {{ {store(8)} }} "
         f"vfork {{ exec ./{LONG} {store(5)} }} join wait").split()
PROGRAMS = [("cc", 307, 2), ("ld", 30, 1), ("make", 9, 1), (LONG, 5, 1)]


@pytest.fixture(scope="module")
def folder():
    with tempfile.TemporaryDirectory() as path:
        Path(path).chmod(0o755)
        for name in ("make", "cc", "ld", LONG):
            shutil.copy(workload("family"), Path(path, name))
        for program in (PMUSTAT, f"{PMUSTAT}-compare", workload("swarm")):
            shutil.copy(program, path)
        yield Path(path)


def runner(folder, identity):
    options = {"cwd": folder, "program": folder / "pmustat", **identity}
    return SimpleNamespace(run=lambda *words, **more: pmustat(*words, **options, **more),
                           stat=lambda *words, **more: stat(*words, **options, **more))


@pytest.fixture(scope="module")
def ordinary(folder):
    user = runner(folder, AS_ORDINARY_USER)
    done = user.run("--per-program", "-e", "task-clock", "sh", "-c", "(:); :", status=None)
    if "this kernel" in done.stderr:
        pytest.skip("this kernel does not record a task's counts at its exit")
    return user


@pytest.fixture(scope="module")
def sampled(folder):
    """An ordinary user, on a kernel that seems to write no count at a task's exit."""
    shim = build(folder / "shim.so", """
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <linux/perf_event.h>
        #include <sys/syscall.h>
        long syscall(long number, long a, long b, long c, long d, long e, long f)
        {
            if (number == SYS_perf_event_open)
                ((struct perf_event_attr *)a)->inherit_stat = 0;
            return ((typeof(syscall) *)dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
        }""", "-shared", "-fPIC", "-nostdlib", "-Wl,--no-as-needed", "-l:libdl.so.2")
    user = runner(folder, AS_ORDINARY_USER | {"env": os.environ | {"LD_PRELOAD": str(shim)}})
    if "does not tell" in user.run("--per-program", "true", status=None).stderr:
        pytest.skip("needs Linux 6.12")
    return user


@pytest.fixture(scope="module")
def root(folder):
    if os.geteuid():
        pytest.skip("needs root")
    return runner(folder, {})


@pytest.fixture(params=["root", "ordinary"])
def user(request):
    return request.getfixturevalue(request.param)


def columns(rows, *keys):
    return [tuple(row.get(key) for key in keys) for row in rows]


def test_a_process_belongs_to_its_last_program(user):
    rows = user.stat("--per-program", "-e", STORES, *BUILD)
    assert columns(rows, "program", "count", "processes") == PROGRAMS
    assert {row["status"] for row in rows} == {"exact"}


def test_processes_come_below_their_parents_with_their_own_counts(user):
    make, first, second, ld, last = rows = user.stat("--per-process", "-e", STORES, *BUILD)
    assert columns(rows, "program", "count") == [("make", 9), ("cc", 207), ("cc", 100), ("ld", 30),
                                                 (LONG, 5)]
    assert [row["ppid"] for row in (first, second, ld, last)] == [
        make["pid"], make["pid"], second["pid"], make["pid"]]
    table = user.run("--per-process", "-e", STORES, *BUILD).stderr
    assert re.findall(r"% [# ]+([|`a-z].*)", table) == [
        "make", "|- cc", "|- cc", "|  `- ld", f"`- {LONG}"]


def test_each_thread_of_a_command_has_a_row(user):
    rows = user.stat("--per-thread", "-e", STORES, "./make",
                     *f"{store(1)} thread {{ {store(20)} }} thread {{ {store(300)} }} join".split())
    assert [row["count"] for row in rows] == [1, 20, 300]
    assert len({re.fullmatch(r"make-(\d+)", row["thread"])[1] for row in rows}) == 3


def test_an_exec_by_another_thread_stays_in_its_process(user):
    inner = f"{store(2)} thread {{ {store(30)} exec ./cc {store(400)} }} join"
    rows = user.stat("--per-program", "-e", STORES, "./make",
                     *f"{store(1)} fork {{ {inner} }} wait".split())
    assert columns(rows, "program", "count", "status") == [("cc", 432, "exact"),
                                                           ("make", 1, "exact")]


def test_no_inherit_leaves_the_first_thread(user):
    assert columns(user.stat("-i", "--per-program", "-e", STORES, *BUILD), "program", "count") == [
        ("make", 1)]


def test_a_parallel_build_adds_up_to_the_plain_total(user):
    """The outer pmustat counts the inner one too, which stores nothing there."""
    jobs = "".join(f"./cc {store(n)} fork {{ exec ./ld {store(n)} }} wait & " for n in range(40))
    plain, *rows = reversed(json_lines(user.run(
        "-j", "-e", STORES, "./pmustat", "-j", "--per-process", "-e", STORES,
        "sh", "-c", jobs + "wait").stderr))
    assert len(rows) == 81 and sum(row["count"] for row in rows) == plain["count"] == 40 * 39


def test_time_adds_up_to_the_commands_rusage(user):
    table = user.run("--per-program", "-e", "task-clock", "./make",
                     *"fork { exec ./cc spin 100 keep 20000 } wait".split()).stderr
    total = float(re.search(r"([\d.]+) +\(total\)", table)[1])
    rusage = sum(map(float, re.findall(r"([\d.]+) seconds (?:user|sys)", table)))
    assert total >= 0.9 * 1000 * rusage and re.search(r"#+ +cc\n", table)


@pytest.mark.plain_build
def test_no_short_process_is_lost_and_memory_does_not_grow(user):
    def peak_kib(count):
        done = user.run("-j", "--per-program", "-e", STORES, "sh", "-c",
                        f"./swarm {count}; grep RssAnon /proc/$PPID/status", timeout=600)
        assert columns(json_lines(done.stderr), "program", "count", "processes", "status")[0] == (
            "swarm", count, count + 1, "exact")
        return int(done.stdout.split()[1])
    assert peak_kib(100_000) < peak_kib(1000) + 4096


@pytest.mark.parametrize("user, count", [("root", 40000), ("ordinary", 8000)], indirect=["user"])
def test_lost_records_give_no_wrong_row(user, count):
    """pmustat is stopped while far more processes come and go than its buffers hold."""
    rows = user.stat("--per-program", "-e", STORES, "sh", "-c",
                     f"kill -STOP $PPID; ./swarm {count}; ./cc {store(9)}; kill -CONT $PPID",
                     timeout=600)
    counts = {row["program"]: row["count"] for row in rows if row["count"]}
    assert sum(counts.values()) == count + 9 and counts.pop("(unattributed)") > 0
    assert counts.pop("cc", 0) <= 9 and set(counts) <= {"swarm"}


def test_an_ordinary_user_is_told_about_tasks_that_still_run(ordinary):
    rows = ordinary.stat("--per-program", "-e", STORES, "./make", *(
        f"{store(1)} fork {{ exec ./cc {store(20)} }} wait fork {{ exec ./ld nap 3000 }}").split())
    assert columns(rows, "program", "count", "status") == [("cc", 20, "partial"),
                                                           ("(unattributed)", 1, "partial")]


@pytest.mark.plain_build
def test_samples_give_each_task_its_counts_up_to_its_last(sampled):
    """A fault takes a sample. Only a timer might after the last stores of ld."""
    rows = sampled.stat("--per-program", "-e", f"page-faults:u,{STORES}", "./make", *(
        f"{store(1)} fork {{ exec ./cc {store(20)} touch 3000 }} "
        f"fork {{ exec ./ld touch 1000 {store(5)} }} wait touch 1").split())
    faults, stores = ({row["program"]: row for row in rows if row["event"] == event}
                      for event in ("page-faults:u", STORES))
    for name, count in ("cc", 3000), ("ld", 1000), ("make", 0):
        assert columns([faults[name]], "status", "processes") == [("exact", 1)]
        assert 0 < faults[name]["count"] - count < 300
    lost = stores.pop("(unattributed)", {"count": 0})["count"]
    assert sum(row["count"] for row in stores.values()) + lost == 26
    assert stores["cc"]["count"] <= 20 and stores["ld"]["count"] <= 5
    assert {row["status"] for row in stores.values()} == {"partial" if lost else "exact"}


@pytest.mark.plain_build
def test_one_process_needs_no_samples(sampled):
    rows = sampled.stat("--per-program", "-e", STORES, "./make",
                        *f"thread {{ {store(20)} }} join {store(1)}".split())
    assert columns(rows, "program", "count", "status") == [("make", 21, "exact")]


@pytest.mark.plain_build
def test_sampled_intervals_add_up(sampled):
    rows = sampled.stat("--per-program", "-I", 20, "-e", STORES, "./make", *(
        f"{store(1)} nap 60 fork {{ exec ./cc {store(20)} nap 60 {store(300)} }} wait").split())
    assert sum(row["count"] for row in rows) == 321


def test_intervals_add_up(user):
    rows = user.stat("--per-program", "-I", 20, "-e", STORES, "./make", *(
        f"{store(1)} nap 100 fork {{ exec ./cc {store(20)} nap 100 {store(300)} }} wait").split())
    assert sum(row["count"] for row in rows) == 321


@pytest.mark.parametrize("option", ["--per-program", "--per-process"])
def test_a_summary_knows_what_a_row_missed_before_its_first_count(user, option):
    rows = user.stat(option, "-I", 100, "--summary", "-e", STORES, "./make", *(
        f"fork {{ exec ./cc nap 1000 }} {store(1)} wait nap 1000 {store(20)}").split())
    make, = (row for row in rows if row.get("summary") and row["program"] == "make")
    assert (make["count"], make["status"]) == (21, "exact") or make["status"] == "partial"


def test_root_sees_a_running_process_in_each_interval(root):
    rows = root.stat("--per-process", "-I", 20, "-e", STORES, "./make", *(
        f"fork {{ exec ./cc {store(20)} nap 1500 {store(300)} }} wait").split())
    ran = [row for row in rows if row["count"]]
    assert {row["program"] for row in ran} == {"cc"} and len(ran) > 1
    assert [row for row in rows if row["program"] == "cc"][-1]["removed"]


def test_a_summary_has_last_names_and_each_process_once(root):
    words = f"./make fork {{ {store(1)} nap 300 exec ./cc {store(20)} nap 300 }} wait".split()

    def summary(option):
        rows = root.stat(option, "-I", 20, "--summary", "-e", STORES, *words)
        return [row for row in rows if row.get("summary")]
    assert columns(summary("--per-process"), "program", "count") == [("make", 0), ("cc", 21)]
    assert columns(summary("--per-program"), "program", "processes")[0] == ("cc", 1)


def test_a_process_may_be_named_by_a_thread(root):
    with service() as target:
        target.tell("threads 1")
        tid = max(set(os.listdir(f"/proc/{target.pid}/task")) - {str(target.pid)})
        row, = root.stat("-p", tid, "--per-process", "-e", "page-faults", "sh", "-c",
                         'echo touch 300 >"$0/0" && read -r answer <"$0/1"',
                         f"/proc/{target.pid}/fd")
    assert row["pid"] == target.pid and row["count"] >= 300


@pytest.mark.parametrize("main_ends", ["join", "leave"])
@pytest.mark.parametrize("named", ["main", "other"])
def test_a_named_thread_is_not_the_one_that_has_its_id_after_an_exec(root, folder, named,
                                                                     main_ends):
    """The other thread's exec gives it the main thread's id, and ends that one if it has not."""
    reading, writing = os.pipe()
    words = f"thread {{ await 0 {store(30)} exec ./cc {store(400)} }} {main_ends}".split()
    with subprocess.Popen(["./make", *words], cwd=folder, stdin=reading) as target:
        tasks = Path(f"/proc/{target.pid}/task")
        eventually(lambda: len(os.listdir(tasks)) == 2)
        eventually(lambda: {path.read_text().split()[2] for path in tasks.glob("*/stat")}
                   == {"S", "Z" if main_ends == "leave" else "S"})
        other, = set(os.listdir(tasks)) - {str(target.pid)}
        # This thread keeps the count going, and makes no stores.
        ids = f"{target.pid if named == 'main' else other},{os.getpid()}"
        rows = root.stat("-t", ids, "-i", "--per-program", "-e", STORES, "./ld",
                         *f"tell {writing} outlast {target.pid}".split(), pass_fds=[writing])
    os.close(reading)
    os.close(writing)
    if named == "other" and any(row["status"] == "partial" for row in rows):
        assert all("changed its id" in row["reason"] for row in rows)
    else:
        assert sum(row["count"] for row in rows) == (430 if named == "other" else 0)
        assert {row["status"] for row in rows} == {"exact"}


def test_the_whole_machine(root, folder):
    """Other processes on the machine may be called cc or make."""
    parent, child = (shutil.copy(folder / "make", folder / f"{os.getpid()}{end}") for end in "pc")
    rows = root.stat("-a", "--per-program", "-e", STORES, parent, *(
        f"{store(1)} fork {{ exec {child} {store(20)} }} fork {{ exec {child} {store(300)} }} wait"
    ).split())
    assert {(parent.name, 1, 1), (child.name, 320, 2)} <= set(
        columns(rows, "program", "count", "processes"))


def test_a_running_process_and_what_it_starts(root, folder):
    reading, writing = os.pipe()
    with subprocess.Popen([BUILD[0], "await", "0", *BUILD[1:]], cwd=folder,
                          stdin=reading) as target:
        rows = root.stat("-p", target.pid, "--per-program", "-e", STORES, "./ld",
                         *f"{store(1000)} tell {writing} outlast {target.pid}".split(),
                         pass_fds=[writing])
    os.close(reading)
    os.close(writing)
    assert columns(rows, "program", "count", "processes") == PROGRAMS


@pytest.fixture(scope="module")
def other_user(folder, root):
    """A program at whose exec the kernel takes a task's own events away."""
    program = Path(shutil.copy(folder / "make", folder / "other"))
    os.chown(program, 65534, 65534)
    program.chmod(0o4755)
    if root.stat("-e", "page-faults", program)[0]["status"] == "exact":
        pytest.skip("set-user-ID has no effect here")
    return program


def test_root_counts_a_set_user_id_program_in_full(root, other_user):
    work = f"{store(10)} fork {{ exec ./cc {store(200)} }} wait".split()
    for before in ([], ["./make", "exec"]):
        rows = root.stat("--per-program", "-e", STORES, *before, other_user, *work)
        assert columns(rows, "program", "count", "status") == [("cc", 200, "exact"),
                                                               ("other", 10, "exact")]


def test_a_running_process_may_become_a_set_user_id_program(root, folder, other_user):
    reading, writing = os.pipe()
    with subprocess.Popen(["./make", "await", "0", "exec", other_user, *store(10).split()],
                          cwd=folder, stdin=reading) as target:
        rows = root.stat("-p", target.pid, "--per-program", "-e", STORES, "./ld",
                         *f"tell {writing} outlast {target.pid}".split(), pass_fds=[writing])
    os.close(reading)
    os.close(writing)
    assert columns(rows, "program", "count", "status") == [("other", 10, "exact")]


def test_a_set_user_id_program_that_outlives_the_command_is_partial(root, other_user):
    reading, writing = os.pipe()
    rows = root.stat("--per-program", "-e", STORES, "sh", "-c",
                     f"exec 3<&0; {other_user} {store(10)} fork {{ await 3 }} >&- 2>&-",
                     stdin=reading)
    os.close(reading)
    os.close(writing)
    assert {row["status"] for row in rows} == {"partial"} and "still ran" in rows[0]["reason"]


def test_a_cgroup_has_only_what_ran_inside(root, top):  # noqa: F811
    inner = (top / "inner").make()
    rows = root.stat("-G", top, "--per-program", "-e", STORES, "./make", *store(1000).split(),
                     "cgroup", inner.directory, *BUILD[1:])
    assert columns(rows, "program", "count", "processes") == PROGRAMS


def test_a_cgroup_that_is_made_again_is_followed_and_says_so(root, top):  # noqa: F811
    inner = (top / "inner").make()
    run = f"{workload('family')} cgroup {inner.directory}"
    rows = root.stat("-G", inner, "--per-program", "-e", STORES, "sh", "-c",
                     f"{run} {store(100)}; rmdir {inner.directory}; mkdir {inner.directory}; "
                     f"sleep 0.5; {run} {store(1000)}")
    assert sum(row["count"] for row in rows) == 1100
    assert all(row["status"] == "partial" and "made again" in row["reason"] for row in rows)


def test_a_cgroup_that_came_and_went_unseen_is_not_passed_over(root, top):  # noqa: F811
    inner = (top / "inner").make()
    rows = root.stat("-G", inner, "--per-program", "-e", STORES, "sh", "-c",
                     f"kill -STOP $PPID; sleep 0.2; rmdir {inner.directory}; "
                     f"mkdir {inner.directory}; rmdir {inner.directory}; kill -CONT $PPID")
    assert {row["status"] for row in rows} == {"partial"}


def test_a_cgroup_that_is_made_again_inside_another_stays_exact(root, top):  # noqa: F811
    inner = (top / "inner").make()
    rows = root.stat("-G", top, "-G", inner, "--per-program", "-e", STORES, "sh", "-c",
                     f"rmdir {inner.directory}; mkdir {inner.directory}; "
                     f"{workload('family')} cgroup {inner.directory} {store(100)}")
    assert columns(rows, "count", "status") == [(100, "exact")]


def test_a_cgroup_that_is_only_removed_stays_exact(root, top):  # noqa: F811
    inner = (top / "inner").make()
    rows = root.stat("-G", inner, "--per-program", "-e", STORES, "sh", "-c",
                     f"{workload('family')} cgroup {inner.directory} {store(100)}; "
                     f"rmdir {inner.directory}")
    assert columns(rows, "count", "status") == [(100, "exact")]


def test_a_running_task_that_another_moves_is_counted_only_inside(root, top, folder):  # noqa: F811
    """The child never sleeps. It stores once in each of 10 stays inside, and 100 times outside."""
    mover = build(folder / "mover", """
        #include <stdio.h>
        #include <sys/mman.h>
        #include <unistd.h>
        int main(int argc, char **argv)
        {
            volatile int *word = mmap((void *)0x10000000, 4096, PROT_READ | PROT_WRITE,
                                      MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
            int child = fork();
            for (int turn = 1; turn <= 20; turn++) {
                if (child) {
                    FILE *file = fopen(argv[1 + turn % 2], "w");
                    fprintf(file, "%d", child);
                    fclose(file);
                    for (word[16] = turn; word[32] != turn;)
                        usleep(100);
                    continue;
                }
                while (word[16] != turn && getppid() > 1)
                    ;
                for (int i = 0; i < (turn % 2 ? 1 : 100); i++)
                    *word = i;
                word[32] = turn;
            }
        }""")
    outside, inside = (top / "outside").make(), (top / "inside").make()
    row, = root.stat("-G", inside, "--per-program", "-e", STORES, mover,
                     *(each.directory / "cgroup.procs" for each in (outside, inside)))
    assert columns([row], "program", "count") == [("mover", 10)]
    assert row["status"] == "exact" or "perf_event controller" in row["reason"]


@needs_root
def test_running_targets_need_privilege(folder):
    done = runner(folder, AS_ORDINARY_USER).run("-a", "--per-program", "true", status=125)
    assert "CAP_PERFMON" in done.stderr


def test_top_folds_the_rest_into_one_row(user):
    rows = user.stat("--per-program", "--top", 1, "-e", STORES, *BUILD)
    assert columns(rows, "program", "count", "processes", "folded") == [
        ("cc", 307, 2, None), ("(others)", 44, 3, 3)]


def test_sort_takes_an_event_or_a_metric(user):
    words = "./make touch 3000 fork { exec ./cc store 0x10000000 5 } wait".split()
    for key, first in ((STORES, "cc"), ("Page-Faults", "make"), ("ratio", "cc")):
        rows = user.stat("--per-program", "-e", f"page-faults,{STORES}", "--sort", key,
                         "-M", "ratio=1000/page\\-faults", *words)
        assert rows[0]["program"] == first, key


def test_csv_and_separated_output_name_the_rows(user):
    def table(option):
        text = user.run("--csv", option, "-e", STORES, *BUILD).stderr
        return list(csv.DictReader(text.splitlines()))
    assert [(row["program"], int(row["count"]), int(row["processes"]))
            for row in table("--per-program")] == PROGRAMS
    make, cc, *_ = table("--per-process")
    assert list(cc)[-3:] == ["program", "pid", "ppid"] and cc["ppid"] == make["pid"]
    lines = user.run("-x,", "--per-program", "-e", STORES, *BUILD).stderr.splitlines()
    assert lines[0].startswith(f"307,,{STORES},cc,")


def test_repeats_are_matched_by_program(user):
    rows = user.stat("-r", 3, "--per-program", "-e", STORES, *BUILD)
    assert columns(rows, "program", "count", "processes") == PROGRAMS


def test_repeats_load_the_program_once(root):
    hooks = "cat /proc/$PPID/fdinfo/* 2>&- | grep link_id | xargs"
    runs = root.run("-r", 6, "--per-program", "-e", "faults", "sh", "-c", hooks).stdout.splitlines()
    assert runs == [runs[0]] * 6 and "link_id" in runs[0]


def test_hooks_and_what_an_earlier_run_left_are_not_in_a_later_one(root, folder, tmp_path):
    script = f"""if mkdir first 2>&-; then
            mkfifo go done; (read _ <go; {folder}/ld {store(1000)}; echo >done) &
        elif mkdir second 2>&-; then
            echo >go; read _ <done
        fi
        exec {folder}/cc {store(10)}"""
    rows = stat("-r", 5, "--post", f"{folder}/ld {store(100)}", "--per-program", "-e", STORES,
                "sh", "-c", script, cwd=tmp_path)
    assert {row["program"]: row["count"] for row in rows if row["count"]} == {"cc": 10}


def test_a_gate_on_one_program(user):
    def gate(name, status):
        user.run("compare", "--per-program", "-r", 3, "-e", "page-faults", "--fail-above",
                 f"page-faults@{name}=50%",
                 *(f"./make touch 1000 fork {{ exec ./cc touch {n} }} wait" for n in (1000, 3000)),
                 status=status)
    gate("cc", 1)
    gate("make", 0)


def test_one_row_has_its_events_ranked():
    events = ",".join(f"mem:0x{place}0000000:w:u" for place in (1, 2, 3))
    words = (workload("family"),
             *"store 0x10000000 5 store 0x20000000 70 store 0x30000000 9".split())
    assert [row["count"] for row in stat("--sort", "count", "-e", events, *words)] == [70, 9, 5]
    rows = stat("--top", 1, "-e", f"task-clock,{events}", *words)
    assert columns(rows[1:], "event", "count") == [("mem:0x20000000:w:u", 70), ("(others)", 14)]


@needs_root
def test_top_folds_cgroups_below_each_parent(top):  # noqa: F811
    words = []
    for name, count in (("a", 1), ("b/x", 20), ("b/y", 300), ("c", 4)):
        words += ["cgroup", (top / name).make().directory, *store(count).split()]
    rows = stat("-G", top, "--top", 1, "-e", STORES, workload("family"), *words)
    assert [(row["cgroup"].removeprefix(str(top)), row["count"]) for row in rows] == [
        ("", 325), ("/b", 320), ("/b/y", 300), ("/b/(others)", 20), ("/(others)", 5)]


@pytest.mark.parametrize("options, message", [
    (["--sort", "cycles", "-e", "page-faults"], "add 'cycles' with -e"), (["--top", 0], "--top"),
    (["--per-process", "-r", 2], "--per-program"), (["--per-program", "-A"], "only one")])
def test_bad_requests(options, message):
    assert message in pmustat(*options, "true", status=125).stderr
