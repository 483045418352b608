"""Made-up machines for the CPUs in a kernel's tables, with the formats that Linux gives them."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from tests.support.product import write_tree
from tests.support.tables import DEVICES, ICELAKE_IIO, INTEL_CORE, INTEL_UNCORE, X86, pmu_files

AMD_CORE = X86 | {"event": "config:0-7,32-35", "cmask": "config:24-31"}
XEON_E5_UNCORE = X86 | {"event": "config:0-7,21", "thresh": "config:24-31",
                        "occ_sel": "config:14-15", "tid_en": "config:19",
                        "filter_tid": "config1:0-5", "filter_state": "config1:17-23",
                        "filter_opc": "config1:52-60", "filter_nc": "config1:62"}
CLIENT_UNCORE = X86 | {"cmask": "config:24-28"}
SKYLAKE_IIO = X86 | {"ch_mask": "config:36-43", "fc_mask": "config:44-46"}

XEON_E5 = ("jaketown", "ivytown", "haswellx", "broadwellx", "broadwellde")
CLIENTS = ("sandybridge", "ivybridge", "haswell", "broadwell", "skylake", "icelake", "rocketlake",
           "tigerlake", "alderlake", "alderlaken", "meteorlake")

# POWER8 and POWER9 have 50 and 52 of these bits.
CORE_FORMATS = {"arm64": {"event": "config:0-15"}, "powerpc": {"event": "config:0-59"},
                "riscv": {"event": "config:0-47", "firmware": "config:63"},
                "s390": {"event": "config:0-63"}}

# A unit that is not one of Intel's: the PMU that its driver registers, and its formats.
WIDE = {"event": "config:0-63"}
OTHER_UNITS = {
    "CPU-M-CF": ("cpum_cf", WIDE), "PAI-CRYPTO": ("pai_crypto", WIDE), "PAI-EXT": ("pai_ext", WIDE),
    "L3PMC": ("amd_l3", X86 | {"enallslices": "config:46", "enallcores": "config:47",
                               "sliceid": "config:48-50", "threadmask": "config:56-57"}),
    "DFPMC": ("amd_df", {"event": "config:0-7,32-37", "umask": "config:8-15,24-27"}),
    "UMCPMC": ("amd_umc_0", {"event": "config:0-7", "rdwrmask": "config:8-9"}),
    "hisi_sccl,ddrc": ("hisi_sccl1_ddrc0", {"event": "config:0-7"}),
    "hisi_sccl,hha": ("hisi_sccl1_hha2", {"event": "config:0-7"}),
    "hisi_sccl,l3c": ("hisi_sccl3_l3c7", {"event": "config:0-7"}),
    "hisi_sicl,cpa": ("hisi_sicl0_cpa0", {"event": "config:0-15"}),
    "imx8_ddr": ("imx8_ddr0", {"event": "config:0-7"}),
    "imx9_ddr": ("imx9_ddr0", {"event": "config:0-15"}),
    "ali_drw": ("ali_drw_21000", {"event": "config:0-7"}),
    "arm_cmn": ("arm_cmn_0", {"type": "config:0-15", "eventid": "config:16-26"}),
}


@dataclass(frozen=True)
class Model:
    """A folder of tables, and an id that its mapfile sends there."""

    folder: Path
    arch: str
    cpuid: str

    def entries(self, key):
        """The objects that have KEY, with what they take from the architecture's files."""
        root = next(folder for folder in self.folder.parents if folder.name == self.arch)
        standard = {(entry.get("EventName") or entry["MetricName"]).lower(): entry
                    for entry in read_entries(root)}
        whole = (standard[entry["ArchStdEvent"].lower()] | entry if "ArchStdEvent" in entry
                 else entry for entry in read_entries(self.folder))
        return [entry for entry in whole if key in entry]

    def pmu(self, unit):
        """The name and the formats of the PMU for an entry's Unit."""
        name = self.folder.name
        if unit in OTHER_UNITS:
            return OTHER_UNITS[unit]
        if self.arch != "x86":
            return "armv8_pmuv3_0" if self.arch == "arm64" else "cpu", CORE_FORMATS[self.arch]
        if unit in (None, "cpu_core", "cpu_atom"):
            return unit or "cpu", AMD_CORE if name.startswith("amd") else INTEL_CORE
        if unit == "IIO":
            formats = SKYLAKE_IIO if name in ("skylakex", "cascadelakex") else ICELAKE_IIO
        else:
            formats = (XEON_E5_UNCORE if name in XEON_E5 else
                       CLIENT_UNCORE if name in CLIENTS else INTEL_UNCORE)
        kernel_name = "uncore_" + unit.lower().replace("hac_cbo", "hac_cbox")
        return kernel_name if re.search(r"_\d$", unit) else kernel_name + "_0", formats

    def machine(self, root: Path, instances: int = 1) -> Path:
        """A system tree with a PMU for every unit. No real PMU has the types that they get."""
        files = {"sys/devices/system/cpu/online": "0", "sys/devices/system/cpu/possible": "0"}
        pmus = {}
        for entry in self.entries("EventName") + self.entries("Compat"):
            name, formats = self.pmu(entry.get("Unit"))
            copies = instances if name.startswith("uncore_") and name.endswith("_0") else 1
            for copy in range(copies):
                pmus[f"{name[:-1]}{copy}" if copy else name] = formats, entry.get("Compat")
        for number, (name, (formats, compat)) in enumerate(sorted(pmus.items())):
            files |= pmu_files(name, 1000 + number, formats)
            if compat:
                files[f"{DEVICES}/{name}/identifier"] = example_of(compat)
        return write_tree(root, files)


def read_entries(folder):
    return [entry for path in sorted(folder.glob("*.json")) if path.name != "metricgroups.json"
            for entry in json.loads(path.read_text())]


def example_of(pattern):
    """Text that one of the tables' regular expressions matches."""
    for shape, choice in ((r"\[\[:xdigit:\]\](\{4\}|\+)", "0100"), (r"\[\[:xdigit:\]\]", "1"),
                          (r"\[(.)[^]]*\]", r"\1"), (r"\(([^|)]*)[^)]*\)", r"\1"),
                          (r"\.\*|[\\^$]", "")):
        pattern = re.sub(shape, choice, pattern)
    return pattern


# Where the first text that fits the pattern is taken by an earlier line, or is no real id.
CHOSEN_IDS = {"amdzen2": "AuthenticAMD-23-31-0", "amdzen4": "AuthenticAMD-25-11-1",
              "amdzen5": "AuthenticAMD-26-2-0", "cf_z14": "IBM,3906,704,M03,3.5,002f",
              "cf_z15": "IBM,8561,703,T01,3.6,002f", "cf_z16": "IBM,3931,704,A01,3.7,002f"}


def models(tables: Path) -> dict[str, Model]:
    """Every folder that has tables for one of the five architectures, by name."""
    found = {}
    for arch in ("x86", "arm64", "powerpc", "s390", "riscv"):
        for line in (tables / arch / "mapfile.csv").read_text().splitlines():
            if not line or line.startswith(("#", "Family-model")):
                continue
            pattern, _, folder, _ = line.split(",")
            cpuid = CHOSEN_IDS.get(folder, example_of(pattern))
            if arch == "x86" and cpuid.count("-") == 2:
                cpuid += "-4"
            found.setdefault(f"{arch}/{folder}", Model(tables / arch / folder, arch, cpuid))
        for folder in sorted((tables / arch).glob("**/sys")):
            found[str(folder.relative_to(tables))] = Model(folder, arch, "0x00000000000f0510")
    return found
