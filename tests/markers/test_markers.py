"""Markers under `pmustat --regions`, against known numbers of page faults."""

import csv
import io
import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.markers.programs import HERE, STUB, brief, build, by_region, regions
from tests.support.access import needs_counting, needs_root
from tests.support.product import BUILD, PMUSTAT, json_lines, pmustat, stat

pytestmark = needs_counting
NESTED = "+outer 100 +inner 30 -inner +inner 30 -inner -outer".split()


def test_regions_nest(marked):
    rows = regions(marked, *NESTED)
    assert brief(rows) == {"outer": (1, 160, "exact"), "outer/inner": (2, 60, "exact")}
    assert [row["self"] for row in rows.values()] == [100, 60]


def test_idle_markers_do_nothing(marked):
    environment = {**os.environ, "PMUSTAT_REGIONS": "1:1:1"}
    done = subprocess.run([marked, *NESTED, "-stray"], capture_output=True, env=environment)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_idle_markers_make_no_system_call(marked):
    def calls(repeats):
        summary = subprocess.run(["strace", "-fc", marked, f"repeat={repeats}", "+a", "-a"],
                                 capture_output=True, text=True, check=True).stderr
        return summary.splitlines()[-1].split()[3]

    assert calls(0) == calls(1000)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_markers_can_be_compiled_out(tmp_path, compiler):
    program = build(HERE / "marked.c", tmp_path, "-DPMUSTAT_NO_MARKERS", "-Wno-unknown-pragmas",
                    compiler=compiler, link=[])
    [row] = regions(program, *NESTED).values()
    assert (row["count"], row["status"]) == (None, "not-counted")
    assert "no marked region" in row["reason"]


def test_static_library(tmp_path):
    program = build(HERE / "marked.c", tmp_path, "-fopenmp",
                    link=[BUILD / "packaging/libpmustat.a"])
    assert regions(program, *NESTED)["outer"]["count"] == 160


def test_a_name_under_several_parents_has_a_combined_row(marked):
    rows = regions(marked, *"+a +x 10 -x -a +b +x 20 +x 40 -x -x -b".split())
    assert list(rows) == ["a", "a/x", "b", "b/x", "b/x/x", "*/x"]
    assert [rows["*/x"][key] for key in ("calls", "count", "self")] == [3, 70, 70]


def test_a_missed_end_keeps_its_parent(marked):
    rows = regions(marked, *"+outer +inner 10 -inner +inner 20 -outer +next 5 -next".split())
    assert brief(rows) == {"outer": (1, 30, "exact"), "outer/inner": (1, 10, "partial"),
                           "next": (1, 5, "exact")}
    assert rows["outer/inner"]["reason"].startswith("1 call began and never ended")


def test_a_mismatched_end_is_reported(marked):
    rows = regions(marked, *"+parse 10 -prase".split())
    assert [(row["count"], row["status"]) for row in rows.values()] == [(None, "not-counted")] * 2
    assert "never ended" in rows["parse"]["reason"]
    assert rows["parse/prase"]["reason"] == "1 end matched no open region of that name"


def test_past_the_greatest_depth(marked):
    rows = regions(marked, *["+r"] * 70, 10, *["-r"] * 70)
    assert brief(rows)["r"] == (1, 10, "exact")
    assert rows["/".join("r" * 64)]["status"] == rows["*/r"]["status"] == "partial"


def test_missed_ends_past_that_depth_leave_later_regions_whole(marked):
    rows = brief(regions(marked, *"repeat=3 +save 5 -save +batch".split(), *["+item"] * 100, 7,
                         "-batch"))
    assert rows["save"] == (3, 15, "exact")
    assert rows["batch"][::2] == (3, "exact")


@pytest.mark.parametrize("how", ["threads=5", "forks=5", "team=5", "repeat=5"])
def test_threads_teams_and_forks_add_up(marked, how):
    rows = regions(marked, "+main", "-main", how, *"+warm 1 -warm +work 50 -work".split())
    assert brief(rows)["work"] == (5, 250, "exact")


def test_a_child_does_not_owe_the_end_of_its_parents_region(marked):
    rows = regions(marked, *"+main forks=2 +warm 1 -warm +work 50 -work".split())
    assert brief(rows)["main/work"] == (2, 100, "exact")
    assert rows["main"]["reason"].startswith("1 call began")
    assert regions(marked, *"+main forks=1 -main".split())["main"]["status"] != "exact"


@pytest.mark.parametrize("launcher", [
    ["sh", "-c", '"$@"; exec "$@"', "sh"],
    # This one closes the descriptors that it inherited.
    ["python3", "-c", "import subprocess, sys; [subprocess.run(sys.argv[1:]) for _ in 'ab']"],
])
def test_execs(marked, launcher):
    assert brief(regions(*launcher, marked, *NESTED))["outer"] == (2, 320, "exact")


