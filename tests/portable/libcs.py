"""Builds of this tree that are compiled against, and run on, another C library."""

import os
import shutil
import tempfile
from pathlib import Path

from tests.lab import debian, variants
from tests.lab.cache import JOBS, cached, run
from tests.support.product import TOP

# Tests run programs as other users, who may not be able to read the cache.
ROOTS = TOP / "build/libcs"
CONDA_PACKAGES = ["sysroot_linux-64=2.28", "elfutils", "json-c", "libarchive", "libevent",
                  "ncurses", "openssl", "zlib"]
HOST_HEADERS = Path("/usr/include")


def _borrow_headers(folder, *names):
    """Just these of the host's headers, so that none of its C library's can stand in."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in (path for name in names for path in HOST_HEADERS.glob(name)):
        (folder / path.name).unlink(missing_ok=True)
        (folder / path.name).symlink_to(path)


def _add_from_source(root, compiler, *names):
    """Build Debian's source packages with CMake."""
    def build(prefix):
        for name in names:
            with tempfile.TemporaryDirectory() as scratch:
                run("cmake", "-S", debian.source(name, Path(scratch)), "-B", f"{scratch}/build",
                    "-DCMAKE_INSTALL_LIBDIR=lib", "-DBUILD_TESTING=off", "-DWITH_EXAMPLES=off",
                    "-DBUILD_STATIC_LIBS=off", f"-DCMAKE_INSTALL_PREFIX={root}",
                    env=os.environ | {"CC": compiler})
                run("cmake", "--build", f"{scratch}/build", JOBS)
                run("cmake", "--install", f"{scratch}/build", "--prefix", prefix)

    shutil.copytree(cached(f"{root.name}-libraries", [str(root), compiler, names], build), root,
                    dirs_exist_ok=True)


def _built(name, root, compiler, link_flags, *off):
    return variants.built(variants.configured(
        name, "-Doptimization=1", "-Ddebug=false",
        *(f"-D{feature}=disabled" for feature in ("man", "simulator", *off)),
        CC=compiler, CFLAGS=f"-isystem {root}/include", LDFLAGS=link_flags,
        PKG_CONFIG_LIBDIR=f"{root}/lib/pkgconfig", CMAKE="false"))


def old_glibc():
    """glibc 2.28 and the kernel headers of RHEL 8, with libraries that were built for them."""
    root = ROOTS / "glibc-2.28"
    system = root / "x86_64-conda-linux-gnu/sysroot"
    if not (root / "include/bpf").exists():
        shutil.rmtree(root, ignore_errors=True)
        run("micromamba", "create", "-y", "-q", "-p", root, "--override-channels",
            "-c", "conda-forge", *CONDA_PACKAGES)
        # conda-forge has none of these. Debian's libbpf and libpfm4 run on this glibc too.
        (root / "lib/pkgconfig/libbpf.pc").write_text(
            "includedir=/usr/include\nName: libbpf\nDescription: headers\nVersion: 1.1\n")
        _borrow_headers(root / "include", "perfmon", "Zy*", "bpf")
    compiler = f"gcc --sysroot={system} -B{system}/usr/lib64 -B{system}/lib64"
    _add_from_source(root, compiler, "cmocka")
    return _built("glibc-2.28", root, compiler,
                  f"-Wl,--dynamic-linker={system}/lib64/ld-linux-x86-64.so.2,--disable-new-dtags,"
                  f"-rpath={system}/lib64:{root}/lib -L{root}/lib")


def musl():
    """Debian has no libraries for it, so json-c and cmocka are built, and the rest left out."""
    root = ROOTS / "musl"
    _add_from_source(root, "musl-gcc", "json-c", "cmocka")
    _borrow_headers(root / "include", "linux", "asm-generic", "x86_64-linux-gnu/asm")
    _borrow_headers(root / "include/sys", "x86_64-linux-gnu/sys/queue.h")
    return _built("musl", root, "musl-gcc", f"-Wl,-rpath={root}/lib",
                  "archive", "bpf", "libpfm", "probes", "serve", "top")
