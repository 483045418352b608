"""Vendors' event names, from small made-up tables."""

import pytest

from tests.support.product import json_lines, pmustat, write_tree
from tests.support.tables import (DEVICES, ICELAKE_IIO, INTEL_CORE, INTEL_UNCORE, plan, pmu_files,
                                  write_tables)

SPR = "GenuineIntel-6-8F-4"
CPUS = "sys/devices/system/cpu"


def event(name, code, **fields):
    return {"EventName": name, "EventCode": code, **fields}


def machine(root, *pmus, files=None):
    tree = {f"{CPUS}/online": "0-3"} | (files or {})
    for pmu in pmus or [("cpu", 4, INTEL_CORE)]:
        tree |= pmu_files(*pmu)
    return write_tree(root / "machine", tree)


def setting(root, entries, *pmus):
    """The options for one model that has these entries, on a machine with these PMUs."""
    tables = write_tables(root / "arch", {"x86/mapfile.csv": "GenuineIntel-6-8F,v1,spr,core",
                                          "x86/spr/events.json": entries})
    return "--sysroot", machine(root, *pmus), "--cpuid", SPR, "--tables", tables


def configs(*arguments, **options):
    return [(line["pmu"], line["config"], line["config1"]) for line in plan(*arguments, **options)]


def refusal(*arguments, **options):
    return pmustat("stat", "--plan", *arguments, status=125, **options).stderr


# The bits are those of IA32_PERFEVTSELx in Intel's manual.
@pytest.mark.parametrize("fields, config, config1", [
    ({"UMask": "0x21"}, 0x2124, 0),
    ({"UMask": 33, "CounterMask": 2, "Invert": True}, 0x2802124, 0),
    ({"CounterMask": "10", "EdgeDetect": "1", "AnyThread": "1"}, 0xa240024, 0),
    ({"EventCode": " 0XB7, 0xBB", "MSRIndex": "0x1a6,0x1a7", "MSRValue": "0x3FBFC00001"},
     0xb7, 0x3fbfc00001),
    ({"MSRIndex": "0x3F6", "MSRValue": "0x80"}, 0x24, 0x80),
    ({"MSRIndex": "0x3E0", "MSRValue": "0x5"}, 0x24, 5),
    ({"MSRIndex": "0x00", "MSRValue": "0x5", "SampleAfterValue": "7"}, 0x24, 0),
    ({"Filter": "in_tx=1"}, 0x100000024, 0),
])
def test_fields_become_bits(tmp_path, fields, config, config1):
    options = setting(tmp_path, [event("A.B", "0x24") | fields])
    assert configs(*options, "-e", "a.B") == [("cpu", config, config1)]


def test_a_name_takes_a_pmu_terms_and_modifiers(tmp_path):
    options = setting(tmp_path, [event("A.B", "0x24", CounterMask="1")])
    lines = plan(*options, "-e", "A.B:u,cpu/a.b,cmask=2/k,a.b/inv/")
    assert [line["config"] for line in lines] == [0x1000024, 0x2000024, 0x1800024]
    assert "kernel" in lines[0]["exclude"] and "user" in lines[1]["exclude"]


def test_sysfs_comes_before_the_tables(tmp_path):
    options = setting(tmp_path, [event("both", "0x24")])
    write_tree(tmp_path / "machine", {f"{DEVICES}/cpu/events/both": "event=0x11"})
    assert configs(*options, "-e", "both") == [("cpu", 0x11, 0)]


def test_counter_masks_decide_the_groups(tmp_path):
    options = setting(tmp_path, [event("zero.a", "1", Counter="0"),
                                 event("zero.b", "2", Counter="0"),
                                 event("either", "3", Counter="0,1"),
                                 {"MetricName": "fits", "MetricExpr": "zero.a / either"},
                                 {"MetricName": "clashes", "MetricExpr": "zero.a / zero.b"}])
    groups = {metric: len({line["group"] for line in plan(*options, "--counters", 4, "-M", metric)})
              for metric in ("fits", "clashes")}
    assert groups == {"fits": 1, "clashes": 2}


def test_fixed_counter_events_take_no_general_counter(tmp_path):
    options = setting(tmp_path, [
        {"EventName": "INST_RETIRED.ANY", "UMask": "0x1", "Counter": "Fixed counter 1"},
        {"EventName": "CPU_CLK_UNHALTED.THREAD", "UMask": "0x2", "Counter": "Fixed counter 2"},
        {"EventName": "CPU_CLK_UNHALTED.REF_TSC", "UMask": "0x3", "Counter": "Fixed counter 3"},
        event("OTHER", "0x24", Counter="0,1")])
    lines = plan(*options, "--counters", 1, "-e",
                 "{inst_retired.any,cpu_clk_unhalted.thread,cpu_clk_unhalted.ref_tsc,other}")
    assert [(line["config"], line["counters"]) for line in lines] == [
        (0xc0, 0), (0x3c, 0), (0x300, 0), (0x24, 1)]


