"""Users' own metrics: typed and in files, with their statuses, groups and errors."""

import json
import re

import pytest

from tests.support.access import needs_counting
from tests.support.metrics import by_name, replay, replayed
from tests.support.product import TOP, json_lines, pmustat, stat, write_tree
from tests.support.tables import write_tables

CPU = "sys/bus/event_source/devices/cpu/"
CPUS = "sys/devices/system/cpu/"


@pytest.fixture
def system(tmp_path):
    """Two packages of two cores of two threads, one of them offline; the events are a to h."""
    files = {CPU + "type": 4, CPU + "format/event": "config:0-7",
             CPUS + "online": "0-6", CPUS + "present": "0-7", CPUS + "smt/active": 1,
             "proc/cpuinfo": "model name\t: Some CPU @ 2.50GHz", "proc/sys/kernel/nmi_watchdog": 0}
    files.update({f"{CPU}events/{name}": f"event={i + 1}" for i, name in enumerate("abcdefgh")})
    for cpu in range(7):
        files[f"{CPUS}cpu{cpu}/topology/physical_package_id"] = cpu // 4
        files[f"{CPUS}cpu{cpu}/topology/core_id"] = cpu // 2 % 2
    return ["--sysroot", write_tree(tmp_path / "root", files), "--cpuid", "Nobody-1-2-3"]


@pytest.fixture
def metric_file(tmp_path):
    """Write definitions, each a formula or a dictionary of fields, and give the option for them."""
    def write(**metrics):
        path = tmp_path / "metrics.json"
        path.write_text(json.dumps([
            {"MetricName": name, **(fields if isinstance(fields, dict) else {"MetricExpr": fields})}
            for name, fields in metrics.items()], indent=1))
        return ["--metric-file", path]
    return write


def values(results):
    return {name: line["value"] for name, line in results.items()}


def refusal(*arguments):
    return pmustat("stat", *arguments, "true", status=125).stderr


@needs_counting
def test_typed_formulas_use_real_counts():
    typed = r" less = twice - 1, twice=2*page-faults,faults=max(faults,page\-faults)/4,"
    lines = stat("-e", "page-faults", "-M", typed, "true")
    count = lines[0]["count"]
    assert count > 0 and sum("event" in line for line in lines) == 1
    assert values(by_name(lines)) == {"less": 2 * count - 1, "twice": 2 * count,
                                      "faults": count / 4}


def test_names_and_groups_take_any_letter_case(system):
    assert list(replayed(*system, "-M", "IPC,Tlb,ipc", "-M", "*_MISS_rate"))[:4] == [
        "ipc", "dtlb_miss_rate", "itlb_miss_rate", "branch_miss_rate"]


def test_times_are_in_seconds(system):
    counts = {"duration_time": 4 * 10**9, "user_time": 2 * 10**9, "system_time": 5 * 10**8}
    assert values(replayed(*system, "-M", "t=" + "+".join(counts), counts=counts)) == {"t": 6.5}


def test_literals(system):
    expected = {"num_cpus": 8, "num_cpus_online": 7, "num_cores": 4, "num_dies": 2,
                "num_packages": 2, "SMT_on": 1, "has_pmem": 0, "core_wide": 0,
                "SYSTEM_TSC_FREQ": 2.5e9, "slots": None}
    formulas = ",".join(f"{name}=#{name}" for name in expected)
    assert values(replayed(*system, "-M", formulas)) == expected


@pytest.mark.parametrize("target, wide", [([], False), (["-a"], True), (["-C", "0-1,6"], True),
                                          (["-C", "1-2"], False)])
def test_core_wide_follows_the_target(system, target, wide):
    plan = stat(*system, "--plan", *target, "-M", "x=a if #core_wide else b", "true")
    assert [line["event"] for line in plan if "event" in line] == ["a" if wide else "b"]


@pytest.mark.parametrize("target, cpus, core, uncore", [
    ([], 0, 1, 6), (["-a"], 1, 7, 6), (["-C", "0-2"], 1, 3, 3)])
