"""Seeded random sets of a model's events and metrics."""

import functools
import json
import random
import re

from tests.lab import builds

TABLES = {"skx": "skylakex", "icx": "icelakex", "spr": "sapphirerapids",
          "spr-vm": "sapphirerapids", "adl": "alderlake", "adl-big": "alderlake",
          "zen3": "amdzen3", "zen4": "amdzen4"}
GENERIC = ("cycles instructions branches branch-misses cache-references cache-misses "
           "L1-dcache-loads L1-dcache-load-misses dTLB-load-misses").split()
EVENT_SETS, METRIC_SETS = 2, 2


def table(model):
    folder = builds.linux_source() / "tools/perf/pmu-events/arch/x86" / TABLES[model]
    entries = [entry for path in sorted(folder.glob("*.json"))
               for entry in json.loads(path.read_text()) if isinstance(entry, dict)]
    return [entry for entry in entries if entry.get("Unit", "cpu_core") == "cpu_core"]


def operands(formula):
    return set(re.findall(r"[A-Za-z][\w.]+", formula)) - {"d_ratio", "cpu_core"}


@functools.cache
def random_sets(model):
    """Options for stat. Metrics are those that need only the core's events."""
    generator, entries = random.Random(model), table(model)
    usable = [entry for entry in entries if "EventName" in entry
              and not (model == "spr-vm" and entry.get("MSRIndex"))]
    names = [entry["EventName"] for entry in usable]
    metrics = [entry["MetricName"] for entry in entries if "MetricConstraint" not in entry
               and len(words := operands(entry.get("MetricExpr", ""))) > 1 and words <= set(names)]
    if model.startswith("adl"):
        names = [f"cpu_core/{name}/" for name in names]
    sets = []
    for _ in range(EVENT_SETS):
        chosen = (generator.sample(names, generator.randint(3, 9))
                  + generator.sample(GENERIC, generator.randint(2, 5)))
        generator.shuffle(chosen)
        sets.append(f"-e {','.join(chosen)}")
    for _ in range(METRIC_SETS):
        sets.append(f"-M {','.join(generator.sample(metrics, generator.randint(3, 7)))}")
    return sets
