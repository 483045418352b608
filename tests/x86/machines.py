"""The suite's guests. Each boots once, for the steps of every test module that was collected."""

import functools
from pathlib import Path

from tests.lab import x86
from tests.lab.self_count import self_count
from tests.markers.guest import marked
from tests.support.product import BUILD

MACHINES = {
    **{model: {"model": model} for model in x86.MODELS},
    "adl isolated": {"model": "adl", "append": "isolcpus=1"},
    "skx without clock or pressure": {"model": "skx", "append": "tsc=unstable psi=0"},
    "two spr": {"model": "spr", "smp": 2},
    "two spr on 6.1": {"model": "spr", "smp": 2, "series": "6.1"},
}

# Steps that change the machine until the end of their script.
# The CPUs share a clock, so whatever runs on one is time without counts on the other.
ONE_CPU = "echo 0 >/sys/devices/system/cpu/cpu1/online"
QUICK_TICKS = "for file in /sys/devices/cpu*/perf_event_mux_interval_ms; do echo 1 >$file; done"
NO_BPF = "mv /lib/libbpf.so.1 /"
CONTROLLER = "echo +pids >/sys/fs/cgroup/cgroup.subtree_control"

SETTINGS = """/proc/sys/kernel/perf_event_paranoid /proc/sys/kernel/sched_schedstats
    /proc/sys/kernel/sched_rr_timeslice_ms /sys/devices/cpu*/perf_event_mux_interval_ms
    /sys/devices/system/cpu/cpu[1-9]/online""".split()
SAVE = f"""
    for file in {' '.join(SETTINGS)}; do
        [ ! -e $file ] || echo "echo $(cat $file) >$file"
    done >/settings
    echo "taskset -p $(taskset -p 1 | cut -d: -f2) 1" >>/settings
"""
# The kernel frees a BPF program's counters some time after its owner has gone.
# Sleeping costs the host nothing.
RESTORE = """
    kill -9 -1 || true
    . /settings
    [ ! -e /libbpf.so.1 ] || mv /libbpf.so.1 /lib
    rm -rf /tmp/*
    sleep 1
    find /sys/fs/cgroup -mindepth 1 -depth -type d -exec rmdir {} +
"""

_scripts = {machine: [] for machine in MACHINES}


class Script:
    """Steps for one of MACHINES, made on import. script[NAME] is how that step went.

    A script finds the machine as it booted, except that cgroup controllers stay enabled.
    """

    def __init__(self, machine, steps):
        self.machine, self.steps, self.number = machine, steps, len(_scripts[machine])
        _scripts[machine].append(self)

    def __getitem__(self, name):
        done = _boot(self.machine)
        if isinstance(done, str):
            raise RuntimeError(done)
        done[f"{self.number} ready"].ok()
        return done[f"{self.number}: {name}"]


@functools.cache
def _guest():
    guest = x86.guest()
    for program in (Path("/usr/bin/chrt"), BUILD / "pmustat-top", self_count("amd64"),
                    marked("amd64")):
        guest.add_program(program)
    return guest


@functools.cache
def _boot(machine):
    """A failure is kept too, so that a guest which hangs is not booted again for each test."""
    steps = {}
    for script in _scripts[machine]:
        steps[f"{script.number} ready"] = RESTORE if steps else SAVE
        own = script.steps() if callable(script.steps) else script.steps
        steps |= {f"{script.number}: {name}": text for name, text in own.items()}
    try:
        return x86.boot(steps=steps, files=_guest(), **MACHINES[machine])
    except RuntimeError as failure:
        return str(failure)
