"""Debian's Prometheus on two exporters, with the rules and the dashboard that are shipped."""

import contextlib
import re
from pathlib import Path

import yaml

from tests.serve.prometheus import FLEET, panel_queries, prometheus
from tests.support import cgroups
from tests.support.exporter import serving
from tests.support.waiting import eventually

POD = "0f3c8a52-7d1e-4b69-a2c4-5e6f708192a3"
POD_SLICE = f"kubepods.slice/kubepods-pod{POD.replace('-', '_')}.slice"

# Software events under the names of others, which give every query something to work on.
STAND_INS = ",".join(f"software/config=2,name={name}/" for name in (
    "cycles", "instructions", "cache-references", "cache-misses", "mbm_total_bytes",
    "cpu_wait_seconds", "cpu_throttled_seconds", "memory_stall_seconds", "io_stall_seconds",
    "preemptions"))
EVENTS = f"cpu-clock,context-switches,page-faults,{STAND_INS}"


def check_dashboard(query):
    for kind in ("container", "pod", "unit"):
        for title, expression in panel_queries(kind):
            # No stand-in can be a gauge; that query must still be accepted.
            if "occupancy" in title:
                assert query(expression) == []
            else:
                results = eventually(lambda: query(expression), lambda: expression)
                paths = [labels["cgroup"] + "/" for labels, _ in results if "cgroup" in labels]
                assert all(len(labels.get("name", "")) <= 32 for labels, _ in results)
                assert not any(a != b and a.startswith(b) for a in paths for b in paths), title


def test_queries_across_two_exporters_give_known_counts(top, fault, tmp_path):
    def total(selector):
        return [value for _, value in query(f"sum(pmustat_cgroup_page_faults_total{selector})")]

    with contextlib.ExitStack() as stack:
        nodes = [top, stack.enter_context(cgroups.scratch())]
        exporters = [stack.enter_context(serving("-G", node, "-e", EVENTS)) for node in nodes]
        places = [(nodes[0] / f"{POD_SLICE}/cri-containerd-{'a' * 64}.scope", 1000),
                  (nodes[0] / f"{POD_SLICE}/crio-{'b' * 64}.scope/container", 200),
                  (nodes[1] / f"system.slice/docker-{'c' * 64}.scope", 30),
                  (nodes[0] / "system.slice/cron.service", 40000),
                  (nodes[1] / "system.slice/cron.service/worker", 4)]
        for cgroup, _ in places:
            cgroup.make()
        query = stack.enter_context(prometheus(tmp_path, [{
            "job_name": "pmustat", "static_configs": [
                {"targets": [f"127.0.0.1:{exporter.port}" for exporter in exporters]}]}]))
        eventually(lambda: len(query("pmustat_build_info")) == 2)
        for cgroup, count in places:
            fault(cgroup, count)

        eventually(lambda: total('{depth="1"}') == [41234], lambda: total('{depth="1"}'))
        assert total('{kind="container"}') == [1230]
        assert total(f'{{kind="pod",pod_uid="{POD}"}}') == [1200]
        assert total(f'{{kind="container",container_id="{"b" * 64}",pod_uid="{POD}"}}') == [200]
        assert total('{kind="unit",unit="cron.service"}') == [40004]
        check_dashboard(query)
        for rule in yaml.safe_load((FLEET / "rules.yml").read_text())["groups"][0]["rules"]:
            # Here every wait is throttling, and -G leaves the machine no CPU time.
            if not re.search("starved|share_of_cpu", rule["record"]):
                eventually(lambda: query(rule["record"]), lambda: rule)


def test_every_selector_of_cgroups_fixes_their_kind_or_depth():
    text = (FLEET / "rules.yml").read_text() + " ".join(dict(panel_queries("pod")).values())
    selectors = re.findall(r"pmustat_cgroup_\w+(\{.*?\})?", text)
    assert len(selectors) > 10
    assert all(re.search(r'\b(kind|depth)="', selector) for selector in selectors)


def test_promtool_accepts_the_rules_and_they_fire_when_they_should(promtool):
    promtool("check", "rules", FLEET / "rules.yml")
    promtool("test", "rules", Path(__file__).with_name("rules_test.yml"))
