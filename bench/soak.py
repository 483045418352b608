"""Ten minutes of cgroup churn under constant scraping: `serve` must not grow or lose a count."""

import collections
import itertools
import subprocess
import time
from collections.abc import Iterator

from bench.harness import Figure
from tests.lab import cache
from tests.support import cgroups
from tests.support.exporter import serving
from tests.support.product import BUILD

ONLY_BY_NAME = True
SECONDS = 600
ALIVE = 300  # more than the exporter's limit, so that folding is exercised too
FAULTS = 10


def run() -> Iterator[Figure]:
    visit = BUILD / "tests/visit"
    cache.run("ninja", "-C", BUILD, visit.relative_to(BUILD))
    alive: collections.deque[cgroups.Cgroup] = collections.deque()
    memory, descriptors, numbers, made = [], [], itertools.count(), 0
    with cgroups.scratch() as top, cgroups.scratch() as home, \
            serving("-G", top, "--max-cgroups", 200, "-e", "cpu-clock,page-faults,cs",
                    "-M", "faults_per_switch=faults/cs") as exporter:
        end = time.monotonic() + SECONDS
        while time.monotonic() < end:
            for number in itertools.islice(numbers, 10):
                alive.append((top / f"job-{number}.scope").make())
                if len(alive) > ALIVE:
                    alive.popleft().remove()
            subprocess.run([visit, str(FAULTS), alive[-1].directory / "cgroup.procs",
                            home.directory / "cgroup.procs"], check=True)
            made += FAULTS
            scrape = exporter.scrape()
            counted = scrape.value("pmustat_cgroup_page_faults_total", cgroup=top)
            memory.append(scrape.value("process_resident_memory_bytes") / 1e6)
            descriptors.append(scrape.value("process_open_fds"))

    fifth = len(memory) // 5
    name = f"after {next(numbers):,} cgroups and {len(memory):,} scrapes"
    yield Figure(f"memory {name}", max(memory[-fifth:]), "MB", "in the first fifth",
                 max(memory[:fifth]), within=1.05)
    yield Figure("descriptors", max(descriptors[-fifth:]), "", "in the first fifth",
                 max(descriptors[:fifth]), within=1)
    yield Figure("page faults lost or counted twice", abs(counted - made), "", at_most=0)
