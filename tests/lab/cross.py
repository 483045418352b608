"""Building programs for a guest's architecture, and finding the libraries that they load."""

import functools
import re
import textwrap
from pathlib import Path

from tests.lab import debian, variants
from tests.lab.cache import cached, run
from tests.support.product import BUILD

TRIPLETS = {"amd64": "x86_64-linux-gnu", "arm64": "aarch64-linux-gnu",
            "ppc64el": "powerpc64le-linux-gnu"}
MESON_FAMILIES = {"arm64": "aarch64", "ppc64el": "ppc64"}
LIBRARIES = ("libc6-dev", "libbpf-dev", "libdw-dev", "libjson-c-dev", "libpfm4-dev")
# No guest test uses these, and their libraries would triple the download.
FEATURES_OFF = ("archive", "top", "serve", "man", "tests")


def sysroot(arch: str) -> Path:
    """The headers and libraries that pmustat is built against."""
    return Path("/") if arch == "amd64" else debian.unpacked(arch, *LIBRARIES, dependencies=True)


def _gcc(triplet: str, root: Path | None) -> list[str]:
    rooted = [f"--sysroot={root}", f"-B{root}/usr/lib/{triplet}"] if root else []
    return [f"{triplet}-gcc", *rooted]


def compiler(arch: str) -> list[str]:
    """The start of a command line that compiles C for ARCH."""
    return _gcc(TRIPLETS[arch], sysroot(arch))


def configured(name: str, triplet: str, family: str, endian: str, root: Path | None,
               *options: str) -> Path:
    """build-NAME, set up for any target. With no ROOT, it has only its compiler's own libc."""
    description = textwrap.dedent(f"""
        [binaries]
        c = {_gcc(triplet, root)}
        ar = '{triplet}-ar'
        strip = '{triplet}-strip'
        pkgconfig = 'pkg-config'
        [properties]
        sys_root = '{root or "/"}'
        pkg_config_libdir = '{root or f"/usr/{triplet}"}/usr/lib/{triplet}/pkgconfig'
        [host_machine]
        system = 'linux'
        cpu_family = '{family}'
        cpu = '{family}'
        endian = '{endian}'
    """)
    folder = cached(f"cross-{name}", [description],
                    lambda folder: (folder / "cross.ini").write_text(description))
    return variants.configured(name, f"--cross-file={folder}/cross.ini", "-Ddebug=false", *options)


@functools.cache
def build(arch: str) -> Path:
    """An up-to-date build of this tree for a guest, with the workloads in its tests/."""
    if arch == "amd64":
        return BUILD
    return variants.built(configured(arch, TRIPLETS[arch], MESON_FAMILIES[arch], "little",
                                     sysroot(arch), *(f"-D{off}=disabled" for off in FEATURES_OFF)))


def libraries(arch: str, program: Path, root: Path) -> dict[str, Path]:
    """What PROGRAM loads from ROOT, by path in a guest: its loader, what it links, what it dlopens.

    A library that is opened at run time shows only as its soname among the program's strings.
    """
    folders = [root / prefix / TRIPLETS[arch] for prefix in ("lib", "usr/lib")]
    sonames = re.findall(rb"(lib[-\w+]+(?:\.\d+)*\.so(?:\.\d+)+)\0", program.read_bytes())
    waiting = [soname.decode() for soname in sonames]
    loaders = re.findall(r"interpreter: (.*)\]", run("readelf", "-lW", program))
    found = {loader: root / loader.lstrip("/") for loader in loaders}
    while waiting:
        soname = waiting.pop()
        path = next((folder / soname for folder in folders if (folder / soname).exists()), None)
        if path and f"/lib/{soname}" not in found:
            found[f"/lib/{soname}"] = path
            waiting += re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "-dW", path))
    return found
