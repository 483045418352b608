"""`perf list` through the link, against perf 6.12's."""

import json
import re

import pytest

PROBE = re.compile(r'\{\n\t"EventName": "pmustat_[^}]*\},\n|  pmustat_.*\n')


@pytest.mark.parametrize("arguments", [
    "sw", "tracepoint", "--raw-dump sw", "--details sched:sched_s*", "--json sw",
    "--json tracepoint", "sched:sched_switch sw", "context", "--no-desc --unit msr major", "sdt",
])
def test_same_as_perf(link, arguments):
    ours, perfs = (link.run("list", *arguments.split(), real=real).stdout for real in (False, True))
    # Other tests add and remove probes meanwhile.
    assert PROBE.sub("", ours) == PROBE.sub("", perfs)


def test_each_pmu_has_perfs_line_for_its_raw_format(link):
    ours, perfs = ({entry["EventName"]: entry.get("Encoding")
                    for entry in json.loads(link.run("list", "--json", real=real).stdout)
                    if entry.get("EventType") == "Raw event descriptor" and
                    "BriefDescription" not in entry} for real in (False, True))
    assert ours == perfs and "software//modifier" in ours


def test_output_goes_to_a_file(link, tmp_path):
    assert not link.run("list", "-j", "-o", tmp_path / "out", "sw").stdout
    assert {"EventName": "dummy", "EventType": "Software event"} in json.loads(
        (tmp_path / "out").read_text())
    assert "cannot open" in link.run("list", "-o", tmp_path, status=255).stderr
