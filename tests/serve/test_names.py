"""Workloads' names in serve and stat, from made-up files of a kubelet and of container engines."""

import json
import os

import pytest

from tests.support.exporter import serving
from tests.support.hosts import Pod, digest
from tests.support.product import pmustat, write_tree

FAULTS = "pmustat_cgroup_page_faults_total"
NAMES = ("kind", "namespace", "pod", "container")
BUNDLES = "run/containerd/io.containerd.runtime.v2.task"
PODMAN = "var/lib/containers/storage/overlay-containers"
SECRET = "PASSWORD=hunter2"


def names(labels):
    return tuple(labels.get(key) for key in NAMES)


def served(scrape):
    return {sample.labels["cgroup"]: names(sample.labels) for sample in scrape.select(FAULTS)}


def exporting(top, host):
    return serving("-G", top, "-e", "page-faults", "--host-root", host)


def stat(top, host, *options):
    return pmustat("-G", top, "-e", "page-faults", "--host-root", host, *options, "true").stderr


def both(top, host):
    """The names by cgroup, on which serve and stat must agree."""
    with exporting(top, host) as exporter:
        scrape = exporter.scrape()
    report = stat(top, host, "--json")
    assert SECRET not in scrape.text + report
    assert served(scrape) == {row["cgroup"]: names(row)
                              for row in map(json.loads, report.splitlines())}
    return served(scrape)


@pytest.mark.parametrize("systemd", [True, False])
def test_pods_containers_and_sandboxes(top, tmp_path, systemd):
    pod = Pod(top, tmp_path, "shop", "check-out.v2", systemd).announce()
    sandbox, api = pod.cgroup_of("sandbox").make(), pod.start("api-1")
    inner = (api / "init.scope").make()
    found = both(top, tmp_path)
    assert found[str(pod.cgroup)] == ("pod", "shop", "check-out.v2", None)
    assert found[str(sandbox)] == ("sandbox", "shop", "check-out.v2", None)
    assert found[str(api)] == ("container", "shop", "check-out.v2", "api-1")
    assert found[str(inner)][1:] == ("shop", "check-out.v2", "api-1")
    assert "  (shop/check-out.v2/api-1)\n" in stat(top, tmp_path)


def test_a_link_that_the_kubelet_cut_short(top, tmp_path):
    pod = Pod(top, tmp_path, "shop", "p" * 200).announce()
    container = pod.start("a" * 20)
    assert both(top, tmp_path)[str(container)] == ("container", "shop", "p" * 200, "a" * 20)


def test_names_that_come_late_or_go_early_leave_one_series(top, fault, tmp_path):
    Pod(top, tmp_path, "other", "pod").announce()
    pod = Pod(top, tmp_path, "shop", "cart")
    with exporting(top, tmp_path) as exporter:
        sandbox, redis = pod.cgroup_of("sandbox").make(), pod.cgroup_of("redis").make()
        fault(redis, 70)
        early = exporter.scrape()
        assert early.value(FAULTS, cgroup=top) == 70 and not early.select(FAULTS, pod_uid=pod.uid)
        link = pod.announce().link("redis")
        [named] = exporter.scrape().select(FAULTS, cgroup=redis)
        assert (names(named.labels), named.value) == (("container", "shop", "cart", "redis"), 70)
        link.unlink()
        fault(redis, 5)
        redis.remove()
        last = exporter.scrape()
    assert last.select(FAULTS, cgroup=redis) == [named._replace(value=75)]
    assert served(last)[str(sandbox)][0] == "sandbox"


def test_a_container_that_goes_before_it_is_named_keeps_its_counts(top, fault, tmp_path):
    pod = Pod(top, tmp_path, "shop", "job").announce()
    pod.cgroup_of("sandbox").make()
    with exporting(top, tmp_path) as exporter:
        brief = pod.cgroup_of("brief").make()
        fault(brief, 9)
        brief.remove()
        assert exporter.scrape().value(FAULTS, cgroup=brief, kind="container", pod="job") == 9


