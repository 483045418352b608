"""The limits that the manual states, at each and just past it, with little memory."""

import json
import os
import re

import pytest

from tests.support.imc import RESUME, Machine
from tests.support.machines import machine, pmu
from tests.support.product import PMUSTAT, json_lines, pmustat, write_tree
from tests.support.tables import write_tables

MIB = 1 << 20
MAPFILE = "Made-1,v1,one,core"
EVENT = {"EventName": "A.B", "EventCode": "0x11"}


def capped(*arguments, memory=512 * MIB, **options):
    """A limit on CPU time, unlike one on elapsed time, holds on a loaded machine too."""
    return pmustat(f"--as={memory}", "--cpu=20", PMUSTAT, *arguments, program="prlimit",
                   timeout=300, **options)


def planning(root, *words):
    core = pmu("cpu", 4, {"event": "config:0-31"})
    return ["stat", "--plan", "--json", *machine(root / "machine", core), *words]


def with_metrics(root, formulas, wanted="m0"):
    write_tables(root, {"m.json": [{"MetricName": f"m{number}", "MetricExpr": formula}
                                   for number, formula in enumerate(formulas)]})
    return planning(root, "--metric-file", root / "m.json", "-M", wanted)


def importing(root, files):
    tree = write_tables(root / "tables", {"mapfile.csv": MAPFILE, "one/a.json": [EVENT], **files})
    return ["tables", "import", tree, "-o", root / "index"]


def events(root, count):
    return planning(root, "-e", ",".join(["cs"] * count))


def event_characters(root, count):
    return planning(root, "-e", "cpu/event=".ljust(count - 2, "0") + "1/")


def event_terms(root, count):
    return planning(root, "-e", f"cpu/{','.join(['event=1'] * count)}/")


def cpus(root, count):
    words = planning(root, "-e", "uncore_x/config=1/")
    write_tree(root / "machine", pmu("uncore_x", 9, cpumask=f"0-{count - 1}"))
    return words


def metrics(root, count):
    return with_metrics(root, ["cs"] * count, "all")


def metric_terms(root, count):
    # N events and the N - 1 signs between them; a sign in front makes the number even.
    return with_metrics(root, ["-" * (1 - count % 2) + "+".join(["cs"] * ((count + 1) // 2))])


def metric_events(root, count):
    return with_metrics(root, ["+".join(f"cpu@event={number}@" for number in range(count))])


def brackets(root, count):
    return with_metrics(root, ["(" * count + "cs" + ")" * count])


def metric_levels(root, count):
    return with_metrics(root, [*(f"m{number}" for number in range(1, count)), "cs"])


def file_mib(root, count):
    return importing(root, {"one/a.json": json.dumps([EVENT]).ljust(count * MIB - 1)})


def file_depth(root, count):
    notes = json.loads("[" * (count - 2) + "]" * (count - 2))
    return importing(root, {"one/a.json": [EVENT | {"Notes": notes}]})


def source_files(root, count):
    words = importing(root, {"other/0.json": []})
    for number in range(1, count - 2):
        os.link(root / "tables/other/0.json", root / f"tables/other/{number}.json")
    return words


def source_cpus(root, count):
    return importing(root, {"mapfile.csv": "\n".join(f"Made-{number},v1,one,core"
                                                     for number in range(count))})


def units(root, count):
    return importing(root, {"one/a.json": [EVENT | {"Unit": f"u{n}"} for n in range(count)]})


def chips(root, count):
    Machine(root, dict.fromkeys(range(count), (RESUME, 0)))
    return ["imc", "status", "--sysroot", root]


def commands(root, count):
    return ["compare", "-r", 2, "-e", "duration_time", *["true"] * count]


LIMITS = {events: 16384, event_characters: 2048, event_terms: 64, metrics: 10000,
          metric_terms: 250000, metric_events: 1000, brackets: 400, metric_levels: 100,
          file_mib: 64, file_depth: 32, source_files: 50000, source_cpus: 8192, units: 1024,
          chips: 64, commands: 64}


@pytest.mark.parametrize("make", LIMITS)
def test_the_limit_itself_is_allowed(tmp_path, make):
    done = capped(*make(tmp_path, LIMITS[make]))
    assert "unsupported" not in done.stdout + done.stderr


@pytest.mark.parametrize("make", LIMITS)
def test_one_more_is_refused_with_the_limit(tmp_path, make):
    message = capped(*make(tmp_path, LIMITS[make] + 1), status=125).stderr
    assert str(LIMITS[make]) in message.replace(str(tmp_path), "").replace(",", ""), message


def test_cpu_numbers_are_below_8192(tmp_path):
    assert '"0-8191"' in capped(*cpus(tmp_path, 8192)).stderr
    assert "below 8192" in capped(*cpus(tmp_path, 8193), status=125).stderr


@pytest.mark.parametrize("rounds, count, limit", [(100001, 2, "100000"), (100000, 64, "10000000")])
def test_too_long_a_comparison_is_refused_before_it_starts(tmp_path, rounds, count, limit):
    done = capped("compare", "-r", rounds, *[f"touch {tmp_path}/ran"] * count, status=125)
    assert limit in done.stderr.replace(",", "") and not (tmp_path / "ran").exists(), done.stderr


@pytest.mark.parametrize("filler", [{}, [], 1, "text", dict.fromkeys("abcdefghijkl", "x")], ids=str)
def test_json_is_read_rightly_or_not_at_all_whatever_the_memory(tmp_path, filler):
    write_tables(tmp_path, {"mapfile.csv": MAPFILE,
                            "one/a.json": json.dumps([{"Notes": [filler] * 8000} | EVENT])})
    words = planning(tmp_path, "--tables", tmp_path, "--cpuid", "Made-1", "-e", "a.b")
    for memory in range(6 * MIB, 256 * MIB, MIB // 2):
        done = capped(*words, memory=memory, status=None)
        if not done.returncode:
            break
        assert done.returncode == 125 and re.search("memory|cannot load", done.stderr), done
    assert [row["config"] for row in json_lines(done.stdout + done.stderr)] == ["0x11"]
