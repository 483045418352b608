"""On a bare Debian 12, the README's two commands are all the set-up that an ordinary user needs."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import source
from tests.support.access import needs_root

pytestmark = needs_root


@pytest.fixture(scope="module")
def newcomer(tmp_path_factory):
    """Runs a command as a user who has sudo, a clone, and nothing else."""
    root = tmp_path_factory.mktemp("fresh") / "root"
    subprocess.run(["mmdebstrap", "--quiet", "--variant=minbase", "--include=sudo", "bookworm",
                    root], check=True)
    (root / "etc/sudoers.d/newcomer").write_text("newcomer ALL=(ALL) NOPASSWD: ALL\n")
    shutil.copy("/etc/hosts", root / "etc")
    no_services = root / "usr/sbin/policy-rc.d"
    no_services.write_text("#!/bin/sh\nexit 101\n")
    no_services.chmod(0o755)
    subprocess.run(["chroot", root, "useradd", "--create-home", "newcomer"], check=True)
    source.clone(root / "home/newcomer/pmustat")
    subprocess.run(["chroot", root, "chown", "-R", "newcomer:", "/home/newcomer"], check=True)

    def run(command):
        done = subprocess.run(["unshare", "--mount", "--pid", "--kill-child",
                               Path(__file__).with_name("enter.sh"), root, command], text=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT)
        if done.returncode != 0:
            pytest.fail(done.stdout[-20000:], pytrace=False)
        return done.stdout

    yield run
    shutil.rmtree(root)


def test_first_command_counts(newcomer):
    output = newcomer("./dev run -- sha256sum README.md")
    assert re.search(r"^[0-9a-f]{64}  README.md$", output, re.M)
    assert re.search(r"[1-9][\d,]* +page-faults", output)


def test_second_command_passes(newcomer):
    assert re.fullmatch(r"[1-9]\d* passed, 0 failed, \d+ skipped",
                        newcomer("./dev test").splitlines()[-1])