@pytest.mark.parametrize("path, content", [
    (BUNDLES + "/k8s.io/{}/config.json",
     {"annotations": {"io.kubernetes.cri.container-type": "sandbox"}}),
    ("run/containers/storage/overlay-containers/{}/userdata/config.json",
     {"annotations": {"io.kubernetes.cri-o.ContainerType": "sandbox"}}),
    ("var/lib/docker/containers/{}/config.v2.json",
     {"Config": {"Labels": {"io.kubernetes.docker.type": "podsandbox"}}}),
], ids=["containerd", "cri-o", "docker"])
def test_an_engine_marks_a_sandbox_that_is_alone(top, tmp_path, path, content):
    pod = Pod(top, tmp_path, "shop", "pulling").announce()
    sandbox = pod.cgroup_of("sandbox").make()
    write_tree(tmp_path, {path.format(pod.id_of("sandbox")): json.dumps(content)})
    assert both(top, tmp_path)[str(sandbox)] == ("sandbox", "shop", "pulling", None)


def test_containers_outside_kubernetes(top, tmp_path):
    task = digest("task")[:32]
    layouts = {"web": "docker-{}.scope", "app": f"ecs/{task}/{{}}", "db": "libpod-{}.scope",
               "once": "libpod_parent/libpod-{}", "cache": "default/{}"}
    cgroups = {name: (top / path.format(digest(name))).make() for name, path in layouts.items()}
    cgroups[None] = (top / f"ecs/{task}/{task}-1234567890").make()
    docker = "var/lib/docker/containers/{}/config.v2.json"
    write_tree(tmp_path, {path: json.dumps(content) for path, content in {
        docker.format(digest("web")): {"Config": {"Env": [SECRET]}, "Name": "/web"},
        docker.format(digest("app")): {"Name": "/ecs-shop-7-app-9c8f", "Config": {
            "Labels": {"com.amazonaws.ecs.container-name": "app"}}},
        f"{PODMAN}/containers.json": [{"id": digest("other"), "names": ["other"]},
                                      {"id": digest("db"), "names": ["db"]}],
        f"{PODMAN}/volatile-containers.json": [{"id": digest("once"), "names": ["once"]}],
        f"{BUNDLES}/default/{digest('cache')}/config.json": {
            "process": {"env": [SECRET]}, "annotations": {"nerdctl/name": "cache"}},
    }.items()})
    found = both(top, tmp_path)
    for name, cgroup in cgroups.items():
        assert found[str(cgroup)] == ("container", None, None, name)


@pytest.mark.parametrize("content", ["", '{"Name": "/cut', "[" * 100000, "null",
                                     json.dumps({"Name": {"Env": SECRET}}), None],
                         ids=["empty", "cut", "deep", "null", "no string", "a pipe"])
def test_a_damaged_file_gives_no_name(top, tmp_path, content):
    container = (top / f"docker-{digest('a')}.scope").make()
    path = tmp_path / f"var/lib/docker/containers/{digest('a')}/config.v2.json"
    path.parent.mkdir(parents=True)
    os.mkfifo(path) if content is None else path.write_text(content)
    assert both(top, tmp_path)[str(container)] == ("container", None, None, None)


def test_names_stay_text(top, tmp_path):
    hostile = 'a"} 1\n\x1b[2J\\'
    container = Pod(top, tmp_path, "shop", hostile).announce().start("api")
    with exporting(top, tmp_path) as exporter:
        assert served(exporter.scrape())[str(container)][2] == 'a"} 1\\x0a\\x1b[2J\\'
    assert json.loads(stat(top, tmp_path, "--json").splitlines()[-1])["pod"] == hostile
    assert "\x1b" not in stat(top, tmp_path)


def test_a_host_root_that_is_no_folder_is_refused(top, tmp_path):
    done = pmustat("-G", top, "--host-root", tmp_path / "none", "true", status=125)
    assert "--host-root" in done.stderr and "none" in done.stderr
