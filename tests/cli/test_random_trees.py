"""Random trees of processes, under each target: whatever is exact equals the truth."""

import collections
import contextlib
import os
import random
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support import cgroups, family
from tests.support.access import AS_ORDINARY_USER, IS_ROOT, PARANOID, needs_counting, needs_root
from tests.support.product import json_lines

pytestmark = needs_counting

SEEDS = range(int(os.environ.get("PMUSTAT_TREES", 24)))
PAGES = 600  # that each piece of work touches
STARTING_FAULTS = 150  # at most, for a fork, a thread or an exec
# With more CPUs, only --strict follows the children of a command one by one.
THOROUGH = ["--strict"] if os.cpu_count() > 16 else []


class Tree:
    """The words for `family`, and what obeying them does."""

    def __init__(self, seed, programs, ordinary_user, late_words, places):
        self.random = random.Random(seed)
        self.programs, self.late_words, self.places = programs, late_words, places
        self.hidden = programs.set_id + ([programs.unreadable] if ordinary_user else [])
        # Many of the trees have nothing that the kernel cannot count.
        self.allowed = self.random.choice([[], [], [], ["hidden"], ["late"], ["no-zombies"],
                                           ["hidden", "late"]])
        self.used = set()
        self.address = 0x10000000 + 0x10000 * (os.getpid() % 4096)
        self.starts = 1
        self.work = []  # (what it does, whether it is late, its cgroup)
        self.words = self.process(0, False, 0, False) + ["gather"]

    def chance(self, oddity, probability):
        chosen = oddity in self.allowed and self.random.random() < probability
        self.used |= {oddity} if chosen else set()
        return chosen

    def piece(self, late, place):
        does = {"stores": self.random.randint(1, 50), "faults": PAGES,
                "naps": self.random.randint(1, 5), "ms": self.random.randint(0, 1)}
        self.work.append((collections.Counter(does), late, place))
        return ["store", self.address, does["stores"], "touch", PAGES, "nap", does["naps"],
                "spin", does["ms"]]

    def exec(self, hidden):
        self.starts += 1
        hides = self.chance("hidden", 0.5)
        return (["exec", self.random.choice(self.hidden) if hides else self.programs.plain],
                hidden or hides)

    def child(self, kind, depth, late, place, hidden):
        self.starts += 1
        words = []
        if kind == "thread":
            words = self.piece(late, place)
            if self.random.random() < 0.3:
                words += self.child("fork", depth + 1, late, place, hidden)
            return [kind, "{", *words, "}"]
        if kind == "vfork":
            words, hidden = self.exec(hidden)
        elif not late and self.chance("late", 0.4):
            words, late = ["late", *self.late_words], True
        words += self.process(depth + 1, late, place, hidden)
        return [kind, "{", *words, *self.random.choice([[], [], ["die"]]), "}"]

    def process(self, depth, late, place, hidden):
        words = self.piece(late, place)
        words += ["no-zombies"] if self.chance("no-zombies", 0.5) else []
        for _ in range(self.random.randint(1, 5) if depth < 3 and self.starts < 12 else 0):
            kind = self.random.choice(["fork", "fork", "vfork", "thread", "exec", "thread-exec",
                                       "cgroup", "setsid", "signal"])
            if kind in ("fork", "vfork", "thread"):
                words += self.child(kind, depth, late, place, hidden)
            elif kind == "exec":
                more, hidden = self.exec(hidden)
                words += ["join", *more, *self.piece(late, place)]
            elif kind == "thread-exec" and depth:
                # The exec ends the main thread, and the rest happens in the one that made it.
                more, hidden = self.exec(hidden)
                return [*words, "join", "thread", "{", *more,
                        *self.process(depth + 1, late, place, hidden), "}", "join"]
            elif kind == "cgroup" and self.places and not hidden:
                place = self.random.randrange(len(self.places))
                words += ["join", "cgroup", self.places[place].directory, *self.piece(late, place)]
            elif kind in ("setsid", "signal"):
                words += [kind]
        # A late child ends only after the run, so nobody who ends before that may wait for it.
        waits = (late or "late" not in self.used) and self.random.random() < 0.5
        return words + ["join"] + (["wait"] if waits else [])

    def truth(self, with_late, place=None):
        return sum((does for does, late, where in self.work
                    if (with_late or not late) and place in (None, where)), collections.Counter())