def test_units_choose_pmus(tmp_path):
    options = setting(tmp_path, [
        event("both", "1", Unit="cpu_core"), event("both", "2", Unit="cpu_atom"),
        event("reads", "3", Unit="iMC"), event("absent", "4", Unit="CHA")],
        ("cpu_core", 4, INTEL_CORE, "0-1"), ("cpu_atom", 10, INTEL_CORE, "2-3"),
        ("uncore_imc_0", 20, INTEL_UNCORE), ("uncore_imc_10", 21, INTEL_UNCORE),
        ("uncore_imc_free_running_0", 22, INTEL_UNCORE))
    assert sorted(configs(*options, "-e", "both")) == [("cpu_atom", 2, 0), ("cpu_core", 1, 0)]
    assert configs(*options, "-e", "cpu_atom/both/") == [("cpu_atom", 2, 0)]
    assert configs(*options, "-e", "reads") == [("uncore_imc_0", 3, 0), ("uncore_imc_10", 3, 0)]
    assert "no cha PMU" in refusal(*options, "-e", "absent")


def test_each_kind_of_arm_core_has_its_own_table(tmp_path):
    midr = CPUS + "/cpu{}/regs/identification/midr_el1"
    root = machine(tmp_path, ("armv8_little", 8, {"event": "config:0-15"}, "0-1"),
                   ("armv8_big", 9, {"event": "config:0-15"}, "2-3"),
                   files={midr.format(1): "0x00000000411fd052",
                          midr.format(2): "0x00000000410fd0b1"})
    tables = write_tables(tmp_path / "arch", {
        "arm64/mapfile.csv": "# A comment\n0x00000000410fd050,v1,arm/little,core\n"
                             "0x00000000410fd0b2,v1,arm/later,core\n"
                             "0x00000000410fd0b0,v1,arm/big,core",
        "arm64/common.json": [event("SHARED", "0x11"), event("UNUSED", "0x12")],
        "arm64/arm/little/a.json": [{"ArchStdEvent": "shared"}],
        "arm64/arm/later/a.json": [event("BIG_ONLY", "0x99")],
        "arm64/arm/big/a.json": [{"ArchStdEvent": "SHARED"}, event("BIG_ONLY", "0x4004")]})
    options = "--sysroot", root, "--tables", tables
    assert sorted(configs(*options, "-e", "shared")) == [("armv8_big", 0x11, 0),
                                                         ("armv8_little", 0x11, 0)]
    assert configs(*options, "-e", "big_only") == [("armv8_big", 0x4004, 0)]
    assert "unknown event" in refusal(*options, "-e", "unused")


def test_a_chips_pmus_are_known_by_their_identifiers(tmp_path):
    root = machine(tmp_path, *((f"ddr{n}", 20 + n, {"event": "config:0-7"}) for n in range(3)),
                   files={f"{DEVICES}/ddr0/identifier": "v2", f"{DEVICES}/ddr1/identifier": "v22"})
    tables = write_tables(tmp_path / "arch", {
        "arm64/mapfile.csv": "0x00000000410fd050,v1,arm/little,core",
        "arm64/maker/chip/sys/a.json": [event("ddr.reads", "5", Unit="ddr", Compat="v[12]")]})
    assert configs("--sysroot", root, "--tables", tables, "-e", "ddr.reads") == [("ddr0", 5, 0)]


