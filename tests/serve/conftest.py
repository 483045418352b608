"""Cgroups to count, a workload for them, and Debian's Prometheus."""

import subprocess

import pytest

from tests.serve import prometheus
from tests.support import cgroups
from tests.support.fixtures import top  # noqa: F401
from tests.support.product import workload


@pytest.fixture
def fault(top):  # noqa: F811
    """fault(cgroup, N) takes exactly N page faults there, and none elsewhere below top."""
    with cgroups.scratch() as home:
        yield lambda cgroup, count: subprocess.run(
            [workload("visit"), str(count), cgroup.directory / "cgroup.procs",
             home.directory / "cgroup.procs"], check=True)


@pytest.fixture
def promtool():
    def run(*arguments, **options):
        done = subprocess.run([prometheus.programs() / "promtool", *arguments], text=True,
                              capture_output=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr

    return run
