"""Scratch cgroups, the two ways of counting them, and a meter that a test reads by hand."""

import contextlib
import subprocess

import pytest

from tests.cgroup.tools import Method, Reader
from tests.support import cgroups
from tests.support.product import BUILD, TOP


@pytest.fixture(autouse=True)
def needs_cgroups():
    if cgroups.unavailable():
        pytest.skip(cgroups.unavailable())


@pytest.fixture
def top():
    with cgroups.scratch() as cgroup:
        yield cgroup


@pytest.fixture
def home():
    """Somewhere for a workload to be while it is not being counted."""
    with cgroups.scratch() as cgroup:
        yield cgroup


@pytest.fixture
def bpf():
    return Method("bpf")


@pytest.fixture
def fallback():
    """Without CAP_SYS_ADMIN it cannot mount tracefs for itself."""
    tracefs = 'mountpoint -q $0 || mount -t tracefs tracefs $0; exec "$@"'
    return Method("perf", "unshare", "--mount", "sh", "-c", tracefs, "/sys/kernel/tracing",
                  "setpriv", "--bounding-set=-bpf,-sys_admin")


@pytest.fixture(params=["bpf", "fallback"])
def method(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def reader_program(tmp_path_factory):
    program = tmp_path_factory.mktemp("reader") / "reader"
    subprocess.run(["gcc", f"-I{TOP}/include", TOP / "tests/cgroup/reader.c",
                    BUILD / "lib/libpmustat.a", "-o", program], check=True)
    return program


@pytest.fixture
def background():
    """Start processes that are killed when the test ends."""
    with contextlib.ExitStack() as stack:
        def start(command, **options):
            process = stack.enter_context(subprocess.Popen([*map(str, command)], **options))
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def meter(reader_program, background):
    def start(method, events, *tops, rows=0):
        return Reader(background([*method.prefix, reader_program, events, rows, *tops],
                                 stdin=subprocess.PIPE, stdout=subprocess.PIPE))

    return start
