"""The static file, on a machine that has no other file: no libc, locale, terminfo or /etc."""

import fcntl
import os
import pty
import select
import shutil
import ssl
import struct
import subprocess
import tarfile
import termios
import urllib.request
import zipfile

import pytest

from tests.lab.cache import run
from tests.support.access import needs_root
from tests.support.exporter import Scrape, serving
from tests.support.fixtures import top  # noqa: F401
from tests.support.product import json_lines, pmustat, workload, write_tree
from tests.support.probes import build
from tests.support.static import SIZE_LIMIT, bare_machine, static_file
from tests.support.tables import INTEL_CORE, pmu_files, write_tables
from tests.support.waiting import eventually

pytestmark = needs_root

STORES = "-e", "mem:0x10000000/8:w:u"


class Bare:
    def __init__(self, root):
        self.root, self.enter = root, bare_machine(root, static_file())
        self.chroot = shutil.which("chroot", path="/usr/sbin:/usr/bin")
        build(root / "store", '#include "store.c"', "-static")

    def command(self, *variables):
        return [*self.enter, *variables, self.chroot, self.root]

    def run(self, *arguments, **options):
        return pmustat(*self.command()[1:], "/pmustat", *arguments, program=self.enter[0],
                       **options)

    def rows(self, *arguments):
        done = self.run("stat", "--json", *arguments)
        return json_lines(done.stdout + done.stderr)


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    return Bare(tmp_path_factory.mktemp("bare"))


def test_it_is_small_and_carries_its_licences():
    assert static_file().stat().st_size < SIZE_LIMIT
    with zipfile.ZipFile(static_file()) as archive:
        assert b"MIT License" in archive.read("licences/pmustat")
        assert b"Apache" in archive.read("licences/libssl-dev")


def test_it_counts_and_compares(bare):
    [row] = bare.rows(*STORES, "/store", 1234)
    assert (row["count"], row["status"]) == (1234, "exact")
    bare.run("compare", "-r", 3, *STORES, "--save", "/saved.json", "/store 100")
    bare.run("compare", "-r", 3, "--baseline", "/saved.json", "--fail-above", f"{STORES[1]}=5%",
             "/store 110", status=1)


def test_it_counts_inside_a_function_of_cxx(bare):
    build(bare.root / "calls", """namespace space { __attribute__((noipa)) void leaf() {} }
          int main() { for (int i = 0; i < 9; i++) space::leaf(); }""", "-static", language="c++")
    [row] = bare.rows("-e", "page-faults", "--function", "space::leaf", "/calls")
    assert row["calls"] == 9


def vendor_event(bare, model, *options, status=0):
    write_tree(bare.root / "machine", pmu_files("cpu", 4, INTEL_CORE)
               | {"sys/devices/system/cpu/online": "0"})
    done = bare.run("stat", "--plan", "--sysroot", "/machine", "--cpuid", f"GenuineIntel-6-{model}",
                    *options, "-e", "longest_lat_cache.miss", status=status)
    return done.stdout + done.stderr


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it has its own architecture's tables")
@pytest.mark.parametrize("model", ["3D-4", "55-4", "6A-6", "8F-8", "AD-1"])
def test_it_has_the_vendors_names(bare, model):
    # Intel's architectural event for last-level misses: event 2EH, unit mask 41H.
    assert "config=0x412e" in vendor_event(bare, model)


def test_it_imports_a_tarball_whose_tables_come_first(bare, tmp_path):
    write_tables(tmp_path, {
        "x86/mapfile.csv": "GenuineIntel-6-55-4,v1,one,core",
        "x86/one/a.json": [{"EventName": "LONGEST_LAT_CACHE.MISS", "EventCode": "0x11"}]})
    with tarfile.open(bare.root / "linux.tar.xz", "w:xz") as archive:
        archive.add(tmp_path, "linux/tools/perf/pmu-events/arch")
    bare.run("tables", "import", "/linux.tar.xz", "-o", "/own.index")
    assert "config=0x11" in vendor_event(bare, "55-4", "--tables", "/own.index")


def test_it_writes_a_capture(bare):
    bare.run("info", "--capture", "/capture.tar.gz")
    with tarfile.open(bare.root / "capture.tar.gz") as archive:
        assert any(name.endswith("software/type") for name in archive.getnames())


def test_damaged_tables_are_refused_and_missing_ones_are_explained(tmp_path):
    broken = Bare(tmp_path)
    with zipfile.ZipFile(static_file()) as archive, open(tmp_path / "pmustat", "r+b") as file:
        file.seek(archive.getinfo("tables.index.00.zst").header_offset + 100)
        file.write(b"damage")
    assert "is damaged" in vendor_event(broken, "55-4", status=125)
    run("strip", tmp_path / "pmustat")
    assert "pmustat tables import" in vendor_event(broken, "55-4", status=125)


def test_it_serves_a_new_cgroup_over_tls(bare, top):  # noqa: F811
    """Only BPF counts a cgroup from its birth."""
    write_tree(bare.root, {"etc/hosts": "127.0.0.1 localhost",
                           "etc/nsswitch.conf": "hosts: myhostname files"})
    run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=localhost",
        "-keyout", bare.root / "key", "-out", bare.root / "certificate")
    with serving("-G", top, "-e", "page-faults", "--tls-cert", "/certificate", "--tls-key", "/key",
                 through=bare.command(), program="/pmustat", listen="localhost:0") as exporter:
        run(*(top / "new").make().command(workload("touch"), 5000))
        client = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(
                context=ssl.create_default_context(cafile=bare.root / "certificate")))
        with client.open(f"https://localhost:{exporter.port}/metrics") as answer:
            scrape = Scrape(answer.read().decode())
    assert 5000 <= scrape.value("pmustat_cgroup_page_faults_total", cgroup=top / "new") < 6000
    shutil.rmtree(bare.root / "etc")


def test_top_draws_in_unicode(bare, top):  # noqa: F811
    (top / "größe").make()
    terminal, inside = pty.openpty()
    fcntl.ioctl(inside, termios.TIOCSWINSZ, struct.pack("4H", 24, 120, 0, 0))
    shown = bytearray()

    def has_the_name():
        if select.select([terminal], [], [], 0)[0]:
            shown.extend(os.read(terminal, 65536))
        return "größe".encode() in shown and "└─".encode() in shown

    with subprocess.Popen([*bare.command("TERM=xterm-256color", "LANG=C.UTF-8"), "/pmustat", "top",
                           "-G", str(top), "-I", "100"],
                          stdin=inside, stdout=inside, stderr=inside) as process:
        try:
            eventually(has_the_name, lambda: shown.decode(errors="replace"))
        finally:
            process.kill()
            os.close(terminal)
            os.close(inside)
