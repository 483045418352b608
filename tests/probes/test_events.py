"""uprobe: and usdt: as events. This kernel may lack kprobes, so the guests count those."""

import subprocess

import pytest

from tests.support.access import needs_root
from tests.support.probes import CALLS, build, definitions
from tests.support.product import PMUSTAT, TOP, pmustat, stat

pytestmark = needs_root

STATIC_PROBES = """
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>
#define SEMAPHORE(name) volatile short app_##name##_semaphore __attribute__((section(".probes")))
SEMAPHORE(tick); SEMAPHORE(guarded);
int main(void)
{
    for (volatile int i = 0; i < 10; i++) {
        DTRACE_PROBE(app, tick);
        if (app_guarded_semaphore)
            DTRACE_PROBE(app, guarded);
    }
    DTRACE_PROBE(app, tick);
}"""


def counts(*arguments, **options):
    rows = stat(*arguments, **options)
    assert {row["status"] for row in rows} == {"exact"}
    return {row["event"]: row["count"] for row in rows}


def test_a_uprobe_by_program():
    rows = stat("--per-program", "-e", f"uprobe:{CALLS}:inner", "sh", "-c",
                '"$0" forks 1 & "$0" threads 1; wait', CALLS)
    assert [(row["program"], row["count"], row["status"]) for row in rows] == [
        ("calls", 36 + 8, "exact"), ("sh", 0, "exact")]


@pytest.mark.parametrize("scene, calls", [("nested", 7), ("threads", 8), ("forks", 36)])
def test_a_uprobe_follows_threads_and_children(scene, calls):
    assert counts("-e", f"uprobe:{CALLS}:inner", CALLS, scene, 1) == {
        f"uprobe:{CALLS}:inner": calls}


def test_globs_groups_and_sloppy_spelling():
    assert counts("-e", " { UProbe:./calls:p?ng }, uprobe:./calls:recursive ",
                  CALLS, "recursion", 1, cwd=CALLS.parent) == {
        "uprobe:./calls:ping": 5, "uprobe:./calls:pong": 5, "uprobe:./calls:recursive": 100}


def test_static_probes_with_several_places_and_a_semaphore(tmp_path):
    build(tmp_path / "app", STATIC_PROBES)
    expected = {"usdt:./app:app:guarded": 10, "usdt:./app:app:tick": 11}
    assert counts("-e", "usdt:./app:app:*", "./app", cwd=tmp_path) == expected
    assert counts("-e", "usdt:./app:tick", "./app", cwd=tmp_path) == {"usdt:./app:app:tick": 11}
    assert pmustat("list", "--names", "usdt:./app", cwd=tmp_path).stdout.split() == list(expected)
    assert "did you mean 'app:tick'" in pmustat("-e", "usdt:./app:app:tock", "./app", cwd=tmp_path,
                                                status=125).stderr
    assert str(tmp_path) not in definitions()


def test_list_and_completion():
    assert "uprobe:FILE:SYMBOL" in pmustat("list", "probe").stdout
    assert pmustat("list", "--names", f"uprobe:{CALLS}:p?ng").stdout.split() == [
        f"uprobe:{CALLS}:ping", f"uprobe:{CALLS}:pong"]
    for option, typed, word in (("-e", "cs,uprobe:libc.so.6:mallop", "cs,uprobe:libc.so.6:mallopt"),
                                ("--function", "libc.so.6:mallop", "libc.so.6:mallopt"),
                                ("-e", "kpro", "kprobe:")):
        assert subprocess.run([TOP / "packaging/completion/candidates.sh", PMUSTAT, option, typed],
                              capture_output=True, text=True).stdout.split()[1:] == [word]


@pytest.mark.parametrize("event, message", [
    ("uprobe:malloc", "needs a file and a name"),
    ("uprobe:libc.so.6:maloc", "did you mean 'malloc'"),
    ("usdt:libc.so.6:none:none", "has no static probe"),
])
def test_refusals(event, message):
    assert message in pmustat("-e", event, "true", status=125).stderr