# Python closes the descriptors that it inherited.
SCRUB = ["python3", "-c", "import subprocess, sys; subprocess.run(sys.argv[1:], env={})"]
# What sudo does.
SCRUB_ALL = ["prlimit", "--locks=unlimited", *SCRUB]


@pytest.fixture(scope="module")
def stubbed(tmp_path_factory):
    return build(HERE / "marked.c", tmp_path_factory.mktemp("stubbed"), "-fopenmp", link=STUB)


@pytest.mark.parametrize("launcher", [[], ["env", "-i"], SCRUB])
def test_a_cleared_environment_loses_nothing(marked, stubbed, launcher):
    for program in marked, stubbed:
        assert brief(regions(*launcher, program, *NESTED))["outer"] == (1, 160, "exact")


def test_markers_that_cannot_reach_pmustat_are_missed_openly(marked, stubbed):
    for program in marked, stubbed:
        rows = stat("--regions", "-e", "page-faults,duration_time", "sh", "-c",
                    '"$0" +a -a; "$@" "$0" +a -a', program, *SCRUB_ALL)
        assert [(row["calls"], row["status"]) for row in rows] == [(1, "partial")] * 2
        assert "the markers of 'marked' could not reach" in rows[0]["reason"]
    [row] = regions(*SCRUB_ALL, marked, *NESTED).values()
    assert row["status"] == "not-counted" and "could not reach" in row["reason"]
    rows = regions("sh", "-c", '"$0" +a -a; "$@" true', marked, *SCRUB_ALL)
    assert rows["a"]["status"] == "exact"


def test_a_library_that_cannot_be_loaded_is_named(stubbed, tmp_path):
    [row] = regions("env", f"PMUSTAT_LIBRARY={tmp_path}/none.so", stubbed, *NESTED).values()
    assert row["status"] == "not-counted" and "'marked' could not load libpmustat" in row["reason"]


