"""A busybox Linux guest under QEMU that runs many named steps in one boot."""

import base64
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.lab import cross, debian
from tests.lab.cache import run
from tests.support.product import TOP

# With this and one CPU, an Arm guest counts instructions exactly, and a cycle is an instruction.
EXACT_COUNTS = ("-icount", "shift=0,sleep=off")

MACHINES = {
    "arm64": ("qemu-system-aarch64", "-M virt -cpu cortex-a57 -m 512", "ttyAMA0"),
    "ppc64el": ("qemu-system-ppc64", "-M powernv9 -m 2G", "hvc0"),
    "amd64": ("qemu-system-x86_64", "-cpu Nehalem -m 512", "ttyS0"),
}
# Only a hung guest should ever reach this, however busy the host is.
TIMEOUT_S = 900


@dataclass(frozen=True)
class Step:
    status: int
    stdout: str
    stderr: str

    def ok(self) -> "Step":
        """This step, which must have succeeded."""
        assert self.status == 0, self
        return self


class Guest:
    """Files for a guest's root. Programs go on its PATH; `su nobody -c ...` drops privilege."""

    def __init__(self, arch: str) -> None:
        self.arch = arch
        self.files: dict[str, Path | str] = {
            "/init": Path(__file__).with_name("guest-init.sh"),
            "/bin/busybox": debian.unpacked(arch, "busybox-static") / "bin/busybox",
            "/etc/passwd": "root::0:0::/:/bin/sh\nnobody::65534:65534::/tmp:/bin/sh\n",
            "/etc/group": "root::0:\nnogroup::65534:\n",
        }

    def add_file(self, path: str, content: Path | str) -> "Guest":
        """Put a copy of a host file, or this text, at PATH."""
        self.files[path] = content
        return self

    def add_program(self, program: Path, root: Path | None = None) -> "Guest":
        """Add a program and its libraries, taken from ROOT or else from the cross sysroot."""
        self.files.update(cross.libraries(self.arch, program, root or cross.sysroot(self.arch)))
        return self.add_file(f"/usr/bin/{program.name}", program)

    def add_product(self) -> "Guest":
        """Build and add pmustat, its compare and serve, and every program in tests/workloads."""
        build = cross.build(self.arch)
        workloads = [build / "tests" / source.stem for source in TOP.glob("tests/workloads/*.c")]
        product = [build / f"pmustat{verb}" for verb in ("", "-compare", "-serve")]
        for program in [*filter(Path.exists, product), *workloads]:
            self.add_program(program)
        return self

    def add_perf(self) -> "Guest":
        """Add Debian's perf."""
        root = debian.unpacked(self.arch, "linux-perf", dependencies=True)
        return self.add_program(root / "usr/bin/perf", root)

    def boot(self, steps: Mapping[str, str], *, kernel: Path | None = None, qemu: Path | str = "",
             options: Sequence[object] = (), append: str = "",
             adjust: Callable[[list[str]], Sequence[object]] = list) -> dict[str, Step]:
        """Run each script with `sh -e`, in order, as root in /tmp, and return how each went.

        KERNEL is Debian's 6.12 unless given. OPTIONS go to QEMU and override the defaults, as in
        ["-cpu", "max", "-smp", 2]. APPEND goes to the kernel. ADJUST maps the finished QEMU
        command line to the one to run.
        """
        stock_qemu, machine, console = MACHINES[self.arch]
        with tempfile.TemporaryDirectory() as scratch:
            initrd, log = self._initrd(Path(scratch), steps), Path(scratch, "console")
            command = [
                qemu or stock_qemu, *machine.split(), "-accel", "tcg", "-nic", "none",
                "-display", "none", "-monitor", "none", "-serial", f"file:{log}", "-no-reboot",
                "-kernel", kernel or debian.kernel(self.arch), "-initrd", initrd,
                "-append", f"console={console} quiet panic=-1 {append}", *options,
            ]
            log.touch()
            try:
                run(*adjust([str(word) for word in command]), stdin=subprocess.DEVNULL,
                    timeout=TIMEOUT_S)
            except subprocess.TimeoutExpired:
                pass  # The console shows how far it got.
            return _results(list(steps), log.read_text(errors="replace"))

    def _initrd(self, scratch: Path, steps: Mapping[str, str]) -> Path:
        root = scratch / "root"
        scripts = {f"/steps/{index:04}": script for index, script in enumerate(steps.values())}
        for name, content in {**self.files, **scripts}.items():
            path = root / name.lstrip("/")
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                shutil.copyfile(content, path)
            else:
                path.write_text(content)
        for name in ("proc", "sys", "dev", "run", "tmp"):
            (root / name).mkdir(exist_ok=True)
        run("chmod", "-R", "755", root)
        (root / "tmp").chmod(0o1777)
        # The same files give the same archive, and so the same run.
        paths = sorted(run("find", ".", cwd=root).splitlines())
        run("touch", "--date=2025-01-01 UTC", *paths, cwd=root)
        run("cpio", "--create", "--format=newc", "--owner=0:0", "--reproducible", "-O",
            scratch / "initrd", input="\n".join(paths), cwd=root)
        return scratch / "initrd"


def _results(names: list[str], console: str) -> dict[str, Step]:
    # POWER's firmware logs to the console whenever it likes, even in the middle of a report.
    console = re.sub(r"\[ *\d+\.\d+,\d\] .*\n", "", console)
    report = re.compile(r"^@@ (\d+) (\S*) (\S*) @@$", re.MULTILINE)
    steps = [Step(int(status), *(base64.b64decode(text).decode(errors="surrogateescape")
                                 for text in texts))
             for status, *texts in report.findall(console)]
    if len(steps) < len(names):
        raise RuntimeError(f"the guest did not finish step '{names[len(steps)]}'; its console:\n"
                           f"{report.sub('', console)[-4000:]}")
    return dict(zip(names, steps))
