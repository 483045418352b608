"""Public programs' calls to perf, and the rules by which each reads the answer."""

import json
import os
import re
import subprocess

from tests.support.product import json_lines, workload
from tests.support.waiting import eventually

CPUS = os.sysconf("SC_NPROCESSORS_ONLN")


def test_the_version_that_toplev_perfspect_and_mesos_choose_their_parser_by(link):
    words = link.run("--version").stdout.split()
    assert words[:2] == ["perf", "version"]
    assert [int(part) for part in words[2].split("-")[0].split(".")] == [6, 12, 0]


def test_toplev_finds_the_features_that_it_probes_for(link):
    link.run("stat", "--log-fd", 1, "true")
    link.run("stat", "-e", "duration_time", "true")
    link.run("stat", "--percore-show-thread", "true")
    exclusive = "stat", "-e", "{branches,branches,branches,branches}:e", "true"
    link.run(*exclusive, status=link.run(*exclusive, real=True, status=None).returncode)
    has_power = os.path.exists("/sys/bus/event_source/devices/power/events/energy-cores")
    link.run("stat", "-e", "power/energy-cores/", "-a", "true", status=0 if has_power else 129)
    assert "duration_time" in link.run("list", "duration_time").stdout


def test_toplev_gets_each_cpus_events_in_order_and_the_duration_once(link):
    lines = link.run("stat", "-x;", "--log-fd", 1, "-I", 60000, "-e",
                     "{faults,minor-faults},emulation-faults,{faults,cs},duration_time",
                     "-A", "-a", "true").stdout.splitlines()
    seen = {}
    for line in lines:
        rest = re.fullmatch(r"\s*[0-9.]{9,};(.*)", line)[1]
        cpu, count, event, _, share, *_ = [word for word in rest.split(";")
                                           if word not in ("", "ns")]
        assert count.isdigit() and float(share) == 100
        seen.setdefault(cpu, []).append(re.sub(r"\s+\[.*\]", "", event))
    events = ["faults", "minor-faults", "emulation-faults", "faults", "cs"]
    assert seen == {f"CPU{cpu}": events + ["duration_time"] * (cpu == 0) for cpu in range(CPUS)}


def test_rustc_perf_reads_its_counts_from_standard_output(link):
    events = ("instructions:u,cycles:u,task-clock,cpu-clock,faults,context-switches,branch-misses,"
              "cache-misses")
    output = link.run("stat", "-x;", "-e", events, "--log-fd", 1, "setarch", os.uname().machine,
                      "-R", workload("touch"), 5000).stdout
    lines = [line.split(";") for line in output.splitlines()]
    assert [line[2] for line in lines] == events.split(",")
    counted = {line[2]: float(line[0]) for line in lines if not line[0].startswith("<not ")}
    assert all(line[4].startswith("100.") for line in lines if line[2] in counted)
    assert 5000 <= counted["faults"] < 5500


def test_benchkit_checks_its_events_in_the_list_and_reads_a_file_of_json(link, tmp_path):
    names = set()
    for line in link.run("list", "--no-desc").stdout.splitlines():
        assert re.fullmatch(r"[-\w/: ]+:|\s+.*|", line)
        if found := re.match(r"\s+([-\w/:.]+)(?: OR ([-\w/:.]+))?\s*(\[.*\])?$", line):
            names |= {found[1], found[2]}
    assert {"context-switches", "cs", "duration_time", "sched:sched_switch"} <= names
    link.run("stat", "-e", "cs,faults:u", "--json", "--output", tmp_path / "out", "true")
    lines = [json.loads(line) for line in (tmp_path / "out").read_text().splitlines()]
    assert [line["event"] for line in lines] == ["cs", "faults:u"]


def test_benchkit_attaches_to_a_thread_and_waits_for_perf_to_end_with_it(link, tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as target:
        with subprocess.Popen([link.path, "stat", "-e", "cs", "--json", "--per-thread", "-t",
                               str(target.pid), "--output", tmp_path / "out"]) as perf:
            eventually((tmp_path / "out").exists)
            target.stdin.close()
            assert perf.wait(60) == 0
    [line] = json_lines((tmp_path / "out").read_text())
    assert line["thread"] == f"cat-{target.pid}"


def test_perfspect_gets_each_cgroups_groups_in_turn(link, two_cgroups):
    names = [cgroup.name[1:] for cgroup in two_cgroups]
    lines = json_lines(link.run("stat", "-I", 60000, "-j", "--for-each-cgroup", ",".join(names),
                                "-e", "{faults, cs},{migrations}", "-a", "--", "true").stderr)
    assert [(line["cgroup"], line["event"]) for line in lines] == [
        (name, event) for name in names for event in ("faults", "cs", "migrations")]


def test_perfspect_reads_intervals_of_each_cpu_as_json(link):
    assert "task-clock" in [entry.get("EventName")
                            for entry in json.loads(link.run("list", "--json").stdout)]
    lines = json_lines(link.run(
        "stat", "-I", 10, "-j", "-a", "-A", "--interval-count", 2, "-e",
        "{software/config=2,period=1000003,name='A.B:c1'/,software/config=3,name='C'/}").stderr)
    assert [(line["event"], line["cpu"]) for line in lines] == [
        (event, str(cpu)) for event in ("A.B:c1", "C") for cpu in range(CPUS)] * 2
    assert all(isinstance(line["interval"], float) and isinstance(line["counter-value"], str) and
               isinstance(line["event-runtime"], int) for line in lines)
    assert "<not supported>" in link.run("stat", "-a", "-e", "faults:h,task-clock:u", "true").stderr


def test_mesos_gets_one_line_for_each_pair_of_event_and_cgroup(link, two_cgroups):
    link.run("stat", "--log-fd", 2, "--event", "cycles", "--event", "faults", "true")
    a, b = two_cgroups
    pairs = [(event, cgroup.name[1:]) for event in ("faults", "task-clock") for cgroup in (b, a)]
    output = link.run(
        "stat", "--all-cpus", "--field-separator", ",", "--log-fd", 1,
        *(word for event, cgroup in pairs for word in ("--event", event, "--cgroup", cgroup)),
        "--", *a.command(workload("touch"), 4000)).stdout
    lines = [line.split(",") for line in output.splitlines()]
    assert [(line[2], line[3]) for line in lines] == pairs
    assert {len(line) for line in lines} == {8}
    assert int(lines[0][0]) == 0 and 4000 <= int(lines[1][0]) < 4500
