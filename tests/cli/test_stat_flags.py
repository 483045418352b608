"""perf stat's other flags. Where perf's manual gives the behaviour, the names follow it."""

import csv
import datetime
import os
import pty
import re
import signal
import subprocess

import pytest

from tests.support.access import needs_counting, needs_root
from tests.support.machines import INTEL_FORMAT, cpus, machine, pmu
from tests.support.product import PMUSTAT, json_lines, pmustat, stat, workload

pytestmark = needs_counting

TOUCH = workload("touch")
CPU = "sys/devices/system/cpu/cpu"


def test_log_fd_takes_the_report_and_is_not_emptied(tmp_path):
    with open(tmp_path / "log", "a") as log:
        for _ in range(2):
            done = pmustat("--csv", "--log-fd", log.fileno(), "--append", "-e", "faults", "true",
                           pass_fds=[log.fileno()])
    assert done.stderr == ""
    with open(tmp_path / "log") as log:
        assert [row["status"] for row in csv.DictReader(log)] == ["exact"] * 2


def test_hooks_go_round_each_run_and_are_not_counted():
    done = pmustat("-j", "-r", 2, "--sync", "--pre", f"{TOUCH} 5000; echo pre", "--post",
                   f"{TOUCH} 5000; echo post", "-e", "faults", "echo", "run")
    assert done.stdout.split() == ["pre", "run", "post"] * 2
    assert json_lines(done.stderr)[0]["count"] < 1000


def test_a_hook_does_not_get_a_signal_from_before_its_start(tmp_path):
    third_run_stops_all = 'trap "" TERM; echo >> runs; [ $(wc -l < runs) != 3 ] || kill -TERM 0'
    done = pmustat("-r", 9, "--post", "echo post", "-e", "faults", "sh", "-c",
                   third_run_stops_all, cwd=tmp_path, start_new_session=True, status=None)
    assert done.stdout.split() == ["post"] * 3


def test_a_failure_skips_what_follows_it():
    done = pmustat("--pre", "exit 3", "echo", "run", status=125)
    assert done.stdout == "" and "--pre failed with status 3" in done.stderr
    assert pmustat("--post", "echo post", "false", status=1).stdout == ""


def test_null_gives_the_time_in_a_format_with_no_footer():
    [row] = stat("-n", "sleep", 0.02)
    assert row["event"] == "duration_time" and row["count"] >= 20e6


def test_a_line_end_in_a_name_does_not_split_a_row():
    script = r"printf 'a\nb\tc' >/proc/self/comm"
    [line] = pmustat("--per-thread", "-x,", "-e", "page-faults", "sh", "-c",
                     script).stderr.splitlines()
    assert r"a\x0ab\x09c" in line


def test_null_and_table_give_each_runs_time_and_their_mean():
    text = pmustat("-n", "-r", 3, "--table", "true").stderr
    runs = [float(time) for time in re.findall(r"([\d.]+) seconds in run", text)]
    mean = float(re.search(r"([\d.]+) seconds time elapsed", text)[1])
    assert len(runs) == 3 and mean == pytest.approx(sum(runs) / 3, abs=2e-9)
    assert "task-clock" not in text


