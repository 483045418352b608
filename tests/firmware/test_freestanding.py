"""Every file in core/ and drivers/ drops into a firmware's build, on every target."""

import re

import pytest

from tests.firmware.images import AARCH64, HS38, SOURCES, freestanding
from tests.lab.cache import run
from tests.support.product import TOP

WARNINGS = ["-Wall", "-Wextra", "-Werror"]
# The compiler, and the probe that only that target has.
TARGETS = {
    "aarch64": ([*AARCH64, "-Os"], "armv8"),
    "aarch64-unoptimised": ([*AARCH64, "-O0"], "armv8"),
    "aarch64-clang": (["clang", "--target=aarch64-linux-gnu", "-mgeneral-regs-only", "-O2"],
                      "armv8"),
    "hs38": ([*HS38, "-O2"], "arc"),
    "hs38-big-endian": ([*HS38, "-mbig-endian", "-Os"], "arc"),
    "arc700": (["arc-linux-gnu-gcc", "-mcpu=arc700", "-Os"], "arc"),
    "armhf": (["arm-linux-gnueabihf-gcc", "-mgeneral-regs-only", "-Os"], None),
    "x86-64": (["gcc", "-mgeneral-regs-only", "-O2"], None),
}
# Integer helpers from libgcc, and ARC's routines that save and restore registers.
LIBGCC = re.compile(r"__\w+[sd]i[234]|__aeabi_(u?[il]div(mod)?|ll?s[lr]|lmul)|__(ld|st)_r13_to_\w+"
                    r"|_GLOBAL_OFFSET_TABLE_")


@pytest.mark.parametrize("target", TARGETS)
def test_needs_no_libc_floating_point_or_globals(target, tmp_path):
    compiler, chip = TARGETS[target]
    run(*freestanding(compiler), "-std=c11", *WARNINGS, "-nostdlib", "-r", *SOURCES,
        "-o", tmp_path / "all.o")
    symbols = {name: kind for name, kind, *_ in
               map(str.split, run("nm", "--portability", tmp_path / "all.o").splitlines())}
    assert [name for name, kind in symbols.items()
            if kind == "U" and not LIBGCC.fullmatch(name)] == []
    assert [name for name, kind in symbols.items()
            if kind in "TR" and not name.startswith(("pmustat_", "pms_"))] == []
    assert [name for name in symbols if name.startswith("pmustat_hw_probe_")] == (
        [f"pmustat_hw_probe_{chip}"] if chip else [])
    _, data, bss = run("size", tmp_path / "all.o").splitlines()[1].split()[:3]
    assert (data, bss) == ("0", "0"), [name for name, kind in symbols.items() if kind in "bBdD"]


@pytest.mark.parametrize("header", ["core.h", "hw.h"])
def test_the_headers_stand_alone_in_cpp(header, tmp_path):
    (tmp_path / "use.cc").write_text(f"#include <pmustat/{header}>\n"
                                     "bool use() { return pmustat_cap_name(PMUSTAT_CAP_SLOTS); }\n")
    run(*freestanding(["g++"]), "-pedantic", *WARNINGS, "-c", "use.cc", cwd=tmp_path)
    assert run("nm", "--undefined-only", tmp_path / "use.o").split() == ["U", "pmustat_cap_name"]


def test_the_manuals_code_compiles(tmp_path):
    code = re.search(r"```c\n(.*?)```", (TOP / "docs/firmware.md").read_text(), re.DOTALL)[1]
    (tmp_path / "manual.c").write_text(code)
    run(*freestanding(AARCH64), *WARNINGS, "-c", "manual.c", cwd=tmp_path)
    assert "pmustat_hw_overflow" in run("nm", tmp_path / "manual.o")
