"""Every metric of Linux 6.12's tables, against Python's own reading of the same formulas."""

import contextlib
import functools
import json
import re

import pytest

from tests.support.metrics import replay, replayed
from tests.support.product import json_lines, pmustat, write_tree
from tests.support.tables import DEVICES, plan, pmu_files
from tests.tables import oracle
from tests.tables.machines import models

MODELS = {name: model for name, model in models(oracle.tables()).items()
          if model.entries("MetricExpr")}
LITERALS = {"#smt_on": 1, "#core_wide": 0, "#has_pmem": 0, "#num_cpus_online": 1, "#num_cores": 1,
            "#num_dies": 1, "#num_packages": 1, "#slots": 5, "#system_tsc_freq": 2e9}
CORES = ("cpu_core", "cpu_atom")
INSTANCES = 2
DURATION = {"duration_time": 2_000_000_000}

# The events that formulas take from the kernel rather than from the tables.
TOPDOWN = {"slots": 4} | {f"topdown-{name}": 0x80 + code for code, name in enumerate(
    "retiring bad-spec fe-bound be-bound heavy-ops br-mispredict fetch-lat mem-bound".split())}
HIP08_EVENTS = ("inst_spec br_mis_pred inst_retired cpu_cycles l2i_cache l2i_cache_refill l2i_tlb "
                "l2i_tlb_refill").split()
RESIDENCIES = [f"c{state}-residency" for state in range(1, 11)]
X86_EVENTS = {"msr": ["tsc", "aperf", "smi"], "power": ["energy-pkg", "energy-ram"],
              "cstate_core": RESIDENCIES, "cstate_pkg": RESIDENCIES, "cstate_module": RESIDENCIES}

FORMATS = {"event": "config:0-15", "axi_id": "config1:0-15", "axi_mask": "config1:16-31",
           "chip": "config1:32-39", "core": "config1:40-47", "domain": "config1:48-51"}

# Haswell's tables give UNC_CLOCK.SOCKET to two units. Only a made-up machine has both.
EXCEPTIONS = {("x86/haswell", "UNCORE_FREQ"), ("x86/haswell", "tma_info_system_socket_clks")}

TOKEN = re.compile(r"(?:\\.|[\w.:@?#])+|\S")
SYNTAX = {"if", "else", "min", "max", "d_ratio", "has_event", "source_count", "strcmp_cpuid_str"}
LOGIC = {"&": "and", "|": "or", "^": "!="}


def kernel_events(model, root):
    """The sysfs files that this model's formulas rely on."""
    named = {"armv8_pmuv3_0": HIP08_EVENTS} if model.folder.name == "hip08" else {}
    files = {}
    if model.arch == "x86":
        named = X86_EVENTS
        core = "cpu_core" if (root / DEVICES / "cpu_core").exists() else "cpu"
        files = {f"{DEVICES}/{core}/events/{name}": f"umask={code}"
                 for name, code in TOPDOWN.items()}
    formulas = " ".join(entry["MetricExpr"] for entry in model.entries("MetricExpr"))
    for pmu, event in re.findall(r"(imx\w+|hv_24x7|nest_\w+)@([\w-]+)", formulas.replace("\\", "")):
        named.setdefault(pmu, []).append(event)
    for number, (pmu, events) in enumerate(named.items()):
        files |= pmu_files(pmu, 2000 + number, FORMATS)
        files |= {f"{DEVICES}/{pmu}/events/{name}": f"event={0x1000 + code}"
                  for code, name in enumerate(events)}
    return files


def system(model, root, index):
    model.machine(root, INSTANCES)
    files = {"sys/devices/system/cpu/smt/active": 1, "proc/cpuinfo": "model name : x @ 2.00GHz"}
    if model.arch == "arm64":
        files |= pmu_files("armv8_pmuv3_0", 999, FORMATS)
        files[f"{DEVICES}/armv8_pmuv3_0/caps/slots"] = 5
    if model.arch == "powerpc":
        files[f"{DEVICES}/cpu/format/event"] = "config:0-63"
    write_tree(root, files | kernel_events(model, root))
    return "--sysroot", root, "--cpuid", model.cpuid, "--tables", index


def is_name(token):
    return bool(re.match(r"[\w.]", token)) and token not in SYNTAX and not re.fullmatch(
        r"[\d.]+(e-?\d+)?", token)


def core_of(entry):
    return entry.get("Unit") if entry.get("Unit") in CORES else None


class NeedsSampling(Exception):
    """An event with the modifier R stands for a latency that perf gets by sampling."""


