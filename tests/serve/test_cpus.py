"""-C: the exporter counts on some CPUs only."""

import os
import subprocess

import pytest

from tests.support import cgroups
from tests.support.exporter import serving
from tests.support.product import pmustat, workload

CPUS = sorted(os.sched_getaffinity(0))


@pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
def test_work_on_other_cpus_is_left_out(top, promtool):
    with cgroups.scratch() as home, serving("-e", "page-faults", "-G", top,
                                            "-C", CPUS[0]) as exporter:
        for cpu, faults in (CPUS[0], 300), (CPUS[1], 50000):
            subprocess.run(["taskset", "-c", str(cpu), workload("visit"), str(faults),
                            top.directory / "cgroup.procs", home.directory / "cgroup.procs"],
                           check=True)
        scrape = exporter.scrape()
    promtool("check", "metrics", input=scrape.text)
    assert scrape.value("pmustat_cgroup_page_faults_total", cgroup=top) == 300
    assert scrape.value("pmustat_exporter_cpus_info", cpus=CPUS[0]) == 1


def test_a_bad_list_is_refused(top):
    refusal = pmustat("serve", "--listen", "127.0.0.1:0", "-C", "first", status=125)
    assert "first" in refusal.stderr
