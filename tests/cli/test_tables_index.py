"""The index: where it lives, and what happens when it is damaged or out of date."""

import os
import random
import shutil
import subprocess
import tarfile

import pytest

from tests.support.access import needs_root
from tests.support.product import PMUSTAT, json_lines, pmustat, write_tree
from tests.support.tables import INTEL_CORE, plan, pmu_files, write_tables

ARCH = "tools/perf/pmu-events/arch"


class Home:
    """A user with a kernel tree, a machine, and a cache of their own."""

    def __init__(self, root):
        self.root, self.tree = root, root / "linux"
        self.index = root / ".cache/pmustat/tables.index"
        self.env = {name: value for name, value in os.environ.items()
                    if name not in ("PMUSTAT_TABLES", "XDG_CACHE_HOME")} | {"HOME": str(root)}
        files = pmu_files("cpu", 4, INTEL_CORE) | {"sys/devices/system/cpu/online": "0"}
        self.machine = "--sysroot", write_tree(root / "machine", files), "--cpuid", "Made-6-1-0"
        self.write("x86/mapfile.csv", "Made-6-1,v1,one,core\nMade-6-2,v1,two,core")
        self.write("x86/one/a.json", [{"EventName": "A.B", "EventCode": "0x11"}])
        self.write("x86/two/a.json", [{"EventName": "A.B", "EventCode": "0x22"}])
        # Whatever a test changes then has another time, however coarse the clock.
        for path in self.tree.glob("**/*"):
            os.utime(path, (1, 1))

    def write(self, path, body):
        write_tables(self.tree / ARCH, {path: body})

    def run(self, *arguments, **options):
        return pmustat(*arguments, env=self.env, **options)

    def load(self, *arguments, **options):
        return self.run("tables", "import", *arguments, **options)

    def config(self, *arguments, name="a.b"):
        return plan(*self.machine, *arguments, "-e", name, env=self.env)[0]["config"]

    def refusal(self, *arguments):
        return self.run("stat", "--plan", *self.machine, *arguments, "-e", "a.b", status=125).stderr

    def check(self):
        [info] = json_lines(self.run("info", "--json", *self.machine).stdout)
        return next(check for check in info["checks"] if check["name"] == "event tables")

    def tarball(self, compression="xz"):
        path = self.root / "linux.tar"
        with tarfile.open(path, f"w:{compression}") as archive:
            archive.add(self.tree, "linux-9.9")
        return path


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.mark.parametrize("part", ["", "tools/perf", "tools/perf/pmu-events", ARCH, f"{ARCH}/x86/"])
def test_any_level_of_a_kernel_tree_will_do(home, part):
    assert home.config("--tables", f"{home.tree}/{part}") == 0x11
    said = home.load(f"./{part}", cwd=home.tree).stdout
    assert "2 events and 0 metrics from 2 tables" in said and str(home.index) in said
    assert home.config() == 0x11
    assert home.config("--cpuid", "Made-6-2-0") == 0x22


@pytest.mark.parametrize("compression", ["", "gz", "bz2", "xz"])
def test_a_tarball_is_imported_and_may_then_be_removed(home, compression):
    os.link(home.tree / ARCH / "x86/one/a.json", home.tree / ARCH / "x86/one/b.json")
    tarball = home.tarball(compression)
    home.load(tarball)
    tarball.unlink()
    assert home.config() == 0x11
    assert home.check()["ok"]


def test_an_index_is_used_without_json_c(home):
    home.load(home.tree)
    done = pmustat("stat", "--plan", *home.machine, "-e", "a.b",
                   env=home.env | {"LD_DEBUG": "files"})
    assert "libc.so" in done.stderr and "libjson" not in done.stderr


def test_the_option_beats_the_variable_which_beats_the_cache(home):
    home.load(home.tree, "-o", home.root / "new/folder/first")
    shutil.move(home.tree, home.root / "moved")
    home.write("x86/mapfile.csv", "Made-6-1,v1,one,core")
    home.write("x86/one/a.json", [{"EventName": "A.B", "EventCode": "0x33"}])
    home.load(home.tarball())
    shutil.rmtree(home.tree)
    assert home.config() == 0x33
    home.env["PMUSTAT_TABLES"] = str(home.root / "new/folder/first")
    assert home.config() == 0x11
    assert home.config("--tables", home.index) == 0x33
    home.env["PMUSTAT_TABLES"] = ""
    assert "pmustat tables import" in home.refusal()


@pytest.mark.parametrize("path, body, name, config", [
    ("x86/one/a.json", [{"EventName": "A.B", "EventCode": "0x12"}], "a.b", 0x12),
    ("x86/one/new.json", [{"EventName": "NEW", "EventCode": "0x13"}], "new", 0x13),
    ("x86/mapfile.csv", "Made-6-1,v1,two,core", "a.b", 0x22),
])
def test_a_folder_that_has_changed_is_read_instead(home, path, body, name, config):
    home.load(home.tree)
    home.write(path, body)
    assert home.config(name=name) == config
    check = home.check()
    assert not check["ok"] and "out of date" in check["detail"]
    assert f"pmustat tables import {home.tree / ARCH}`" in check["remedy"]