@pytest.mark.parametrize("files, pattern", [
    ({"proc/cpuinfo": "processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\n"
                      "model name\t: Xeon\nmodel\t\t: 85\nstepping\t: 11"},
     "GenuineIntel-6-55-[5-9A-F]"),
    ({"proc/cpuinfo": "vendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 17\nstepping\t: 1"},
     "AuthenticAMD-25-([12][0-9A-F]|[0-9A-F])"),
    ({"proc/cpuinfo": "cpu\t\t: POWER9\nrevision\t: 2.2 (pvr 004e 1202)"}, "0x004e[[:xdigit:]]{4}"),
    ({"proc/cpuinfo": "hart\t\t: 1\nmvendorid\t: 0x489\nmarchid\t\t: 0x8000000000000007\n"
                      "mimpid\t\t: 0x4210427"}, "0x489-0x8000000000000007-0x[[:xdigit:]]+"),
    ({"proc/sysinfo": "Manufacturer:         IBM\nType:                 3906\n"
                      "Model:                704              M03",
      "proc/service_levels": "CPU-MF: Counter facility: version=3.5 authorization=002f"},
     r"^IBM.390[67].*[13]\.[1-5].[[:xdigit:]]+$"),
], ids=["intel", "amd", "power", "riscv", "s390"])
def test_the_cpu_is_read_from_the_machine(tmp_path, files, pattern):
    tables = write_tables(tmp_path / "arch", {
        "any/mapfile.csv": f"GenuineIntel-6-55-[0-4],v1,wrong,core\n{pattern},v1,right,core",
        "any/wrong/a.json": [event("e.x", "1")], "any/right/a.json": [event("e.x", "2")]})
    root = machine(tmp_path, files=files)
    assert configs("--sysroot", root, "--tables", tables, "-e", "e.x") == [("cpu", 2, 0)]


def test_a_cpu_whose_folder_is_missing_gets_no_other_cpus_table(tmp_path):
    options = setting(tmp_path, [event("a.b", "1")])
    write_tables(tmp_path / "arch", {
        "x86/mapfile.csv": "GenuineIntel-6-8F,v1,gone,core\nGenuineIntel-6-.*,v1,spr,core"})
    assert f"nothing for {SPR}" in refusal(*options, "-e", "a.b")


def test_an_unknown_cpu_keeps_its_sysfs_events(tmp_path):
    options = *setting(tmp_path, [event("a.b", "1")]), "--cpuid", "NewVendor-9-1-0"
    write_tree(tmp_path / "machine", {f"{DEVICES}/cpu/events/own": "event=0x11"})
    assert configs(*options, "-e", "own") == [("cpu", 0x11, 0)]
    names = [line["name"] for line in json_lines(pmustat("list", "--json", *options).stdout)]
    assert "cpu/own/" in names and "a.b" not in names
    assert "pmustat tables import" in refusal(*options, "-e", "a.b")


def test_a_name_with_no_tables_says_how_to_get_them(tmp_path):
    assert "pmustat tables import" in refusal("--sysroot", machine(tmp_path), "-e", "l2_rqsts.miss")


def test_list_shows_and_searches_descriptions(tmp_path):
    options = setting(tmp_path, [event("A.B", "1", BriefDescription="Zebra \x1b[31mcrossings"),
                                 event("C.D", "2", PublicDescription="Only a long one")])

    def found(pattern):
        return [(line["name"], line["pmu"], line["description"])
                for line in json_lines(pmustat("list", "--json", *options, pattern).stdout)]

    assert found("ZEBRA") == [("a.b", "cpu", "Zebra \x1b[31mcrossings")]
    assert found("c.*") == [("c.d", "cpu", "Only a long one")]
    assert "\x1b" not in pmustat("list", *options, "zebra").stdout


