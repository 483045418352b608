"""--topdown, with tables and without, against the vendor's formulas for every CPU that has some."""

import re

import pytest

from tests.support.metrics import replayed
from tests.support.product import write_tree
from tests.support.tables import DEVICES
from tests.tables import oracle
from tests.tables.machines import models

SHARES = {"frontend_bound": [], "bad_speculation": ["slots_lost_misspeculation_fraction"],
          "retiring": ["retired_fraction"], "backend_bound": []}


def vendors_names(model):
    known = {entry["MetricName"] for entry in model.entries("MetricExpr")}
    return {share: name for share, others in SHARES.items()
            for name in known & {share, f"tma_{share}", *others}}


MODELS = {name: model for name, model in models(oracle.tables()).items() if vendors_names(model)}

ARM = {"inst_retired": 0x8, "br_mis_pred": 0x10, "cpu_cycles": 0x11, "inst_spec": 0x1b,
       "op_retired": 0x3a, "op_spec": 0x3b, "stall_slot_backend": 0x3d,
       "stall_slot_frontend": 0x3e, "stall_slot": 0x3f}
FOUR = ["topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound"]
BIG_CORE = {"slots": "umask=4"} | {name: f"umask={0x80 + i}" for i, name in enumerate(FOUR)}
# The formulas give the small cores' codes themselves, since Linux's have changed.
SMALL_CORE = dict.fromkeys(FOUR, "event=0xff")


def before_ice_lake(model, smt):
    [recovery] = [entry for entry in model.entries("EventName")
                  if entry["EventName"] == "INT_MISC.RECOVERY_CYCLES"]
    recovery = f"event=0xd,umask={recovery['UMask']},cmask={recovery.get('CounterMask', 0)}"
    return {"topdown-total-slots": f"event=0x3c,any={smt}",
            "topdown-recovery-bubbles": f"{recovery},any={smt}",
            "topdown-total-slots.scale": 4 >> smt, "topdown-recovery-bubbles.scale": 4 >> smt,
            "topdown-slots-issued": "event=0xe,umask=1",
            "topdown-slots-retired": "event=0xc2,umask=2",
            "topdown-fetch-bubbles": "event=0x9c,umask=1"}


def sysfs(model, smt):
    """The top-down events that Linux lists, by PMU."""
    formulas = " ".join(entry["MetricExpr"] for entry in model.entries("MetricExpr"))
    if model.arch == "arm64":
        return {"armv8_pmuv3_0": {name: f"event={code}" for name, code in ARM.items()}}
    if "cpu_atom@" in formulas:
        return {"cpu_core": BIG_CORE, "cpu_atom": SMALL_CORE}
    if "TOPDOWN.SLOTS" in formulas:
        return {"cpu": BIG_CORE}
    if "TOPDOWN_BE_BOUND" in formulas:
        return {"cpu": SMALL_CORE}
    return {"cpu": before_ice_lake(model, smt)} if "RETIRE_SLOTS" in formulas else {}


def cpus(model):
    """The ids that the mapfile sends to the model; of AMD's open ranges, only a real one."""
    if model.folder.name.startswith("amd"):
        return [model.cpuid]
    rows = [line.split(",") for line in
            (oracle.tables() / model.arch / "mapfile.csv").read_text().splitlines()]
    patterns = [row[0] for row in rows if row[2:] and row[2].split("/")[-1] == model.folder.name]
    if model.arch == "arm64":
        return [hex(int(midr, 16) + revision) for midr in patterns for revision in (0, 2, 3)]
    ids = (f"GenuineIntel-6-{number:X}-{step}" for number in range(256) for step in (4, 7))
    return [cpu for cpu in ids if re.fullmatch(f"{patterns[0]}(-4)?", cpu)]


@pytest.mark.parametrize("name", MODELS)
def test_topdown_is_the_vendors(name, index, tmp_path):
    model, names = MODELS[name], vendors_names(MODELS[name])
    group = "PipelineL1" if "amd" in name else "TopdownL1"
    model.machine(tmp_path)
    assert len(names) == 4 and cpus(model)
    for seed, (smt, target) in enumerate([(0, ["-a"]), (1, ["-a"]), (1, [])]):
        files = {f"{DEVICES}/{pmu}/events/{event}": terms
                 for pmu, events in sysfs(model, smt).items() for event, terms in events.items()}
        if model.arch == "arm64":
            files[f"{DEVICES}/armv8_pmuv3_0/caps/slots"] = 8 if "v1" in name else 5
        write_tree(tmp_path, files | {"sys/devices/system/cpu/smt/active": smt})
        for cpu in cpus(model):
            options = "--sysroot", tmp_path, "--cpuid", cpu, "-s", seed, *target
            theirs = replayed(*options, "--tables", index, "-M", group)
            for tables in ["--tables", index], []:
                ours = replayed(*options, *tables, "-M", "topdown")
                assert len(ours) == (8 if "cpu_atom" in sysfs(model, smt) else 4)
                for line in ours.values():
                    share, pmu = names[line["metric"]], line.get("pmu")
                    vendors = theirs[(share, pmu) if pmu else share]
                    expected = vendors["value"] * (1 if vendors["metric-unit"] else 100)
                    assert line["value"] == pytest.approx(expected, rel=1e-4, abs=1e-3), (cpu, line)
                    assert "generic" not in line.get("reason", "")
