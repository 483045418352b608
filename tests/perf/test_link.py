"""Which calls the link answers, and where it departs from perf to stay true."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from tests.support import control
from tests.support.product import PMUSTAT, json_lines, pmustat, workload


def test_other_verbs_reach_the_next_perf_with_their_arguments(link, tmp_path):
    link.run("--no-pager", "stat", "-e", "cs", "rec", "-o", "my data", "true", cwd=tmp_path)
    assert "cs" in link.run("stat", "report", "-i", "my data", cwd=tmp_path).stderr
    assert "libelf" in link.run("version", "--build-options").stdout
    assert link.reached() == ["--no-pager stat -e cs rec -o my data true",
                              "stat report -i my data", "version --build-options"]


def test_links_do_not_call_each_other_for_ever(link, tmp_path):
    (tmp_path / "copy").mkdir()
    shutil.copy(PMUSTAT, tmp_path / "copy/perf")
    path = {"PATH": f"{link.path.parent}:{tmp_path}/copy:{link.path.parent}"}
    assert "`perf record` needs the real perf" in link.run("record", env=path, status=1).stderr
    assert "needs the real perf" in pmustat("perf", "top", env=path, status=1).stderr


def test_pmustat_perf_needs_no_link(link):
    assert "Performance counter stats for 'true':" in pmustat("perf", "stat", "true").stderr
    assert pmustat("perf", "version", "--build-options", env=link.env).stdout
    assert link.reached() == ["version --build-options"]


def test_record_says_that_there_is_no_sampling():
    assert "does not sample" in pmustat("record", "-g", "true", status=125).stderr


@pytest.mark.parametrize("words", ["stat record true", "-e cs record true", "report"])
def test_stat_record_says_how_to_save_counts(words):
    assert "--json -o FILE" in pmustat(*words.split(), env={"PATH": "/none"}, status=127).stderr


def test_it_dies_of_the_interrupt_that_ends_a_count(link):
    with subprocess.Popen([link.path, "stat", "-a", "-x,", "-e", "cs", "-I", "10"],
                          stderr=subprocess.PIPE, text=True) as process:
        assert ",cs," in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    assert process.returncode == -signal.SIGINT


def test_a_partial_count_says_so_in_perfs_free_text(link):
    def count(*options):
        # The child outlives the command, and ends when its input does.
        read, write = os.pipe()
        try:
            return link.run("stat", *options, "-e", "faults", "sh", "-c",
                            "exec 3<&0; cat <&3 >/dev/null 2>&1 &", stdin=read).stderr
        finally:
            os.close(read)
            os.close(write)

    assert "  (partial: " in count()
    fields = count("-x,").split(",")
    assert len(fields) == 7 and fields[6].startswith("partial: ")
    line, = json_lines(count("-j"))
    assert len(line) == 7 and line["metric-unit"].startswith("partial: ")
    only = "--metric-only", "-M", "x=faults"
    assert "  (partial: " in count(*only)
    titles, cells = (line.split(",") for line in count("-x,", *only).splitlines())
    assert titles == ["x", ""] and len(cells) == 2 and cells[1].startswith("partial: ")


def test_what_perf_would_count_falsely_is_not_supported(link):
    lines = link.run("stat", "-x,", "-e", "task-clock:u,sched:sched_switch:u", "true").stderr
    assert [line.split(",")[0] for line in lines.splitlines()] == ["<not supported>"] * 2


def test_a_metric_that_needs_no_event_is_shown(link):
    assert "7.00,seven" in link.run("stat", "-x,", "-a", "-M", "seven=7", "true").stderr


def test_memory_for_metrics_does_not_grow_with_their_square(link, tmp_path):
    count = 5000
    (tmp_path / "many.json").write_text(json.dumps(
        [{"MetricName": f"m{i}", "MetricExpr": f"0 * faults + {i}"} for i in range(count)]))
    # A peak begins at that of the parent, which here is small.
    done = subprocess.run(["/usr/bin/time", "-f", "%M", link.path, "stat", "-x,", "--metric-file",
                           tmp_path / "many.json", "--metric-no-merge", "true"],
                          stderr=subprocess.PIPE, text=True, check=True)
    *lines, (peak,) = (line.split(",") for line in done.stderr.splitlines())
    assert {line[6]: float(line[5]) for line in lines} == {f"m{i}": i for i in range(count)}
    assert int(peak) * 1024 < count * count * 8 * 0.75


def test_a_command_that_never_ran_and_a_report_that_is_lost_are_failures(link):
    assert "--pre failed" in link.run("stat", "--pre", "false", "true", status=255).stderr
    assert "cannot write" in link.run("stat", "-o", "/dev/full", "true", status=255).stderr


def test_a_cgroups_name_cannot_shift_the_columns(link, two_cgroups):
    odd = (two_cgroups[0] / "x;9\033[2J").make()
    line = link.run("stat", "-x;", "-a", "-e", "cs", "--for-each-cgroup",
                    f"^{two_cgroups[0].name[1:]}/x", "true").stderr
    assert line.split(";")[3] == odd.name[1:].replace(";", "_").replace("\033", "\\x1b")
    assert line.count(";") == 7


def test_an_event_without_a_cgroup_counts_the_whole_machine(link, two_cgroups):
    a, b = two_cgroups
    lines = link.run("stat", "-x,", "-a", "-e", "faults,faults,faults", "-G", f"{a},,{b}", "--",
                     workload("touch"), 3000).stderr.splitlines()
    assert [line.split(",")[3] for line in lines] == [str(a), "", str(b)]
    counts = [int(line.split(",")[0]) for line in lines]
    assert counts[0] == counts[2] == 0 and counts[1] >= 3000


def test_a_filter_stays_with_its_event_and_cgroup(link, two_cgroups):
    a, b = two_cgroups
    writes = "-e", control.WRITES
    never = "--filter", "count == 0 && count == 1"
    lines = link.run("stat", "-x,", "-a", *writes, *never, *control.OWN_WRITES, *writes,
                     *control.OWN_WRITES, "-G", f"{a},{a},{a},{b}", "--",
                     *a.command("sh", "-c", f"echo; {control.writes(7)}")).stderr.splitlines()
    counts = [int(line.split(",")[0]) for line in lines]
    assert counts[:2] == [0, 7] and counts[2] >= 8 and counts[3] == 0
