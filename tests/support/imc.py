"""A made-up POWER machine whose IMC controls are plain files."""

import struct

from tests.support.product import PMUSTAT, json_lines, pmustat, workload, write_tree

RESUME, PAUSE = 1, 2
PMUS = "sys/bus/event_source/devices"


def writes(output):
    """What the workload imc_writes saw, in order, less the drafts of the journal."""
    return [line[2:] for line in output.splitlines() if line.startswith("@ ") and line != "@ draft"]


class Machine:
    """Chips are given as {id: (command, mode)}."""

    def __init__(self, root, chips, folder="powerpc/imc"):
        self.root, self.ids = root, list(chips)
        self.folder = root / "sys/kernel/debug" / folder
        self.journal = root / "run/pmustat/imc.journal"
        for chip, (command, mode) in chips.items():
            self.put(chip, cmd=command, mode=mode)

    def put(self, chip, **words):
        write_tree(self.folder, {f"imc_{word}_{chip}": f"{value:#018x}"
                                 for word, value in words.items()})

    def state(self):
        return {chip: tuple(int((self.folder / f"imc_{word}_{chip}").read_text(), 0)
                            for word in ("cmd", "mode")) for chip in self.ids}

    def export(self, chip, status, offset=0x3FC00, speed=0):
        """The firmware's view of a chip, whose status then never changes."""
        path = self.root / f"sys/firmware/opal/exports/imc_nest_chip_{chip:x}"
        path.parent.mkdir(parents=True, exist_ok=True)
        block = struct.pack(">QQQ", status, 0, speed)
        path.write_bytes((bytes(offset) + block).ljust(0x40000, b"\0"))

    def imc(self, *words, **options):
        return pmustat("imc", "--sysroot", self.root, *words, **options)

    def status(self, *words):
        return {row["chip"]: row for row in json_lines(self.imc("--json", *words).stdout)}

    def traced(self, verb, *words, kill_after=0, status=None):
        return pmustat(kill_after, PMUSTAT, verb, "--sysroot", self.root, *words,
                       program=workload("imc_writes"), status=status)


def imc_pmu(name, number, cpumask, events):
    """The files of an IMC PMU as Linux makes them. EVENTS is {name: (offset, scale or None)}."""
    files = {"type": number, "format/event": "config:0-61", "format/offset": "config:0-31",
             "format/rvalue": "config:32", "format/mode": "config:33-40"}
    if cpumask is not None:
        files["cpumask"] = cpumask
    for event, (offset, scale) in events.items():
        files[f"events/{event}"] = f"event={offset:#x}"
        if scale:
            files[f"events/{event}.scale"] = scale
    return {f"{PMUS}/{name}/{path}": text for path, text in files.items()}
