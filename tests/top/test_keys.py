"""What top shows, and what its keys do."""

import os
import re

import pytest

BUSY = r" +(?!0\.0\b)\d+\.\d\b"
IDLE = r" +0\.0\b"


@pytest.fixture
def tree(top, terminal, spin):
    """Only app/worker is busy. It is first by name too, so the order holds if it is starved."""
    for path in ("app/worker", "batch/job10", "batch/job9", "db"):
        (top / path).make()
    spin(top / "app/worker")
    terminal.start("-G", top)
    terminal.until_listed("app", "worker", "batch", "job9", "job10", "db")
    return terminal


def test_the_noisy_cgroup_comes_first(top, terminal, spin):
    (top / "a").make()
    spin((top / "z").make())
    terminal.start("-G", top)
    terminal.until_listed("z", "a")


def test_rates_history_and_keys_are_shown(tree):
    screen = tree.until(f"worker{BUSY}.*[▁-█]{{8}}$")
    assert re.search(f"db{IDLE}[ 0.-]*$", screen, re.MULTILINE)
    for word in ("CPU%", "WAIT%", "SWITCH/s", "FAULT/s", "7 cgroups", "q quit", "/ filter"):
        assert word in screen
    assert ("No IPC" in screen) != bool(re.search("CGROUP.* IPC ", screen))
    tree.press("?")
    tree.until("an estimate")
    tree.press("q")
    tree.until("CGROUP")


def test_sorting_by_any_column_in_either_direction(tree):
    tree.press("r")
    tree.until_listed("batch", "job9", "job10", "db", "app", "worker")
    tree.until("▲CPU%")
    tree.press("<")
    tree.until("CGROUP ▲")
    tree.press("r")
    tree.until_listed("db", "batch", "job10", "job9", "app", "worker")
    tree.press("<")
    tree.until("▼FAULT/s")
    tree.press(">", ">")
    tree.until("▼CPU%")


def test_folding(top, tree):
    tree.press("Down", "Space")
    tree.until_listed("app", "batch", "job9", "job10", "db")
    tree.until(f"▸ app{BUSY}")
    tree.press("Right", "End", "Up", "Left")
    tree.until_selected(top / "batch")
    tree.press("Left")
    tree.until_listed("app", "worker", "batch", "db")
    tree.press("Up", "-")
    tree.until_listed("app", "batch", "db")
    tree.until_selected(top / "app")
    tree.press("+")
    tree.until_listed("app", "worker", "batch", "job9", "job10", "db")


def test_the_filter_ignores_case_and_folds_and_keeps_ancestors(tree):
    tree.press("-", "/", "J", "O", "B", "1", "q")
    tree.until("No cgroup matches")
    tree.press("BSpace", "Space", "Enter")
    tree.until_listed("batch", "job10")
    tree.until("filter: JOB1")
    tree.press("Escape")
    tree.until_listed("app", "batch", "db")


def test_own_share_and_the_flat_list(top, tree):
    tree.press("o")
    tree.until(f"(?s)own share.*app{IDLE}.*worker{BUSY}")
    tree.press("t")
    tree.until(f"CGROUP.*\n{top}/app/worker{BUSY}")
    tree.press("t", "o")
    tree.until(f"▾ app{BUSY}")


def test_the_per_cpu_view_is_of_the_selected_cgroup(top, tree):
    busy = max(os.sched_getaffinity(0))
    tree.press("Down", "c")
    screen = tree.until(f"(?s)^CPU{busy}{BUSY}.*^{top}/app$.*c cgroups")
    assert len(re.findall(f"^CPU\\d+{BUSY}", screen, re.MULTILINE)) == 1
    tree.press("c")
    tree.until("CGROUP")
    tree.until_selected(top / "app")


def test_a_pause_freezes_the_numbers_but_not_the_keys(top, tree):
    tree.press("p")
    tree.until("PAUSED")
    (top / "late").make()
    used = top.cpu_ns()
    tree.until(lambda _: top.cpu_ns() > used + 4e8)
    tree.press("End")
    tree.until_selected(top / "db")
    assert "late" not in tree.screen()
    tree.press("p")
    tree.until("─ late")


def test_the_selection_follows_its_cgroup_as_others_come_and_go(top, tree):
    tree.press("End")
    tree.until_selected(top / "db")
    (top / "b/new").make()
    (top / "batch").remove()
    tree.until_listed("app", "worker", "b", "new", "db")
    tree.until_selected(top / "db")
    tree.press("Up")
    tree.until_selected(top / "b/new")
    (top / "b/new").remove()
    tree.until_selected(top / "b")


def test_the_watched_cgroup_may_be_removed(top, terminal):
    watched = (top / "watched").make()
    terminal.start("-G", watched)
    terminal.until("1 cgroup ")
    watched.remove()
    terminal.until("has been removed")
    terminal.press("Down", "Space", "c", "Left", "q")
    terminal.assert_restored(0)


def test_a_long_list_scrolls(top, terminal):
    for number in range(200):
        (top / f"c{number}").make()
    terminal.start("-G", top)
    terminal.until("─ c0 ")
    terminal.press("End")
    terminal.until("─ c199 ")
    terminal.press("PPage")
    terminal.until_selected(top / "c182")
    terminal.press("Home", "NPage")
    terminal.until_selected(top / "c16")


def test_any_events_and_metrics_and_cells_without_a_number(top, terminal):
    for name in "ab":
        (top / name).make()
    terminal.start("-G", top, "--max-cgroups", 2, "-M", "seven=7+faults",
                   "-e", "minor-faults,software/config=999,name=odd/")
    screen = terminal.until(r"(?s)minor-faults/s +odd/s +seven.*─ \w +0 +n/a +7\.00"
                            r".*─ \w +\^ +n/a +\^.*q quit")
    assert "^ counted in an ancestor" in screen and "n/a unsupported" in screen
