"""Counting known work: each number is true or marked, and no row goes missing."""

import json
import os
import re
import subprocess

import pytest

from tests.cli.test_resctrl import tree as resctrl_tree
from tests.faults.judges import STRAY_FAULTS, check_rows, reporting
from tests.support import cgroups
from tests.support.access import needs_counting, needs_root
from tests.support.comparing import compare
from tests.support.machines import cpus, machine
from tests.support.product import BUILD, TOP, json_lines, workload
from tests.support.service import service

pytestmark = needs_counting

STORES = "mem:0x10000000:w:u"
STORE = workload("store"), 100
COMPARE = BUILD / "pmustat-compare"


def test_a_table(sweep):
    def judge(outcome):
        if not outcome.refused:
            assert re.search(rf"^ +(100|<.*>) +{STORES}", outcome.stderr, re.M), "no true count"
            assert "task-clock" in outcome.stderr and "elapsed" in outcome.stderr
    sweep("-e", f"{STORES},task-clock", *STORE, judge=judge)


@pytest.mark.parametrize("mode", [[], ["-r", 3], ["-I", 3_600_000]], ids=["once", "-r", "-I"])
def test_a_command(sweep, mode):
    sweep("-j", "-e", f"{{task-clock,{STORES}}},cs:u", *mode, *STORE,
          judge=reporting({("task-clock",): None, (STORES,): 100, ("cs:u",): None}, "event"))


def test_a_paused_command_is_not_counted(sweep, tmp_path):
    (tmp_path / "commands").write_text("ping\n")
    sweep("-j", "-D", -1, "--control", "fd:7", "-e", STORES, *STORE,
          wrapper=["sh", "-c", 'exec "$@" 7<"$0"', tmp_path / "commands"],
          judge=reporting({(STORES,): 0}, "event"))


def test_standing_in_for_perf(sweep):
    def judge(outcome):
        counts = re.findall(rf"^([^,]*),,{STORES}", outcome.stderr, re.M)
        assert counts in (["100"], ["<not supported>"], ["<not counted>"]) or (
            outcome.refused and not counts), counts
    as_own_failure = '"$@"; status=$?; exit $((status == 129 || status == 255 ? 125 : status))'
    sweep("perf", "stat", "-x,", "-e", STORES, *STORE, judge=judge,
          wrapper=["sh", "-c", as_own_failure, "sh"])


def test_each_run_gets_the_whole_of_a_pipe(sweep):
    sweep("-j", "-r", 2, "-e", STORES, "sh", "-c", 'read -r count; exec "$0" ${count:-0}', STORE[0],
          wrapper=["sh", "-c", 'echo 100 | "$@"', "sh"], judge=reporting({(STORES,): 100}, "event"))


def test_an_output_file_is_kept_emptied_or_whole(sweep, tmp_path):
    output, old = tmp_path / "counts", "an earlier report\n" * 50

    def judge(outcome):
        text = output.read_text()
        if not (outcome.refused and text in (old, "")):
            assert "earlier" not in text
            check_rows(json_lines(text), {(STORES,): 100}, "event")
    sweep("-j", "-o", output, "-e", STORES, *STORE, judge=judge,
          prepare=lambda: output.write_text(old))


def test_a_metric(sweep):
    def judge(outcome):
        if not outcome.refused:
            *events, metric = json_lines(outcome.stderr)
            [count] = [row["count"] for row in events]
            assert count is None or count >= 500
            check_rows([metric], {("twice",): count and 2 * count}, "metric")
            assert (metric["value"] is None) == (count is None)
    sweep("-j", "-e", "page-faults", "-M", "twice=page-faults * 2", workload("touch"), 500,
          judge=judge)


@pytest.mark.parametrize("split", [[], ["--per-thread"]], ids=["whole", "split"])
def test_a_process(sweep, split):
    with service() as target:
        target.tell("threads 2")
        target.tell("touch 1")
        tids = sorted(map(int, os.listdir(f"/proc/{target.pid}/task")))
        expected = {(str(tid),): 300 for tid in tids} if split else {("",): 900}
        orders, answers = (f"/proc/{target.pid}/fd/{fd}" for fd in (0, 1))
        # The subshell takes its answer even if pmustat kills the shell.
        sweep("-j", "-e", "page-faults", "-p", target.pid, *split, "sh", "-c",
              '(echo touch 300 >"$0" && read -r answer <"$1"); exit', orders, answers,
              judge=reporting(expected, "thread", slack=STRAY_FAULTS))


