"""The library as programs use it: its tests in C, the examples, and C++."""

import subprocess

import pytest

from tests.support.access import needs_counting, needs_root
from tests.support.product import BUILD, TOP

pytestmark = needs_counting


def run(program):
    done = subprocess.run([program], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_meters_and_regions():
    assert "[  PASSED  ]" in run(BUILD / "tests" / "library").stderr


def test_pauses():
    assert "[  PASSED  ]" in run(BUILD / "tests" / "pauses").stderr


def test_example_count_code():
    assert run(BUILD / "examples" / "count_code").stdout.split()[:2] == ["task-clock", "exact"]


def test_example_regions():
    lines = run(BUILD / "examples" / "regions").stdout.splitlines()
    assert [line.split()[:3] for line in lines if " all " in line] == [
        [name, "all", "2"] for name in ("job", "fill", "sum")]


@needs_root
def test_example_watch_cpus():
    assert run(BUILD / "examples" / "watch_cpus").stdout.count("CPU0  ") == 3


@pytest.mark.plain_build
def test_usable_from_cpp(tmp_path):
    subprocess.run(["g++", "-xc++", "-", "-Wall", "-Wextra", "-pedantic", "-Werror", "-o",
                    tmp_path / "program", f"-I{TOP}/include", f"-L{BUILD}/lib", "-lpmustat",
                    f"-Wl,-rpath,{BUILD}/lib"], check=True, text=True, input="""
        #include <iostream>
        #include <memory>
        #include <pmustat/pmustat.h>
        int main() {
            pmustat_meter *opened;
            if (pmustat_open("task-clock", &opened, nullptr) < 0) return 1;
            std::unique_ptr<pmustat_meter, decltype(&pmustat_close)> meter(opened, pmustat_close);
            pmustat_value value;
            if (pmustat_stop(meter.get(), &value, 1) < 0) return 1;
            std::cout << pmustat_status_name(value.status);
        }""")
    assert run(tmp_path / "program").stdout == "exact"
