"""Other people's programs that Debian does not ship in the form the tests need."""

import shutil
import tempfile
from pathlib import Path

from tests.lab import debian
from tests.lab.cache import JOBS, cached, run

LINUX_TARBALL = Path("/usr/src/linux-source-6.12.tar.xz")

QEMU_PATCHES = [Path(__file__).with_name(f"qemu-{name}.patch")
                for name in ("chain-pmmir", "x86-pmu")]
QEMU_DEVICES = {
    "aarch64": ("ARM_VIRT ARM_V7M ARM_GICV3_TCG SEMIHOSTING ARM_COMPATIBLE_SEMIHOSTING CXL "
                "ACPI_CXL PXB MEM_DEVICE CXL_MEM_DEVICE PCIE_PORT"),
    "x86_64": "I440FX SERIAL_ISA",
}
QEMU_OPTIONS = ("--target-list=aarch64-softmmu,x86_64-softmmu --without-default-features "
                "--without-default-devices --with-devices-aarch64=lab --with-devices-x86_64=lab "
                "--with-git-submodules=ignore --enable-fdt=system --disable-install-blobs "
                "--disable-debug-info --disable-werror --disable-docs --disable-tools "
                "--disable-qom-cast-debug --extra-cflags=-O1 --extra-cflags=-w").split()

PERF_OPTIONS = ("BUILD_BPF_SKEL=1 WERROR=0 NO_LIBPYTHON=1 NO_LIBPERL=1 NO_LIBLLVM=1 NO_JVMTI=1 "
                "NO_SHELLCHECK=1 PYTHON=/usr/bin/python3").split()


def linux_source() -> Path:
    """Debian's Linux 6.12 source. To change it, copy it with `cp -al` and use patch(1)."""
    def unpack(root: Path) -> None:
        # A third of the tree is register headers for graphics cards.
        run("tar", "-x", "-I", "xz -T0", "-f", LINUX_TARBALL, "-C", root, "--strip-components=1",
            "--exclude=drivers/gpu/drm/amd/include")

    return cached("linux-source-6.12", [LINUX_TARBALL.stat().st_size], unpack)


def patched_qemu(target: str = "aarch64") -> Path:
    """qemu-system-TARGET: "aarch64" has chained counters and x-pmmir=N, "x86_64" has x-pmu=NAME."""
    def build(root: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            source = debian.source("qemu", Path(scratch))
            for patch in QEMU_PATCHES:
                run("patch", "-p1", "-i", patch, cwd=source)
            for name, devices in QEMU_DEVICES.items():
                (source / f"configs/devices/{name}-softmmu/lab.mak").write_text(
                    "".join(f"CONFIG_{device}=y\n" for device in devices.split()))
            objects = Path(scratch, "objects")
            objects.mkdir()
            run(source / "configure", *QEMU_OPTIONS, cwd=objects)
            # Optimising the Arm target takes far longer than its few guests take to run.
            run("sed", "-i", "/ARGS = .*aarch64-softmmu-config-target/s/$/ -O0/",
                objects / "build.ninja")
            programs = [f"qemu-system-{name}" for name in QEMU_DEVICES]
            run("ninja", JOBS, *programs, cwd=objects)
            run("cp", *programs, root, cwd=objects)

    folder = cached("qemu", [*QEMU_PATCHES, QEMU_DEVICES, QEMU_OPTIONS], build)
    return folder / f"qemu-system-{target}"


def _perf_build() -> Path:
    def build(root: Path) -> None:
        with tempfile.TemporaryDirectory() as objects:
            run("nice", "make", "-C", linux_source() / "tools/perf", f"O={objects}", JOBS,
                *PERF_OPTIONS, "PYTHONDONTWRITEBYTECODE=1", f"{objects}/perf")
            shutil.copy(Path(objects, "perf"), root)
            shutil.copy(Path(objects, "libperf/libperf.a"), root)
            shutil.copy(Path(objects, "libapi/libapi.a"), root)
            shutil.copytree(Path(objects, "libperf/include"), root / "include")

    return cached("perf-6.12", [linux_source().name, PERF_OPTIONS], build)


def perf() -> Path:
    """perf 6.12, with BPF cgroup counting and without the scripting languages."""
    return _perf_build() / "perf"


def libperf() -> list[str]:
    """Compiler arguments that link the libperf of that perf."""
    root = _perf_build()
    return [f"-I{root}/include", f"{root}/libperf.a", f"{root}/libapi.a"]
