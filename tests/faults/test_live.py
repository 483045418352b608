"""top and serve: a cgroup is shown with its true count, or with none."""

import os
import re
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPException

import pytest

from tests.support import cgroups
from tests.support.exporter import Scrape
from tests.support.fixtures import top  # noqa: F401
from tests.support.product import BUILD

pytestmark = pytest.mark.skipif(bool(cgroups.unavailable()), reason=str(cgroups.unavailable()))

EVENTS = "-e", "page-faults,cpu_wait"
# The line that names a free port may be what fails, so each test process has a loopback address.
ADDRESS = "127.{}.{}.{}".format(*os.getpid().to_bytes(3)), 9465
# libevent drops a connection for which a call fails, and leaves its client waiting.
LIBRARIES = "libbpf libevent-2 libevent_core-2 libevent_extra-2"


def test_top(sweep, top):  # noqa: F811
    def judge(outcome):
        if not outcome.refused:
            rows = re.findall(r"idle (.*)", outcome.stdout)
            assert len(rows) == 1 and not re.search("[1-9]", rows[0]), rows
    (top / "idle").make()
    sweep("-b", "-n", 1, "-I", 10, "-G", top, *EVENTS, program=BUILD / "pmustat-top",
          judge=judge, spare=LIBRARIES)


def scrape_once(process):
    """The page in place of standard output, or "" if it was not served."""
    page = ""
    while process.poll() is None:
        try:
            with closing(HTTPConnection(*ADDRESS, timeout=60)) as client:
                client.request("GET", "/metrics")
                answer = client.getresponse()
                page = answer.read().decode() if answer.status == 200 else ""
        except ConnectionRefusedError:
            time.sleep(0.002)
            continue
        except (OSError, HTTPException):
            pass
        process.terminate()
        break
    return page, process.communicate(timeout=60)[1]


def test_serve(sweep, top):  # noqa: F811
    def judge(outcome):
        page = Scrape(outcome.stdout)
        counts = [sample.value
                  for sample in page.select("pmustat_cgroup_page_faults_total", cgroup=idle)]
        marked = not page.select("pmustat_event_info", event="page-faults", status="exact")
        assert counts == [0] or (marked and not counts), outcome.stdout
    idle = (top / "idle").make()
    sweep("--listen", "{}:{}".format(*ADDRESS), "-G", top, *EVENTS,
          program=BUILD / "pmustat-serve", judge=judge, spare=LIBRARIES, drive=scrape_once)
