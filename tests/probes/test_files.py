"""Probes in files that are rebuilt, replaced or have namesakes."""

import os
import platform
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.access import needs_root
from tests.support.comparing import compare
from tests.support.probes import build, counting
from tests.support.product import BUILD, TOP, json_lines, pmustat, stat

pytestmark = needs_root

LEAF = """
#include <sys/sdt.h>
#ifdef PADDED
__attribute__((noipa)) int before(int x) { return x * x * x + 12345; }
#endif
__attribute__((noipa)) void leaf(void) { asm volatile("nop"); DTRACE_PROBE(app, leaf); }
"""
MAIN = """
#include <stdio.h>
void leaf(void);
int main(int argc, char **argv)
{
    if (argc > 1) { puts(""); fflush(stdout); getchar(); }
    for (int i = 0; i < CALLS; i++) leaf();
    return 0;
}"""
each_way = pytest.mark.parametrize("way", ["--event=uprobe:{}:leaf", "--event=usdt:{}:leaf",
                                           "--function={}:leaf"])


def probing(way, file):
    return [way.format(file), *(["-e", "page-faults"] if "function" in way else [])]


def hits(rows):
    [row] = rows
    return row.get("calls", row["count"]), row["status"]


@pytest.fixture
def builds(tmp_path):
    """app is a copy of old, which makes 100 calls; new makes 300, of a function that has moved."""
    build(tmp_path / "old", LEAF + MAIN, "-DCALLS=100", "-fno-toplevel-reorder")
    build(tmp_path / "new", LEAF + MAIN, "-DCALLS=300", "-fno-toplevel-reorder", "-DPADDED")
    shutil.copy(tmp_path / "old", tmp_path / "app")
    return tmp_path


@pytest.fixture
def copies(tmp_path):
    """a/app and b/app make 100 and 300 calls, each in its own libleaf.so.1. So has the loader."""
    for folder, calls in ("a", 100), ("b", 300), ("system", 0):
        (tmp_path / folder).mkdir()
        library = build(tmp_path / folder / "libleaf.so.1", LEAF, "-shared", "-fPIC",
                        "-Wl,-soname,libleaf.so.1")
        build(tmp_path / folder / "app", MAIN, f"-DCALLS={calls}", library,
              "-Wl,--disable-new-dtags,-rpath,$ORIGIN")
    return tmp_path


@pytest.fixture
def in_copies(copies, monkeypatch):
    monkeypatch.chdir(copies)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(copies / "system"))
    return copies


@each_way
@pytest.mark.parametrize("put", ["cp", "install"])
def test_a_file_that_is_rebuilt_before_or_between_runs(builds, way, put):
    assert hits(stat("--pre", f"{put} new app", *probing(way, "./app"), "./app",
                     cwd=builds)) == (300, "exact")
    shutil.copy(builds / "old", builds / "app")
    assert hits(stat("-r", 4, "--post", f"mkdir once 2>&- || {put} new app",
                     *probing(way, "./app"), "./app", cwd=builds)) == (200, "exact")


def test_a_gate_sees_each_build(builds):
    compare("-r", 3, "-L", "build", "old,new", "-n", "{build}", "--setup", "cp {build} app",
            "-e", "uprobe:./app:leaf", "--fail-above", "uprobe:./app:leaf=1%", "./app",
            cwd=builds, status=1)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="x86-64 assembly")
def test_a_new_instruction_at_the_old_place_is_the_one_that_runs(tmp_path):
    for number in 1, 2:
        build(tmp_path / str(number), f"""#include <stdio.h>
            __attribute__((noipa)) int leaf(void) {{ return {number}; }}
            int main(void) {{ printf("%d", leaf()); }}""", "-fcf-protection=none")
    shutil.copy(tmp_path / "1", tmp_path / "app")
    assert pmustat("-r", 3, "--post", "cp 2 app", "-e", "uprobe:./app:leaf", "./app",
                   cwd=tmp_path).stdout == "122"


def test_a_function_that_the_new_build_lacks_is_not_counted(builds):
    shutil.copy(builds / "new", builds / "app")
    rows = stat("--pre", "cp old app", "-e", "uprobe:./app:before,uprobe:./app:l*f", "./app",
                cwd=builds)
    assert [(row["count"], row["status"]) for row in rows] == [(None, "not-counted"),
                                                               (100, "exact")]


@each_way
@pytest.mark.parametrize("rest", ["install new app; ./app", "cp new app"])
def test_a_file_that_changes_during_the_run_is_partial(builds, way, rest):
    rows = stat(*probing(way, "./app"), "sh", "-c", f"./app; {rest}", cwd=builds)
    assert hits(rows) == (100, "partial") and "changed or replaced" in rows[0]["reason"]