def test_target_cpu_and_aggr_nr(system, target, cpus, core, uncore):
    write_tree(system[1], {
        f"sys/bus/event_source/devices/uncore_cha_{i}/{name}": text for i in range(3)
        for name, text in {"type": 20 + i, "cpumask": "0,4", "events/ticks": "config=1"}.items()})
    assert values(replayed(*system, *target, "-M", "t=#target_cpu,c=aggr_nr(a),u=aggr_nr(ticks)")
                  ) == {"t": cpus, "c": core, "u": uncore}


def test_modifiers_after_a_metric_reach_its_events(system, metric_file):
    file = metric_file(rate="cpu@a@ / duration_time", own="a:k / a")
    counts = {"instructions:u": 6, "cycles:u": 3, "instructions:k": 1, "cycles:k": 2, "cpu/a/u": 9,
              "task-clock": 1}
    results = replayed(*system, *file, "-M", "ipc:u,IPC:k,rate:u,own:u,frequency:u", counts=counts)
    assert {name: (line["value"], line["status"]) for name, line in results.items()} == {
        "ipc:u": (2, "exact"), "ipc:k": (0.5, "exact"), "rate:u": (9, "exact"),
        "own:u": (None, "unsupported"), "frequency:u": (3, "partial")}


def test_functions_of_the_machine(system):
    units = {f"sys/bus/event_source/devices/uncore_cha_{i}/{name}": text for i in range(3)
             for name, text in {"type": 20 + i, "cpumask": 0, "events/ticks": "config=1"}.items()}
    write_tree(system[1], units)
    assert values(replayed(*system, "-M", "n=source_count(ticks),y=7 if has_event(a) else nope",
                           "-M", "z=nope if has_event(nope) else 8",
                           "-M", "id=strcmp_cpuid_str(Nobody-1-[12])+2*strcmp_cpuid_str(Other)")
                  ) == {"n": 3, "y": 7, "z": 8, "id": 1}


def test_question_mark_gives_a_result_for_each_chip(system):
    write_tree(system[1], {f"sys/bus/event_source/devices/hv_24x7/{name}": text for name, text in {
        "type": 30, "cpumask": 0, "format/chip": "config:16-31", "interface/sockets": 2,
        "events/reads": "config=1,chip=?"}.items()})
    counts = {"hv_24x7/reads,chip=0/": 5, "hv_24x7/reads,chip=1/": 6}
    assert values(replayed(*system, "-M", r"r=hv_24x7@reads\,chip\=?@", counts=counts)) == {
        "r_0": 5, "r_1": 6}


@pytest.mark.parametrize("a, b, status, value", [
    (6, 3, "exact", 2), ((6, 100, 50), 3, "scaled", 4),
    ((6, 100, 50), (0, 100, 0), "not-counted", None),
    (6, 0, "not-counted", None), (0, 0, "not-counted", None), (0, 3, "exact", 0)])
def test_status_is_the_worst_of_the_inputs(system, a, b, status, value):
    line = replayed(*system, "-M", "x=a/(2*b)*2", counts={"a": a, "b": b})["x"]
    assert (line["status"], line["value"]) == (status, value)
    assert b != 0 or "divides by b, which is 0" in line["reason"]


@pytest.mark.parametrize("style", [[], ["-x,"], ["--csv"], ["--json"]])
def test_no_nan_or_infinity_is_written(style):
    report = pmustat(*style, "-M", "x=faults/0,y=1e308*faults*faults,z=NaN,w=0/0,v=-0*faults",
                     "true").stderr
    assert not re.search(r"\b(nan|inf|infinity)\b|-0\.0", report, re.IGNORECASE)
    assert "not-counted" in report or "not counted" in report


def groups(*arguments):
    result = {}
    for line in stat("--plan", *arguments):
        if "event" in line:
            result.setdefault(line["group"], set()).add(line["event"])
    return sorted("".join(sorted(events)) for events in result.values())


