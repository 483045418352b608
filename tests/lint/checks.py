"""Which checkers apply to which files, and how each is run."""

import functools
import json
import os
import shlex
import subprocess
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.lab import builds
from tests.support.product import BUILD, TOP

Command = list[str]

# For each function. With the analyzer's own limit of 225,000, the tree takes five times as long.
ANALYZER_STEPS = 25_000


def files_under(path: Path) -> Iterator[Path]:
    """The source files at or below PATH, relative to the top of the tree."""
    if path.is_file():
        yield path.relative_to(TOP)
        return
    for child in sorted(path.iterdir()):
        generated = (child / "meson-private").exists() or child.name in ("__pycache__", "seeds")
        hidden = child.name.startswith(".") and child.name != ".ci"
        if not (generated or hidden or child.is_symlink()):
            yield from files_under(child)


@functools.cache
def _built_flags() -> dict[Path, Command]:
    """The flags that matter to a parser, for each file that Meson compiles."""
    flags: dict[Path, Command] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        kept = [f"-I{(BUILD / word[2:]).resolve()}" if word.startswith("-I") else word
                for word in shlex.split(entry["command"])
                if word.startswith(("-I", "-isystem", "-D", "-std=", "-ffreestanding"))]
        flags.setdefault((BUILD / entry["file"]).resolve(), kept)
    return flags


def _flags(source: Path) -> Command:
    """Meson's flags, or for a file that it does not compile, its folder's compile_flags.txt."""
    if TOP / source in _built_flags():
        return _built_flags()[TOP / source]
    flags = ["-D_GNU_SOURCE", *(f"-I{TOP / folder}" for folder in ("include", "lib", "."))]
    if source.name.endswith(".bpf.c"):
        flags += ["--target=bpf", f"-I/usr/include/{os.uname().machine}-linux-gnu"]
    if "#include <perf/" in (TOP / source).read_text():
        flags += ["-isystem", f"{builds.linux_source()}/tools/lib/perf/include"]
    own = TOP / source.with_name("compile_flags.txt")
    return flags + (own.read_text().split() if own.exists() else [])


def _tidy(source: Path) -> Iterator[Command]:
    command = ["clang-tidy", "--quiet", str(source), "--", "-fno-caret-diagnostics",
               "-Xclang", "-analyzer-config", "-Xclang", f"max-nodes={ANALYZER_STEPS}"]
    yield command + _flags(source)
    if "__aarch64__" in (TOP / source).read_text():
        yield command + _flags(source) + ["--target=aarch64-linux-gnu"]


def _is_script(path: Path) -> bool:
    with open(TOP / path, "rb") as file:
        first = file.readline(100)
    return path.suffix in (".sh", ".bash") or first.startswith((b"#!/bin/sh", b"#!/bin/bash"))


def _is_typed(path: Path) -> bool:
    tests = path.parts[0] == "tests" and path.parts[1] not in ("lab", "lint")
    return not tests and not path.name.startswith("test_")


def commands(files: Iterable[Path]) -> dict[str, list[Command]]:
    """For each checker, the runs that cover these files."""
    paths = list(files)
    python = [path for path in paths if path.suffix == ".py"]
    c = [path for path in paths if path.suffix in (".c", ".h", ".cc", ".cpp")]

    def once(command: str, chosen: Iterable[Path]) -> list[Command]:
        names = [str(path) for path in chosen]
        return [command.split() + names] if names else []

    return {
        "clang-format": once("clang-format --dry-run --Werror", c),
        "shellcheck": once("shellcheck", filter(_is_script, paths)),
        "flake8": once("/usr/bin/flake8", python),
        "mypy": once(f"/usr/bin/mypy --cache-dir={BUILD}/mypy", filter(_is_typed, python)),
        "layers": once("/usr/bin/python3 -m tests.lint.layers", c),
        "clang-tidy": [command for path in c if path.suffix != ".h" for command in _tidy(path)],
    }


def complaints(runs: Iterable[Command]) -> str:
    """What the runs that fail have to say. They use every CPU."""
    def complaint(command: Command) -> str:
        done = subprocess.run(command, cwd=TOP, capture_output=True, text=True, errors="replace")
        return "" if done.returncode == 0 else done.stdout + done.stderr or f"{command} failed\n"

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return "".join(pool.map(complaint, runs))
