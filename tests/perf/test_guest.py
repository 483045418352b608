"""perf's own tests, and the comparison with perf, on a Sapphire Rapids PMU in a guest."""

import base64
import collections
import gzip
import os
import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lab import x86
from tests.perf import scripts, shapes
from tests.perf.python import add_python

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
             r"main_body=\$\(echo \$line \| cut .*": "set -- $line; main_body=${*:prefix}",
             r"\$\(perf list --raw-dump \w+\b(?! \$).*\)(?=;|$)": "$NAME",
             r'^workload="perf bench .*': 'workload="loop 3000000"',
             r"(?<=^\$PYTHON \$pythonvalidator )": "$METRICS "}
# These go through all names of a kind, which takes a quarter of an hour. Here each gets one name at
# a time, from every STRIDEth. With PMUSTAT_STRIDE=1 they get all, each script in a boot of its own.
STRIDE = int(os.environ.get("PMUSTAT_STRIDE", 53))
SWEEPS = {"stat_all_metricgroups.sh": "metricgroups", "stat_all_metrics.sh": "metrics",
          "stat_all_pfm.sh": "pfm", "stat_all_pmu.sh": "pmu"}
SWEEP = """set +e; n=0
for NAME in $(/link/perf list --raw-dump {kind}); do
    n=$((n + 1)); [ $((n % {stride})) = 0 ] || continue
    export NAME
    PATH=/link:/behind:$PATH bash /shell/{script} > out 2>&1 && echo "$NAME passes" && continue
    PATH=/real:$PATH bash /shell/{script} > /dev/null 2>&1 || {{ echo "$NAME neither"; continue; }}
    echo "$NAME only-perf $(tail -20 out | xargs)"
done
"""
VALUES = "stat_metrics_values.sh"
# The model gives the events of these counts that fit each other, and perf's rules relate them.
TOPDOWN = ("tma_retiring,tma_bad_speculation,tma_frontend_bound,tma_backend_bound,"
           "tma_core_bound,tma_memory_bound,tma_fetch_latency,tma_fetch_bandwidth")
# perf skips this too: the model has no mem-loads.
SKIPPED = "Topdown weak groups test [Skipped event parsing failed]"
FIXED = ["true", "-x, -a -A true", "-j true", "-x, -M tma_info_thread_ipc true",
         "-x, --metric-only -M tma_info_thread_ipc -a -A true",
         "-j --metric-only -M tma_info_thread_ipc -a --per-core true",
         "-x, -a -A -e cycles,r00c0,cpu/event=0x3c/u,inst_retired.any,tsc true",
         "-x, -a -A -e cpu_clk_unhalted.thread,inst_retired.any_p/cmask=1/,cycles/period=9/ true",
         "--topdown -x, true", "--topdown --td-level 2 -x, true", "--td-level 2 -x, true",
         "-x, -e cs -M TopdownL2 true", "-x, -a -M Summary:u -M tma_info_thread_ipc true",
         "-x, -M tma_info_thread_ipc,tma_info_thread_cpi --metric-no-merge true",
         "-x, -M TmaL1 --metric-no-threshold true",
         "-x, -M Summary --metric-no-group true",
         # perf's two groups take turns, and need the time for both.
         "-j -a -M tma_backend_bound_group --topdown sleep 0.2", "-x, -I 60000 --summary true",
         "-x; --log-fd 2 -a -A -e {slots,topdown-be-bound,topdown-fe-bound},duration_time,"
         "{cpu/event=0x2a,umask=1,offcore_rsp=0x10001/,cpu/event=0xad,umask=0x10/,cycles} true"]
# The model has no uncore unit, and no ninth level.
MISTAKES = ["-M HPC true", "--topdown --td-level 9 true", "-e {L1-icache-stores,cycles} true"]
LISTS = ["--raw-dump pfm", "--raw-dump metrics", "--raw-dump pmu",
         "--no-desc --details inst_retired"]
# Python is slow to start in the guest, so what most scripts give it is checked afterwards, here.
PYTHON = """#!/bin/sh
for last; do :; done
[ -f "$last" ] || last=-
echo "@python $(gzip -1 -c "$last" | base64 -w0) $*" >> /tmp/python-calls
"""
# perf's own workloads spin for a second, which takes the guest ten.
BEHIND = '#!/bin/sh\necho "$*" >> /tmp/reached\n[ "$1 $2" = "test -w" ] && exec loop 3000000\n'
REAL = '#!/bin/sh\n[ "$1 $2" = "test -w" ] && exec loop 3000000\nexec /usr/bin/perf "$@"\n'
LINK = """mkdir -p /link /sys/fs/cgroup/a; ln -s /usr/bin/pmustat /link/perf
touch reached python-calls"""
THROUGH_LINK = "export PATH=/link:/behind:$PATH PYTHON=/python; exec 2>&1\n"


