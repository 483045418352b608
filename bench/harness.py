"""What the benchmarks share: measuring a command, pairing it with a rival, and the figures."""

import ctypes
import functools
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from tests.lab.cache import run
from tests.support.product import BUILD, TOP

Result = TypeVar("Result")
CLONE_NEWNS = 0x20000
# After a second with no events on tasks, the kernel turns its hooks for them off.
COLD_S = 1.2
# A tracepoint that has just lost its last hook takes a new one only after a wait for RCU.
WARM_S = 0.15
PAPI = TOP / "bench/papi_software.c", "-lpapi"

ROW = "  {:<50} {:>13}  {:<20} {:>13} {:>8}  {}"
HEADING = ROW.format("", "pmustat", "rival", "", "ratio", "target")


@dataclass(frozen=True)
class Figure:
    """A cost, so less is better; the ratio is the rival's over ours. Give at most one target."""

    name: str
    ours: float
    unit: str
    rival: str = ""
    theirs: float | None = None
    times_less: float | None = None  # theirs / ours is at least this
    within: float | None = None  # ours / theirs is at most this
    at_most: float | None = None  # ours is at most this

    def ratio(self) -> float:
        assert self.theirs is not None
        return self.theirs / self.ours if self.ours else float("inf")

    def _target(self) -> tuple[str, bool | None]:
        if self.times_less is not None:
            return f"{self.times_less:g}x less", self.ratio() >= self.times_less
        if self.within is not None:
            return f"within {self.within:g}x", self.ratio() * self.within >= 1
        if self.at_most is not None:
            return f"at most {self.at_most:,g}", self.ours <= self.at_most
        return "", None

    def met(self) -> bool | None:
        """Whether the target is met, if there is one."""
        return self._target()[1]

    def _amount(self, value: float) -> str:
        digits = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        return f"{digits} {self.unit}".rstrip()

    def __str__(self) -> str:
        target, met = self._target()
        verdict = {True: ": met", False: ": MISSED", None: ""}[met]
        theirs = ("", "") if self.theirs is None else (self._amount(self.theirs),
                                                       f"{self.ratio():.2f}x")
        return ROW.format(self.name, self._amount(self.ours), self.rival, *theirs,
                          target + verdict).rstrip()


@dataclass(frozen=True)
class Usage:
    """What a command cost, with the children that it waited for."""

    wall_ms: float
    cpu_ms: float
    peak_mb: float


def compile_c(name: str, *arguments: object, library: bool = False) -> Path:
    """Compile bench/NAME.c with these further arguments; LIBRARY links libpmustat statically."""
    program = BUILD / "bench" / name
    program.parent.mkdir(parents=True, exist_ok=True)
    archives = [BUILD / "lib/libpmustat.a"] if library else []
    run("gcc", "-O2", "-D_GNU_SOURCE", "-pthread", f"-I{TOP}/include", f"-I{TOP}",
        TOP / "bench" / f"{name}.c", "-o", program, *archives, *arguments)
    return program


def installed(program: Path, name: str) -> Path:
    """A copy, like the rivals. A file that a linker has just written starts 3% more slowly."""
    copy = BUILD / "bench" / name / program.name
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.unlink(missing_ok=True)
    return Path(shutil.copy(program, copy))


@functools.cache
def mount_tracefs_privately() -> None:
    """Give this process and its children a tracefs, or perf would mount one for the machine."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS) != 0:
        raise OSError(ctypes.get_errno(), "tracepoints need root")
    run("mount", "--make-rprivate", "/")
    if not os.path.ismount("/sys/kernel/tracing"):
        run("mount", "-t", "tracefs", "tracefs", "/sys/kernel/tracing")


@functools.cache
def _launcher() -> Path:
    return compile_c("measure", "-static")


def measure(command: Sequence[object], **options: Any) -> Usage:
    """Run a command, which must succeed, with its output in a file. OPTIONS go to subprocess."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        done = subprocess.run([_launcher(), *map(str, command)], stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=output, **options)
        if done.returncode != 0:
            output.seek(0)
            raise RuntimeError(f"{str(command)[:500]} failed:\n{output.read()[-2000:]}")
    wall_ns, cpu_us, peak_kib = map(int, done.stdout.split())
    return Usage(wall_ns / 1e6, cpu_us / 1e3, peak_kib * 1024 / 1e6)


def interleave(trials: Sequence[Callable[[], Result]], runs: int, warm_up: int = 1,
               pause_s: float = 0) -> list[list[Result]]:
    """Each trial's results. They take turns, in rotating order, so that drift hits all alike."""
    results: list[list[Result]] = [[] for _ in trials]
    for turn in range(warm_up + runs):
        for offset in range(len(trials)):
            index = (turn + offset) % len(trials)
            if pause_s:
                time.sleep(pause_s)
            results[index].append(trials[index]())
    return [each[warm_up:] for each in results]


def paired(*trials: Callable[[], float], runs: int = 15, warm_up: int = 1) -> list[float]:
    """The median result of each trial, run interleaved."""
    return [statistics.median(results) for results in interleave(trials, runs, warm_up)]


def paired_commands(*commands: Sequence[object], runs: int = 15, warm_up: int = 1,
                    pause_s: float = 0, **options: Any) -> list[Usage]:
    """The median usage of each command, run interleaved."""
    trials = [functools.partial(measure, command, **options) for command in commands]
    return [Usage(statistics.median(usage.wall_ms for usage in usages),
                  statistics.median(usage.cpu_ms for usage in usages),
                  statistics.median(usage.peak_mb for usage in usages))
            for usages in interleave(trials, runs, warm_up, pause_s)]
