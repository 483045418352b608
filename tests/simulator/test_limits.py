"""What runs natively runs on the simulator too, or the error names the limit."""

import resource
import signal
import subprocess

import pytest

from tests.simulator import support
from tests.simulator.support import counts, refusal
from tests.support.product import pmustat


@pytest.fixture(scope="module")
def demanding(tmp_path_factory):
    return support.demanding(tmp_path_factory.mktemp("limits"))


def stack_limit(mib):
    def apply():
        resource.setrlimit(resource.RLIMIT_STACK, (mib << 20, resource.RLIM_INFINITY))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    return {"preexec_fn": apply}


def assert_runs_as_natively(*command, **options):
    native = subprocess.check_output(command, text=True, **options)
    assert native and pmustat("--simulate", *command, **options).stdout == native


@pytest.mark.parametrize("need", [
    "stack 40", "raise 100", "threads 1024", "mappings 20000", "exec /proc/self/exe",
    "exec /proc/thread-self/exe", "exec by-pid"])
def test_a_demanding_program_runs(demanding, need):
    assert_runs_as_natively(demanding, *need.split(), **stack_limit(64))


def test_a_stack_limit_outlasts_an_exec(demanding):
    script = f"ulimit -Ss 65536; sh -c 'ulimit -s'; {demanding} stack 40"
    assert_runs_as_natively("sh", "-c", script, **stack_limit(8))


def test_a_scripts_own_program_is_its_interpreter(tmp_path):
    script = tmp_path / "script"
    script.write_text("#!/usr/bin/python3\nimport os\n"
                      "print(os.readlink('/proc/self/exe'), flush=True)\n"
                      "os.execv('/proc/self/exe', ['python3', '--version'])\n")
    script.chmod(0o755)
    assert_runs_as_natively(script)


def test_a_stack_overflows_as_it_does_natively(demanding):
    command = demanding, "stack", "9"
    assert subprocess.run(command, check=False, **stack_limit(8)).returncode == -signal.SIGSEGV
    pmustat("--simulate", *command, status=128 + signal.SIGSEGV, **stack_limit(8))


def test_the_stack_limit_changes_no_count(demanding):
    command = "-e", "instructions,L1-dcache-load-misses,cache-misses", demanding, "stack", 1
    assert counts(*command, **stack_limit(2)) == counts(*command, **stack_limit(8192))


@pytest.mark.parametrize("need, message", [
    ("stack 5000", "4 GiB of stack; give it"), ("threads 1025", "1024 threads at once; run it"),
    ("mappings 40000", "more memory mappings")])
def test_passing_a_limit_is_an_error(demanding, need, message):
    assert message in refusal(demanding, *need.split(), **stack_limit(8192))
