"""The unit and the DaemonSet: the exporter is run under the limits that they set."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml

from tests.support.exporter import serving
from tests.support.hosts import Pod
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


def test_capabilities_from_setcap_reach_the_exporter_and_no_command(top, fault, public_program):
    def attempt(*arguments):
        return subprocess.run([public_program, *arguments], user=65534, text=True, timeout=60,
                              capture_output=True)

    folder = Path(public_program).parent
    granted = capabilities(["PERFMON", "BPF"]).removeprefix("-all,").replace("+", "cap_")
    subprocess.run(["setcap", f"{granted}=ep", public_program], check=True)
    with serving("-G", top, program=public_program, user=65534,
                 env={"OPENSSL_CONF": "mine", "LANG": "C"}) as exporter:
        fault(top, 30)
        assert exporter.scrape().value(FAULTS, cgroup=top) == 30
        assert Path(f"/proc/{exporter.process.pid}/environ").read_text() == "LANG=C\0"

    # Stand-ins that show what they were given.
    for verb in "serve", "compare":
        shutil.copy("/bin/cat", folder / f"pmustat-{verb}")
    none = "CapEff:\t0000000000000000"
    assert none not in attempt("serve", "/proc/self/status").stdout
    assert none in attempt("compare", "/proc/self/status").stdout
    folder.chmod(0o777)
    assert none in attempt("serve", "/proc/self/status").stdout


def test_without_privilege_it_says_what_it_needs(top, public_program):
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 1:
        pytest.skip("this machine lets every user count")
    done = subprocess.run([public_program, "serve", "--listen", "0", "-e", "page-faults"],
                          user=65534, text=True, capture_output=True, timeout=60)
    assert done.returncode == 125 and "CAP_PERFMON" in done.stderr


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


def in_container(cgroup, host, granted):
    """A command prefix: its own cgroup namespace, with this machine's cgroups below HOST."""
    (host / "sys/fs/cgroup").mkdir(parents=True)
    return cgroup.make().command(
        "unshare", "--cgroup", "--mount", "sh", "-c",
        'mount --rbind -r /sys/fs/cgroup "$0/sys/fs/cgroup" && exec "$@"', host,
        "setpriv", "--no-new-privs", f"--bounding-set={granted}")


def test_the_daemonset_sees_the_node_from_inside_a_cgroup_namespace(top, fault, tmp_path):
    pod = yaml.safe_load((UNIT.with_name("daemonset.yaml")).read_text())["spec"]["template"]["spec"]
    container = pod["containers"][0]
    assert container["args"] == ["--listen", f":{container['ports'][0]['containerPort']}",
                                 "--host-root", "/host"]
    assert [mount["mountPath"] for mount in container["volumeMounts"]] == [
        "/host" + volume["hostPath"]["path"] for volume in pod["volumes"]]
    granted = capabilities(container["securityContext"]["capabilities"]["add"])
    with serving("--host-root", tmp_path,
                 through=in_container(top / "exporter", tmp_path, granted)) as exporter:
        fault(Pod(top, tmp_path, "shop", "cart").announce().start("redis"), 600)
        scrape = exporter.scrape()
    assert scrape.value(FAULTS, namespace="shop", pod="cart", container="redis") == 600
    assert scrape.value("pmustat_machine_page_faults_total") == scrape.value(FAULTS, cgroup="/")


def test_an_exporter_that_sees_only_its_container_says_so(top, tmp_path):
    alone = top.command("unshare", "--cgroup")
    with serving("-e", "page-faults", through=alone) as exporter:
        assert "--host-root" in exporter.log()
    done = subprocess.run([*alone, PMUSTAT, "serve", "--listen", "0"], text=True, timeout=60,
                          capture_output=True, env={"PMUSTAT_HOST_ROOT": tmp_path / "host"})
    assert done.returncode == 125 and "/sys/fs/cgroup" in done.stderr


def test_the_operators_rules_are_the_plain_ones():
    copy = yaml.safe_load((UNIT.parent / "monitoring/prometheusrule.yaml").read_text())
    assert copy["spec"] == yaml.safe_load(UNIT.with_name("rules.yml").read_text())
