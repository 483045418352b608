"""stat --simulate: counts that are true, whole and repeatable, or else an error."""

import os
import re
import shutil
import subprocess

import pytest

from tests.lab import x86
from tests.simulator.support import counts, refusal
from tests.support.product import PMUSTAT, json_lines, pmustat, stat, workload

LOOP, STAGES = workload("loop"), workload("stages")
WIDE = '__asm__("vpxord %zmm0, %zmm0, %zmm0")'
CACHE = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"]


def test_loops_differ_by_exactly_their_instructions():
    few, many = counts(LOOP, 1000000), counts(LOOP, 2000000)
    assert {name: many[name] - few[name] for name in few} == {
        "instructions": 2000000, "branches": 1000000, "L1-dcache-loads": 0, "L1-dcache-stores": 0}


def test_stores_are_counted():
    few, many = (counts("-e", "L1-dcache-stores", workload("store"), n) for n in (1000, 3000))
    assert many["L1-dcache-stores"] - few["L1-dcache-stores"] == 2000


def test_it_agrees_with_a_counter():
    steps = x86.boot("spr", {str(n): f"pmustat stat --json -e instructions:u loop {n}"
                             for n in (10000000, 20000000)})
    few, many = (json_lines(step.ok().stderr)[0]["count"] for step in steps.values())
    ours = [counts("-e", "instructions", LOOP, n)["instructions"] for n in steps]
    assert ours[1] - ours[0] == pytest.approx(many - few, abs=1000)
    assert ours[1] == pytest.approx(many, rel=0.002)


def test_work_before_a_thread_a_fork_and_an_exec_is_counted_once():
    few, many = (counts("-e", "instructions", STAGES, n, 1000, "relay")["instructions"]
                 for n in (1000000, 2000000))
    # Joining a thread takes a few more instructions if it has not yet ended.
    assert many - few == pytest.approx(5 * 2000000, abs=500)


def test_the_folder_and_the_environment_change_nothing(tmp_path):
    events = ("-e", "instructions,branches,L1-dcache-loads,L1-dcache-load-misses,cache-misses")
    crowded = {f"VARIABLE{number}": "x" * number for number in range(300)}
    assert counts(*events, LOOP, 1000, env={}, cwd="/") == counts(
        *events, LOOP, 1000, env=os.environ | crowded, cwd=tmp_path)


def test_the_program_sees_its_own_environment_and_name():
    environment = {"PATH": "/usr/bin:/bin", "LD_PRELOAD": "libm.so.6", "EMPTY": ""}
    for command in ["env"], ["env", "-u", "LD_PRELOAD", "env"], ["env", "sh", "-c", "echo $0"]:
        assert pmustat("--simulate", *command, env=environment).stdout == subprocess.check_output(
            command, env=environment, text=True)


def test_cache_misses_agree_with_cachegrind(tmp_path):
    (tmp_path / "input").write_text("".join(f"{n * n % 99991} " for n in range(20000)))
    command = ["xz", "-k", "-f", "-6", tmp_path / "input"]
    subprocess.run(["valgrind", "-q", "--tool=cachegrind", "--cache-sim=yes", *CACHE,
                    f"--cachegrind-out-file={tmp_path}/out", *command], check=True)
    text = (tmp_path / "out").read_text()
    theirs = dict(zip(*(re.search(f"^{key}: (.*)", text, re.M)[1].split()
                        for key in ("events", "summary"))))
    names = {"Ir": "instructions", "Dr": "L1-dcache-loads", "D1mr": "L1-dcache-load-misses",
             "D1mw": "L1-dcache-store-misses", "DLmw": "LLC-store-misses"}
    ours = counts("-e", ",".join(names.values()) + ",cache-misses", *command)
    assert {key: ours[name] for key, name in names.items()} == pytest.approx(
        {key: int(theirs[key]) for key in names}, rel=0.02)
    assert ours["cache-misses"] == pytest.approx(
        sum(int(theirs[key]) for key in ("ILmr", "DLmr", "DLmw")), rel=0.02)


