"""Every table of Linux 6.12, against perf 6.12 on the same made-up machines."""

import pytest

from tests.lab import builds
from tests.support.product import json_lines, pmustat
from tests.support.tables import plan
from tests.tables import oracle
from tests.tables.machines import models

MODELS = models(oracle.tables())


def options(model, machine, tables):
    return "--sysroot", machine, "--cpuid", model.cpuid, "--tables", tables


def our_encodings(model, machine, tables, names):
    lines = plan(*options(model, machine, tables), *oracle.event_options(names))
    return {(line["event"].split(" [")[0], line["type"]):
            (line["config"], line["config1"], line["config2"]) for line in lines}


def has_wide_io_umask(entry):
    """perf refuses these: their umask repeats the port and class masks, and has only 8 bits."""
    return entry.get("Unit") == "IIO" and int(entry.get("UMask", "0"), 0) > 0xff


def perf_refuses(entry):
    """perf also looks for the wrong PMU for one unit, and fails on a register whose value is 0."""
    return (has_wide_io_umask(entry) or entry.get("Unit") == "HAC_CBO" or
            ("MSRIndex" in entry and "MSRValue" not in entry))


def test_every_folder_of_tables_is_covered():
    folders = {path.parent for path in oracle.tables().glob("*/*/**/*.json")
               if path.relative_to(oracle.tables()).parts[0] not in ("test", "nds32")}
    assert folders == {model.folder for model in MODELS.values()}


@pytest.mark.parametrize("name", MODELS)
def test_every_event_encodes_as_perf_does(name, index, tmp_path):
    model = MODELS[name]
    machine = model.machine(tmp_path)
    events = model.entries("EventName")
    names = sorted({event["EventName"].lower() for event in events})
    refused = {event["EventName"].lower() for event in events if perf_refuses(event)}
    if not names:
        assert model.entries("MetricName")
        return
    ours = our_encodings(model, machine, index, names)
    assert {name for name, _ in ours} == set(names)
    theirs = oracle.encodings(machine, model.cpuid, sorted(set(names) - refused))
    assert {key: config for key, config in ours.items() if key[0] not in refused} == theirs


def test_a_wide_io_umask_gives_the_register_that_it_spells(index, tmp_path):
    model = MODELS["x86/sapphirerapids"]
    events = [event for event in model.entries("EventName") if has_wide_io_umask(event)]
    ours = our_encodings(model, model.machine(tmp_path), index,
                         [event["EventName"] for event in events])
    configs = {name: config[0] for (name, _), config in ours.items()}
    assert len(events) > 50
    for event in events:
        code, umask = int(event["EventCode"], 0), int(event["UMask"], 0)
        assert configs[event["EventName"]] == code | (umask & 0xff) << 8 | umask >> 8 << 32


@pytest.mark.parametrize("tables", ["folder", "index"])
def test_an_event_with_a_register_value_on_sapphire_rapids(tables, index, tmp_path):
    model = MODELS["x86/sapphirerapids"]
    source = index if tables == "index" else oracle.tables()
    [line] = plan(*options(model, model.machine(tmp_path), source),
                  "-e", "FRONTEND_RETIRED.L2_MISS")
    assert (line["pmu"], line["config"], line["config1"]) == ("cpu", 0x1c6, 0x13)


def test_an_uncore_event_is_planned_on_every_box_as_perf_does(index, tmp_path):
    model = MODELS["x86/emeraldrapids"]
    machine = model.machine(tmp_path, instances=12)
    names = ["unc_m_cas_count.rd", "unc_cha_tor_inserts.ia_miss_drd"]
    ours = our_encodings(model, machine, index, names)
    assert len(ours) == 24
    assert ours == oracle.encodings(machine, model.cpuid, names)


@pytest.mark.parametrize("name", ["x86/alderlake", "x86/amdzen4", "arm64/arm/neoverse-n2-v2",
                                  "arm64/hisilicon/hip08", "arm64/arm/cmn/sys", "powerpc/power10"])
def test_list_has_every_event_and_is_the_same_from_the_folder(name, index, tmp_path):
    model = MODELS[name]
    machine = model.machine(tmp_path)
    indexed, direct = (pmustat("list", "--json", *options(model, machine, tables)).stdout
                       for tables in (index, oracle.tables()))
    assert indexed == direct
    described = {(line["name"], line["description"]) for line in json_lines(indexed)}
    for event in model.entries("EventName"):
        wanted = event.get("BriefDescription") or event.get("PublicDescription")
        assert (event["EventName"].lower(), wanted and wanted.lstrip()) in described


def test_the_distribution_tarball_gives_the_same_tables(index, tmp_path):
    done = pmustat("tables", "import", builds.LINUX_TARBALL, "-o", tmp_path / "index", timeout=600)
    from_folder = index.with_suffix(".summary").read_text()
    assert done.stdout.split(" in ")[0] == from_folder.split(" in ")[0]
    model = MODELS["x86/meteorlake"]
    machine = model.machine(tmp_path / "machine")
    assert (pmustat("list", "--json", *options(model, machine, tmp_path / "index")).stdout ==
            pmustat("list", "--json", *options(model, machine, index)).stdout)