def check(row, truth, tree, alone=True):
    """Stores are known exactly. The rest is known at least, and what starting adds is bounded."""
    name, count = row["event"].removesuffix(":u"), row["count"]
    if name.startswith("mem:"):
        # On a whole machine, another program may have a variable at that address.
        assert count == truth["stores"] or not alone and count > truth["stores"]
    elif name == "page-faults":
        assert truth["faults"] <= count
        assert not alone or count <= truth["faults"] + STARTING_FAULTS * tree.starts
    elif name == "context-switches":
        assert count >= truth["naps"]
    elif name == "task-clock":
        assert count >= truth["ms"] * 900_000


@pytest.fixture(scope="module")
def programs():
    with family.programs() as made:
        yield made


@contextlib.contextmanager
def pipe():
    ends = os.pipe()
    try:
        yield ends
    finally:
        for end in ends:
            os.close(end)


def measure(programs, seed, target, user, places):
    """Returns the tree and the rows. Late tasks work after the report, unless it waits for them."""
    waits = target == "--wait-children"
    with pipe() as (started, start), pipe() as (finished, finish), \
            tempfile.TemporaryFile("w+") as report:
        tree = Tree(seed, programs, bool(user) or not IS_ROOT,
                    ["survive"] if waits else ["await", finished], places)
        words = [programs.plain, "await", started, *tree.words]
        events = [f"mem:{tree.address:#x}/4:w:u", "page-faults", "task-clock"]
        events += ["context-switches"] if target in ("", "--wait-children") else []
        options = {"pass_fds": [started, start, finished], "cwd": "/", "stderr": report, **user}
        first = None
        if target in ("", "--wait-children"):
            os.write(start, b".")
            rest = [*target.split(), "--", *words]
        else:
            first = subprocess.Popen(places[0].command(*words) if places else map(str, words),
                                     **options)
            while places and not (places[0].directory / "cgroup.procs").read_text():
                os.sched_yield()
            where = {"-p": [first.pid], "-t": [first.pid], "-a": [],
                     "-G": places and [places[0].directory.parent]}[target]
            rest = [target, *where, "--", programs.plain, "tell", start, "outlast", first.pid]
        try:
            status = subprocess.run(
                [programs.pmustat, "-j", *THOROUGH, "-e", ",".join(events), *map(str, rest)],
                timeout=120, **options).returncode
        finally:
            os.write(start, b".")
            os.write(finish, b".")
        assert not first or first.wait() == 0
        report.seek(0)
        text = report.read()
    assert status == 0 and all(line.startswith("{") for line in text.splitlines()), text
    return tree, json_lines(text)


def stolen_ticks():
    return int(Path("/proc/stat").read_text().split()[8])


def check_trees(programs, target, user, cgroup_moves):
    statuses = collections.Counter()
    for seed in SEEDS:
        stolen = stolen_ticks()
        with cgroups.scratch() if cgroup_moves else contextlib.nullcontext() as top:
            places = [(top / name).make() for name in "ab"] if top else []
            tree, rows = measure(programs, seed, target, user, places)
        print(seed, *tree.words, *rows, sep=" ")
        harmless = {"": set(), "--wait-children": {"late"}, "-p": {"late", "no-zombies"},
                    "-t": {"late", "no-zombies"}}.get(target, tree.used)
        assert rows
        for row in rows:
            names = [place.name for place in places]
            place = names.index(row["cgroup"]) if row.get("cgroup") in names else None
            statuses[row["status"]] += 1
            if row["status"] == "exact":
                check(row, tree.truth(target in ("", "--wait-children"), place), tree,
                      alone=target != "-a")
            elif "hypervisor" not in row["reason"] or stolen_ticks() == stolen:
                assert tree.used - harmless and row["reason"], row
    return statuses


@needs_root
@pytest.mark.parametrize("target", ["", "--wait-children", "-p", "-t", "-a", "-G"])
def test_as_root(programs, target):
    if reason := cgroups.unavailable():
        pytest.skip(reason)
    statuses = check_trees(programs, target, {}, cgroup_moves=True)
    assert statuses["exact"] and (target in ("-a", "-G") or statuses["partial"])


@pytest.mark.skipif(PARANOID > 2, reason="needs kernel.perf_event_paranoid at most 2")
@pytest.mark.parametrize("target", ["", "--wait-children", "-p", "-t"])
def test_as_an_ordinary_user(programs, target):
    statuses = check_trees(programs, target, AS_ORDINARY_USER, cgroup_moves=False)
    assert statuses["exact"] and statuses["partial"]
