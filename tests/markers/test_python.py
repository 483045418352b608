"""The Python module, as pip installs it."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.markers.programs import brief, regions
from tests.support.access import needs_counting
from tests.support.product import BUILD, TOP, pmustat

pytestmark = needs_counting
PRELUDE = """
import mmap, threading, pmustat
def touch(pages):
    with mmap.mmap(-1, pages * mmap.PAGESIZE) as memory:
        for at in range(0, len(memory), mmap.PAGESIZE):
            memory[at] = 1
touch(1)
"""


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    source = shutil.copytree(TOP / "python", folder / "source")
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--no-index",
                    "--no-build-isolation", "--target", folder / "site", source], check=True)
    return {**os.environ, "PYTHONPATH": str(folder / "site"),
            "LD_LIBRARY_PATH": str(BUILD / "lib")}


@pytest.fixture
def python(environment):
    def run(script, **changes):
        return subprocess.run([sys.executable, "-c", PRELUDE + script], capture_output=True,
                              text=True, env={**environment, **changes})
    return run


def test_it_is_typed_and_has_the_projects_version(environment):
    site, version = environment["PYTHONPATH"], pmustat("--version").stdout.split()[1]
    assert os.path.exists(f"{site}/pmustat/py.typed")
    assert os.path.exists(f"{site}/pmustat-{version}.dist-info")


def test_a_nul_does_not_cut_the_events_short(python):
    done = python("""
try:
    with pmustat.count("page-faults\\0,task-clock"): pass
except ValueError as error:
    print(error)
""")
    assert "has a NUL" in done.stdout


def test_a_count_is_entered_once_at_a_time(python):
    done = python("""
counts = pmustat.count("page-faults")
with counts:
    try:
        with counts: pass
    except RuntimeError as error:
        print(error)
with counts:
    touch(100)
print(min(value.count for value in counts.values()) // 100)
""")
    assert done.stdout.splitlines() == [
        "it is counting already; call count() again for another block", "1"]


def test_counts_and_metrics_keep_their_status(python):
    done = python(r"""
with pmustat.count("page-faults", "user_time", metrics=r"half=page\-faults/2,no=user_time") as got:
    touch(1000)
faults, missing = got["page-faults"], got["user_time"]
assert 1000 <= faults.count < 1020 and faults.status == "exact", got
assert (missing.count, missing.status) == (None, "unsupported") and missing.reason, got
assert got.metrics["half"].value == faults.count / 2 and got.metrics["no"].value is None, got
with pmustat.count() as got:
    pass
assert got["task-clock"].unit == "msec"
""")
    assert done.returncode == 0, done.stderr


def test_the_whole_process(python):
    done = python("""
with pmustat.count("page-faults", process=True) as all, pmustat.count("page-faults") as own:
    thread = threading.Thread(target=touch, args=[1000])
    thread.start()
    thread.join()
assert own["page-faults"].count < 500 and all["page-faults"].count >= 1000
""")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("script, message", [
    ("with pmustat.count('page-fautls'): pass", "page-faults"),
    ("with pmustat.count('page-faults') as got: got['page-faults']", "only after"),
    ("@pmustat.region\ndef f(): pass", "needs a name"),
    ("@pmustat.region('a')\nasync def f(): pass", "coroutine"),
])
def test_mistakes(python, script, message):
    assert message in python(script).stderr.splitlines()[-1]


def test_without_the_library(python):
    assert "PMUSTAT_LIBRARY" in python("", PMUSTAT_LIBRARY="/nonexistent").stderr.splitlines()[-1]


def test_regions(python, environment):
    script = """
@pmustat.region("parse")
def parse(pages):
    touch(pages)
    raise ValueError(pages)
for pages in 100, 200:
    try:
        with pmustat.region("job"):
            parse(pages)
    except ValueError as error:
        print(error)
"""
    assert python(script).stdout.split() == ["100", "200"]
    rows = brief(regions(sys.executable, "-c", PRELUDE + script, env=environment))
    assert list(rows) == ["job", "job/parse"]
    for calls, count, status in rows.values():
        assert (calls, status) == (2, "exact") and 300 <= count < 320