def test_a_metrics_events_stay_together_and_are_shared(system):
    assert groups(*system, "--counters", 4, "-M", "x=a+b+c,y=d+e+f,z=a/c") == ["abc", "def"]
    assert groups(*system, "--counters", 4, "-M", "x=a+b+c,y=b+c+d") == ["abcd"]


@pytest.mark.parametrize("constraint, watchdog, together", [
    ("NO_GROUP_EVENTS", 0, False), ("NO_GROUP_EVENTS_NMI", 0, True),
    ("NO_GROUP_EVENTS_NMI", 1, False), ("NO_GROUP_EVENTS_SMT", 0, False), ("", 1, True)])
def test_constraints(system, metric_file, constraint, watchdog, together):
    write_tree(system[1], {"proc/sys/kernel/nmi_watchdog": watchdog})
    file = metric_file(x="a+b+c", y="d+e+f", z={"MetricExpr": "a+b+d+e",
                                                "MetricConstraint": constraint})
    assert ("abde" in groups(*system, *file, "--counters", 4, "-M", "x,y,z")) == together


def test_inputs_from_different_groups_make_an_estimate(system):
    results = replayed(*system, "--counters", 2, "-M", "fits=a+b,split=c+d+e")
    assert [line["status"] for line in results.values()] == ["exact", "scaled"]
    assert "different groups" in results["split"]["reason"]


@pytest.mark.parametrize("counts, verdict", [
    ({"a": 30, "c": 1}, "exceeded"), ({"a": 10, "c": 1}, "within"), ({"a": 30, "c": 0}, "within"),
    ({"a": 30, "c": (0, 9, 0)}, None), ({"a": 300, "c": 1}, None)])
def test_thresholds(system, metric_file, counts, verdict):
    file = metric_file(parent="c", x={"MetricExpr": "a / b", "ScaleUnit": "100%",
                                      "MetricThreshold": "x > 0.2 & parent > 0.5"})
    arguments, counts = [*system, *file, "-M", "x"], {"b": 100, **counts}
    line = replayed(*arguments, counts=counts)["x"]
    assert (line["value"], line["status"], line.get("threshold")) == (counts["a"], "exact", verdict)
    assert line.get("inputs") == ({"a": 300, "b": 100} if counts["a"] == 300 else None)
    assert ("threshold" in replay(*arguments, counts=counts).stdout) == (verdict == "exceeded")


def test_file_defines_groups_and_overrides_built_ins(system, metric_file):
    file = metric_file(ipc={"MetricExpr": "a", "MetricGroup": "one; two"},
                       both={"MetricExpr": "ipc+cpi", "MetricGroup": "two", "ScaleUnit": "1e3 ms"},
                       elsewhere={"MetricExpr": "a / other_cpus_event", "MetricGroup": "two"})
    results = replayed(*system, *file, "-M", "two", counts={"a": 1, "cycles": 6, "instructions": 3})
    assert values(results) == {"ipc": 1, "both": 3000, "elsewhere": None}
    assert results["both"]["metric-unit"] == "ms"
    assert "other_cpus_event" in results["elsewhere"]["reason"]


@pytest.mark.parametrize("key", ["scaleUnit", "SCALEUNIT", "scale_unit", "Scale Unit"])
def test_keys_are_read_however_they_are_spelled(system, metric_file, key):
    line = replayed(*system, *metric_file(x={"metricExpr": "a", key: " 0.5 MB "}),
                    counts={"a": 6})["x"]
    assert (line["value"], line["metric-unit"]) == (3, "MB")


def test_a_file_alone_means_all_of_its_metrics(system, metric_file):
    results = replayed(*system, *metric_file(x="a", y="2*b"), counts={"a": 1, "b": 3})
    assert values(results) == {"x": 1, "y": 6}


def test_the_manuals_file_reads_the_same_with_a_byte_order_mark_and_crlf(system, tmp_path):
    manual = (TOP / "docs/metrics.md").read_text()
    text = re.search(r"```json paging.json\n(.*?)```", manual, re.DOTALL)[1]
    for saved in text, "\ufeff" + text, text.replace("\n", "\r\n"):
        (tmp_path / "paging.json").write_bytes(saved.encode())
        assert values(replayed(*system, "--metric-file", tmp_path / "paging.json", "-M", "paging",
                               counts={"major-faults": 1, "page-faults": 8})) == {
            "major_share": 12.5}


