"""Counting on a PMU that others use too: the NMI watchdog, our own serve, and perf."""

import re

import pytest

from tests.lab import x86
from tests.x86.truth import PERF, RATES, STAT, assert_true, events, objects, perf_rows

N = 60_000_000
SIX = ",".join(f"{name}:u" for name in RATES)
GATE = (f"pmustat compare -r 3 -e {SIX} --fail-above instructions=2% "
        "'loop 1000000' 'loop 1010000'")
SERVE = """pmustat serve --listen 127.0.0.1:9999 >serve.log 2>&1 &
echo $! >serve.pid
for try in $(seq 100); do [ -s serve.log ] || usleep 20000; done"""
SCRAPE = "wget -qO- http://127.0.0.1:9999/metrics"
GENERAL = {"skx": 4, "spr": 8, "zen4": 6}
SUM = "-M 'sum=branches+branch\\-misses+cache\\-misses+cache\\-references'"


def beside(count):
    """A prefix that takes that many general counters on every CPU."""
    return f"perf stat -o /dev/null -a -e {','.join(['branches'] * count)} --"


@pytest.fixture(scope="module", params=GENERAL)
def model(request):
    return request.param


@pytest.fixture(scope="module")
def steps(model):
    free = GENERAL[model] - (model == "zen4")
    return x86.boot(model, {
        "ticks": "echo 1 >/sys/devices/cpu/perf_event_mux_interval_ms",
        "info": "pmustat info --json",
        "plan": f"{STAT} --plan -e cycles true",
        "three taken, info": f"{beside(3)} pmustat info --json",
        "all taken": f"{beside(free)} {STAT} -e branches:u loop 1000000",
        "all taken, many": f"{beside(free)} {STAT} -e {SIX} loop {N}",
        "all taken, gate": f"{beside(free)} {GATE}",
        # The plan is made, and its group opened, before the counters are taken.
        "taken later": f"{STAT} -I 100 {SUM} {beside(free - 2)} loop 250000000",
        "limited": f"{STAT} --counters 1 -e branches:u,cache-misses:u loop {N}",
        "limited, machine": f"{STAT} -a --counters 1 -e branches:u,cache-misses:u loop {N}",
        "serve": SERVE,
        "before": SCRAPE,
        "details": f"{STAT} -d loop {N}",
        "after": SCRAPE,
        "details, plan": f"{STAT} --plan -d true",
        "details, perf": f"{PERF} -d loop {N}",
        "plain perf": f"{PERF} -e cycles,instructions,branches,branch-misses loop {N}",
        "passes": f"{STAT} --passes -e {SIX} loop {N}",
        "gate": GATE,
        "stop": "kill $(cat serve.pid)",
    })


def counters_check(step):
    [info] = objects(step)
    [check] = [check for check in info["checks"] if check["name"] == "counters"]
    return check["ok"], *map(int, re.findall(r"\b\d+", check["detail"]))


def test_info_says_how_many_counters_are_taken(steps, model):
    general, fixed = (1, 0) if model == "zen4" else (0, 1)
    assert counters_check(steps["info"]) == (True, GENERAL[model], general, fixed)
    assert counters_check(steps["three taken, info"]) == (False, GENERAL[model], general + 3, fixed)


def test_plan_knows_that_the_watchdog_has_the_cycle_counter(steps):
    assert [row["counter"] for row in objects(steps["plan"])] == ["0"]


def test_a_command_is_counted_when_others_have_every_counter(steps):
    assert_true(events(steps["all taken"])["branches:u"], 1_000_000, RATES["branches"])
    for row, rate in zip(events(steps["all taken, many"]).values(), RATES.values(), strict=True):
        assert row["count"] == pytest.approx(2 * N * rate / 1000, rel=0.05), row
    steps["all taken, gate"].ok()


def test_a_group_that_starves_later_counts_again(steps):
    sums = [row for row in objects(steps["taken later"]) if row.get("metric") == "sum"]
    assert sums[-2]["status"] == "scaled"
    assert sums[-2]["value"] == pytest.approx(100_000_000 * (200 + 10 + 5 + 20) / 1000, rel=0.05)


@pytest.mark.parametrize("step", ["limited", "limited, machine"])
def test_a_limit_on_counters_is_kept(steps, step):
    rows = events(steps[step])
    assert sum(row["pcnt-running"] for row in rows.values()) == pytest.approx(100, abs=2)
    for name, row in rows.items():
        assert row["status"] == "scaled"
        assert row["count"] == pytest.approx(2 * N * RATES[name[:-2]] / 1000, rel=0.1)


def test_details_beside_serve_get_most_of_perfs_time(steps):
    rows = [row for row in events(steps["details"]).values() if row["status"] != "unsupported"]
    least = min(row["pcnt-running"] for row in rows) / 100
    # On Zen, a ratio's group cannot use the odd counter that serve frees in every other turn.
    assert least > 0.7 * min(share for _, _, share in perf_rows(steps["details, perf"])) > 0.1
    assert events(steps["details"])["instructions"]["count"] == pytest.approx(2 * N, rel=0.05)
    assert min(row["share"] for row in objects(steps["details, plan"]) if row["share"]) < 1


def test_passes_and_gates_are_exact_beside_serve(steps):
    for row, rate in zip(events(steps["passes"]).values(), RATES.values(), strict=True):
        assert_true(row, N, rate)
    steps["gate"].ok()


def test_serve_leaves_room_for_perf(steps):
    shares = [share for _, _, share in perf_rows(steps["plain perf"])]
    assert len(shares) == 4 and min(shares) > 0.4


def test_serve_keeps_its_series(steps):
    def total(step, name):
        series = rf'^pmustat_\w*{name.replace("-", "_")}_total{{[^}}]*cgroup="/"[^}}]*}} (\S+)'
        return float(re.search(series, steps[step].ok().stdout, re.MULTILINE)[1])

    for name in RATES.keys() - {"branches"}:
        assert total("after", name) - total("before", name) == pytest.approx(
            2 * N * RATES[name] / 1000, rel=0.3), name
