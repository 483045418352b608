"""perf's own tests, and the comparison with perf, on a Sapphire Rapids PMU in a guest."""

import base64
import gzip
import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lab import x86
from tests.perf import scripts, shapes

HARDWARE = ["cycles", "instructions", "branches", "branch-misses", "cycles:u", "r00c0",
            "{cycles,instructions}", "L1-dcache-loads", "inst_retired.any"]
CASES = 16
SCRIPTS = ["stat.sh", "stat+csv_output.sh", "stat+csv_summary.sh", "stat+json_output.sh",
           "stat+shadow_stat.sh", "stat+std_output.sh", "list.sh", "stat_bpf_counters.sh",
           "stat_bpf_counters_cgrp.sh"]
# test_scripts.py runs the scripts as they are. Here they lose the two cases that only run the real
# perf, and bash does the work of two pipelines that would start for every line of output.
SHORTCUTS = {r"^test_stat_record_\w+$": "",
             r"x=\$\(echo \$line \| tr .*": "x=${line//[!$csv_sep]}",
             r"main_body=\$\(echo \$line \| cut .*": "set -- $line; main_body=${*:prefix}"}
# perf skips this too: the model has no mem-loads.
SKIPPED = "Topdown weak groups test [Skipped event parsing failed]"
FIXED = ["true", "-x, -a -A true", "-j true", "-x, -M tma_info_thread_ipc true",
         "-x, --metric-only -M tma_info_thread_ipc -a -A true",
         "-j --metric-only -M tma_info_thread_ipc -a --per-core true",
         "-x, -a -A -e cycles,r00c0,cpu/event=0x3c/u,inst_retired.any,tsc true"]
# The guest has no Python, so what the scripts give it is checked afterwards, here.
PYTHON = """#!/bin/sh
for last; do :; done
[ -f "$last" ] || last=-
echo "@python $(gzip -1 -c "$last" | base64 -w0) $*" >> /tmp/python-calls
"""
# perf's own workloads spin for a second, which takes the guest ten.
BEHIND = '#!/bin/sh\necho "$*" >> /tmp/reached\n[ "$1 $2" = "test -w" ] && exec loop 3000000\n'
LINK = """mkdir -p /link /sys/fs/cgroup/a; ln -s /usr/bin/pmustat /link/perf
touch reached python-calls"""
THROUGH_LINK = "export PATH=/link:/behind:$PATH PYTHON=/python; exec 2>&1\n"


def command_lines():
    rng = random.Random("spr")
    return [line.split() for line in FIXED] + [
        shapes.command_line(rng, HARDWARE, "1", ["a", "/"])
        for _ in range(CASES)]


def shortened(script):
    text = script.read_text()
    for pattern, replacement in SHORTCUTS.items():
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text


@pytest.fixture(scope="module")
def steps():
    files = x86.guest()
    for program in "bash", "mktemp":
        files.add_program(Path("/usr/bin", program), Path("/"))
    files.add_file("/python", PYTHON).add_file("/behind/perf", BEHIND)
    shell = scripts.folder()
    for path in [*shell.glob("lib/*.*"), *map(shell.joinpath, SCRIPTS)]:
        files.add_file(f"/shell/{path.relative_to(shell)}", shortened(path))
    commands = {"link": LINK}
    commands |= {name: f"{THROUGH_LINK}bash /shell/{name} > out || failed=1\n"
                       "tail -60 out; exit $failed" for name in SCRIPTS}
    for index, arguments in enumerate(command_lines()):
        for name, perf in ("ours", "/link/perf"), ("perf", "/usr/bin/perf"):
            commands[f"{name} {index}"] = (f"echo earlier > report; trap 'cat report' EXIT\n"
                                           f"{perf} stat {shlex.join(arguments)} 2>&1")
    commands |= {"reached": "cat reached", "python": "cat python-calls"}
    return x86.boot("spr", commands, files=files, smp=2)


def test_perfs_scripts_pass(steps):
    steps["link"].ok()
    for name in SCRIPTS:
        output = steps[name].stdout
        assert scripts.passes_whole(steps[name].status, output.replace(SKIPPED, "")), output
    assert not scripts.ours_to_answer(steps["reached"].stdout.splitlines())
    calls = steps["python"].stdout.splitlines()
    assert calls
    for call in calls:
        _, packed, *words = call.split()
        words = [word.replace("/shell", str(scripts.folder())) for word in words
                 if word != "--file" and not word.startswith("/tmp/")]
        subprocess.run([sys.executable, *words], input=gzip.decompress(base64.b64decode(packed)),
                       stdout=subprocess.DEVNULL, check=True)


def test_same_shape_as_perf(steps):
    for index, arguments in enumerate(command_lines()):
        ours, perfs = steps[f"ours {index}"], steps[f"perf {index}"]
        shapes.assert_same_shape(arguments, (ours.status, ours.stdout),
                                 (perfs.status, perfs.stdout))
