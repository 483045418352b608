"""A program's own regions while they are in use, and the C++ header."""

import collections
import json
import subprocess

import pytest

from tests.markers.programs import HERE, build
from tests.support.access import needs_counting
from tests.support.product import BUILD, TOP, json_lines

pytestmark = needs_counting


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def check_live(text):
    rows, calls = json_lines(text), collections.Counter()
    for row in rows:
        if row.get("event") == "task-clock":
            calls[row["region"]] += row["calls"]
            assert row["status"] == "exact" and row["self"] <= row["count"]
    assert calls == {"outer": 20_000, "outer/odd": 10_000, 'outer/"even"\né\\xff': 10_000}
    for clock, user, half in zip(*[iter(rows)] * 3):
        assert (user["count"], user["status"]) == (None, "unsupported")
        assert half["value"] == pytest.approx(clock["count"] / 2, rel=1e-6)

    table = [line.split() for line in text[text.rindex("}\n"):].splitlines()[2:]]
    shares = table[1:[line[1] for line in table].index("all", 1)]
    assert table[0][:3] == ["outer", "all", "20000"]
    assert sum(int(line[1]) for line in shares) == 20_000
    assert shares[-1][0] == "exited" and len(shares) < 270


def test_live_reports_and_resets_lose_no_call(tmp_path):
    check_live(output(build(HERE / "live.c", tmp_path)))


def test_thread_sanitizer_is_clean(tmp_path):
    """The code that threads share is instrumented; the rest of the library runs under its lock."""
    sources = [*TOP.glob("lib/regions/*.c"), *TOP.glob("lib/sources/regions/*.c")]
    sources.remove(TOP / "lib/regions/stub.c")
    program = build(HERE / "live.c", tmp_path, "-fsanitize=thread", f"-I{TOP}/lib", "-O1", "-w",
                    link=[*sources, BUILD / "lib/libpmustat.a"])
    check_live(output("setarch", "-R", program))


def test_a_meter_on_the_process_has_every_thread(tmp_path):
    program = build(HERE / "team.cpp", tmp_path, "-fopenmp", "-std=c++11", "-pedantic")
    thread, process, error = output(program).splitlines()
    for line, pages in (thread, 500), (process, 2000):
        count, status = line.split()
        assert pages <= int(count) < pages + 100 and status == "exact"
    assert "page-faults" in error


def test_example_for_google_benchmark(tmp_path):
    program = build(TOP / "examples/google_benchmark.cpp", tmp_path, "-lbenchmark")
    small, large = json.loads(output(program, "--benchmark_format=json",
                                     "--benchmark_min_time=0.01"))["benchmarks"]
    [name] = (key for key in small if key.startswith("page-faults"))
    assert small[name] < 1 and large[name] >= 32
    assert any(key.startswith("cycles") for key in small) or "cycles" in small["label"]
