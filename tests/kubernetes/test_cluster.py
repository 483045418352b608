"""The image and the manifests on a real node that has a hog, its victim and a throttled pod."""

import json
import re
from types import SimpleNamespace

import pytest
import yaml

from tests.kubernetes import builds, cluster
from tests.serve.prometheus import FLEET, panel_queries, prometheus
from tests.support.waiting import eventually

SPIN = "while :; do :; done"
WORKLOADS = {
    ("reindex", "hog"): (f"{SPIN} & {SPIN} & {SPIN}", {"requests": {"cpu": "900m"}}),
    ("checkout", "victim"): (SPIN, {"requests": {"cpu": "150m"}}),
    ("checkout", "idle"): ("sleep 999999", {}),
    ("report", "limited"): (SPIN, {"limits": {"cpu": "30m"}}),
}
CPU = "pmustat_cgroup_cpu_clock_seconds_total"
EXPORTER_PORT, KUBELET_PORT = 9768, 10255
OURS = ["-n", "pmustat"]


def until(attempt, explain=str):
    return eventually(attempt, explain, cluster.PATIENCE, pause=2)


def apply(node, *objects):
    node.kubectl("apply", "-f", "-", input=yaml.dump_all(objects))


def stand_in_for(kind):
    """The Prometheus Operator is in neither Debian nor conda-forge. This takes any fields."""
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.monitoring.coreos.com"},
            "spec": {"group": "monitoring.coreos.com", "scope": "Namespaced",
                     "names": {"kind": kind, "plural": plural},
                     "versions": [{"name": "v1", "served": True, "storage": True,
                                   "schema": schema}]}}


def shop():
    yield {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}
    for name in {pod for pod, _ in WORKLOADS}:
        containers = [{"name": container, "image": builds.BUSYBOX, "resources": resources,
                       "command": ["sh", "-c", script]}
                      for (pod, container), (script, resources) in WORKLOADS.items() if pod == name]
        yield {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "shop"},
               "spec": {"automountServiceAccountToken": False, "containers": containers}}


def ready_exporter(node):
    until(lambda: node.get(*OURS, "pods")["items"])
    node.kubectl("wait", *OURS, "--for=condition=Ready", "pod", "--all", "--timeout=10m")
    return node.get(*OURS, "pods")["items"][0]


def scrape_jobs(node, exporter):
    """The PodMonitor and cAdvisor. Debian's Prometheus cannot discover pods, so the target is
    given the labels that discovery and the operator would give it."""
    [endpoint] = node.get(*OURS, "podmonitor/pmustat")["spec"]["podMetricsEndpoints"]
    labels = {"namespace": "pmustat", "pod": exporter["metadata"]["name"], "container": "pmustat",
              "__meta_kubernetes_pod_node_name": exporter["spec"]["nodeName"]}
    steps = json.loads(re.sub("(source|target)Label", r"\1_label",
                              json.dumps(endpoint["relabelings"])))
    return [{"job_name": "pmustat/pmustat", "honor_labels": endpoint["honorLabels"],
             "static_configs": [{"targets": [f"127.0.0.1:{EXPORTER_PORT}"], "labels": labels}],
             "relabel_configs": steps},
            {"job_name": "cadvisor", "metrics_path": "/metrics/cadvisor", "scrape_interval": "15s",
             "honor_timestamps": False,
             "static_configs": [{"targets": [f"127.0.0.1:{KUBELET_PORT}"]}]}]


def hurried_rules(node):
    """The PrometheusRule, with shorter windows and waits."""
    text = yaml.dump(node.get(*OURS, "prometheusrule/pmustat")["spec"], width=10000)
    path = node.folder / "rules.yml"
    path.write_text(re.sub(r"for: \d+m", "for: 40s", text.replace("[5m]", "[30s]")))
    return path


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    image = builds.product_image()
    with cluster.running(tmp_path_factory.mktemp("cluster")) as running:
        running.load(image)
        apply(running, stand_in_for("PodMonitor"), stand_in_for("PrometheusRule"))
        running.kubectl("apply", "--validate=strict", "-k", FLEET)
        cluster.patiently(lambda: running.kubectl("apply", "-k", FLEET / "monitoring"))
        yield running


@pytest.fixture(scope="module")
def first_log(node):
    """What the exporter says under Debian's perf_event_paranoid. Its advice is then followed."""
    ready_exporter(node)
    log = node.on_node("cat /var/log/containers/pmustat-*.log")
    node.on_node("echo 2 >/proc/sys/kernel/perf_event_paranoid")
    node.kubectl("delete", *OURS, "pods", "--all")
    return log


