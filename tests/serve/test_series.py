"""What /metrics holds."""

import json
import os
import shutil
import subprocess
import tempfile

import pytest

from tests.support.exporter import serving
from tests.support.product import PMUSTAT, pmustat, stat
from tests.support.waiting import eventually

FAULTS = "pmustat_cgroup_page_faults_total"


def test_promtool_accepts_the_defaults_and_every_event_says_if_it_is_available(top, promtool):
    with serving() as exporter:
        scrape = exporter.scrape()
    promtool("check", "metrics", input=scrape.text)
    assert scrape.value("pmustat_event_available", event="page-faults") == 1
    assert scrape.value("pmustat_event_measured_ratio", event="page-faults") == 1
    assert scrape.value(FAULTS, cgroup=top) == 0
    cycles = stat("-e", "cycles,page-faults", "true")[0]["count"] is not None
    assert scrape.value("pmustat_event_available", event="cycles") == cycles
    assert bool(scrape.select("pmustat_machine_cycles_total")) == cycles
    assert bool(scrape.select("pmustat_cgroup_cycles_total")) == cycles
    assert cycles or scrape.select("pmustat_event_info", event="cycles")[0].labels["reason"]


@pytest.mark.parametrize("whole", [True, False])
def test_counters_are_subtree_totals_and_the_machine_has_them_too(top, fault, whole):
    parent, child, idle = (top / "a").make(), (top / "a/b").make(), (top / "idle").make()
    with serving("-e", "page-faults", *([] if whole else ["-G", top])) as exporter:
        fault(parent, 300)
        fault(child, 5000)
        exporter.scrape()
        fault(child, 70)
        scrape = exporter.scrape()
    assert [scrape.value(FAULTS, cgroup=each) for each in (top, parent, child, idle)] == [
        5370, 5370, 5070, 0]
    assert scrape.value("pmustat_machine_page_faults_total") > 5370
    assert scrape.value(FAULTS, cgroup=child, cgroup_id=child.directory.stat().st_ino, depth=3)
    assert not scrape.select("pmustat_cgroup_measured_ratio", cgroup=child)


def test_cpu_time_is_in_seconds(top):
    with serving("-e", "cpu-clock", "-G", top) as exporter:
        with subprocess.Popen(top.command("sh", "-c", "while :; do :; done")) as spinner:
            eventually(lambda: top.cpu_ns() > 3e8)
            spinner.kill()
        seconds = exporter.scrape().value("pmustat_cgroup_cpu_clock_seconds_total")
    # Wide enough for time that a hypervisor steals, which only one of the two leaves out.
    assert 0.5 < seconds / (top.cpu_ns() / 1e9) < 10


def test_a_removed_cgroup_keeps_its_final_count_and_its_name_starts_a_new_series(top, fault):
    with serving("-e", "page-faults", "-G", top) as exporter:
        old = (top / "service").make()
        fault(old, 1000)
        before = exporter.scrape().select(FAULTS, cgroup=old)[0]
        fault(old, 200)
        old.remove()
        brief = (top / "brief").make()
        fault(brief, 30)
        brief.remove()
        fault(old.make(), 4)
        for _ in range(2):
            scrape = exporter.scrape()
            assert sorted((one.value, one.labels["cgroup"]) for one in scrape.select(FAULTS)) == [
                (4, old.name), (30, brief.name), (1200, old.name), (1234, top.name)]
    assert before.value == 1000 and scrape.value(FAULTS, **before.labels) == 1200


def test_a_removed_cgroup_is_served_at_least_once_and_then_expires(top, fault):
    with serving("-e", "page-faults", "-G", top, "--keep-removed", 0) as exporter:
        fault(job := (top / "job").make(), 70)
        job.remove()
        assert exporter.scrape().value(FAULTS, cgroup=job) == 70
        assert [sample.value for sample in exporter.scrape().select(FAULTS)] == [70]


def test_no_more_removed_cgroups_are_kept_than_the_cap(top, fault):
    with serving("-e", "page-faults", "-G", top, "--max-cgroups", 3) as exporter:
        for count in range(1, 6):
            fault(job := (top / "job").make(), count)
            job.remove()
            scrape = exporter.scrape()
    assert sorted(sample.value for sample in scrape.select(FAULTS)) == [3, 4, 5, 15]
    assert scrape.value("pmustat_exporter_dropped_cgroups_total") == 2


def test_the_named_cgroup_may_be_removed_and_made_again(top, fault):
    service = (top / "service").make()
    with serving("-e", "page-faults", "-G", service) as exporter:
        service.remove()
        assert not exporter.scrape().select(FAULTS) and not exporter.scrape().select(FAULTS)
        assert exporter.get("/healthz")[0].status == 200
        service.make()
        eventually(lambda: exporter.scrape().select(FAULTS))
        fault(service, 50)
        assert exporter.scrape().value(FAULTS) == 50


def test_series_are_capped_by_folding_and_the_exporter_says_so(top, fault):
    children = [(top / f"c{number}").make() for number in range(10)]
    with serving("-e", "page-faults", "-G", top, "--max-cgroups", 4) as exporter:
        for child in children:
            fault(child, 100)
        exporter.scrape()
        scrape = exporter.scrape()
        assert exporter.log().count("folded") == 1
    assert sorted(sample.value for sample in scrape.select(FAULTS)) == [100, 100, 100, 1000]
    assert scrape.value("pmustat_event_folded_cgroups") == 7
    assert scrape.value("pmustat_exporter_cgroups") == 11
    assert scrape.value("pmustat_exporter_max_cgroups") == 4


