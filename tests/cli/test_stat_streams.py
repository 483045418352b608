"""stat among other processes: stalled readers, group signals, redirected input and cgroups."""

import contextlib
import fcntl
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.access import needs_counting, needs_root
from tests.support.fixtures import top  # noqa: F401
from tests.support.product import PMUSTAT, json_lines, pmustat, workload
from tests.support.waiting import eventually

pytestmark = needs_counting


@contextlib.contextmanager
def started(*arguments, **options):
    with subprocess.Popen([PMUSTAT, *map(str, arguments)], start_new_session=True,
                          **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def stalled(*arguments, blocking=True):
    """pmustat with a full pipe as its stderr, and a function that reads all of its report."""
    read, write = os.pipe()
    filler = os.write(write, b"\n" * fcntl.fcntl(write, fcntl.F_SETPIPE_SZ, 4096))
    os.set_blocking(write, blocking)
    with open(read) as pipe, started(*arguments, stderr=write, stdout=subprocess.PIPE,
                                     text=True) as process:
        os.close(write)
        yield process, lambda: pipe.read()[filler:]


def children(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def wait_until_gone(pid):
    eventually(lambda: not Path(f"/proc/{pid}").exists())


SLEEPER = ["sh", "-c", "sleep 0.1; echo $$; exec sleep 600"]


@pytest.mark.parametrize("blocking", [True, False])
def test_a_stalled_reader_neither_delays_the_timeout_nor_loses_counts(blocking):
    script = f"echo $$; {workload('store')} 700; sleep 0.1; {workload('store')} 77; exec sleep 600"
    with stalled("-j", "-I", 5, "--timeout", 2000, "-e", "mem:0x10000000/8:w:u",
                 "sh", "-c", script, blocking=blocking) as (process, read):
        wait_until_gone(int(process.stdout.readline()))
        assert sum(row["count"] for row in json_lines(read())) == 777
        assert process.wait(60) == 128 + signal.SIGTERM


def test_a_non_blocking_pipe_gets_all_of_a_long_series():
    with stalled("-j", "-I", 1, "--interval-count", 30, "-e", ",".join(["task-clock"] * 50),
                 "-p", os.getpid(), blocking=False) as (process, read):
        assert len(json_lines(read())) == 30 * 50
        assert process.wait(60) == 0


@pytest.mark.parametrize("series", [["-I", 5], []])
def test_sigterm_ends_everything_though_nobody_reads(series):
    with stalled(*series, *SLEEPER) as (process, _):
        command = int(process.stdout.readline())
        process.terminate()
        wait_until_gone(command)
        assert process.wait(60) == 125


def test_sigterm_ends_compare_though_nobody_reads_its_failure(tmp_path):
    with stalled("compare", f"sh -c 'touch {tmp_path}/ran; exit 1'", "true") as (process, _):
        eventually(lambda: (tmp_path / "ran").exists())
        eventually(lambda: "pipe_write" in Path(f"/proc/{process.pid}/wchan").read_text())
        process.terminate()
        assert process.wait(60) != 0


def test_the_timeout_still_holds_after_the_reader_has_gone():
    read, write = os.pipe()
    os.close(read)
    with started("-I", 5, "--timeout", 300, "sleep", 600, stderr=write) as process:
        os.close(write)
        assert process.wait(60) == 125


# Counts each SIGTERM until a SIGUSR1, which pmustat forwards after any SIGTERM that it forwards.
COUNTER = """
import os, signal, sys
wanted = {signal.SIGTERM, signal.SIGUSR1}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
if sys.argv[1] == "leave":
    os.setpgid(0, 0)
print("ready", flush=True)
signal.sigwait({signal.SIGTERM})
print("one", flush=True)
signal.sigwait({signal.SIGUSR1})
print("again" if signal.SIGTERM in signal.sigpending() else "once")
"""


def signal_by_name(pid, number):
    """As `pkill -f` would: pmustat and each of its helpers, but not the command."""
    helpers = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[1:]
    for each in *map(int, reversed(helpers)), pid:
        os.kill(each, number)


def has_taken_sigterm(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return not int(status.split("ShdPnd:")[1].split()[0], 16) >> signal.SIGTERM - 1 & 1


@pytest.mark.parametrize("send, group", [(os.killpg, "stay"), (os.killpg, "leave"),
                                         (os.kill, "stay"), (signal_by_name, "stay")])
def test_one_sigterm_reaches_the_command_once(send, group):
    with started("-o", os.devnull, sys.executable, "-c", COUNTER, group, stdout=subprocess.PIPE,
                 text=True) as process:
        assert process.stdout.readline() == "ready\n"
        eventually(lambda: len(children(process)) == 3)
        helpers = children(process)[1:]
        # Stopped, pmustat cannot send a copy so soon that the two merge.
        process.send_signal(signal.SIGSTOP)
        send(process.pid, signal.SIGTERM)
        direct = send is os.killpg and group == "stay"
        assert not direct or process.stdout.readline() == "one\n"
        process.send_signal(signal.SIGCONT)
        assert direct or process.stdout.readline() == "one\n"
        eventually(lambda: has_taken_sigterm(process))
        process.send_signal(signal.SIGUSR1)
        assert process.stdout.read() == "once\n"
        assert process.wait(60) == 0
    assert not any(Path(f"/proc/{pid}").exists() for pid in helpers)


# It stops pmustat at once, so that the signal as a rule comes before there is a listener.
EARLY = """
trap 'echo term; got=1' TERM
kill -STOP $PPID; kill -TERM {}; kill -CONT $PPID
until [ "$got" ]; do sleep 0.01; done
until [ "$pending" = 0000000000000000 ]; do
    while read -r key pending && [ "$key" != ShdPnd: ]; do :; done </proc/$PPID/status
done
"""


@pytest.mark.parametrize("whom", ["0", "$PPID"])
def test_an_early_sigterm_reaches_the_command_once(whom):
    done = pmustat("-o", os.devnull, "sh", "-c", EARLY.format(whom), start_new_session=True)
    assert done.stdout == "term\n"


@needs_root
@pytest.mark.parametrize("verb", [["stat", "sleep", 0.05], ["compare", "-r", 3, "true", "true"]])
def test_no_process_stays_in_the_callers_cgroup(top, verb):  # noqa: F811
    job = (top / "job").make()
    pmustat(verb[0], "-e", "syscalls:sys_enter_*xattr", *verb[1:], preexec_fn=job.join)
    job.directory.rmdir()


def test_each_run_reads_a_file_from_where_it_stood(tmp_path):
    (tmp_path / "in").write_text("skipped\nkept\n")
    with open(tmp_path / "in", "rb", buffering=0) as file:
        file.read(8)
        assert pmustat("-r", 3, "cat", stdin=file).stdout == "kept\n" * 3


@pytest.mark.parametrize("size", [0, 1, 4096, 4097, 1000000])
@pytest.mark.parametrize("delay", [[], ["-D", 1]])
def test_each_run_reads_all_of_a_pipe(size, delay):
    text = "".join(f"{number:09}\n" for number in range(size // 10 + 1))[:size]
    assert pmustat("-r", 3, *delay, "cat", input=text).stdout == text * 3


def test_a_pipe_that_never_ends_is_read_only_as_far_as_needed():
    with subprocess.Popen(["seq", "inf"], stdout=subprocess.PIPE) as endless:
        done = pmustat("-r", 3, "sed", "-n", "90000{p;q}", stdin=endless.stdout)
        endless.kill()
    assert done.stdout == "90000\n" * 3


def test_a_command_that_ignores_its_input_leaves_it_for_the_next():
    script = '"$0" -r 3 -o /dev/null sleep 0.01; cat'
    assert subprocess.run(["sh", "-c", script, PMUSTAT], input=b"mine\n",
                          capture_output=True).stdout == b"mine\n"


def test_wide_and_combining_characters_keep_columns_aligned():
    events = "software/config=2,name='計数'/,software/config=2,name='e\u0301abc'/,task-clock"
    lines = pmustat("-e", events, "true", env={"PATH": os.environ["PATH"]}).stderr.splitlines()
    wide, accented, plain = (line.index("#") for line in lines if "#" in line)
    assert (wide + 2, accented - 1) == (plain, plain)
