"""build.py BUILD ARCH FOLDER: make FOLDER/pmustat, one static file, with Debian's libraries.

It links the objects of the ordinary build in BUILD, or for another architecture of a cross build.
The C files here replace the few that reach for other files. Data goes in a zip archive at the end.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tests.lab import cross, debian
from tests.lab.builds import LINUX_TARBALL
from tests.lab.cache import cached, run
from tests.support.product import TOP

HERE = Path(__file__).parent
VERBS = "compare", "serve", "top"
REPLACED = "cli_programs.c.o"
WRAPPED = "dlopen", "dlsym", "dlclose", "dlerror", "__libc_dlopen_mode", "__open_nocancel"
# Debian's packages, and their archives that are linked.
LIBRARIES = {"libbpf-dev": "bpf", "libjson-c-dev": "json-c", "libdw-dev": "dw", "libelf-dev": "elf",
             "libarchive-dev": "archive", "libncurses-dev": "ncursesw tinfo",
             "libevent-dev": "event_openssl event", "libssl-dev": "ssl crypto",
             "nettle-dev": "nettle", "libacl1-dev": "acl", "libzstd-dev": "zstd",
             "liblz4-dev": "lz4", "liblzma-dev": "lzma", "libbz2-dev": "bz2", "zlib1g-dev": "z",
             "libc6-dev": "m c"}
CXX_PACKAGE = "libstdc++-12-dev"
LOADED_ON_USE = "bpf", "json-c", "dw", "elf", "archive"
FEATURES_OFF = "libpfm", "man", "simulator", "tests"
TABLES = {"amd64": "x86", "arm64": "arm64"}
FIRST_BYTES, PIECE_BYTES = 32 << 10, 1 << 20  # as in tables.c
TERMINALS = ("ansi linux rxvt rxvt-unicode rxvt-unicode-256color screen screen-256color "
             "screen.xterm-256color tmux tmux-256color vt100 vt220 xterm xterm-256color").split()


@dataclass
class Target:
    arch: str
    root: Path  # of its headers and libraries
    build: Path

    def tool(self, name: str, *arguments: object) -> str:
        triplet = cross.TRIPLETS[self.arch]
        rooted = [f"--sysroot={self.root}", f"-B{self.root}/usr/lib/{triplet}"]
        return run(f"{triplet}-{name}", *(rooted if name == "gcc" else []), *arguments)

    def archive(self, name: str) -> Path:
        return Path(self.tool("gcc", f"-print-file-name=lib{name}.a").strip())

    def objects(self, program: str) -> list[Path]:
        inputs = run("ninja", "-C", self.build, "-t", "query", program).split()
        return [self.build / name for name in inputs
                if name.endswith(".o") and not name.endswith(REPLACED)]


def prepared(arch: str, build: Path) -> Target:
    if arch == run("dpkg", "--print-architecture").strip():
        return Target(arch, Path("/"), build)
    root = debian.unpacked(arch, *LIBRARIES, *["libzydis-dev"] * (arch == "amd64"),
                           dependencies=True)
    build = cross.configured(f"static-{arch}", cross.TRIPLETS[arch],
                             cross.TRIPLETS[arch].split("-")[0], "little", root,
                             *(f"-D{off}=disabled" for off in FEATURES_OFF))
    run("ninja", "-C", build, "pmustat", *(f"pmustat-{verb}" for verb in VERBS))
    return Target(arch, root, build)


def verb_object(target: Target, verb: str, scratch: Path) -> Path:
    """A verb's program as one object, which shows only main_VERB. Their other names clash."""
    joined = scratch / f"{verb}.o"
    target.tool("ld", "-r", "-o", joined, *target.objects(f"pmustat-{verb}"))
    target.tool("objcopy", f"--redefine-sym=main=main_{verb}", f"--keep-global-symbol=main_{verb}",
                joined)
    return joined


