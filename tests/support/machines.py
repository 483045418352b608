"""Made-up machines, as trees for --sysroot."""

from tests.support.product import write_tree

DEVICES = "sys/bus/event_source/devices"

INTEL_FORMAT = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18",
                "inv": "config:23", "cmask": "config:24-31", "offcore_rsp": "config1:0-63",
                "ldlat": "config1:0-15", "frontend": "config1:0-23"}
ARM_FORMAT = {"event": "config:0-15", "long": "config1:0", "rdpmc": "config1:1",
              "threshold": "config1:5-16"}
ARM_EVENTS = {"cpu_cycles": "event=0x0011", "inst_retired": "event=0x0008"}


def pmu(name, type, format=None, events=None, caps=None, **files):
    """The files of one PMU; further ones, such as cpus or cpumask, are keywords."""
    folders = {"format": format, "events": events, "caps": caps}
    files |= {f"{folder}/{file}": text
              for folder, contents in folders.items() for file, text in (contents or {}).items()}
    return {f"{DEVICES}/{name}/{path}": text for path, text in ({"type": type} | files).items()}


def cpus(places):
    """Online CPUs from {cpu: (socket, die, core, node)}."""
    files = {"sys/devices/system/cpu/online": ",".join(map(str, places))}
    for cpu, (socket, die, core, node) in places.items():
        folder = f"sys/devices/system/cpu/cpu{cpu}/topology"
        files |= {f"{folder}/physical_package_id": socket, f"{folder}/die_id": die,
                  f"{folder}/core_id": core, f"sys/devices/system/node/node{node}/cpulist":
                  ",".join(str(other) for other in places if places[other][3] == node)}
    return files


def machine(root, *parts):
    """Write a machine with one CPU unless the parts say otherwise; returns pmustat's options."""
    files = cpus({0: (0, 0, 0, 0)}) | pmu("software", 1)
    for part in parts:
        files |= part
    return ["--sysroot", write_tree(root, files)]