def command_lines():
    rng = random.Random("spr")
    return [line.split() for line in FIXED] + [
        shapes.command_line(rng, HARDWARE, "1", ["a", "/"])
        for _ in range(CASES)] + [line.split() for line in MISTAKES]


def shortened(script):
    text = script.read_text()
    for pattern, replacement in SHORTCUTS.items():
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text


def boot(commands):
    files = x86.guest()
    for program in "bash", "mktemp":
        files.add_program(Path("/usr/bin", program), Path("/"))
    files.add_file("/python", PYTHON).add_file("/behind/perf", BEHIND).add_file("/real/perf", REAL)
    files.add_file("/usr/bin/python3", f'#!/bin/sh\nexec {add_python(files)} "$@"\n')
    shell = scripts.folder()
    for path in [*shell.glob("lib/*.*"), *map(shell.joinpath, [*SCRIPTS, *SWEEPS, VALUES])]:
        files.add_file(f"/shell/{path.relative_to(shell)}", shortened(path))
    return x86.boot("spr", {"link": LINK} | commands, files=files, smp=2)


def sweep(script):
    return SWEEP.format(script=script, kind=SWEEPS[script], stride=STRIDE)


def validation(path, metrics=""):
    return f"PATH={path}:$PATH PYTHON=python3 METRICS='{metrics}' bash /shell/{VALUES} 2>&1"


@pytest.fixture(scope="module")
def steps():
    commands = {script: sweep(script) for script in SWEEPS if STRIDE > 1}
    commands[VALUES] = validation("/link", f"-m {TOPDOWN}")
    commands |= {name: f"{THROUGH_LINK}bash /shell/{name} > out || failed=1\n"
                       "tail -60 out; exit $failed" for name in SCRIPTS}
    for index, arguments in enumerate(command_lines()):
        for name, perf in ("ours", "/link/perf"), ("perf", "/usr/bin/perf"):
            commands[f"{name} {index}"] = (f"echo earlier > report; trap 'cat report' EXIT\n"
                                           f"{perf} stat {shlex.join(arguments)} 2>&1")
    commands |= {f"{name} {line}": f"{perf} list {line}" for line in LISTS
                 for name, perf in [("ours", "/link/perf"), ("perf", "/usr/bin/perf")]}
    return boot(commands | {"reached": "cat reached", "python": "cat python-calls"})


def test_no_script_is_left_out():
    assert {path.name for path in scripts.folder().glob("stat*.sh")} == {
        *SCRIPTS, *SWEEPS, VALUES} - {"list.sh"}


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


@pytest.mark.parametrize("script", SWEEPS)
def test_a_sweep_passes_for_every_name_for_which_it_passes_with_perf(request, script):
    done = request.getfixturevalue("steps") if STRIDE > 1 else boot({script: sweep(script)})
    lines = done[script].ok().stdout.splitlines()
    print(collections.Counter(line.split()[1] for line in lines))
    assert [line for line in lines if line.split()[1] == "only-perf"] == []
    assert any(line.endswith(" passes") for line in lines)


def test_the_values_of_metrics_keep_perfs_rules(steps):
    assert re.search(r"Total Test Count: +([1-9]\d*)\nPassed Test Count: +\1\n",
                     steps[VALUES].ok().stdout)
    if STRIDE == 1:
        # The model's other counts are arbitrary, and break some of the rules under perf too.
        ours, perfs = (boot({VALUES: validation(path)})[VALUES] for path in ("/link", "/real"))
        print(ours.stdout[-6000:], perfs.stdout[-6000:])
        assert "Passed Test Count" in ours.stdout and (not ours.status or perfs.status)


@pytest.mark.parametrize("line", LISTS)
def test_same_list_as_perf(steps, line):
    assert steps[f"ours {line}"].ok().stdout == steps[f"perf {line}"].ok().stdout


@pytest.mark.parametrize("index, arguments", list(enumerate(command_lines())))
def test_same_shape_as_perf(steps, index, arguments):
    ours, perfs = steps[f"ours {index}"], steps[f"perf {index}"]
    shapes.assert_same_shape(arguments, (ours.status, ours.stdout), (perfs.status, perfs.stdout))