def test_repeat_0_reports_each_run_until_a_signal():
    with subprocess.Popen([PMUSTAT, "-j", "-r", "0", "-e", "faults", TOUCH, "1000"], text=True,
                          stderr=subprocess.PIPE) as process:
        rows = json_lines("".join(process.stderr.readline() for _ in range(4)))
        process.send_signal(signal.SIGTERM)
        process.communicate()
    assert [row["count"] // 500 for row in rows] == [2] * 4


def test_quiet_keeps_only_the_status_and_verbose_shows_the_plan(tmp_path):
    assert pmustat("--quiet", "-o", tmp_path / "out", "false", status=1).stderr == ""
    assert not (tmp_path / "out").exists()
    done = pmustat("-v", "-o", "-", "-e", "faults", "true")
    assert "type=1 config=0x2" in done.stderr and "config" not in done.stdout


def test_interval_clear_starts_each_screen_with_the_heading():
    ours, theirs = pty.openpty()
    subprocess.run([PMUSTAT, "-I", "1", "--interval-count", "3", "--interval-clear", "-e", "faults",
                    "sleep", "60"], stderr=theirs, timeout=30)
    os.write(theirs, b"end")
    text = b""
    while not text.endswith(b"end"):
        text += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert text.count(b"\033[H\033[2J#         time") == 3


def test_user_and_kernel_modes_add_up_and_a_modifier_wins():
    # The kernel takes the faults of the buffer that read() fills.
    command = "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=1", "status=none"
    events = "-e", "faults,faults:u,faults:k,task-clock"
    for option, same in (("--all-user", 1), ("--all-kernel", 2)):
        rows = stat(option, *events, *command)
        if rows[2]["status"] == "denied":
            pytest.skip("needs to count the kernel")
        assert rows[0]["count"] == rows[same]["count"] != rows[3 - same]["count"]
        assert rows[3]["status"] == "exact" and "alike" in rows[3]["reason"]


def test_no_can_be_put_before_a_switch_or_taken_from_it():
    command = "-e", "faults", "sh", "-c", f"{TOUCH} 2000; true"
    assert stat("-i", *command)[0]["count"] < 2000 < stat("-i", "--inherit", *command)[0]["count"]
    assert pmustat("--quiet", "--no-quiet", "true").stderr


def test_what_only_sampling_or_bpf_would_need_changes_no_count():
    rows = stat("--bpf-counters", "-e", "faults,faults:b,faults/period=9,call-graph=fp,name=x/",
                "--pfm-events", "faults", "-e", "duration_time:u", TOUCH, 100)
    assert len({row["count"] for row in rows[:4]}) == 1 and rows[0]["count"] > 100
    assert (rows[4]["event"], rows[4]["status"]) == ("duration_time:u", "exact")


def test_metric_only_has_no_counts_in_any_format():
    arguments = "--metric-only", "-e", "task-clock", "-M", "two=2*faults/faults", "true"
    assert [(row["metric"], row["metric-unit"]) for row in stat(*arguments)] == [
        ("task-clock", "CPUs utilized"), ("two", "")]
    heading, line = pmustat("-x;", *arguments).stderr.splitlines()
    assert heading == "CPUs utilized task-clock;two;" and line.split(";")[1:] == ["2.00", ""]
    assert re.search(r"task-clock +two\n +CPUs utilized\n +[\d.]+ +2.00\n",
                     pmustat(*arguments).stderr)


@needs_root
def test_x_with_a_row_for_each_cpu_goes_event_by_event():
    lines = pmustat("-x,", "-a", "-A", "-e", "cs,faults", "true").stderr.splitlines()
    places = [line.split(",")[0] for line in lines]
    assert [line.split(",")[3] for line in lines] == sorted(["cs", "faults"] * os.cpu_count())
    assert places == places[:os.cpu_count()] * 2


def test_clusters_and_each_level_of_cache(tmp_path):
    files = cpus({cpu: (0, 0, cpu, 0) for cpu in range(6)})
    for cpu in range(6):
        files[f"{CPU}{cpu}/topology/cluster_id"] = 8 * (cpu // 4)
        for index, (level, id) in enumerate([(1, cpu), (2, cpu // 3), (3, 5)]):
            files |= {f"{CPU}{cpu}/cache/index{index}/level": level,
                      f"{CPU}{cpu}/cache/index{index}/id": id}
    counting = *machine(tmp_path, files), "-a", "-e", "duration_time"

    def sizes(option, key):
        return {row[key]: row["aggregate-number"] for row in stat(*counting, option, "true")}

    assert sizes("--per-cluster", "cluster") == {"S0-D0-CLS0": 4, "S0-D0-CLS8": 2}
    assert sizes("--per-cache=l2", "cache") == {"S0-D0-L2-ID0": 3, "S0-D0-L2-ID1": 3}
    assert sizes("--per-cache=L3", "cache") == sizes("--per-cache", "cache") == {"S0-D0-L3-ID5": 6}
    assert "no L4 cache" in pmustat(*counting, "--per-cache=L4", "true", status=125).stderr


@needs_root
@pytest.mark.skipif(os.cpu_count() < 2, reason="needs CPUs 0 and 1")
def test_percore_show_thread_gives_each_thread_the_cores_count(tmp_path):
    core = machine(tmp_path, cpus({0: (0, 0, 0, 0), 1: (0, 0, 0, 0)}))
    rows = stat(*core, "-a", "-A", "--percore-show-thread", "-e", "faults/percore/", TOUCH, 1000)
    assert [row["cpu"] for row in rows] == ["0", "1"]
    assert rows[0]["count"] == rows[1]["count"] > 1000


@pytest.fixture
def hybrid(tmp_path):
    return machine(tmp_path, cpus({cpu: (0, 0, cpu, 0) for cpu in range(2)}),
                   pmu("cpu_core", 4, INTEL_FORMAT, {"big": "event=1"}, cpus="0"),
                   pmu("cpu_atom", 10, INTEL_FORMAT, cpus="1"),
                   *(pmu(f"uncore_imc_{i}", 20 + i, INTEL_FORMAT, {"reads": "event=4"}, cpumask="0")
                     for i in (10, 2))) + ["--plan"]


def test_no_merge_gives_each_pmu_a_column_under_perfs_name(hybrid):
    rows = stat(*hybrid, "--no-merge", "-e", "cycles:u,big,cs,imc/reads/,reads")
    assert [row["event"] for row in rows] == [
        "cpu_atom/cycles:u/", "cpu_core/cycles:u/", "cpu_core/big/", "cs", "uncore_imc_2/reads/",
        "uncore_imc_10/reads/", "reads [uncore_imc_2]", "reads [uncore_imc_10]"]
    rows = stat(*hybrid, "--no-merge", "--hybrid-merge", "-e", "cycles")
    assert [row["event"] for row in rows] == ["cycles"] * 2


def test_a_group_becomes_one_for_each_kind_of_core(hybrid):
    rows = stat(*hybrid, "--no-hybrid-merge", "-e", "{cycles,cpu_core/big/,instructions}")
    assert [(row["event"], row["group"] == rows[0]["group"]) for row in rows] == [
        ("cpu_atom/cycles/", True), ("cpu_atom/instructions/", True), ("cpu_core/cycles/", False),
        ("cpu_core/big/", False), ("cpu_core/instructions/", False)]


def test_cputype_keeps_one_kind_for_events_and_metrics(hybrid):
    rows = stat(*hybrid, "--cputype", "Atom", "-e", "branches,cpu_core/big/", "-M", "ipc")
    assert [row["pmu"] for row in rows] == ["cpu_atom", "cpu_core", "cpu_atom", "cpu_atom"]
    assert "cpu_atom" in pmustat(*hybrid, "--cputype", "bogus", status=125).stderr


def test_how_metrics_share_and_group_their_events(tmp_path):
    (tmp_path / "metrics.json").write_text(
        '[{"MetricName": "a", "MetricExpr": "r1 / r2", "MetricThreshold": "r4 > 1"},'
        ' {"MetricName": "b", "MetricExpr": "r1 / r3"}]')
    box = machine(tmp_path / "box", pmu("cpu", 4, INTEL_FORMAT))

    def events(counters, *options):
        return sorted(row["event"] for row in stat(
            *box, "--plan", "--counters", counters, "--metric-file", tmp_path / "metrics.json",
            *options))

    assert events(4) == ["r1", "r2", "r3", "r4"]
    assert events(4, "--metric-no-threshold") == ["r1", "r2", "r3"]
    # Two counters hold one metric, so keeping each together means counting r1 twice.
    assert events(4, "--metric-no-merge") == events(2) == ["r1", "r1", "r2", "r3", "r4"]
    assert events(2, "--metric-no-group") == ["r1", "r2", "r3", "r4"]


BURST = "sh", "-c", f"sleep 0.05; {TOUCH} 3000; sleep 0.05"


def test_the_summary_is_the_sum_of_the_intervals_which_carry_the_time():
    before = datetime.datetime.now(datetime.timezone.utc)
    *intervals, total = stat("-I", 10, "--summary", "-e", "faults", *BURST)
    assert total["summary"] and "interval" not in total and total["status"] == "exact"
    assert total["count"] == sum(row["count"] for row in intervals) > 3000
    times = [datetime.datetime.fromisoformat(row["timestamp"]) for row in intervals]
    assert before < times[0] < times[-1] < datetime.datetime.now(datetime.timezone.utc)


def test_the_summary_is_marked_in_columns():
    arguments = "-I", 10, "--summary", "-e", "faults", *BURST
    rows = list(csv.DictReader(pmustat("--csv", *arguments).stderr.splitlines()))
    assert rows[-1]["interval"] == "summary" and all(row["timestamp"][-1] == "Z" for row in rows)
    first, *_, marked = pmustat("-x,", *arguments).stderr.splitlines()
    bare = pmustat("-x,", "--no-csv-summary", *arguments).stderr.splitlines()[-1]
    assert marked.startswith("summary,")
    assert first.count(",") == marked.count(",") == bare.count(",") + 1


@pytest.mark.parametrize("locale, marks", [("C.UTF-8", "▁▂▃▄▅▆▇█"), ("C", ".:+#")])
def test_the_picture_has_the_total_the_extremes_and_the_shape(locale, marks):
    text = pmustat("-I", 1, "--summary", "--no-big-num", "-e", "faults", "-M", "twice=2*faults",
                   *BURST, env=os.environ | {"LC_ALL": locale}).stderr
    counts = [int(count) for count in re.findall(r"^ +\d+\.\d{9} +(\d+) +faults", text, re.M)]
    event, metric = [line.split() for line in text.splitlines()[-2:]]
    assert event[:4] == [str(sum(counts)), "0", str(max(counts)), event[3]]
    assert event[3] in ("faults", "faults:u")
    assert [float(number) / 2 for number in metric[:3]] == [sum(counts), 0, max(counts)]
    step = next(2 ** shift for shift in range(20) if len(counts) <= 40 << shift)
    peaks = [max(counts[at:at + step]) for at in range(0, len(counts), step)]
    assert len(event[4]) == len(peaks) and set(event[4]) <= set(marks)
    assert event[4][peaks.index(max(counts))] == marks[-1] and event[4][peaks.index(0)] == marks[0]


@pytest.mark.parametrize("arguments, words", [
    (["--log-fd", 77], "77 is not open for writing"), (["--log-fd", 1, "-o", "-"], "not both"),
    (["--all-user", "--all-kernel"], "only one"), (["--per-cache=3"], "L1 to L4"),
    (["-I", 9, "--interval-clear"], "needs a terminal"), (["--interval-clear"], "needs -I"),
    (["--metric-only", "-e", "faults"], "-M"), (["-T"], "transaction"), (["-b", 1], "bpftool"),
    (["--iostat"], "uncore_iio"), (["--smi-cost"], "-M smi"), (["--record-tpebs"], "perf record")])
def test_refusals_name_the_remedy(arguments, words):
    done = pmustat(*arguments, "echo", "ran", status=125, env=os.environ | {"PMUSTAT_TABLES": ""})
    assert done.stdout == "" and words in done.stderr
