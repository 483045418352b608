"""Running the simulator, and building small programs for it."""

import subprocess

from tests.support.product import TOP, pmustat, stat

ACCESSES = "L1-dcache-loads,L1-dcache-stores"
TURNS = 1000


def counts(*arguments, **options):
    rows = stat("--simulate", *arguments, **options)
    assert {row["status"] for row in rows} == {"simulated"}
    return {row["event"]: row["count"] for row in rows}


def refusal(*command, status=125, **options):
    done = pmustat("--simulate", "--", *command, status=status, **options)
    assert "instructions" not in done.stderr
    return done.stderr


def repeated(template, body, path, compiler=("gcc",)):
    """A program without libc that runs BODY in TEMPLATE's loop, with two lines for each turn."""
    source = template.format(body=body, turns=TURNS)
    subprocess.run([*compiler, "-nostdlib", "-static", "-xassembler", "-", "-o", path], text=True,
                   input=f"{source}.bss; .balign 4096; buffer: .zero {128 * TURNS}\n", check=True)
    return path


def demanding(folder, compiler=("gcc",)):
    subprocess.run([*compiler, "-O1", "-pthread", TOP / "tests/simulator/demanding.c", "-o",
                    folder / "demanding"], check=True)
    return folder / "demanding"
