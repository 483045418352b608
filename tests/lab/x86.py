"""x86 guests in which Linux's own Intel and AMD drivers run on a model of the PMU.

By hand, after `./dev build`: /usr/bin/python3 -m tests.lab.x86 MODEL [OPTIONS] < SCRIPT
"""

import argparse
import copy
import functools
import sys
from collections.abc import Mapping
from pathlib import Path

from tests.lab import builds, debian
from tests.lab.cache import cached, run
from tests.lab.guest import EXACT_COUNTS, Guest, Step
from tests.support.product import BUILD, PMUSTAT, TOP

MODELS = ("skx", "icx", "spr", "spr-vm", "adl", "adl-big", "zen3", "zen4")
# Self-tests, hardening and patching of the kernel's code take a third of a boot.
SKIPPED_AT_BOOT = ("jent_mod_init", "ftrace_check_for_weak_functions", "trace_eval_init",
                   "load_system_certificate_list", "slab_sysfs_init", "param_sysfs_builtin_init",
                   "init_ima", "init_evm")
QUICK_BOOT = ("mitigations=off cryptomgr.notests noreplace-smp rodata=off init_on_alloc=0 audit=0 "
              f"lsm=capability initcall_blacklist={','.join(SKIPPED_AT_BOOT)}")
# The guest takes its random numbers from its clocks, so with these nothing comes from the host.
REPEATABLE = ("-rtc", "base=2025-01-01,clock=vm", "-seed", 1)
# Until the kernel has settled on its clock, timers may fire only at ticks.
SETUP = """
    ip link set lo up; mount -t tracefs tracefs /sys/kernel/tracing
    while grep -q early /sys/devices/system/clocksource/*/current_clocksource; do sleep 0.3; done
"""


def tables() -> Path:
    """An index of Linux 6.12's x86 tables."""
    source = builds.linux_source() / "tools/perf/pmu-events/arch/x86"
    return cached("x86-tables", [str(source), *sorted(TOP.glob("lib/tables/*.[ch]"))],
                  lambda root: run(PMUSTAT, "tables", "import", source, "-o",
                                   root / "tables.index")) / "tables.index"


@functools.cache
def _standard_guest() -> Guest:
    perf = cached("perf-stripped", [str(builds.perf())],
                  lambda root: run("strip", "-o", root / "perf", builds.perf())) / "perf"
    files = Guest("amd64").add_product().add_program(perf).add_file("/tables.index", tables())
    for name in "family", "loop":
        files.add_file(f"/usr/bin/{name}", BUILD / f"tests/{name}-strides")
    # Only importing tables loads these, and they would double the size of the guest.
    files.files = {path: content for path, content in files.files.items()
                   if not path.startswith(("/lib/libarchive", "/lib/libxml", "/lib/libicu"))}
    return files


def _kernel(series: str) -> Path:
    """Debian's kernel, unpacked here because the guest takes a second to do it."""
    image = debian.kernel("amd64", series)
    script = builds.linux_source() / "scripts/extract-vmlinux"
    return cached("vmlinux", [str(image)],
                  lambda root: run("sh", "-c", 'sh "$0" "$1" > vmlinux', script, image,
                                   cwd=root)) / "vmlinux"


def guest() -> Guest:
    """A guest with the product, the workloads, perf 6.12 and the tables, to add more to."""
    return copy.deepcopy(_standard_guest())


def boot(model: str, steps: Mapping[str, str], *, files: Guest | None = None, smp: object = None,
         series: str = "6.12", scale: int = 1, append: str = "") -> dict[str, Step]:
    """Run STEPS as Guest.boot() does, on one of MODELS.

    FILES is guest() unless given. SMP is QEMU's -smp: one CPU, or on adl a big one and a small one.
    SCALE multiplies every count. `insmod /lib/modules/NAME.ko` loads rapl or intel-uncore.
    """
    files = copy.deepcopy(files or guest())
    for module in debian.x86_pmu_modules(series):
        files.add_file(f"/lib/modules/{module.name}", module)
    done = files.boot(
        {"set up": SETUP, **steps}, kernel=_kernel(series),
        qemu=builds.patched_qemu("x86_64"), append=f"{QUICK_BOOT} {append}",
        options=["-L", "/usr/share/qemu", "-L", "/usr/share/seabios", "-nodefaults", "-m", 1024,
                 *EXACT_COUNTS, *REPEATABLE, "-smp", smp or (2 if model == "adl" else 1),
                 "-cpu", f"Nehalem,+rdtscp,+arat,x-pmu={model},x-pmu-scale={scale}"])
    done.pop("set up").ok()
    return done


def main() -> int:
    parser = argparse.ArgumentParser(description="Run a script from standard input in a guest.")
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("--smp", help="as for QEMU, such as 4,sockets=2")
    parser.add_argument("--series", choices=("6.1", "6.12"), default="6.12")
    parser.add_argument("--scale", type=int, default=1, help="multiply every count")
    parser.add_argument("--append", default="", help="more for the kernel's command line")
    parser.add_argument("--add", type=Path, action="append", default=[], metavar="PROGRAM")
    options = vars(parser.parse_args())
    run("ninja", "-C", BUILD, "all", "test-programs")
    files = guest()
    for program in options.pop("add"):
        files.add_program(program)
    step = boot(steps={"script": f"set +e; exec 2>&1\n{sys.stdin.read()}"}, files=files,
                **options)["script"]
    print(step.stdout, end="")
    return step.status


if __name__ == "__main__":
    sys.exit(main())
