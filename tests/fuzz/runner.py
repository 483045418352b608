"""Build and run the libFuzzer targets: NAME.c here, with its first inputs in seeds/NAME/.

A target links the library and cli/common, and may include their headers. For anything more, such as
a verb's source file or -ljson-c, it has a line that starts with "// fuzz-arguments:". A seed
in C is also compiled to a shared library.
"""

import re
import subprocess
from pathlib import Path

from tests.lab import variants
from tests.lab.cache import run
from tests.support.product import TOP

HERE = Path(__file__).parent
TARGETS = sorted(source.stem for source in HERE.glob("*.c"))


def compile_target(name: str) -> Path:
    build, source = variants.sanitized(), HERE / f"{name}.c"
    extra = " ".join(re.findall(r"^// fuzz-arguments:(.*)", source.read_text(), re.MULTILINE))
    program = build / "fuzz" / name
    program.parent.mkdir(exist_ok=True)
    run("clang", "-g", "-O1", "-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64", "-Iinclude", "-Ilib",
        "-Icli", "-I.", f"-I{build}", "-fsanitize=fuzzer,address,undefined",
        "-fno-sanitize-recover=all", source, *extra.split(), build / "cli/libcli.a",
        build / "lib/libpmustat.a", "-lm", "-o", program, cwd=TOP)
    return program


def fuzz(name: str, corpus: Path, *options: str) -> subprocess.CompletedProcess[str]:
    """Run a target. New inputs go to CORPUS, and one that crashes goes beside the program."""
    program = compile_target(name)
    corpus.mkdir(parents=True, exist_ok=True)
    for source in HERE.glob(f"seeds/{name}/*.c"):
        run("gcc", "-O2", "-g", "-shared", "-fPIC", "-nostdlib", "-Wl,-z,noseparate-code", source,
            "-o", corpus / source.stem)
    return subprocess.run(
        [program, f"-artifact_prefix={program}-", "-timeout=60", "-close_fd_mask=3", *options,
         corpus, *HERE.glob(f"seeds/{name}")],
        stderr=subprocess.PIPE, text=True, errors="replace", cwd=corpus.parent)