@needs_root
@pytest.mark.parametrize("split, names", [("socket", ["S3", "S5"]), ("node", ["N1", "N2"]),
                                          ("core", ["S3-D1-C7", "S5-D2-C4"])])
def test_the_machine_split_up(sweep, tmp_path, split, names):
    root = machine(tmp_path, cpus({0: (3, 1, 7, 1), 1: (5, 2, 4, 2)}))
    (tmp_path / "sys/devices/system/node/node0/cpulist").unlink()
    sweep(*root, "-j", "-a", f"--per-{split}", "-e", "dummy", "true",
          judge=reporting({(name,): 0 for name in names}, split))


@pytest.fixture(scope="session")
def caller(tmp_path_factory):
    program = tmp_path_factory.mktemp("caller") / "library"
    subprocess.run(["gcc", f"-I{TOP}/include", TOP / "tests/faults/library.c",
                    BUILD / "lib/libpmustat.a", "-o", program], check=True)
    return program


@pytest.mark.parametrize("calls", ["meter", "regions"])
def test_the_library_counts_truly_and_leaks_nothing(sweep, caller, calls):
    def judge(outcome):
        assert outcome.left == (0, 0), f"blocks and descriptors left: {outcome.left}"
    sweep(calls, program=caller, judge=judge)


def test_a_comparison(sweep):
    def judge(outcome):
        if not outcome.refused:
            [row] = [row for row in json_lines(outcome.stdout) if row["event"] == STORES
                     and row.get("change") is not None]
            assert row["change"] == 100, row
    sweep("--json", "-r", 2, "-e", STORES, f"{STORE[0]} 100", f"{STORE[0]} 200",
          program=COMPARE, judge=judge)


def test_a_saved_baseline_is_the_old_one_or_a_whole_new_one(sweep, tmp_path):
    saved = tmp_path / "saved.json"
    words = ["--json", "-r", 2, "-e", STORES]
    compare(*words, "--save", saved, f"{STORE[0]} 100")
    old = saved.read_text()

    def judge(outcome):
        assert list(tmp_path.iterdir()) == [saved], "a draft was left"
        if not (outcome.refused and saved.read_text() == old):
            [command] = json.loads(saved.read_text())["commands"]
            assert command["series"][2]["values"] in ([200, 200], []), command
    sweep(*words, "--baseline", saved, "--save", saved, f"{STORE[0]} 200", program=COMPARE,
          judge=judge, prepare=lambda: saved.write_text(old), spare="libjson-c")


def test_cache_occupancy(sweep, tmp_path):
    resctrl_tree(tmp_path, {".": {0: 1000, 1: 2000}, "gold": {0: 30, 1: 5}}, caches=(0, 1))
    sweep("-j", "--sysroot", tmp_path, "-a", "--per-cache", "-e", "llc_occupancy", "true",
          judge=reporting({("S0-D0-L3-ID0",): 1030, ("S0-D0-L3-ID1",): 2005}, "cache"))


@pytest.mark.skipif(bool(cgroups.unavailable()), reason=str(cgroups.unavailable()))
@pytest.mark.parametrize("wrapper", [[], ["setpriv", "--bounding-set=-bpf,-sys_admin"]],
                         ids=["bpf", "fallback"])
def test_a_cgroup_tree(sweep, wrapper):
    with cgroups.scratch() as top, cgroups.scratch() as home:
        leaf, idle = (top / "a/b").make(), (top / "c").make()
        expected = {(top.name,): 50, (f"{top}/a",): 50, (leaf.name,): 50, (idle.name,): 0}
        sweep("-j", "-e", "page-faults", "-G", top, workload("visit"), 50,
              leaf.directory / "cgroup.procs", home.directory / "cgroup.procs",
              judge=reporting(expected, "cgroup", slack=STRAY_FAULTS),
              spare="libbpf", wrapper=wrapper)
