"""Running a program again and again, with a later allocation or system call failing each time."""

import itertools
import os
import re
import subprocess
from dataclasses import dataclass

from tests.support.product import PMUSTAT

OWN_FAILURES = 125, 126, 127
# The others are the last words of the dynamic loader, within dlopen().
MESSAGE = re.compile("pmustat: .|cannot allocate memory for thread-local data|^out of memory$")


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    failed: str | None  # the call that was made to fail
    left: tuple[int, int] | None  # blocks of memory and descriptors, at exit

    @property
    def refused(self):
        return self.status in OWN_FAILURES


def wait(process):
    return process.communicate(timeout=60)


def run(injector, fault, command, spare, wrapper, drive):
    with open(os.memfd_create("log"), "r+") as log:
        settings = {"FAULT": fault, "FAULT_LOG": str(log.fileno())}
        if spare:
            settings["FAULT_SPARE"] = spare
        if wrapper:
            command = [*wrapper, "env", f"LD_PRELOAD={injector}", *command]
        else:
            settings["LD_PRELOAD"] = str(injector)
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, text=True, errors="replace",
                              pass_fds=[log.fileno()], env=os.environ | settings) as process:
            try:
                stdout, stderr = drive(process)
            finally:
                process.kill()
        log.seek(0)
        notes = dict(line.strip().split(" ", 1) for line in log)
    left = tuple(map(int, notes["left"].split())) if "left" in notes else None
    return Outcome(process.returncode, stdout, stderr, notes.get("failed"), left)


def sweep(injector, kind, *arguments, judge=None, prepare=lambda: None, program=PMUSTAT,
          spare=None, wrapper=(), drive=wait):
    """Fail each call of that kind in turn.

    Every run must succeed, or fail with a message. JUDGE asserts what else must hold of an
    outcome; without one, a run that succeeds must print what it prints when nothing fails.
    SPARE names libraries whose own calls never fail; WRAPPER is a command that runs the program.
    DRIVE sees the process to its end, and returns what stands for its two outputs.
    """
    command = [program, *map(str, arguments)]
    prepare()
    clean = run(injector, f"{kind} {2**31}", command, spare, wrapper, drive)
    assert clean.status == 0 and not clean.failed, clean
    findings = []
    for number in itertools.count(1):
        prepare()
        outcome = run(injector, f"{kind} {number}", command, spare, wrapper, drive)
        try:
            assert outcome.status == 0 or outcome.refused, "wrong exit status"
            assert not outcome.refused or MESSAGE.search(outcome.stderr), "no message"
            assert "(null)" not in outcome.stdout + outcome.stderr, "a missing text"
            if judge:
                judge(outcome)
            elif not outcome.refused:
                assert (outcome.stdout, outcome.stderr) == (clean.stdout, clean.stderr), "changed"
        except AssertionError as error:
            findings.append(f"{kind} {number}, {outcome.failed}: {str(error).splitlines()[0]}; "
                            f"status {outcome.status}: {outcome.stderr[:200]!r}")
        if not outcome.failed:
            break
    assert number > 2, "nothing was made to fail"
    assert not findings, "\n".join([f"{len(findings)} of {number}:", *findings])
