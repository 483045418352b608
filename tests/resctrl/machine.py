"""An x86 guest whose kernel has the real resctrl file system over made-up hardware."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from tests.lab import builds
from tests.lab.cache import JOBS, cached, run
from tests.lab.guest import Guest, Step

HERE = Path(__file__).parent
PATCH, CONFIG = HERE / "fake-rdt.patch", HERE / "kernel.config"


def kernel() -> Path:
    source = builds.linux_source()

    def build(root: Path) -> None:
        with tempfile.TemporaryDirectory(dir=root) as scratch:
            # patch(1) replaces the files that it changes, and the build only adds others.
            tree = Path(scratch, "linux")
            run("cp", "-al", source, tree)
            run("patch", "-p1", "-i", PATCH, cwd=tree)
            run("make", "-C", tree, "O=../objects", f"KCONFIG_ALLCONFIG={CONFIG}", "allnoconfig")
            run("nice", "make", "-C", tree, "O=../objects", JOBS, "bzImage")
            shutil.copy(Path(scratch, "objects/arch/x86/boot/bzImage"), root)

    return cached("resctrl-kernel", [source.name, PATCH, CONFIG], build) / "bzImage"


def one_thread(command: list[str]) -> list[str]:
    """resctrl calls across CPUs all the time, and each call would wait for the host's scheduler."""
    return ["tcg,thread=single" if word == "tcg" else word for word in command]


def boot(steps: Mapping[str, str], *programs: Path, sockets: int, ids: int,
         options: Sequence[object] = ()) -> dict[str, Step]:
    """Run each script after guest.sh, on a machine with one CPU and one L3 in each socket."""
    guest = Guest("amd64").add_product().add_file("/guest.sh", HERE / "guest.sh")
    for program in (Path("/usr/bin/strace"), Path("/usr/bin/flock"), *programs):
        guest.add_program(program)
    # On a busy host, the kernel's test of its timer interrupt can time out.
    return guest.boot({name: f". /guest.sh\n{script}" for name, script in steps.items()},
                      kernel=kernel(), append=f"fake_rdt.rmids={ids} no_timer_check",
                      options=["-smp", f"{sockets},sockets={sockets}", *options],
                      adjust=one_thread)
