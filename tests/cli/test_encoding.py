"""Event syntax, checked against perf on the same made-up machine, and bad input."""

import os
import random
import re
import subprocess

import pytest

from tests.support.access import needs_root
from tests.support.machines import machine, pmu
from tests.support.product import pmustat, stat

FORMAT = {"event": "config:0-7,32-35", "umask": "config:8-15", "edge": "config:18",
          "wide": "config:0-63", "high": "config:4-11", "odd": "config1:1,6-10,44",
          "filter": "config2:0-31", "extra": "config3:8-15", "core": "config1:16-31",
          "further": "config4:4-63"}
EVENTS = {"Loads": "event=0xcd,umask=1,odd=3", "edgy": "event=0x3c,edge", "ask": "event=1,core=?"}


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    return machine(tmp_path_factory.mktemp("box"), pmu("cpu", 4, FORMAT, EVENTS),
                   pmu("broken", "junk", FORMAT, {"lost": "event=1"}),
                   pmu("bent", 31, {"event": "config9:7-"}, {"bad": "event=1", "worse": "=,="}))


def plan(box, events):
    return stat(*box, "--plan", "-e", events)


def ours(box, event):
    [row] = plan(box, event)
    return {"type": row["type"], "exclude": set(row["exclude"]) & {"user", "kernel", "hv", "idle"},
            **{key: int(row[key], 16) for key in ("config", "config1", "config2")}}


def perfs(box, event):
    done = subprocess.run(["perf", "stat", "-vv", "-e", event, "true"], capture_output=True,
                          text=True, env=os.environ | {"SYSFS_PATH": str(box[1] / "sys")})
    block = done.stderr.split("perf_event_attr:\n")[1].split("\n---")[0]
    attr = {name: int(value, 0) for name, value in
            re.findall(r"^  (?:{ \w+, )?(\w+)(?: })? +(0x[0-9a-f]+|\d+)", block, re.M)}
    return {"type": attr.get("type", 0),
            "exclude": {mode for mode in ("user", "kernel", "hv", "idle")
                        if attr.get(f"exclude_{mode}")},
            **{key: attr.get(key, 0) for key in ("config", "config1", "config2")}}


@needs_root
@pytest.mark.parametrize("event", [
    "cycles", "instructions:u", "branches:k", "ref-cycles:uk", "cache-misses:hI", "cs", "faults:u",
    "stalled-cycles-backend", "L1-dcache-load-misses", "LLC-stores", "dTLB-prefetch-misses",
    "l1i-miss", "node-loads", "branch-load-misses", "r1a8", "rc0:u", "cpu/event=0x1c7,umask=0x38/",
    "cpu/event=3,high=0x81/k", "cpu/odd=0x7f,filter=9/", "cpu/Loads/", "cpu/edgy,umask=2/u", "edgy",
    "cpu/config=0x12,config1=3,config2=4/", "cpu/ask,core=5/", "cpu/wide=0xffffffffffffffff/",
    "cpu/event=60,edge,name=x/", "cpu/r1a8/", "{cycles}:u", "cycles/period=1000/",
    "mem:0x1000", "mem:0x1000/8:w:u", "mem:4096:x"])
def test_encoding_is_perfs(box, event):
    assert ours(box, event) == perfs(box, event)


@needs_root
def test_random_terms_encode_as_in_perf(box):
    generator = random.Random(1)
    widths = {"event": 12, "umask": 8, "edge": 1, "high": 8, "odd": 7, "filter": 32, "core": 16}
    for _ in range(15):
        terms = generator.sample(sorted(widths), generator.randint(1, len(widths)))
        event = "cpu/" + ",".join(f"{t}={generator.getrandbits(widths[t]):#x}" for t in terms) + "/"
        assert ours(box, event) == perfs(box, event)


def test_split_fields_and_config3(box):
    [row] = plan(box, "cpu/event=0x1c7,umask=0x38,extra=0xab/")
    assert (row["config"], row["config3"], row["exclude"]) == ("0x1000038c7", "0xab00", [])


def test_config4_by_a_format_and_by_its_own_name(box):
    rows = plan(box, "cpu/further=0xab/,cpu/config4=5/,cpu/event=1/")
    assert [row.get("config4") for row in rows] == ["0xab0", "0x5", None]


def test_a_given_term_replaces_the_events_own(box):
    assert ours(box, "cpu/loads,odd=4/") == ours(box, "cpu/event=0xcd,umask=1,odd=4/")


def test_letter_case_and_spaces_do_not_matter(box):
    typed = " CYCLES:u , { Page-Faults ,l1-DCACHE-loads } :k, CPU/ loads , edge = 1 /\r\n"
    clean = "cycles:u,{page-faults,L1-dcache-loads}:k,cpu/Loads,edge=1/"
    assert plan(box, typed) == plan(box, clean)
    assert ours(box, "cpu/EVENT=0X1C7/") == ours(box, "cpu/event=0x1c7/")


def test_names(box):
    rows = plan(box, "cpu/event=1,name='a,b/c'/,cycles/name=x/u,{cs,cpu/edgy/}:u")
    assert [row["event"] for row in rows] == ["a,b/c", "x", "cs:u", "cpu/edgy/u"]


@pytest.mark.parametrize("events, column, words", [
    ("pagefaults", 0, "did you mean 'page-faults'"), ("cs,instrucions:u", 3, "'instructions'"),
    ("cs,,cycles", 3, "missing"), ("", 0, "missing"), ("cycles:U", 7, "modifier 'U'"),
    ("cycles:R", 7, "not supported"), ("cpu/event=0x1000/", 4, "12-bit"),
    ("cpu/event=1,umsk=1/", 12, "'umask'"), ("cpu/event=1z/", 4, "not a number"),
    ("cpu/umask=99999999999999999999/", 4, "too wide"), ("cpu/event=1", 3, "not closed"),
    ("cpu/umask/", 4, "needs a value"), ("cpu/ask/", 0, "core=NUMBER"), ("cpy/edgy/", 0, "'cpu'"),
    ("{cs,cycles", 0, "not closed"), ("{cs,{cycles}}", 4, "nested"), ("cs}", 2, "closes no"),
    ("cs cycles", 0, "commas"), ("mem:0x1g", 0, "address"), ("mem:16:wx", 0, "x together"),
    ("broken/lost/", 0, "broken/type"), ("bent/bad/", 0, "bent/format/event"),
    ("llc_occupancy:u", 0, "no modifiers")])
def test_bad_events_are_pointed_at_before_anything_runs(box, events, column, words):
    done = pmustat(*box, "-e", events, "echo", "ran", status=125)
    lines = done.stderr.splitlines()
    assert done.stdout == "" and words in done.stderr
    assert lines[1:3] == ["  " + events, " " * (2 + column) + "^"]


@pytest.mark.parametrize("arguments, words", [
    (["--per-galaxy"], "--per-galaxy"), (["-Z"], "-Z"), (["--table"], "--table"),
    (["-r", "-1"], "from 0"), (["-I", "1e3"], "whole number"), (["-p", "1,x"], "'x'"),
    (["-p", "2147483647"], "no process"), (["-C", "1-0"], "list of CPUs"),
    (["-j", "--csv"], "only one"), (["-a", "-p", "1"], "one target"), (["--depth", "1"], "-G"),
    (["-r", "2", "-I", "10"], "-I"), (["-x", ""], "separator"),
    (["--sysroot", "/no/such"], "/no/such")])
def test_bad_options_are_refused_by_name(arguments, words):
    done = pmustat(*arguments, "echo", "ran", status=125)
    assert done.stdout == "" and words in done.stderr
