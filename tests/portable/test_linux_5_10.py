"""The static file on Debian 11's kernel, in a guest with the PMU of a Skylake server."""

import re

import pytest

from tests.lab import x86
from tests.lab.guest import Guest
from tests.support.exporter import Scrape
from tests.support.product import json_lines, workload
from tests.support.static import static_file
from tests.support.variants import PATTERNS, THREAD, check_variants

LOOP, INSTRUCTIONS = "loop 1000000", 2_000_000
# What the loader and the C library run before main() and after it.
START_UP = 150_000
TREE = "/sys/fs/cgroup"
STAT = "pmustat -o - --json"

JOBS = {
    "command": f"{STAT} -e instructions:u,cycles:u {LOOP}",
    "children": f"{STAT} -e mem:0x10000000/8:w:u sh -c 'store 100 & store 23; wait'",
    "shared": f"{STAT} --all-user -d -d loop 100000000",
    "intervals": f"{STAT} -I 10 -e instructions:u loop 20000000",
    "process": f"""cd $(mktemp -d); mkfifo go done; (read -r line <go; exec {LOOP} >done) &
                   {STAT} -e instructions:u -p $! sh -c 'echo >go; cat done'""",
    "compare": "pmustat compare --json -r 3 -e instructions:u 'loop 1000' 'loop 2000'",
    "list": "pmustat list --names",
}
COUNT_TREE = f"{STAT} -G a -e page-faults visit 500 {TREE}/a/b/cgroup.procs {TREE}/cgroup.procs"
SERVE = """cd $(mktemp -d); pmustat serve >log &
           until grep -q Serving log; do kill -0 $!; sleep 0.1; done
           {}; wget -qO- http://127.0.0.1:9768/metrics; kill $!; wait"""
ROOT = {
    "machine": f"{STAT} -a -e instructions:u {LOOP}",
    "programs": f"{STAT} --per-program -e instructions:u sh -c '{LOOP}; exit'",
    "function": f"{STAT} --function main {LOOP}",
    "filter": f"{STAT} -e syscalls:sys_enter_openat --filter 'filename == \"/dev/null\"' "
              "cat /dev/null /etc/../dev/null",
    "top": "pmustat top -b -n 1 -I 100",
    "serve": SERVE.format(f"visit 500 {TREE}/a/b/cgroup.procs {TREE}/cgroup.procs"),
    "bpf": f"pmustat info | grep -q 'by BPF'; {COUNT_TREE}",
    "patterns": PATTERNS,
    "thread": THREAD,
    "no btf": f"""mount --bind /dev/null /sys/kernel/btf/vmlinux
                  echo +cpu >{TREE}/cgroup.subtree_control
                  pmustat info | grep -q 'by per-cgroup perf events'; {COUNT_TREE}""",
    "cgroup v1": f"""rmdir {TREE}/a/b {TREE}/a; umount {TREE}
                     until mount -t cgroup -o perf_event none {TREE}; do sleep 0.1; done
                     mkdir -p {TREE}/a/b; {COUNT_TREE}""",
}
USER = {"machine": ROOT["machine"], "cgroups": f"{STAT} -G a true", "programs": ROOT["programs"],
        "top": ROOT["top"], "serve": SERVE.format(":")}


@pytest.fixture(scope="module")
def steps():
    files = Guest("amd64").add_program(static_file())
    for name in "store", "visit", "loop":
        files.add_program(workload(name))
    scripts = {"prepare": f"uname -r; sysctl -q kernel.perf_event_paranoid=2; mkdir -p {TREE}/a/b"}
    for number, (name, script) in enumerate((JOBS | USER).items()):
        files.add_file(f"/user/{number}", script)
        scripts[f"user {name}"] = f"su nobody -c 'sh -e /user/{number}'"
    scripts |= {f"root {name}": script for name, script in (JOBS | ROOT).items()}
    # The instructions of the loader's string functions depend on their addresses.
    done = x86.boot("skx", scripts, files=files, series="5.10", smp=2, append="norandmaps")
    assert done["prepare"].ok().stdout.startswith("5.10.")
    return done


@pytest.fixture(params=["root", "user"])
def who(request):
    return request.param


def rows(step):
    return json_lines(step.ok().stdout)


def is_loop(row, instructions=INSTRUCTIONS):
    return row["status"] == "exact" and 0 < row["count"] - instructions < START_UP


def test_a_command(steps, who):
    instructions, cycles = rows(steps[f"{who} command"])
    assert is_loop(instructions) and cycles["count"] == 2 * instructions["count"]
    assert [(row["count"], row["status"]) for row in rows(steps[f"{who} children"])] == [
        (123, "exact")]


def test_more_events_than_counters(steps, who):
    [row] = [row for row in rows(steps[f"{who} shared"]) if row["event"] == "instructions"]
    assert row["status"] == "scaled" and row["count"] == pytest.approx(200_000_000, rel=0.01)


def test_intervals(steps, who):
    intervals = rows(steps[f"{who} intervals"])
    assert len(intervals) > 3 and {row["status"] for row in intervals} == {"exact"}
    assert 0 < sum(row["count"] for row in intervals) - 40_000_000 < START_UP


def test_a_process(steps, who):
    [row] = rows(steps[f"{who} process"])
    assert is_loop(row)


def test_compare(steps, who):
    assert [row["change"] for row in rows(steps[f"{who} compare"])] == [2000]


def test_list(steps, who):
    names = steps[f"{who} list"].ok().stdout.split()
    assert "inst_retired.any" in names and ("sched:sched_switch" in names) == (who == "root")


def test_the_machine_and_its_programs(steps):
    [machine] = rows(steps["root machine"])
    assert is_loop(machine)
    assert [row["program"] for row in rows(steps["root programs"]) if is_loop(row)] == ["loop"]


def test_a_filter_on_a_system_calls_string(steps):
    assert [row["count"] for row in rows(steps["root filter"])] == [1]


@pytest.mark.parametrize("way", ["bpf", "no btf", "cgroup v1"])
def test_cgroups(steps, way):
    assert [(row["cgroup"], row["count"], row["status"]) for row in rows(steps[f"root {way}"])] == [
        ("/a", 500, "exact"), ("/a/b", 500, "exact")]


def test_the_bpf_programs_load_for_patterns_and_threads(steps):
    check_variants(steps["root patterns"], steps["root thread"])


def test_top_and_serve(steps):
    assert re.search(r"^/ .* ~?0\.50 ", steps["root top"].ok().stdout, re.M)
    assert Scrape(steps["root serve"].ok().stdout).value(
        "pmustat_cgroup_page_faults_total", cgroup="/a") == 500


def test_top_and_serve_give_a_user_the_waits(steps):
    assert re.search("WAIT%.*No CPU%.*CAP_PERFMON", steps["user top"].ok().stdout, re.S)
    page = Scrape(steps["user serve"].ok().stdout)
    assert page.select("pmustat_event_info", event="cpu_wait", status="exact")
    assert page.select("pmustat_event_info", event="cpu-clock", status="denied")


@pytest.mark.parametrize("name, remedy", [
    ("root function", "Linux 5.15"), ("user machine", "CAP_PERFMON"),
    ("user cgroups", "CAP_PERFMON"), ("user programs", "Linux 6.12")])
def test_what_cannot_be_done_is_refused_with_its_remedy(steps, name, remedy):
    assert steps[name].status == 125 and remedy in steps[name].stderr
