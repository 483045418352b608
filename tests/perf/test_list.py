"""`perf list` through the link, against perf 6.12's."""

import json

import pytest


@pytest.mark.parametrize("arguments", [
    "sw", "tracepoint", "--raw-dump sw", "--details sched:sched_s*", "--json sw",
    "--json tracepoint", "sched:sched_switch sw", "context", "--no-desc --unit msr major", "sdt",
])
def test_same_as_perf(link, arguments):
    ours, perfs = (link.run("list", *arguments.split(), real=real).stdout for real in (False, True))
    # That event is for sampling.
    for text in ['{\n\t"EventName": "bpf-output",\n\t"EventType": "Software event"\n},\n',
                 f"  {'bpf-output':51}[Software event]\n", "bpf-output "]:
        perfs = perfs.replace(text, "")
    assert ours == perfs


def test_output_goes_to_a_file(link, tmp_path):
    assert not link.run("list", "-j", "-o", tmp_path / "out", "sw").stdout
    assert {"EventName": "dummy", "EventType": "Software event"} in json.loads(
        (tmp_path / "out").read_text())
    assert "cannot open" in link.run("list", "-o", tmp_path, status=255).stderr
