"""Small made-up event tables, and machines to use them on."""

import json

from tests.support.product import json_lines, pmustat, write_tree

DEVICES = "sys/bus/event_source/devices"

X86 = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18", "inv": "config:23"}
INTEL_CORE = X86 | {"any": "config:21", "cmask": "config:24-31", "in_tx": "config:32",
                    "in_tx_cp": "config:33", "offcore_rsp": "config1:0-63",
                    "ldlat": "config1:0-15", "frontend": "config1:0-23"}
INTEL_UNCORE = X86 | {"umask": "config:8-15,32-63", "thresh": "config:24-31"}
ICELAKE_IIO = X86 | {"ch_mask": "config:36-47", "fc_mask": "config:48-50"}


def pmu_files(name, type_number, formats, cpus="0"):
    """A PMU's directory, for write_tree(). Its name tells a core PMU from an uncore one."""
    files = {"type": type_number} | {f"format/{term}": bits for term, bits in formats.items()}
    if name.startswith(("cpu_", "armv8")):
        files["cpus"] = cpus
    elif name not in ("cpu", "cpum_cf"):
        files["cpumask"] = cpus
    return {f"{DEVICES}/{name}/{path}": text for path, text in files.items()}


def write_tables(root, files):
    """As write_tree(), with whatever is not text written as JSON."""
    return write_tree(root, {path: body if isinstance(body, str) else json.dumps(body, indent=1)
                             for path, body in files.items()})


def plan(*arguments, **options):
    """The lines of `pmustat stat --plan`, with the configs as numbers."""
    done = pmustat("stat", "--plan", "--json", *arguments, **options)
    return [line | {word: int(line[word], 16) for word in ("config", "config1", "config2")}
            for line in json_lines(done.stdout + done.stderr) if "config" in line]
