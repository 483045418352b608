"""Counting on a PMU that others use too: the NMI watchdog, our own serve, and perf."""

import re

import pytest

from tests.x86.machines import CONTROLLER, NO_BPF, QUICK_TICKS, Script
from tests.x86.truth import PERF, RATES, STAT, assert_true, events, objects, perf_rows, taking

N = 60_000_000
SIX = ",".join(f"{name}:u" for name in RATES)
GATE = (f"pmustat compare -r 3 -e {SIX} --fail-above instructions=2% "
        "'loop 1000000' 'loop 1010000'")
SCRAPE = "wget -qO- http://127.0.0.1:9999/metrics"
GENERAL = {"skx": 4, "spr": 8, "zen4": 6}
C = "/sys/fs/cgroup"
PLAIN = f"{PERF} -e cycles,instructions,branches,branch-misses loop {N}"
WAYS = ["whole", "subtree", "without BPF"]


def serve(way, options="", steps=None):
    """Steps beside serve. They run two levels below the root of the cgroups."""
    inside = f"echo $$ >{C}/t/a/cgroup.procs"
    return {
        f"{way}: start": f"""
            : >serve.log; pmustat serve --listen 127.0.0.1:9999 {options} >serve.log 2>&1 &
            echo $! >serve.pid; until grep -q 9999 serve.log; do usleep 20000; kill -0 $!; done""",
        f"{way}: series": f"{inside}; {SCRAPE} >before; loop {3 * N}; {SCRAPE}; cat before >&2",
        f"{way}: plain perf": f"{inside}; {PLAIN}",
        **(steps or {}),
        f"{way}: stop": "kill $(cat serve.pid); sleep 1",
    }


def steps_for(model):
    free = GENERAL[model] - (model == "zen4")
    return {
        "ticks": QUICK_TICKS,
        "info": "pmustat info --json",
        "plan": f"{STAT} --plan -e cycles true",
        "three taken, info": f"{taking(3)} pmustat info --json",
        "all taken": f"{taking(free)} {STAT} -e branches:u loop 1000000",
        "all taken, many": f"{taking(free)} {STAT} -e {SIX} loop {N}",
        "all taken, gate": f"{taking(free)} {GATE}",
        "all taken, plan": f"{taking(free)} {STAT} --plan -e {SIX}",
        "all taken, machine": f"{taking(free)} {STAT} -e {SIX} -a sleep 0.45",
        "limited": f"{STAT} --counters 1 -e branches:u,cache-misses:u loop {N}",
        "limited, machine": f"{STAT} -a --counters 1 -e branches:u,cache-misses:u loop {N}",
        "cgroups": f"{CONTROLLER}; mkdir -p {C}/t/a",
        **serve("whole", steps={
            "details": f"{STAT} -d loop {2 * N}",
            "details, plan": f"{STAT} --plan -d true",
            "details, perf": f"{PERF} -d loop {2 * N}",
            "passes": f"{STAT} --passes -e {SIX} loop {N // 10}",
            "gate": GATE}),
        **serve("subtree", "-G /t"),
        "no BPF": NO_BPF,
        **serve("without BPF"),
    }


SCRIPTS = {model: Script(model, steps_for(model)) for model in GENERAL}


@pytest.fixture(params=GENERAL)
def model(request):
    return request.param


@pytest.fixture
def steps(model):
    return SCRIPTS[model]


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


def test_a_plan_for_cpus_allows_for_the_turns_of_others(steps):
    least = min(row["pcnt-running"] for row in events(steps["all taken, machine"]).values()) / 100
    assert least < 0.9
    for row in objects(steps["all taken, plan"]):
        assert row["share"] == pytest.approx(least, abs=0.03)


@pytest.mark.parametrize("step", ["limited", "limited, machine"])
def test_a_limit_on_counters_is_kept(steps, step):
    rows = events(steps[step])
    assert sum(row["pcnt-running"] for row in rows.values()) == pytest.approx(100, abs=2)
    for name, row in rows.items():
        # About thirty turns, of 2 to 6 ms each.
        assert row["status"] == "scaled" and 30 < row["pcnt-running"] < 70
        assert row["count"] == pytest.approx(2 * N * RATES[name[:-2]] / 1000, rel=0.05)


def test_details_beside_serve_get_most_of_perfs_time(steps):
    rows = [row for row in events(steps["details"]).values() if row["status"] != "unsupported"]
    least = min(row["pcnt-running"] for row in rows) / 100
    # On Zen, a ratio's group cannot use the odd counter that serve frees in every other turn.
    assert least > 0.7 * min(share for _, _, share in perf_rows(steps["details, perf"])) > 0.1
    assert events(steps["details"])["instructions"]["count"] == pytest.approx(4 * N, rel=0.05)
    assert min(row["share"] for row in objects(steps["details, plan"]) if row["share"]) < 1


def test_passes_and_gates_are_exact_beside_serve(steps):
    for row, rate in zip(events(steps["passes"]).values(), RATES.values(), strict=True):
        assert_true(row, N // 10, rate)
    steps["gate"].ok()


@pytest.mark.parametrize("way", WAYS)
def test_serve_leaves_room_for_perf(steps, way):
    """Two counters are half of what its four events need."""
    steps[f"{way}: start"].ok()
    shares = [share for _, _, share in perf_rows(steps[f"{way}: plain perf"])]
    assert len(shares) == 4 and min(shares) > 0.4


@pytest.mark.parametrize("way", WAYS)
def test_serve_keeps_its_series(steps, way):
    step = steps[f"{way}: series"].ok()
    for name in RATES.keys() - {"branches"}:
        series = rf'^pmustat_\w*{name.replace("-", "_")}_total{{[^}}]*cgroup="/t/a"[^}}]*}} (\S+)'
        before, after = (sum(map(float, re.findall(series, text, re.MULTILINE)))
                         for text in (step.stderr, step.stdout))
        assert after - before == pytest.approx(6 * N * RATES[name] / 1000, rel=0.1), name
