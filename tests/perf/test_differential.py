"""Random flags, targets and events give the same shape of output as perf 6.12."""

import os
import random
import subprocess

import pytest

from tests.lab import builds
from tests.perf import shapes
from tests.support import control
from tests.support.access import AS_ORDINARY_USER, PARANOID

SEEDS = range(int(os.environ.get("PMUSTAT_SEEDS", 6)))
CASES = 25


def report(link, arguments, folder, real):
    path = folder / "report"
    path.write_text("earlier\n")
    done = link.run("stat", *arguments, real=real, status=None, cwd=folder)
    return done.returncode, done.stdout + done.stderr + path.read_text()


def compare(link, arguments, folder):
    ours = report(link, arguments, folder, real=False)
    # perf now and then misses the end of a short command, and with it the status or the report.
    for _ in range(10):
        perfs = report(link, arguments, folder, real=True)
        if shapes.of(arguments, ours, perfs) == shapes.of(arguments, perfs, perfs):
            break
    shapes.assert_same_shape(arguments, ours, perfs)


@pytest.fixture
def idle_process():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"\n")
        process.stdin.flush()
        process.stdout.readline()
        yield process


@pytest.mark.parametrize("seed", SEEDS)
def test_same_shape_as_perf(link, tmp_path, idle_process, two_cgroups, seed):
    rng = random.Random(seed)
    for _ in range(CASES):
        arguments = shapes.command_line(rng, ["cycles", "instructions:u"], str(idle_process.pid),
                                        [two_cgroups[0].name[1:], two_cgroups[1].name, "/"])
        compare(link, arguments, tmp_path)
        compare(link, shapes.odd_command_line(rng), tmp_path)
    assert not link.reached()


@pytest.mark.parametrize("arguments", [
    "-n true", "-n -r 2 true", "--quiet true", "-o - -e cs true", "--append -e cs true",
    "-e cs --timeout 100 sleep 60", "-e cs -a -I 10 --interval-count 30",
    "-x, -e cs -a -I 10 --interval-count 2 --summary --no-csv-summary",
    "-e {cs,cycles,faults} true", "-j -e cycles true", "-x, -e duration_time,cs true",
    "-ddd true", "-x, --pre true --post true -e cs true", "--all-user -x, -e faults true",
    "-e duration_time true", "-x, -e cs -D 1000 true", "-x, -e cs -r 3 -I 60000 sleep 0.02",
    "-e {cycles,cs} true", "-x, -e cs -p 4000000 -p 1 -t 4000000 true", "-a -e cs -C 0 true",
    "--all-user -x, -e task-clock,faults true", "--all-kernel -x, -e cpu-clock,cs -a true",
    "-x, -a -e cs -G / -e sched:sched_switch --filter prev_pid==1 -G / true",
    "-x, --pfm-events PERF_COUNT_HW_REF_CPU_CYCLES,perf::PERF_COUNT_SW_PAGE_FAULTS_MIN:u true",
    *(f"{words} true" for words in shapes.MISTAKES + shapes.ODDITIES),
])
def test_same_shape_in_corners(link, tmp_path, arguments):
    compare(link, arguments.split(), tmp_path)


@pytest.mark.parametrize("arguments", [
    "stat -e nonesuch true", "stat --nonesuch true", "stat nonesuch", "stat -G a -e cs -a true",
    "stat -o /nonesuch/file true", "list --nonesuch", "list --cputype nonesuch", "nonesuch", "",
    "list -h", "stat --per-socket -p 1 true", "stat -e cs -G / true", "stat --per-thread true",
    "stat -I 10 --timeout 100 true", "stat -e cs -a --for-each-cgroup / -G / true",
    "stat -e cs -a -G / --for-each-cgroup / true", "stat -e cs --cputype cpu true",
])
def test_same_status_for_mistakes(link, arguments):
    perfs = link.run(*arguments.split(), real=True, status=None)
    assert perfs.returncode
    assert link.run(*arguments.split(), status=perfs.returncode).stderr


@pytest.mark.parametrize("mode", ["--all-user", "--all-kernel"])
def test_default_events_in_one_mode_have_perfs_names_but_for_the_clock(link, mode):
    ours, perfs = ([line.split(",")[2] for line in link.run("stat", "-x,", "-d", mode, "true",
                                                            real=real).stderr.splitlines()]
                   for real in (False, True))
    assert ours == ["task-clock", *perfs[1:]]


@pytest.mark.skipif(PARANOID > 2, reason="perf counts nothing for an ordinary user")
@pytest.mark.parametrize("arguments", [
    "-e faults,cycles,r00c0,software/config=2/,msr/tsc/", "-e faults,faults:k",
    "-e duration_time,faults -a", "-e duration_time,faults -p 1", "-e faults,sched:sched_switch",
    "-e duration_time", "-e {cycles,faults}"])
def test_same_shape_for_an_ordinary_user(link, arguments):
    def run(path):
        # The user may not enter the folders that hold the programs.
        with open(path) as file:
            done = subprocess.run(["perf", *words], executable=f"/proc/self/fd/{file.fileno()}",
                                  pass_fds=[file.fileno()], capture_output=True, text=True,
                                  cwd="/", env=link.env | {"HOME": "/"}, **AS_ORDINARY_USER)
        return done.returncode, done.stderr

    words = ["stat", "-x,", *arguments.split(), "sleep", "0.02"]
    shapes.assert_same_shape(words, run(link.path), run(builds.perf()))


@pytest.mark.parametrize("commands", [
    ["enable cs", "evlist", "evlist -g", "evlist -F", "ping"],
    ["enable", "disable faults", "enable faults", "disable"]])
def test_control_says_and_counts_what_perf_does(link, tmp_path, commands):
    arguments = ["stat", control.fifos(tmp_path), "-D", "-1", "-x,",
                 "-e", "cs,{faults,minor-faults}", "sh", "-c",
                 "; ".join(control.send(tmp_path, command) for command in commands)]
    ours, perfs = ([shapes.shape(line, False) for line in link.run(*arguments, real=real)
                    .stderr.splitlines()] for real in (False, True))
    assert ours == perfs


def test_a_table_follows_the_locale_and_output_for_programs_does_not(link, tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de"], check=True)
    german = {"LOCPATH": str(tmp_path), "LC_ALL": "de"}
    arguments = ["-e", "duration_time,task-clock", "sleep", "0.01"]
    ours, perfs = (link.run("stat", *arguments, real=real, env=german).stderr.splitlines()[3:5]
                   for real in (False, True))
    for lines in ours, perfs:
        assert lines[0].split()[0].count(".") >= 2 and "," in lines[1].split()[0]
    assert [line.count(",") for line in link.run("stat", "-x,", *arguments, env=german)
            .stderr.splitlines()] == [6, 6]
