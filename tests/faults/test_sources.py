"""Programs, functions, regions and simulation: each number is true or marked."""

import pytest

from tests.faults.judges import check_rows, reporting
from tests.markers.programs import HERE, build
from tests.support import probes
from tests.support.access import needs_counting, needs_root
from tests.support.product import json_lines, stat, workload

pytestmark = needs_counting

STORES = "mem:0x10000000:w:u"
# These do not survive a failed allocation, or report it as a flaw in the file.
LIBRARIES = "libbpf libdw libelf libz"


@needs_root
@pytest.mark.parametrize("wrapper", [[], ["setpriv", "--bounding-set=-bpf,-sys_admin"]],
                         ids=["bpf", "fallback"])
def test_programs_add_up(sweep, wrapper):
    def judge(outcome):
        rows = json_lines(outcome.stderr)
        if rows or not outcome.refused:
            counts = {row["program"]: row["count"] for row in rows if row["status"] == "exact"}
            assert counts.get("store", 100) == 100 and counts.get("sh", 0) == 0, rows
            assert len(counts) < len(rows) or sum(counts.values()) == 100, rows
    sweep("-j", "--per-program", "-e", STORES, "sh", "-c", '"$0" 100; exit', workload("store"),
          judge=judge, spare=LIBRARIES, wrapper=wrapper)


@needs_root
def test_a_function(sweep):
    sweep("-j", "-e", "page-faults", "--function", "inner", probes.CALLS, "nested", 10,
          judge=reporting({("inner",): 70}, "function", slack=probes.STRAY_FAULTS), spare=LIBRARIES)


def test_regions(sweep, tmp_path):
    def judge(outcome):
        rows = [row for row in json_lines(outcome.stderr) if row["region"] != "(none)"]
        if rows or not outcome.refused:
            check_rows(rows, {("outer",): 130, ("outer/inner",): 30}, "region")
    sweep("-j", "-e", "page-faults", "--regions", build(HERE / "marked.c", tmp_path, "-fopenmp"),
          *"+outer 100 +inner 30 -inner -outer".split(), judge=judge)


def test_simulation(sweep):
    words = "--simulate", "-e", "L1-dcache-stores", workload("loop"), 100
    [row] = stat(*words)
    sweep("-j", *words, judge=reporting({("L1-dcache-stores",): row["count"]}, "event"))
