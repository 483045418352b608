"""Verbs that only read: they say what they would have said, or fail."""

import subprocess
import tarfile

import pytest

from tests.support.machines import INTEL_FORMAT, cpus, machine, pmu
from tests.support.product import BUILD, TOP, pmustat
from tests.support.tables import write_tables

TABLES = {"x86/mapfile.csv": "GenuineIntel-6-1,v1,one,core",
          "x86/one/a.json": [{"EventName": "A.B", "EventCode": "0x11", "UMask": "0x2"}],
          "x86/one/m.json": [{"MetricName": "each", "MetricExpr": "A.B / #num_packages"}]}
# It does not survive a failed allocation; test_limits.py shows that it never meets one.
JSON = "libjson-c"
CPUINFO = "processor : 0\nvendor_id : GenuineIntel\ncpu family : 6\nmodel : 1\nstepping : 0"


@pytest.fixture
def server(tmp_path):
    """Options for a made-up machine of two sockets."""
    reads = {"reads": "event=4", "reads.scale": "0.5", "reads.unit": "MiB", "reads.per-pkg": 1}
    return machine(
        tmp_path / "machine", cpus({0: (0, 0, 0, 0), 1: (1, 0, 0, 1)}), {"proc/cpuinfo": CPUINFO},
        {"proc/sys/kernel/perf_event_paranoid": 2, "proc/sys/kernel/nmi_watchdog": 1},
        pmu("cpu", 4, INTEL_FORMAT, {"cpu-cycles": "event=0x3c"}, {"slots": 8}),
        *(pmu(f"uncore_imc_{n}", 20 + n, {"event": "config:0-7"}, reads, cpumask="0-1")
          for n in range(2)))


@pytest.mark.parametrize("words", [
    ["stat", "--plan", "-j", "-e", "{cycles,cpu/event=1,umask=2/},imc/reads/,reads"],
    ["list", "--json"], ["list"], ["info", "--json"], ["info"]], ids=" ".join)
def test_a_made_up_machine(sweep, server, words):
    sweep(*words, *server)


@pytest.fixture
def tree(tmp_path):
    return write_tables(tmp_path / "arch", TABLES)


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.delenv("PMUSTAT_TABLES")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/pmustat/tables.index"


@pytest.mark.parametrize("words", [["stat", "--plan", "-j", "-e", "a.b", "-M", "each"],
                                   ["list", "--metrics", "each"]], ids=["plan", "list"])
@pytest.mark.parametrize("imported", [False, True], ids=["tree", "index"])
def test_looking_names_up(sweep, server, tree, index, imported, words):
    if imported:
        pmustat("tables", "import", tree)
    sweep(*words, *server, *([] if imported else ["--tables", tree]), spare=JSON)


def test_a_host_works_again_after_a_passing_failure(sweep, server, tree, tmp_path, request):
    program = tmp_path / "retry"
    subprocess.run(["gcc", f"-I{TOP}/include", TOP / "tests/faults/retry.c",
                    BUILD / "lib/libpmustat.a", "-o", program], check=True)

    def judge(outcome):
        if not (outcome.refused and "drought" in request.node.name):
            assert outcome.stdout.splitlines() == [
                "cpu 0 0", "cpu 211 0", "uncore_imc_0 4 0", "uncore_imc_1 4 0"], outcome.stdout
    sweep(server[1], tree, program=program, judge=judge, spare=JSON)


@pytest.mark.parametrize("packed", [False, True], ids=["folder", "tarball"])
def test_an_import_replaces_the_whole_index_or_nothing(sweep, tree, index, packed):
    source = tree.with_name("linux.tar") if packed else tree
    if packed:
        with tarfile.open(source, "w") as archive:
            archive.add(tree, "linux/tools/perf/pmu-events/arch")
    pmustat("tables", "import", source)
    new = index.read_bytes()
    write_tables(tree.with_name("old"), {**TABLES, "x86/one/m.json": []})
    index.unlink()
    pmustat("tables", "import", tree.with_name("old"))
    old = index.read_bytes()

    def judge(outcome):
        assert list(index.parent.iterdir()) == [index], "a draft was left"
        assert index.read_bytes() in ([old, new] if outcome.refused else [new]), "wrong index"
    sweep("tables", "import", source, judge=judge, prepare=lambda: index.write_bytes(old),
          spare=f"{JSON} libarchive")