def test_only_what_is_in_the_changed_file_is_partial(builds):
    for options in (["-e", "uprobe:./app:leaf,uprobe:./new:before"],
                    ["-e", "cs", "--function", "./app:leaf", "--function", "./new:before"]):
        rows = stat(*options, "install", "old", "app", cwd=builds)
        assert sorted(row["status"] for row in rows) == ["exact", "partial"]


@each_way
def test_the_commands_own_copy_of_a_library(in_copies, way):
    assert hits(stat(*probing(way, "libleaf.so.1"), "a/app")) == (100, "exact")


def test_each_compared_command_has_its_own_copy(in_copies):
    event = "uprobe:libleaf.so.1:leaf"
    for limit, status in ("190%", 1), ("210%", 0):
        compare("-r", 3, "-e", event, "--fail-above", f"{event}={limit}", "a/app", "b/app",
                status=status)


@each_way
def test_another_copy_behind_a_wrapper_is_partial(in_copies, way):
    for file in "libleaf.so.1", "b/libleaf.so.1":
        rows = stat(*probing(way, file), "sh", "-c", "a/app")
        assert hits(rows) == (0, "partial") and f"{in_copies}/a/libleaf.so.1" in rows[0]["reason"]
    assert hits(stat(*probing(way, "a/libleaf.so.1"), "sh", "-c", "a/app; b/app")) == (100, "exact")
    assert hits(stat(*probing(way, "libleaf.so.1"), "true")) == (0, "exact")


@contextmanager
def waiting(*command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process


def attached(options, *processes):
    with counting(*options, "-p", ",".join(str(process.pid) for process in processes)) as tool:
        for process in processes:
            process.communicate()
        return hits(json_lines(tool.communicate()[1]))


@each_way
def test_running_processes_with_their_own_copies(in_copies, way):
    with waiting("a/app", "wait") as first, waiting("b/app", "wait") as second:
        assert attached(probing(way, "libleaf.so.1"), first, second) == (400, "exact")


@each_way
@pytest.mark.parametrize("file", ["libleaf.so.1", "a/libleaf.so.1"])
def test_a_running_process_whose_library_was_replaced(in_copies, way, file):
    with waiting("a/app", "wait") as process:
        os.replace("b/libleaf.so.1", "a/libleaf.so.1")
        assert attached(probing(way, file), process) == (100, "exact")


@each_way
def test_a_running_process_that_maps_another_copy(in_copies, way):
    with waiting("a/app", "wait") as process:
        assert attached(probing(way, "b/libleaf.so.1"), process) == (0, "partial")
    with waiting("sh", "-c", "echo; read line; a/app") as process:
        assert attached(probing(way, "libleaf.so.1"), process) == (0, "partial")


@each_way
def test_on_the_whole_machine_a_bare_name_has_no_exact_zero(in_copies, way):
    assert hits(stat("-a", *probing(way, "libleaf.so.1"), "a/app")) == (0, "partial")
    assert hits(stat("-a", *probing(way, "a/libleaf.so.1"), "a/app")) == (100, "exact")


@pytest.mark.plain_build
def test_a_thread_counts_in_its_own_copy(in_copies):
    program = build(in_copies / "a/self", r"""
        #include <pmustat/pmustat.h>
        #include <stdio.h>
        void leaf(void);
        int main(void)
        {
            pmustat_meter *meter; pmustat_value value;

            if (pmustat_open("uprobe:libleaf.so.1:leaf", &meter, NULL)) return 1;
            leaf(); leaf();
            if (pmustat_read(meter, &value, 1) < 0) return 2;
            printf("%lu %s", value.count, pmustat_status_name(value.status));
            pmustat_close(meter);
        }""", "a/libleaf.so.1", f"-I{TOP}/include", f"-L{BUILD}/lib", "-lpmustat",
                    f"-Wl,--disable-new-dtags,-rpath,$ORIGIN:{BUILD}/lib")
    assert pmustat(program=program).stdout == "2 exact"


@each_way
def test_a_new_mode_is_no_change(builds, way):
    app = builds / "app"
    assert hits(stat(*probing(way, app), "sh", "-c", f"chmod u+x {app}; {app}")) == (100, "exact")


@each_way
def test_a_copy_behind_a_link_of_another_name_is_no_exact_zero(in_copies, way):
    os.rename("b/libleaf.so.1", "b/libleaf-1.3.so")
    os.symlink("libleaf-1.3.so", "b/libleaf.so.1")
    assert hits(stat(*probing(way, "libleaf.so.1"), "sh", "-c", "b/app")) == (0, "partial")
