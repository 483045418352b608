"""Cgroups that a test or benchmark makes for itself, under a name that nobody else uses."""

import contextlib
import errno
import functools
import os
import time
import uuid
from collections.abc import Iterator
from pathlib import Path


@functools.cache
def mount() -> Path:
    """Where cgroup2 is mounted."""
    for line in Path("/proc/self/mounts").read_text().splitlines():
        _, point, kind, *_ = line.split()
        if kind == "cgroup2":
            return Path(point)
    raise FileNotFoundError("cgroup2 is not mounted")


def unavailable() -> str | None:
    """Why this process cannot make and count cgroups, if it cannot."""
    if os.geteuid() != 0:
        return "making and counting cgroups needs root"
    try:
        return None if os.access(mount(), os.W_OK) else "cgroup2 is mounted read-only"
    except FileNotFoundError as error:
        return str(error)


class Cgroup:
    """One cgroup. `top / "a/b"` names another, which need not exist yet."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.name = f"/{directory.relative_to(mount())}"  # as in /proc/PID/cgroup

    def __truediv__(self, below: str) -> "Cgroup":
        return Cgroup(self.directory / below)

    def __str__(self) -> str:
        return self.name

    def make(self) -> "Cgroup":
        self.directory.mkdir(parents=True)
        return self

    def join(self) -> None:
        """Move the calling process here; meant as a preexec_fn."""
        (self.directory / "cgroup.procs").write_text("0")

    def command(self, *arguments: object) -> list[str]:
        """A command line that runs ARGUMENTS in this cgroup."""
        return ["sh", "-c", 'echo 0 >"$0/cgroup.procs" && exec "$@"', str(self.directory),
                *map(str, arguments)]

    def cpu_ns(self) -> int:
        """The CPU time of its subtree, by the kernel's own account."""
        return int((self.directory / "cpu.stat").read_text().split()[1]) * 1000

    def remove(self) -> None:
        """Remove it and all below it, waiting for processes that are on their way out."""
        deadline = time.monotonic() + 60
        for directory, _, _ in os.walk(self.directory, topdown=False):
            while True:
                try:
                    os.rmdir(directory)
                    break
                except OSError as error:
                    if error.errno != errno.EBUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(0.005)


@contextlib.contextmanager
def scratch() -> Iterator[Cgroup]:
    """A new cgroup below the root. Afterwards whatever runs in it is killed, and it is removed."""
    top = Cgroup(mount() / f"pmustat-test-{uuid.uuid4().hex[:12]}").make()
    try:
        yield top
    finally:
        with contextlib.suppress(FileNotFoundError):
            (top.directory / "cgroup.kill").write_text("1")
        top.remove()