def test_an_idle_program_keeps_its_name_and_loads_no_library(stubbed):
    with subprocess.Popen([stubbed, "+a", "-a", "close", "check", "wait"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        process.stdout.read(1)
        assert Path(f"/proc/{process.pid}/comm").read_text() == "marked\n"
        assert "libpmustat" not in Path(f"/proc/{process.pid}/maps").read_text()


def test_a_child_may_use_its_descriptors_again(marked):
    done = pmustat("--json", "--regions", "-e", "page-faults", marked,
                   *"+a -a forks=1 close +a -a check".split())
    assert done.stdout == "." * 13
    assert json_lines(done.stderr)[0]["calls"] == 2


def test_a_program_may_close_every_descriptor_between_regions(marked, tmp_path):
    with open(tmp_path / "own", "w+b") as own:
        own.write(bytes(1000))
        own.seek(0)
        done = pmustat("--json", "--regions", "--per-thread", "-e", "page-faults", "sh", "-c",
                       'exec "$@" >&0', "-", marked,
                       *"+a 5 -a closeall close +a 7 -a".split(), stdin=own)
        assert os.lseek(own.fileno(), 0, os.SEEK_CUR) == 0
    assert by_region(json_lines(done.stderr)) == {"a": (2, 12, "exact")}


@pytest.mark.parametrize("script", ["+a closeall 7 -a", "+a closeall threads=1 +a 7 -a"])
def test_closing_them_inside_a_region_is_not_exact(marked, script):
    row = regions(marked, *f"+b 5 -b {script}".split())["b"]
    assert row["status"] == "partial" and "closed them" in row["reason"]


def test_threads_of_several_runs_are_not_averaged(marked):
    done = pmustat("--regions", "--per-thread", "-r", 2, marked, "+a", "-a", status=125)
    assert "each run has other threads" in done.stderr


@needs_root
def test_a_worker_that_gave_up_its_privileges_is_not_left_out_in_silence(marked):
    rows = stat("--regions", "-e", "page-faults:u,page-faults:k", marked,
                *"+w -w forks=1 uid=65534 +warm 1 -warm +w 10 -w".split())
    user, kernel = (row for row in rows if row["region"] == "w")
    paranoid = int(open("/proc/sys/kernel/perf_event_paranoid").read())
    assert user["status"] == "partial" or (user["calls"], user["count"]) == (2, 10)
    assert kernel["status"] == ("partial" if paranoid > 1 else "exact")


@pytest.fixture(scope="module")
def prefork(tmp_path_factory):
    return build(HERE / "prefork.cpp", tmp_path_factory.mktemp("prefork"))


@pytest.mark.parametrize("inside, status", [([], "exact"), (["inside"], "partial")])
def test_a_prefork_server_with_exceptions_and_killed_workers(prefork, inside, status):
    rows = brief(regions(prefork, *inside))
    assert rows["request"] == (120, 120 * 15 + 80 * 20, status)
    assert rows["request/parse"] == (120, 1200, "exact")
    assert rows["request/reply"] == (80, 1600, "exact")


def test_short_threads_leave_memory_flat(marked):
    done = pmustat("--json", "--regions", "-e", "page-faults", marked,
                   *"repeat=21 memory threads=1000 +request -request".split())
    sizes = [int(line) for line in done.stdout.split()]
    assert sizes[-1] - sizes[1] < 64
    assert json_lines(done.stderr)[0]["calls"] == 21_000


def test_many_names(marked):
    rows = regions(marked, "names=20000")
    assert len(rows) == 20_000 and {row["calls"] for row in rows.values()} == {1}


def test_per_thread(marked):
    rows = stat("--regions", "--per-thread", "-e", "page-faults", marked,
                *"+main 10 -main threads=2 +warm 1 -warm +a +b 20 -b -a".split())
    rows = [row for row in rows if row["region"] != "warm"]
    assert [(row["region"], row["count"]) for row in rows] == [
        ("main", 10), ("a", 20), ("a/b", 20), ("a", 20), ("a/b", 20)]
    assert len({row["thread"] for row in rows}) == 3 and rows[0]["thread"].startswith("marked-")


def test_per_thread_folds_old_threads(marked):
    rows = stat("--regions", "--per-thread", "-e", "page-faults", marked,
                "threads=4200", "+a", "-a")
    assert sum(row["calls"] for row in rows) == 4200
    assert rows[-1]["thread"] == "(exited)-0" and len(rows) < 4100


def test_intervals_have_the_calls_that_ended_in_them(marked):
    command = [PMUSTAT, "--regions", "--json", "-I", "20", "-e", "page-faults", marked,
               *"+outer +a 10 -a +wait wait -wait +a 20 -a -outer".split()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        rows = map(json.loads, process.stderr)
        first = next(row for row in rows if row["region"] == "outer/a" and row["calls"])
        process.stdin.close()
        later = [row for row in rows if row["calls"] and row["region"] != "outer/wait"]
    assert (first["count"], first["status"]) == (10, "exact")
    assert {row["region"]: row["self"] for row in later} == {"outer": 0, "outer/a": 20}


def test_metrics_times_and_refusals(marked):
    rows = stat("--regions", "-e", "user_time,duration_time", "-M", "half=page\\-faults/2", marked,
                *NESTED)
    outer = {row.get("event") or row["metric"]: row for row in rows if row["region"] == "outer"}
    assert outer["half"]["value"] == 80 and outer["user_time"]["status"] == "unsupported"
    assert outer["duration_time"]["count"] > outer["duration_time"]["self"] > 0


def test_other_formats_and_repeats(marked):
    def report(*options):
        return pmustat("--regions", "-e", "page-faults", *options, marked, *NESTED).stderr

    rows = csv.DictReader(io.StringIO(report("--csv", "-r", 3)))
    assert [(row["region"], row["calls"], row["self"]) for row in rows] == [
        ("outer", "1", "100"), ("outer/inner", "2", "60")]
    assert "outer/inner" in report("-x,")
    assert ["1", "160", "outer"] in [line.split() for line in report().splitlines()]


def test_compare_gates_one_region(marked):
    def compare(gate, status):
        return pmustat("compare", "--regions", "-e", "page-faults", "-r", 3, "--fail-above", gate,
                       *(f"{marked} +parse 100 -parse +emit +x -x {pages} -emit +x -x"
                         for pages in (100, 200)), status=status)

    assert "@*/x" in compare("page-faults@parse=1%", 0).stdout
    compare("page-faults@emit=1%", 1)


@pytest.mark.parametrize("options, message", [
    (["-a"], "only in a command"), (["-i"], "only in a command"), (["-A"], "only by --per-thread"),
    (["--simulate"], "cannot be simulated"),
])
def test_refusals(marked, options, message):
    assert message in pmustat("--regions", *options, marked, status=125).stderr


@needs_root
def test_no_marked_process_makes_a_tracepoints_slow_last_close(marked):
    def held_by_pmustat(event):
        script = f"{marked} +a -a; ls -l /proc/$PPID/fd | grep -c perf_event"
        return int(pmustat("--regions", "-e", event, "sh", "-c", script).stdout)

    assert held_by_pmustat("syscalls:sys_enter_getppid") == held_by_pmustat("page-faults") + 1