def test_depth_folds_deeper_levels(top, fault):
    deep = (top / "a/b/c").make()
    with serving("-e", "page-faults", "-G", top, "--depth", 1) as exporter:
        fault(deep, 77)
        assert [sample.value for sample in exporter.scrape().select(FAULTS)] == [77, 77]


def test_any_name_is_a_valid_label_and_a_series_of_its_own(top, promtool):
    names = {'say "x", y}': 'say "x", y}', "back\\slash": "back\\slash", "größe": "größe",
             "\x1b[31m\r": "\\x1b[31m\\x0d", os.fsdecode(b"\xff"): "\\xff", "\\xff": "\\xff"}
    for name in names:
        (top / name).make()
    with serving("-e", "page-faults", "-G", top, "-G", top / "größe") as exporter:
        scrape = exporter.scrape()
    promtool("check", "metrics", input=scrape.text)
    samples = scrape.select(FAULTS, depth=2)
    assert sorted(sample.labels["cgroup"] for sample in samples) == sorted(
        f"{top}/{label}" for label in names.values())
    assert len({json.dumps(sample.labels) for sample in samples}) == len(names)


def test_synonyms_share_a_name_and_modifiers_do_not(top):
    with serving("-e", "cs,context-switches,faults:u,PAGE-FAULTS", "-G", top) as exporter:
        names = [sample.name for sample in exporter.scrape().samples if "cgroup" in sample.labels]
    assert names == ["pmustat_cgroup_context_switches_total", "pmustat_cgroup_faults_u_total",
                     FAULTS]


def test_an_event_that_was_asked_for_and_cannot_be_counted_is_logged(top):
    with serving("-e", "page-faults,software/config=999,name=odd/", "-G", top) as exporter:
        scrape = exporter.scrape()
        assert "odd is not exported" in exporter.log()
    assert scrape.value("pmustat_event_available", event="odd") == 0
    assert "odd_total" not in scrape.text


def test_two_events_that_would_share_a_name_are_refused(top):
    done = pmustat("serve", "--listen", "127.0.0.1:0", "-G", top, "-e",
                   "software/config=2,name=a.b/,software/config=3,name=a_b/", status=125)
    assert "a_b_total" in done.stderr


def test_a_metric_is_a_gauge_over_the_recent_past(top, fault, promtool):
    def doubled():
        return exporter.scrape().value("pmustat_cgroup_twice", cgroup=top, status="exact")

    with serving("-M", "twice=2*faults", "-G", top) as exporter:
        fault(top, 400)
        promtool("check", "metrics", input=(scrape := exporter.scrape()).text)
        assert scrape.value("pmustat_cgroup_twice") == 800
        assert scrape.value("pmustat_metric_available", metric="twice") == 1
        eventually(lambda: doubled() == 0)
        assert exporter.scrape().value(FAULTS) == 400


@pytest.mark.parametrize("ordinary", [False, True])
def test_a_subtree_is_served_when_only_its_waits_can_be_counted(top, promtool, ordinary):
    user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if ordinary else []
    events = [] if ordinary else ["-e", "cpu_wait,memory_stall,preemptions"]
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        program, _ = (shutil.copy(each, folder) for each in (PMUSTAT, f"{PMUSTAT}-serve"))
        with serving("-G", top, *events, through=user, program=program) as exporter:
            scrape = exporter.scrape()
    promtool("check", "metrics", input=scrape.text)
    assert scrape.value("pmustat_cgroup_cpu_wait_seconds_total", cgroup=top) == 0
    assert scrape.value("pmustat_event_available", event="cpu_wait") == 1
    assert not scrape.select("pmustat_machine_cpu_wait_seconds_total")


@pytest.mark.parametrize("formula", ["cpu_wait/duration_time", "cpu_wait*2"])
def test_a_metric_that_only_cgroups_have_is_available(top, formula):
    with serving("-G", top, "-M", f"w={formula}") as exporter:
        scrape = exporter.scrape()
    assert scrape.value("pmustat_cgroup_w", cgroup=top, status="exact") == 0
    assert scrape.value("pmustat_metric_available", metric="w") == 1
    assert not scrape.select("pmustat_machine_w")


def test_an_event_that_the_first_cgroup_lacks_is_available(top):
    child = (top / "child").make()
    (top.directory / "cgroup.pressure").write_text("0")
    with serving("-G", top, "-e", "cpu_wait") as exporter:
        scrape, log = exporter.scrape(), exporter.log()
    assert scrape.value("pmustat_cgroup_cpu_wait_seconds_total", cgroup=child) == 0
    assert scrape.value("pmustat_event_available", event="cpu_wait") == 1
    assert "not exported" not in log


def test_a_new_cgroups_rate_covers_the_same_time_as_its_parents(top, fault):
    with serving("-M", "rate=faults/duration_time", "-G", top) as exporter:
        exporter.scrape()
        child = (top / "child").make()
        fault(child, 400)
        scrape = exporter.scrape()
    rates = [scrape.value("pmustat_cgroup_rate", cgroup=each) for each in (top, child)]
    assert rates[0] == rates[1] > 0


def test_it_exports_its_own_cost(top):
    with serving("-e", "page-faults", "-G", top) as exporter:
        first, second = exporter.scrape(), exporter.scrape()
        descriptors = f"/proc/{exporter.process.pid}/fd"
        # Without the connection that asked.
        eventually(lambda: len(os.listdir(descriptors)) == second.value("process_open_fds") - 1)
    for name in ("process_cpu_seconds_total", "pmustat_exporter_scrape_cpu_seconds_total",
                 "pmustat_exporter_scrapes_total"):
        assert second.value(name) > first.value(name)
    assert 1e6 < second.value("process_resident_memory_bytes") < 1e9