def test_metrics_work_and_nothing_else_is_invented():
    rows = stat("--simulate", "-e", "cycles,task-clock,page-faults,duration_time,instructions:k",
                "-M", "ipc,share=branches/instructions,mixed=instructions/page\\-faults", LOOP,
                10000000)
    metrics = {row["metric"]: row for row in rows if "metric" in row}
    assert metrics.pop("share")["status"] == "simulated"
    assert {row["status"] for row in [*rows[:5], *metrics.values()]} == {"unsupported"}
    assert "seconds" not in pmustat("--simulate", "true").stderr


def test_it_needs_no_perf_event_open():
    done = subprocess.run([workload("sandbox"), PMUSTAT, "--simulate", "--json", LOOP, "1000"],
                          capture_output=True, text=True, check=True)
    assert json_lines(done.stderr)[0]["count"] == counts(LOOP, 1000)["instructions"]


def test_the_exit_status_is_the_commands():
    assert counts("sh", "-c", "exit 7", status=7)["instructions"] > 0
    assert counts("sh", "-c", "kill -TERM $$", status=143)["instructions"] > 0


def test_a_killed_process_is_an_error():
    assert "did not finish" in refusal("sh", "-c", "sleep 60 & kill -KILL $!; wait")


def test_a_process_that_outlives_the_command_is_an_error_unless_it_is_awaited():
    script = f"(sleep 1; {LOOP} 1000000) >/dev/null 2>&1 &"
    assert "--wait-children" in refusal("sh", "-c", f"{script[:-1]}</dev/null &")
    assert counts("--wait-children", "sh", "-c", script)["instructions"] > 2000000


def test_a_set_id_program_is_an_error(tmp_path):
    program = shutil.copy("/bin/true", tmp_path)
    os.chmod(program, 0o4755)
    assert "set-ID" in refusal("sh", "-c", f"{program}; true")
    assert "set-ID" in refusal(program)


def compiled(folder, body):
    source = ("#include <signal.h>\n#include <unistd.h>\n"
              "void fail(int s) { _exit(2); } void go_on(int s) { _exit(0); }"
              f"int main(void) {{ {body}; }}")
    subprocess.run(["gcc", "-xc", "-", "-o", folder / "program"], input=source, text=True,
                   check=True)
    return folder / "program"


@pytest.mark.parametrize("body, message", [
    (WIDE, "AVX-512"), (f"signal(SIGILL, fail); {WIDE}", "AVX-512"),
    ("return syscall(1000) < 0", "system call 1000")])
def test_failing_for_what_is_not_simulated_is_an_error(tmp_path, body, message):
    assert message in pmustat("--simulate", "sh", "-c", f"{compiled(tmp_path, body)}; true",
                              status=125).stderr


@pytest.mark.parametrize("body", [f"signal(SIGILL, go_on); {WIDE}", "syscall(1000)"])
def test_a_program_may_do_without_what_is_not_simulated(tmp_path, body):
    assert counts("sh", "-c", f"{compiled(tmp_path, body)} 2>/dev/null")


def test_what_cannot_run_fails_as_it_does_natively(tmp_path):
    (tmp_path / "text").write_text("touch ran\n")
    (tmp_path / "text").chmod(0o755)
    assert "#!" in refusal("./text", cwd=tmp_path, status=126)
    assert "cannot run" in refusal("no-such-program", status=127)
    assert os.listdir(tmp_path) == ["text"]


def test_a_missing_simulator_has_a_remedy():
    environment = os.environ | {"PMUSTAT_SIMULATOR": "/nonexistent"}
    assert "install the package" in refusal("true", env=environment)


def test_a_missing_temporary_directory_is_named():
    message = refusal("true", env=os.environ | {"TMPDIR": "/nonexistent"})
    assert "/nonexistent" in message and "set TMPDIR" in message and "valgrind" not in message


def test_top_down_cannot_be_simulated():
    assert "no pipeline" in pmustat("--simulate", "--topdown", "true", status=125).stderr


@pytest.mark.parametrize("target", [["-a", "true"], ["-p", "1"], ["-I", "10", "true"]])
def test_only_a_whole_command_is_simulated(target):
    assert "whole" in pmustat("--simulate", *target, status=125).stderr
