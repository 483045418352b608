"""serve's statuses belong to the time that they are about."""

import pytest

from tests.support.exporter import Scrape
from tests.x86.machines import Script

EVENTS = ",".join(f"cpu/event=0x24,umask={mask},name=e{mask}/u" for mask in range(1, 9))
SCRAPE = "wget -qO- http://127.0.0.1:9768/metrics"
# Pinned events take Skylake's four general counters for as long as they count.
HOG = ",".join(f"cpu/event=0x24,umask={mask}/D" for mask in range(11, 15))

steps = Script("skx", {
    "start": f"pmustat serve -e {EVENTS} >/tmp/ready 2>&1 &\n"
             "until [ -s /tmp/ready ]; do sleep 0.1; done",
    "shared": f"loop 60000000; {SCRAPE}",
    "starved": f"perf stat -a -e {HOG} sh -c '{SCRAPE} >/dev/null; loop 60000000; {SCRAPE}'",
    "after": f"loop 60000000; sleep 5; {SCRAPE} >/dev/null; loop 60000000; sleep 5; {SCRAPE}",
})


@pytest.mark.parametrize("when, status", [
    ("shared", "scaled"), ("starved", "partial"), ("after", "scaled"),
])
def test_only_the_scrapes_that_cover_a_gap_are_partial(when, status):
    scrape = Scrape(steps[when].ok().stdout)
    assert [info.labels["status"] for info in scrape.select("pmustat_event_info")] == [status] * 8