def test_file_in_intels_own_format(system, tmp_path):
    (tmp_path / "intel.json").write_text(json.dumps({"Header": {}, "Metrics": [{
        "MetricName": "Busy", "LegacyName": "metric_Busy(%)", "UnitOfMeasure": "percent",
        "Events": [{"Name": "C", "Alias": "a"}, {"Name": "D", "Alias": "b"}],
        "Formula": "100 * a / b if ( b > = 8 ) else 0",
        "Threshold": {"Formula": "a > 15",
                      "ThresholdMetrics": [{"Alias": "a", "Value": "metric_Busy(%)"}]}}]}))
    line = replayed(*system, "--metric-file", tmp_path / "intel.json", "-M", "busy",
                    counts={"c": 2, "d": 8})["Busy"]
    assert (line["value"], line["metric-unit"], line["threshold"]) == (25, "%", "exceeded")


def test_formula_longer_than_intels_longest(system, metric_file):
    events = {f"cpu@event\\={i}@": i for i in range(1, 201)}
    formula = " + ".join([f"( {event} )" for event in events] * 20)
    assert len(formula) > 60_000
    counts = {f"cpu/event={i}/": i for i in events.values()}
    assert values(replayed(*system, *metric_file(x=formula), "-M", "x", counts=counts)) == {
        "x": 20 * 20100}


def test_shared_parts_are_compiled_once(system, metric_file):
    doubling = {f"m{i}": f"m{i - 1} + m{i - 1}" for i in range(1, 51)}
    assert values(replayed(*system, *metric_file(m0="a", **doubling), "-M", "m50",
                           counts={"a": 1})) == {"m50": 2 ** 50}


@pytest.mark.parametrize("metrics, message", [
    ({"x": "a + * b"}, "metric 'x', character 5 of its formula: expected"),
    ({"x": {"MetricExpr": "1", "MetricThreshold": "x >"}}, "character 4 of its threshold"),
    ({"x": "y", "y": "1 + z", "z": "2 * y"},
     "metric 'z', character 5 of its formula: a cycle between metrics: y -> z -> y"),
    ({"x": "x + 1"}, "a cycle between metrics: x -> x"),
    ({"x": "(" * 5000 + "1" + ")" * 5000}, "character 402 of its formula: the formula is nested"),
    ({"x": "m0", **{f"m{i}": f"m{i + 1}" for i in range(5000)}}, "nested more than 100 deep"),
    ({"x": "#nope"}, "no literal #nope"),
    *(({"x": {"MetricExpr": "1", "ScaleUnit": unit}}, f"the ScaleUnit '{unit}'")
      for unit in ("0,5MB", "1,000 KB", "1 000KB", "1.000.000B", "0MB")),
    *(({"x": {"MetricExpr": "1", key: "2"}}, f"the unknown key {key}")
      for key in ("ScaleUnits", "Scale", "MetricTreshold")),
    ({"x": "1", "y": {}}, "entry 2 has no MetricExpr"),
    ({"x": {"MetricExpr": ["1"]}}, "entry 1 needs a string for MetricExpr"),
])
def test_faulty_definitions_give_file_place_and_cause(metric_file, metrics, message):
    file = metric_file(**metrics)
    error = refusal(*file, "-M", "x")
    assert f"{file[1]}: " in error and message in error


@pytest.mark.parametrize("formula, cause", [
    ("a + * b", "character 5"), ("new(a)", "no function 'new'"), ("#nope", "no literal"),
    ("bad + 1", "a cycle")])
def test_a_faulty_formula_costs_only_its_metric(system, metric_file, formula, cause):
    file = metric_file(good="a", bad=formula, user="2 * bad")
    assert values(replayed(*system, *file, "-M", "good", counts={"a": 7})) == {"good": 7}
    results = replayed(*system, *file, counts={"a": 7})
    assert values(results) == {"good": 7, "bad": None, "user": None}
    for name in "bad", "user":
        assert results[name]["status"] == "unsupported"
        assert "metric 'bad'" in results[name]["reason"] and cause in results[name]["reason"]


