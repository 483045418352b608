"""Other people's programs that Debian does not ship in the form the tests need."""

import shutil
import tempfile
from pathlib import Path

from tests.lab import debian
from tests.lab.cache import JOBS, cached, run

LINUX_TARBALL = Path("/usr/src/linux-source-6.12.tar.xz")

QEMU_PATCH = Path(__file__).with_name("qemu-chain-pmmir.patch")
QEMU_DEVICES = ("ARM_VIRT ARM_V7M ARM_GICV3_TCG SEMIHOSTING ARM_COMPATIBLE_SEMIHOSTING CXL "
                "ACPI_CXL PXB MEM_DEVICE CXL_MEM_DEVICE PCIE_PORT").split()
# Unoptimised, because it takes far longer to compile than the few guests take to run on it.
QEMU_OPTIONS = ("--target-list=aarch64-softmmu --without-default-features "
                "--without-default-devices --with-devices-aarch64=lab --with-git-submodules=ignore "
                "--enable-fdt=system --disable-install-blobs --disable-debug-info --disable-werror "
                "--disable-docs --disable-tools "
                "--extra-cflags=-O0 --extra-cflags=-w").split()

PERF_OPTIONS = ("BUILD_BPF_SKEL=1 WERROR=0 NO_LIBPYTHON=1 NO_LIBPERL=1 NO_LIBLLVM=1 NO_JVMTI=1 "
                "NO_SHELLCHECK=1 PYTHON=/usr/bin/python3").split()


def linux_source() -> Path:
    """Debian's Linux 6.12 source. To change it, copy it with `cp -al` and use patch(1)."""
    def unpack(root: Path) -> None:
        # A third of the tree is register headers for graphics cards.
        run("tar", "-x", "-I", "xz -T0", "-f", LINUX_TARBALL, "-C", root, "--strip-components=1",
            "--exclude=drivers/gpu/drm/amd/include")

    return cached("linux-source-6.12", [LINUX_TARBALL.stat().st_size], unpack)


def patched_qemu() -> Path:
    """qemu-system-aarch64 for the virt board, with chained counters and -cpu ...,x-pmmir=N."""
    def build(root: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            source = debian.source("qemu", Path(scratch))
            run("patch", "-p1", "-i", QEMU_PATCH, cwd=source)
            (source / "configs/devices/aarch64-softmmu/lab.mak").write_text(
                "".join(f"CONFIG_{device}=y\n" for device in QEMU_DEVICES))
            objects = Path(scratch, "objects")
            objects.mkdir()
            run(source / "configure", *QEMU_OPTIONS, cwd=objects)
            run("nice", "ninja", JOBS, "qemu-system-aarch64", cwd=objects)
            shutil.copy(objects / "qemu-system-aarch64", root)

    return cached("qemu", [QEMU_PATCH, QEMU_DEVICES, QEMU_OPTIONS], build) / "qemu-system-aarch64"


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
