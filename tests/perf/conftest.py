"""The link named perf, in front of a perf 6.12 that notes each call that reaches it."""

import os
import shlex
import subprocess

import pytest

from tests.lab import builds
from tests.support import cgroups
from tests.support.product import PMUSTAT


class Link:
    def __init__(self, folder):
        self.path = folder / "link/perf"
        self.log = folder / "reached"
        behind = folder / "behind/perf"
        for program in self.path, behind:
            program.parent.mkdir()
        self.path.symlink_to(PMUSTAT)
        behind.write_text(f'#!/bin/sh\necho "$*" >> {shlex.quote(str(self.log))}\n'
                          f'exec {shlex.quote(str(builds.perf()))} "$@"\n')
        behind.chmod(0o755)
        self.log.touch()
        self.env = os.environ | {"PATH": f"{self.path.parent}:{behind.parent}:/usr/bin:/bin",
                                 "LC_ALL": "C"}
        self.real_env = self.env | {"PATH": f"{builds.perf().parent}:/usr/bin:/bin"}

    def run(self, *arguments, real=False, status=0, env=None, **options):
        """Run `perf`: the link, or with REAL perf itself. STATUS is checked unless it is None."""
        # perf would mount tracefs for the whole machine.
        program = ["/usr/bin/unshare", "--mount", "perf"] if real else ["perf"]
        done = subprocess.run([*program, *map(str, arguments)], capture_output=True, text=True,
                              env=(self.real_env if real else self.env) | (env or {}),
                              timeout=120, **options)
        assert status is None or done.returncode == status, (done.returncode, done.stderr)
        return done

    def reached(self):
        return self.log.read_text().splitlines()


@pytest.fixture
def link(tmp_path):
    if os.geteuid():
        pytest.skip("counting the whole machine needs root")
    return Link(tmp_path)


@pytest.fixture
def two_cgroups():
    if cgroups.unavailable():
        pytest.skip(cgroups.unavailable())
    with cgroups.scratch() as top:
        yield (top / "a").make(), (top / "b").make()