@pytest.fixture(scope="module")
def scene(node, first_log):
    """Prometheus sees the workloads begin. Once alerts fire they are frozen, for the figures."""
    def firing():
        return {(labels["alertname"], labels.get("pod"), labels.get("container"))
                for labels, _ in query('max_over_time(ALERTS{alertstate="firing"}[1h])')}

    exporter = ready_exporter(node)
    node.forward(EXPORTER_PORT, f"{exporter['status']['podIP']}:{EXPORTER_PORT}")
    node.forward(KUBELET_PORT, f"127.0.0.1:{KUBELET_PORT}")
    jobs = scrape_jobs(node, exporter)
    with prometheus(node.folder, jobs, hurried_rules(node), "5s") as query:
        until(lambda: query("pmustat_build_info"))
        cluster.patiently(lambda: apply(node, *shop()))
        node.kubectl("wait", "-n", "shop", "--for=condition=Ready", "pod", "--all", "--timeout=10m")
        until(lambda: len(firing()) >= 3, lambda: query('{__name__=~"container_id:.*"}'))
        paths = {labels["container"]: labels["cgroup"]
                 for labels, _ in query(f'{CPU}{{kind="container",namespace="shop"}}')}
        node.on_node(";".join(f"echo 1 >/sys/fs/cgroup{path}/cgroup.freeze"
                              for path in paths.values()))
        yield SimpleNamespace(query=query, alerts=firing(), paths=paths, exporter=exporter)


def test_the_exporter_advises_the_least_that_works(first_log):
    assert re.search("set it to 2$", first_log, re.MULTILINE), first_log


def test_the_server_accepts_the_overlay_for_resctrl(node):
    objects = node.kubectl("apply", "--dry-run=server", "--validate=strict", "-o", "json", "-k",
                           FLEET.with_name("fleet-resctrl"))
    [pod] = [each["spec"]["template"]["spec"] for each in json.loads(objects)["items"]
             if each["kind"] == "DaemonSet"]
    assert pod["hostPID"] and len(pod["containers"][0]["volumeMounts"]) == 5


def test_each_container_has_one_series_under_its_name(scene):
    def ever(kind):
        return [labels for labels, _ in scene.query(f'max_over_time({CPU}{{kind="{kind}"}}[1h])')]

    own = scene.exporter["metadata"]["name"]
    assert sorted((each["namespace"], each["pod"], each["container"])
                  for each in ever("container")) == [
        ("pmustat", own, "pmustat"), *(("shop", *names) for names in sorted(WORKLOADS))]
    for kind in "pod", "sandbox":
        assert sorted(each["pod"] for each in ever(kind)) == sorted(
            {own, *(pod for pod, _ in WORKLOADS)})
    assert all("pod" not in each and each["instance"] == "node1" for each in ever("unit"))


def test_the_right_alerts_fire_and_no_others(scene):
    assert scene.alerts == {("PmustatCpuHog", "reindex", "hog"),
                            ("PmustatStarved", "checkout", "victim"),
                            ("PmustatThrottled", "report", "limited")}


@pytest.mark.parametrize("container, ours, cadvisor, file, field, margin", [
    *((name, "cpu_clock", "usage", "cpu.stat", "usage_usec", 0.02)
      for name in ("hog", "victim", "limited")),
    ("limited", "cpu_throttled", "cfs_throttled", "cpu.stat", "throttled_usec", 0.001),
    ("victim", "cpu_wait", None, "cpu.pressure", "total", 0.001),
])
def test_figures_agree_with_the_kernel_and_cadvisor(node, scene, container, ours, cadvisor, file,
                                                    field, margin):
    def figures():
        text = node.on_node(f"cat /sys/fs/cgroup{scene.paths[container]}/{file}")
        return [int(re.search(rf"{field}[ =](\d+)", text)[1]) / 1e6,
                *(value for name in names for _, value in scene.query(name))]

    def agreeing():
        kernel, *others = found = figures()
        return others == pytest.approx([kernel] * len(names), rel=margin) and found

    # On a slow node cAdvisor gives up on containerd, and then knows containers only by their paths.
    names = [f'pmustat_cgroup_{ours}_seconds_total{{container="{container}"}}']
    if cadvisor:
        names.append(f'container_cpu_{cadvisor}_seconds_total{{id="{scene.paths[container]}"}}')
    found = eventually(agreeing, figures, 120, pause=2)
    print(container, ours, found)
    assert found[0] > 0.1


def test_the_dashboard_picks_by_pod_and_has_short_legends(scene):
    expression = dict(panel_queries("container", namespace="shop", pod="checkout"))[
        "CPUs in use: top 10"]
    assert {labels["name"] for labels, _ in scene.query(expression)} == {
        "checkout victim", "checkout idle"}


def test_top_in_the_exporters_container_shows_the_node_by_name(node, scene):
    container = scene.exporter["status"]["containerStatuses"][0]["containerID"].split("//")[1]
    screen = node.on_node(f"ctr -n k8s.io task exec --exec-id top {container} pmustat top -bwn1")
    assert "shop/checkout/victim" in screen