def test_a_byte_order_mark_crlf_and_loose_spelling_read_the_same(tmp_path):
    options = setting(tmp_path, [event("A.B", "0x24")])
    for path in (tmp_path / "arch").glob("**/*.*"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert configs(*options, "--cpuid", f" {SPR.lower()} ", "-e", "a.b") == [("cpu", 0x24, 0)]


@pytest.mark.parametrize("entries, message", [
    ('[\n {"EventName": "é" "x"}]', "events.json:2:20: not valid JSON"),
    ('[{"EventName": "a"', "ends too soon"),
    ("[] []", "events.json:1:4"),
    ("[" * 100000, "nested deeper than the limit of 32"),
    ({"a": 1}, "expected an array"),
    ([event("ok", "1"), 7], "entry 2 (unnamed): it is not an object"),
    ([event("A.B", "0x2g")], "entry 1 (A.B): EventCode is '0x2g'"),
    ([event("A.B", "0x10000000000000000")], "not a 64-bit number"),
    ([event("A.B", "1", Counter="0;1")], "Counter is '0;1'"),
    ([event("A.B", "1", ScaleUnit="Bytes")], "ScaleUnit 'Bytes'"),
    ([event("A.B", "1", ScaleUnit="0,5MB")], "ScaleUnit '0,5MB'"),
    ([event("A.B", "1", UMask=[1])], "UMask must be a number"),
    ([event("A.B", "1", Compat="(a*)*")], "passes the limits on patterns"),
    ([{"EventName": "A.B", "Code": "1"}], "it has no EventCode"),
    ([{"EventName": "A.B", "Event": "0x24", "UMask": "0x3f"}], "no EventCode; if Event is"),
    ([{"EventName": "A.B", "EventSelect": 36, "Unit": "CHA"}], "no EventCode; if EventSelect is"),
    ([{"EventName": "A.B", "Number": "0x24", "UMask": "1"}], "no EventCode; if Number is"),
    ([event("A.B", "1", UnitMask="0x3f")], "did you mean UMask?"),
    ([event("A.B", "1", cmask="2")], "did you mean CounterMask?"),
    ([{"ArchStdEvent": "NONE"}], "ArchStdEvent 'NONE'"),
    ([{"MetricName": "m"}], "no MetricExpr"),
], ids=range(21))
def test_a_broken_file_gives_its_name_the_place_and_the_cause(tmp_path, entries, message):
    options = setting(tmp_path, entries)
    said = refusal(*options, "-e", "a.b")
    assert message in said and "x86/spr/events.json" in said
    assert plan(*options, "-e", "cycles"), "a run with no vendor name does not read the tables"


def test_a_pattern_that_would_take_for_ever_matches_nothing(tmp_path):
    options = setting(tmp_path, [event("a.b", "1")])
    write_tables(tmp_path / "arch", {"x86/mapfile.csv": "(((.*){999}){999}){999},v1,spr,core"})
    assert "nothing for" in refusal(*options, "-e", "a.b")
    assert "passes the limits on patterns" in refusal(*options, "-e", "a.b")


@pytest.mark.parametrize("typed, meant", [("UMaks", "UMask"), ("umasks", "UMask"),
                                          ("ConterMask", "CounterMask"), ("Invart", "Invert")])
def test_a_misspelt_key_is_an_error(tmp_path, typed, meant):
    options = setting(tmp_path, [event("a.b", "0x24", **{typed: "1"})])
    assert f"{typed}; did you mean {meant}?" in refusal(*options, "-e", "a.b")


def test_keys_are_read_in_any_spelling(tmp_path):
    options = setting(tmp_path, [{"eventname": "a", "Event Code": "0x24", "Umask": "0x3f",
                                  "counter_mask": 2, "INVERT": "TRUE"}])
    assert configs(*options, "-e", "a") == [("cpu", 0x2803f24, 0)]


@pytest.mark.parametrize("mapfile", [
    '"GenuineIntel-6-8F","v1","spr","core"', 'GenuineIntel-6-8F;"v1,2";spr;core',
    "sep=;\rfamily model;Version;Filename\rGenuineIntel-6-8F;v1;spr;core\r;;;",
    "GenuineIntel-6-8F\tv1\tspr\tcore", "GenuineIntel-6-8F,v1,./spr/,core",
    "GenuineIntel-6-8F,v1,..\\x86\\spr,core", "GenuineIntel-6-8F,v1,./spr/events.json,core"])
def test_a_mapfile_as_people_and_spreadsheets_write_it(tmp_path, mapfile):
    options = setting(tmp_path, [event("a.b", "0x24")])
    (tmp_path / "arch/x86/mapfile.csv").write_text(mapfile)
    assert configs(*options, "-e", "a.b") == [("cpu", 0x24, 0)]


@pytest.mark.parametrize("mapfile, message", [
    (b"GenuineIntel-6-8F,v1,SPR,core", "its 'x86/SPR' is missing"),
    (b"GenuineIntel-6-8F,v1,/gone/a.json,core", "its 'x86/gone' is missing"),
    (b"spr,v1,GenuineIntel-6-8F,core", "mapfile.csv:1: expected CPU,VERSION,FOLDER"),
    (b"GenuineIntel-6-8F,spr,core", "mapfile.csv:1: expected CPU,VERSION,FOLDER"),
    (b"Version,Family-model,Filename\nv1,GenuineIntel-6-8F,spr", "in that order"),
    ("GenuineIntel-6-8F,v1,spr,core".encode("utf-16"), "save it as UTF-8")])
def test_a_mapfile_that_leads_nowhere_says_why(tmp_path, mapfile, message):
    options = setting(tmp_path, [event("a.b", "0x24")])
    (tmp_path / "arch/x86/mapfile.csv").write_bytes(mapfile)
    assert message in refusal(*options, "-e", "a.b")


def test_what_tables_have_gained_since_linux_6_12(tmp_path):
    options = setting(tmp_path, [event("a.b", "1", MSRIndex="0x3E0,0x3E1", MSRValue="0x40"),
                                 {"EventName": "legacy", "LegacyConfigCode": "1"}])
    write_tables(tmp_path / "arch", {"x86/spr/extra-metricgroups.json": {"group": "text"}})
    assert configs(*options, "-e", "a.b") == [("cpu", 1, 0x40)]
    assert "unknown event" in refusal(*options, "-e", "legacy")


def intel_setting(root):
    """Intel's layout: a line for each file, some of them not there."""
    tables = write_tables(root / "perfmon", {
        "mapfile.csv": "Family-model,Version,Filename,EventType,Core Type,Native Model ID,Role\n"
                       "GenuineIntel-6-2E,V1,/NHM/events/core.json,core,,,\n"
                       "GenuineIntel-6-97,V1,/ADL/events/small.json,hybridcore,0x20,0x1,Atom\n"
                       "GenuineIntel-6-97,V1,/ADL/events/big.json,hybridcore,0x40,0x1,Core\n"
                       "GenuineIntel-6-97,V1,/ADL/events/uncore.json,uncore,,,\n"
                       "GenuineIntel-6-97,V1,/ADL/events/matrix.json,offcore,,,\n"
                       "GenuineIntel-6-97,V1,/ADL/metrics/big.json,metrics,0x40,0x1,Core",
        "ADL/events/matrix.json": "not read",
        "ADL/events/small.json": {"Events": [event("A.B", "0x01", MSRIndex="0x00", MSRValue="0")]},
        "ADL/events/big.json": {"Header": {}, "Events": [event("A.B", "0x02", UMask="0x04")]},
        "ADL/events/uncore.json": {"Events": [
            event("UNC_WIDE", "0x35", Unit="CHA", UMask="0x01", UMaskExt="0x00c817fe", Filter="na"),
            event("UNC_FILTERED", "0x35", Unit="CHA", Filter="Filter1", FILTER_VALUE="0x40433"),
            event("UNC_IO", "0xc0", Unit="IIO", UMask="0x02", UMaskExt="0x00070010",
                  PortMask="0x0001", FCMask="0x07"),
            event("UNC_CLOCK.SOCKET", "0x00", Unit="NCU", UMask="0x01", Counter="FIXED"),
            event("UNC_MC1_WRCAS_COUNT_FREERUN", "0x00", Unit="iMC", Counter="4",
                  CounterType="FREERUN")]},
        "ADL/metrics/big.json": {"Metrics": [{
            "MetricName": "Share", "UnitOfMeasure": "percent",
            "Formula": "100 * a / (a_b + 1e3 * w)",
            "Events": [{"Name": "A.B:c2:e1:SUP", "Alias": "a"}, {"Name": "A.B", "Alias": "a_b"}],
            "Constants": [{"Name": "20", "Alias": "w"}]}]}})
    pmus = [("cpu_core", 4, INTEL_CORE, "0-1"), ("cpu_atom", 10, INTEL_CORE, "2-3"),
            ("uncore_cha_0", 20, INTEL_UNCORE), ("uncore_iio_0", 21, ICELAKE_IIO),
            ("uncore_clock", 22, INTEL_UNCORE), ("uncore_imc_free_running_0", 23, INTEL_UNCORE),
            ("uncore_imc_free_running_1", 24, INTEL_UNCORE)]
    return "--sysroot", machine(root, *pmus), "--cpuid", "GenuineIntel-6-97-2", "--tables", tables


def test_intels_own_event_files(tmp_path):
    options = intel_setting(tmp_path)
    assert sorted(configs(*options, "-e", "a.b")) == [("cpu_atom", 1, 0), ("cpu_core", 0x402, 0)]
    assert configs(*options, "-e", "unc_wide,unc_filtered,unc_io,unc_clock.socket,"
                                   "unc_mc1_wrcas_count_freerun") == [
        ("uncore_cha_0", 0xc817fe00000135, 0), ("uncore_cha_0", 0x35, 0x4043300000000),
        ("uncore_iio_0", 0x70010000002c0, 0), ("uncore_clock", 0xff, 0),
        ("uncore_imc_free_running_1", 0x30ff, 0)]


def test_intels_own_metric_files(tmp_path):
    lines = plan(*intel_setting(tmp_path), "-M", "share")
    assert sorted((line["pmu"], line["config"], "user" in line["exclude"]) for line in lines) == [
        ("cpu_core", 0x402, False), ("cpu_core", 0x2040402, True)]


def test_a_fixed_counters_event_needs_no_code(tmp_path):
    """Linux's code for Intel's third fixed counter is 0x0300."""
    entry = {"EventName": "A.B", "UMask": "0x3", "Counter": "Fixed counter 2", "PEBS": "2",
             "SampleAfterValue": "2000003", "MSRIndex": "0x00", "FromALaterRelease": "7"}
    row, = plan(*setting(tmp_path, [entry]), "-e", "a.b")
    assert row["config"] == 0x300