def test_an_index_whose_tarball_has_changed_is_made_again(home):
    home.load(home.tarball())
    home.write("x86/one/a.json", [{"EventName": "A.B", "EventCode": "0x12"}])
    tarball = home.tarball()
    os.utime(tarball, (1, 1))
    assert home.config() == 0x12
    tarball.unlink()
    assert home.config() == 0x12


@pytest.mark.parametrize("change", [lambda good: good[:-1], lambda good: good[:-9] + bytes(9),
                                    lambda good: good[:8] + b"\x02" + good[9:]],
                         ids=["short", "damaged", "version 2"])
@pytest.mark.parametrize("packed", [False, True])
def test_an_unusable_index_is_made_again_from_its_source(home, change, packed):
    home.write("x86/mapfile.csv", "Made-6-1,v1,one,core")
    home.load(home.tarball() if packed else home.tree)
    good = home.index.read_bytes()
    home.index.write_bytes(change(good))
    assert home.config() == 0x11
    assert home.index.read_bytes() == good


@needs_root
def test_what_root_puts_in_a_users_home_is_the_users(home):
    os.chown(home.root, 65534, 65533)
    home.load(home.tree)
    for path in (home.index, home.index.parent, home.root / ".cache"):
        assert (path.stat().st_uid, path.stat().st_gid) == (65534, 65533)


def test_a_limit_on_file_size_leaves_no_draft(home):
    done = subprocess.run(["prlimit", "--fsize=100", PMUSTAT, "tables", "import", home.tree],
                          env=home.env, capture_output=True, text=True)
    assert done.returncode == 125 and "too large" in done.stderr
    assert not list(home.index.parent.iterdir())


def test_damage_never_gives_a_wrong_encoding(home):
    home.load(home.tarball())
    (home.root / "linux.tar").unlink()
    good, chance, refused = home.index.read_bytes(), random.Random(8), 0
    for offset in [good.index(b"event=0x11") + 8, *chance.sample(range(len(good)), 60)]:
        damaged = bytearray(good)
        damaged[offset] ^= 1 << chance.randrange(3)
        home.index.write_bytes(damaged)
        done = home.run("stat", "--plan", "--json", *home.machine, "-e", "a.b", status=None)
        if done.returncode:
            assert done.returncode == 125 and "pmustat tables import" in done.stderr
            refused += 1
        else:
            assert '"config":"0x11"' in done.stdout + done.stderr
    assert refused > 30


@pytest.mark.parametrize("change, message", [
    (lambda good: b"", "damaged"), (lambda good: good[:20], "damaged"),
    (lambda good: good[:-1], "damaged"), (lambda good: good + b"x", "damaged"),
    (lambda good: b"junk" * 100, "damaged"),
    (lambda good: good[:8] + b"\xff" + good[9:], "another version"),
])
def test_an_unusable_index_with_no_source_is_refused_and_can_be_replaced(home, change, message):
    home.load(home.tarball())
    (home.root / "linux.tar").unlink()
    home.index.write_bytes(change(home.index.read_bytes()))
    assert message in home.refusal() and message in home.check()["detail"]
    home.load(home.tree)
    assert home.config() == 0x11


def test_a_failed_import_leaves_the_old_index_and_nothing_else(home):
    tarball = home.tarball("gz")
    home.load(tarball)
    before = home.index.read_bytes()
    home.write("x86/two/a.json", "[")
    assert "x86/two/a.json:2:1" in home.load(home.tree, status=125).stderr
    (home.root / "short").write_bytes(tarball.read_bytes()[:200])
    assert "as a tarball" in home.load(home.root / "short", status=125).stderr
    assert list(home.index.parent.iterdir()) == [home.index]
    assert home.index.read_bytes() == before


def test_a_new_index_does_not_disturb_a_reader_of_the_old(home):
    home.load(home.tree)
    before = home.index.read_bytes()
    with open(home.index, "rb") as reader:
        home.write("x86/one/a.json", [])
        home.load(home.tree)
        assert reader.read() == before != home.index.read_bytes()


def test_another_file_is_never_overwritten(home):
    tarball = home.tarball()
    before = tarball.read_bytes()
    assert "not an index" in home.load(home.tree, "-o", tarball, status=125).stderr
    assert tarball.read_bytes() == before


@pytest.mark.parametrize("arguments, message", [
    ([], "needs an action"), (["export", "x"], "no action 'export'"), (["import"], "one path"),
    (["import", "nowhere"], "No such file"), (["import", "machine"], "no mapfile.csv"),
    (["import", f"linux/{ARCH}/x86/one/a.json"], "as a tarball"),
    (["import", "linux", "-o", "a", "--system"], "only one"), (["import", "--frob"], "--frob"),
])
def test_a_wrong_command_says_what_is_wrong(home, arguments, message):
    assert message in home.run("tables", *arguments, cwd=home.root, status=125).stderr
    assert not home.index.exists()


def test_a_wrong_tables_option_says_what_is_wrong(home):
    assert "No such file" in home.refusal("--tables", home.root / "nowhere")
    assert "no mapfile.csv" in home.refusal("--tables", home.root / "machine")
    assert "pmustat tables import" in home.refusal("--tables", home.tarball())
    home.write("x86/mapfile.csv", "# A comment\nMade-6-1")
    assert "x86/mapfile.csv:2:" in home.refusal("--tables", home.tree)
