"""One small x86 kernel with Linux's own resctrl and ARC perf drivers, over models of the hardware.

The head of each file that the patches add says how to drive its model.
"""

import shutil
import tempfile
from pathlib import Path

from tests.lab import builds
from tests.lab.cache import JOBS, cached, run
from tests.support.product import TOP

HERE = Path(__file__).parent
PATCHES = [HERE / "fake-rdt.patch", HERE / "fake-arc.patch"]
CONFIG = HERE / "kernel.config"
ARC_MODEL = [TOP / "tests/models" / name
             for name in ("arc_model.c", "arc_model.h", "machine.c", "machine.h")]
# On a busy host, the kernel's test of its timer interrupt can time out.
APPEND = "no_timer_check"


def image() -> Path:
    source = builds.linux_source()

    def build(root: Path) -> None:
        with tempfile.TemporaryDirectory(dir=root) as scratch:
            # patch(1) replaces the files that it changes, and the build only adds others.
            tree = Path(scratch, "linux")
            run("cp", "-al", source, tree)
            for patch in PATCHES:
                run("patch", "-p1", "-i", patch, cwd=tree)
            run("install", "-D", "-t", tree / "arch/x86/fake_arc/tests/models", *ARC_MODEL)
            run("make", "-C", tree, "O=../objects", f"KCONFIG_ALLCONFIG={CONFIG}", "allnoconfig")
            run("nice", "make", "-C", tree, "O=../objects", JOBS, "bzImage")
            shutil.copy(Path(scratch, "objects/arch/x86/boot/bzImage"), root)

    return cached("model-kernel", [source.name, *PATCHES, *ARC_MODEL, CONFIG], build) / "bzImage"