class Reading:
    """A model's formulas, as Python evaluates them."""

    def __init__(self, model, options, scratch):
        self.cpuid = model.cpuid
        self.entries = {(entry["MetricName"], core_of(entry)): entry
                        for entry in model.entries("MetricExpr")}
        tokens = {token for entry in self.entries.values() for token in TOKEN.findall(
            f"{entry['MetricExpr']} {entry.get('MetricThreshold', '')}") if is_name(token)}
        # A formula that is one name gives that event's count, or none if the machine lacks it.
        events = scratch / "events.json"
        events.write_text(json.dumps([
            {"MetricName": f"={token}", "MetricExpr": token}
            for token in tokens - {name for name, _ in self.entries}]))
        lines = replayed(*options, "--metric-file", events, "-M", "all", counts=DURATION).values()
        self.counts = {(line["metric"][1:].replace("?@_0", "?@"), line.get("pmu")): line["value"]
                       for line in lines}

    def count(self, name, core):
        """With no kind of core, the sum over all kinds."""
        counts = [self.counts.get((name, pmu)) for pmu in (None, *([core] if core else CORES))]
        return sum(filter(None, counts)) or None

    @functools.cache
    def value(self, name, core):
        entry = self.entries.get((name, core)) or self.entries.get((name, None))
        if entry:
            return self.evaluate(entry["MetricExpr"], core)
        if name.endswith("@R"):
            raise NeedsSampling
        assert self.count(name, core), name
        return self.count(name, core)

    def evaluate(self, formula, core):
        words, tokens = [], TOKEN.findall(formula)
        for before, token in zip(["", ""] + tokens, tokens):
            if before in ("has_event", "source_count", "strcmp_cpuid_str"):
                words.append(repr(token))
            elif is_name(token):
                words.append(f"value({token!r}, core)")
            else:
                words.append(str(LITERALS.get(token.lower(), LOGIC.get(token, token))))
        return eval(" ".join(words), {
            "value": self.value, "core": core, "d_ratio": lambda a, b: a / b if b else 0,
            "has_event": lambda name: self.count(name, core) is not None,
            "source_count": lambda name: INSTANCES,
            "strcmp_cpuid_str": lambda midr: 0 <= int(self.cpuid, 16) - int(midr, 16) < 16})


def check(reading, entry, core, line):
    try:
        expected = reading.value(entry["MetricName"], core)
    except ZeroDivisionError:
        assert (line["value"], line["status"]) == (None, "not-counted"), line
        return
    except NeedsSampling:
        assert line["status"] == "unsupported", line
        return
    scale, unit = re.fullmatch(r"([\d.]+(?:[eE]-?\d+)?)(.*)", entry.get("ScaleUnit", "1")).groups()
    assert line["value"] == pytest.approx(expected * float(scale), rel=1e-5, abs=1e-6), line
    assert line["metric-unit"] == unit
    if "threshold" in line:
        with contextlib.suppress(NeedsSampling):
            exceeded = reading.evaluate(entry["MetricThreshold"], core)
            assert (line["threshold"] == "exceeded") == bool(exceeded), line


@pytest.mark.parametrize("name", MODELS)
def test_every_metric_has_the_value_of_its_formula(name, index, tmp_path):
    options = system(MODELS[name], tmp_path, index)
    reading = Reading(MODELS[name], options, tmp_path)
    lines = json_lines(replay("-j", *options, "-M", "all", counts=DURATION).stdout)
    found = {(line["metric"], line.get("pmu")): line for line in lines if "metric" in line}
    for (metric, core), entry in reading.entries.items():
        line = found.get((metric, core)) or found[metric + "_0", core]
        if (name, metric) in EXCEPTIONS:
            assert line["status"] == "unsupported"
        else:
            check(reading, entry, core, line)


def test_intels_first_level_and_its_thresholds_make_one_group(index, tmp_path):
    lines = plan(*system(MODELS["x86/sapphirerapids"], tmp_path, index), "-M", "TopdownL1")
    assert {line["group"] for line in lines} == {0}
    configs = sorted(line["config"] for line in lines)
    assert configs == [0x400, 0x10ad, *range(0x8000, 0x8500, 0x100)]


def test_own_formulas_can_use_the_vendors_metrics(index, tmp_path):
    results = replayed(*system(MODELS["x86/sapphirerapids"], tmp_path, index),
                       "-M", "tma_retiring,mine=TMA_RETIRING*50")
    assert results["mine"]["value"] == pytest.approx(results["tma_retiring"]["value"] / 2)


def test_list_shows_metrics_and_groups(index, tmp_path):
    model = MODELS["x86/alderlake"]
    options = system(model, tmp_path, index)
    lines = json_lines(pmustat("list", "--metrics", "--json", *options).stdout)
    assert {(line["name"], line["pmu"]) for line in lines if line["kind"] == "Vendor metric"} == {
        (entry["MetricName"], core_of(entry)) for entry in model.entries("MetricExpr")}
    [group] = [line for line in lines if line["name"] == "TopdownL1"]
    assert group["description"].split(", ").count("tma_retiring") == 1