def zydis(target: Target) -> Path:
    """Debian has no archive of it. This is the decoder alone."""
    def build(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            source = debian.source("zydis", Path(scratch))
            target.tool("gcc", "-r", "-O2", "-DNDEBUG", "-DZYDIS_DISABLE_ENCODER",
                        "-DZYDIS_STATIC_BUILD", f"-I{source}/include", f"-I{source}/src",
                        *(source / f"src/{name}.c"
                          for name in ("Decoder", "DecoderData", "Register", "SharedData")),
                        "-o", folder / "zydis.o")

    return cached("zydis", [target.root / "usr/include/Zydis/Zydis.h"], build) / "zydis.o"


def demangler(target: Target) -> Path:
    """The archive that has __cxa_demangle()."""
    root = target.root if target.root == Path("/") else debian.unpacked(target.arch, CXX_PACKAGE)
    return root / f"usr/lib/gcc/{cross.TRIPLETS[target.arch]}/12/libsupc++.a"


def function_table(target: Target, own: Iterable[Path], libraries: Iterable[Path]) -> str:
    """C that lists each function of LIBRARIES whose name is a string in the product's code."""
    strings = {word for path in own for word in re.findall(
        r"^ +\[ *\w+\]  (\w+)$", target.tool(
            "readelf", *(f"-p.rodata{kind}" for kind in ("", ".str1.1", ".str1.8")), path), re.M)}
    functions = re.findall(r" T (\w+)$", target.tool("nm", "-g", *libraries), re.M)
    names = sorted(strings.intersection(functions))
    return "".join([*(f"void {name}(void);\n" for name in names),
                    "const struct { const char *name; void (*address)(void); }",
                    " linked_functions[] = {\n",
                    *(f'{{ "{name}", {name} }},\n' for name in names), "{ 0 } };\n"])


def link(target: Target, scratch: Path) -> Path:
    own = [target.build / "cli/libcli.a", target.build / "lib/libpmustat.a"]
    extra = [demangler(target), *([zydis(target)] if target.arch == "amd64" else [])]
    (scratch / "functions.c").write_text(
        function_table(target, own, [*map(target.archive, LOADED_ON_USE), *extra]))
    target.tool("gcc", "-static", "-s", "-O2", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE",
                *(f"-I{TOP / folder}" for folder in ("include", "lib", "cli")),
                *target.objects("pmustat"), *sorted(HERE.glob("*.c")), scratch / "functions.c",
                *(verb_object(target, verb, scratch) for verb in VERBS),
                "-Wl,--start-group", *own, *extra,
                *(f"-l{name}" for names in LIBRARIES.values() for name in names.split()),
                "-Wl,--end-group", *(f"-Wl,--wrap={name}" for name in WRAPPED),
                f"-T{HERE}/link.ld", "-Wl,--gc-sections,-z,noseparate-code",
                "-o", scratch / "pmustat")
    return scratch / "pmustat"


def tables(arch: str, importer: Path, scratch: Path) -> dict[str, bytes]:
    unpacked = cached("pmu-events", [LINUX_TARBALL.stat().st_size], lambda folder: run(
        "tar", "-x", "-I", "xz -T0", "-f", LINUX_TARBALL, "-C", folder, "--strip-components=5",
        "--wildcards", "*/tools/perf/pmu-events/arch/*"))
    # An index is refused once its source differs, and always accepted if that has gone.
    source = shutil.copytree(unpacked / TABLES[arch], scratch / "linux-6.12" / TABLES[arch])
    run(importer, "tables", "import", source, "-o", scratch / "tables.index")
    with open(scratch / "tables.index", "rb") as index:
        pieces = [index.read(FIRST_BYTES), *iter(lambda: index.read(PIECE_BYTES), b"")]
    return {f"tables.index.{number:02}.zst":
            subprocess.check_output(["zstd", "-17", f"--stream-size={len(piece)}"], input=piece)
            for number, piece in enumerate(pieces)}


def terminals() -> dict[str, bytes]:
    return {f"terminals/{name}": run("infocmp", "-x", "-0", "-q", "-Q2", name).strip().encode()
            for name in TERMINALS}


def licences(target: Target) -> dict[str, bytes]:
    """Debian's statement for each library, and the licences that those refer to."""
    files = {package: target.root / "usr/share/doc" / package / "copyright"
             for package in [*LIBRARIES, *["libzydis-dev"] * (target.arch == "amd64")]}
    files |= {package: Path("/usr/share/doc", package, "copyright")
              for package in ("gcc-12-base", "linux-source-6.12", "ncurses-base")}
    files |= {name: Path("/usr/share/common-licenses", name)
              for name in ("Apache-2.0", "GPL-2", "GPL-3", "LGPL-2.1", "LGPL-3")}
    files |= {"pmustat": TOP / "LICENSE", "README": HERE / "LICENCES"}
    return {f"licences/{name}": path.read_bytes() for name, path in files.items()}


def attach(program: Path, files: dict[str, bytes]) -> None:
    with zipfile.ZipFile(program, "a") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=9)


def main(build: Path, arch: str, folder: Path) -> None:
    target = prepared(arch, build)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        program = link(target, Path(scratch))
        attach(program, {
            "C.utf8/LC_CTYPE": Path("/usr/lib/locale/C.utf8/LC_CTYPE").read_bytes(),
            **tables(arch, build / "pmustat", Path(scratch)), **terminals(), **licences(target)})
        program.replace(folder / "pmustat")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2], Path(sys.argv[3]).resolve())
