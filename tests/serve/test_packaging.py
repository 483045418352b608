"""The unit and the DaemonSet: the exporter is run under the limits that they set."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml

from tests.support import cgroups
from tests.support.exporter import serving
from tests.support.product import BUILD, PMUSTAT, TOP

UNIT = TOP / "packaging/fleet/pmustat.service"
FAULTS = "pmustat_cgroup_page_faults_total"


def settings(key):
    return re.findall(rf"^{key}=(.*)", UNIT.read_text(), re.MULTILINE)


def capabilities(names):
    """For setpriv, with the addition that the files' comments ask for on some kernels."""
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        names = [*names, "SYS_ADMIN"]
    return "-all," + ",".join("+" + name.removeprefix("CAP_").lower() for name in names)


@pytest.fixture
def public_program():
    """A copy that any user can reach."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        shutil.copy(BUILD / "pmustat-serve", folder)
        yield shutil.copy(PMUSTAT, folder)


def test_the_units_capabilities_suffice_without_root(top, fault, public_program):
    granted = capabilities(settings("AmbientCapabilities")[0].split())
    through = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--no-new-privs",
               *(f"--{kind}={granted}" for kind in ("inh-caps", "ambient-caps", "bounding-set"))]
    with serving(through=through, program=public_program) as exporter:
        fault((top / "born").make(), 500)
        scrape = exporter.scrape()
    assert scrape.value(FAULTS, cgroup=top / "born") == 500
    assert scrape.value("pmustat_machine_page_faults_total") > 500


def test_without_privilege_it_says_what_it_needs(top, public_program):
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 1:
        pytest.skip("this machine lets every user count")
    done = subprocess.run([public_program, "serve", "--listen", "0"], user=65534, text=True,
                          capture_output=True, timeout=60)
    assert done.returncode == 125 and re.search("CAP_PERFMON|CAP_SYS_ADMIN", done.stderr)


def system_calls(names):
    for name in names:
        if name.startswith("@"):
            listing = subprocess.check_output(["systemd-analyze", "syscall-filter", name],
                                              text=True)
            yield from system_calls(re.findall(r"^ +([@\w-]+)$", listing, re.MULTILINE))
        else:
            yield name


def test_the_units_filter_allows_every_system_call_that_it_makes(top, tmp_path):
    allowed = set()
    for line in settings("SystemCallFilter"):
        named = set(system_calls(line.lstrip("~").split()))
        allowed = allowed - named if line.startswith("~") else allowed | named
    trace = tmp_path / "trace"
    with serving(through=["strace", "-D", "-o", trace]) as exporter:
        (top / "born").make()
        exporter.scrape()
    made = set(re.findall(r"^(\w+)\(", trace.read_text(), re.MULTILINE))
    assert {"bpf", "perf_event_open"} <= made <= allowed


def test_systemd_accepts_the_unit_and_finds_it_well_confined(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("ExecStart=pmustat", f'ExecStart="{PMUSTAT}"'))
    done = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], text=True,
                          capture_output=True)
    assert done.returncode == 0 and UNIT.name not in done.stderr, done.stderr
    subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=20", unit],
                   check=True, capture_output=True)


def test_the_daemonset_sees_the_node_from_inside_a_cgroup_namespace(top, fault, tmp_path):
    pod = yaml.safe_load((UNIT.with_name("daemonset.yaml")).read_text())["spec"]["template"]["spec"]
    container = pod["containers"][0]
    place = container["volumeMounts"][0]["mountPath"]
    assert container["args"] == ["--listen", f":{container['ports'][0]['containerPort']}",
                                 "-G", place]
    granted = capabilities(container["securityContext"]["capabilities"]["add"])
    through = (top / "exporter").make().command(
        "unshare", "--cgroup", "--mount", "sh", "-c",
        'mount --bind -r "$0" "$1" && shift && exec "$@"', cgroups.mount(), tmp_path,
        "setpriv", "--no-new-privs", f"--bounding-set={granted}")
    with serving("-G", tmp_path, through=through) as exporter:
        fault((top / "neighbour").make(), 600)
        scrape = exporter.scrape()
    assert scrape.value(FAULTS, cgroup=top / "neighbour") == 600
    assert scrape.value("pmustat_machine_page_faults_total") == scrape.value(FAULTS, cgroup="/")
