"""Names from libpfm4, which its own variable can point at a CPU that is not here."""

import os

import pytest

from tests.support.product import json_lines, pmustat, write_tree
from tests.support.tables import INTEL_CORE, plan, pmu_files, write_tables

FORCED = os.environ | {"LIBPFM_FORCE_PMU": "spr"}


@pytest.fixture
def machine(tmp_path):
    files = pmu_files("cpu", 4, INTEL_CORE) | {"sys/devices/system/cpu/online": "0-3",
                                               "sys/kernel/tracing/events/a/b/id": 1}
    return "--sysroot", write_tree(tmp_path / "machine", files)


@pytest.mark.parametrize("name, config, config1, exclude", [
    ("FRONTEND_RETIRED.L2_MISS", 0x1c6, 0x13, set()),
    ("frontend_retired:l2_miss:u", 0x1c6, 0x13, {"kernel"}),
    ("spr::INST_RETIRED:ANY_P:c=2", 0x20000c0, 0, set()),
    ("cpu/inst_retired.any_p,cmask=2/k", 0x20000c0, 0, {"user"}),
])
def test_a_name_is_encoded(machine, name, config, config1, exclude):
    [line] = plan(*machine, "-e", name, env=FORCED)
    assert (line["pmu"], line["config"], line["config1"]) == ("cpu", config, config1)
    assert set(line["exclude"]) & {"user", "kernel"} == exclude


@pytest.mark.parametrize("name", ["INST_RETIRED:ANY_P:u=1:k=0", "L2_RQSTS:NO_SUCH_MASK",
                                  "skl::INST_RETIRED:ANY_P"])
def test_a_name_that_cannot_be_honoured_is_refused(machine, name):
    pmustat("stat", "--plan", *machine, "-e", name, env=FORCED, status=125)


def test_every_listed_name_can_be_planned(machine):
    listed = json_lines(pmustat("list", "--json", *machine, "l2_*", env=FORCED).stdout)
    names = [line["name"] for line in listed]
    assert "l2_rqsts.all_code_rd" in names and all(line["description"] for line in listed)
    assert len(plan(*machine, "-e", ",".join(names), env=FORCED)) == len(names)


def test_the_tables_come_first(machine, tmp_path):
    tables = write_tables(tmp_path / "arch", {
        "mapfile.csv": "Made-1-1,v1,a,core",
        "a/a.json": [{"EventName": "FRONTEND_RETIRED.L2_MISS", "EventCode": "7"}]})
    lines = plan(*machine, "--cpuid", "Made-1-1", "--tables", tables, "-e",
                 "frontend_retired.l2_miss,inst_retired.any_p", env=FORCED)
    assert [line["config"] for line in lines] == [7, 0xc0]


def test_it_is_not_loaded_for_a_made_up_machine(machine):
    def loads(environment):
        done = pmustat("stat", "--plan", *machine, "-e", "inst_retired.any_p", status=None,
                       env=environment | {"LD_DEBUG": "files"})
        return "libpfm" in done.stderr

    assert loads(FORCED) and not loads(os.environ)
