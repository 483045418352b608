"""Compiling the freestanding code, for real targets and for the register models."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from tests.lab.cache import run
from tests.support.product import BUILD, TOP

EXAMPLE = TOP / "examples/firmware"
SOURCES = sorted([*TOP.glob("core/*.c"), *TOP.glob("drivers/*.c")])
AARCH64 = ["aarch64-linux-gnu-gcc", "-mgeneral-regs-only", "-mstrict-align"]
HS38 = ["arc-linux-gnu-gcc", "-mcpu=hs38"]


def freestanding(compiler: list[str]) -> list[str]:
    """The start of a command line that sees no header but ours and the compiler's own."""
    own = run(*compiler, "-print-file-name=include").strip()
    return [*compiler, "-ffreestanding", "-nostdinc", "-isystem", own, f"-I{TOP}/include"]


def boot(cpu: str, **variables: object) -> str:
    """What the example prints on QEMU. VARIABLES are its Makefile's: MAIN is another program."""
    with tempfile.TemporaryDirectory() as out:
        return run("make", "--no-print-directory", "-C", EXAMPLE, "run", f"CPU={cpu}", f"OUT={out}",
                   *(f"{name}={value}" for name, value in variables.items()), timeout=600)


def run_on_models(*arguments: Path | str, words: Sequence[object] = ()) -> str:
    """What a program prints when it is built for this host, with the drivers on the models.

    ARGUMENTS go to the compiler, and WORDS to the program.
    """
    with tempfile.TemporaryDirectory() as out:
        run("gcc", "-DPMUSTAT_EXTERNAL_REGISTERS", f"-I{TOP}/include", *arguments,
            *TOP.glob("tests/models/*.c"), BUILD / "core/libpmustat-drivers.a",
            BUILD / "core/libpmustat-core.a", "-o", f"{out}/program")
        return run(f"{out}/program", *words, timeout=600)