@pytest.mark.parametrize("text, message", [
    ('[\n{"MetricName" "x"}]', ":2:15: not valid JSON"), ("[" * 9999, "limit of 32"),
    ('{"x": 1}', "not an array"), ("[1]", "entry 1 is not an object"), (None, "No such file")])
def test_broken_files(tmp_path, text, message):
    if text:
        (tmp_path / "m.json").write_text(text)
    error = refusal("--metric-file", tmp_path / "m.json", "-M", "ipc")
    assert "m.json" in error and message in error


@pytest.mark.parametrize("metrics, message", [
    ("topdwn", "did you mean 'topdown'"), ("arm_slots", "unknown metric"), (" , ", "empty"),
    ("x=page_faults", "did you mean 'page-faults'"), ("=1", "needs a name"),
    ("x=1,x=2", "two metrics named 'x'"), ("x=cpu/event=1/", "pmu@term=1@"), ("x=", "ends where")])
def test_faulty_requests(system, metrics, message):
    assert message in refusal(*system, "-M", metrics)


def test_faults_in_the_tables_name_their_file(system, tmp_path):
    tables = write_tables(tmp_path / "tables", {
        "x86/mapfile.csv": "Family-model,Version,Filename,EventType\nNobody-1-2,v1,nobody,core",
        "x86/nobody/loops.json": [{"MetricName": "hen", "MetricExpr": "egg"},
                                  {"MetricName": "egg", "MetricExpr": "hen"},
                                  {"MetricName": "new", "MetricExpr": "a * #from_the_future"}]})
    assert re.search("loops.json: metric 'egg', character 1 .*: a cycle",
                     refusal(*system, "--tables", tables, "-M", "hen"))
    assert "#from_the_future" in replayed(*system, "--tables", tables, "-M", "new")["new"]["reason"]


def test_error_points_into_the_typed_text():
    lines = refusal("-M", "ipc,x=1 + $").splitlines()
    at = next(i for i, line in enumerate(lines) if line.endswith("ipc,x=1 + $"))
    assert lines[at + 1].index("^") == lines[at].index("$")


def test_nothing_countable_gives_the_metrics_reason(system):
    assert "top-down needs" in refusal(*system, "--topdown")
    assert "top-down needs" in refusal(*system, "--strict", "-e", "faults", "--topdown")


@needs_counting
def test_names_stay_text(metric_file):
    name = 'a"\x1b[2J'
    file = metric_file(**{name: {"MetricExpr": "faults", "ScaleUnit": "1\x07", "MetricGroup": "g"}})
    assert not re.search("[\x07\x1b]", pmustat(*file, "-M", "g", "true").stderr)
    assert name in by_name(json_lines(pmustat(*file, "-j", "-M", "g", "true").stderr))


@needs_counting
@pytest.mark.parametrize("event", ["cycles", "LLC-loads", "r11", "faults", "duration_time"])
def test_has_event_agrees_with_counting(event):
    rows = stat("-e", f"{event},task-clock", "-M",
                f"has=has_event({event}),m={event} if has_event({event}) else task-clock", "true")
    metrics = by_name(rows).values()
    assert any(row["value"] for row in metrics if row["metric"] == "has") == (
        rows[0]["status"] != "unsupported")
    assert any(row["value"] is not None for row in metrics if row["metric"] == "m")


def test_has_event_under_a_sysroot_asks_that_tree(system, tmp_path):
    bare = write_tree(tmp_path / "bare", {CPUS + "online": "0"})
    formulas = "-M", "c=has_event(cycles),f=has_event(faults),o=has_event(llc_occupancy)"
    assert values(replayed(*system, *formulas)) == {"c": 1, "f": 1, "o": 0}
    assert values(replayed("--sysroot", bare, *formulas)) == {"c": 0, "f": 1, "o": 0}
