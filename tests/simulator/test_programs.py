"""--simulate --per-program."""

import pytest

from tests.support.product import pmustat, stat, workload

LOOP = workload("loop")
SIMULATE = "--simulate", "-e", "instructions"


def script(last):
    return f"{LOOP} 1000000; {LOOP} {last}; true"


def test_rows_add_up_to_the_plain_total():
    command = "sh", "-c", script(2000000)
    loop, shell = stat(*SIMULATE, "--per-program", *command)
    assert [(row["program"], row["processes"], row["status"]) for row in (loop, shell)] == [
        ("loop", 2, "simulated"), ("sh", 1, "simulated")]
    assert 0 < loop["count"] - 6_000_000 < 800_000
    assert loop["count"] + shell["count"] == pytest.approx(stat(*SIMULATE, *command)[0]["count"],
                                                           rel=0.001)


@pytest.mark.parametrize("program, status", [("loop", 1), ("sh", 0)])
def test_a_gate_on_one_program(program, status):
    pmustat("compare", *SIMULATE, "--per-program", "--shell", "--fail-above",
            f"instructions@{program}=1%", script(2000000), script(2100000), status=status)
