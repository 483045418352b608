"""What perf 6.12 makes of event names on a made-up machine of any architecture."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.lab import builds
from tests.lab.cache import JOBS, cached, run

# The lab's perf has only its own architecture's tables. This one has all, and little else.
OPTIONS = ["JEVENTS_ARCH=all", "EXTRA_CFLAGS=-O0 -g0 -w", "WERROR=0", "PYTHON=/usr/bin/python3",
           "PYTHONDONTWRITEBYTECODE=1",
           *(f"NO_{part}=1" for part in ("LIBPYTHON LIBPERL LIBLLVM JVMTI SHELLCHECK LIBELF LIBBPF "
                                         "LIBTRACEEVENT AUXTRACE SLANG LIBPFM4").split())]
BATCH = 500  # perf takes more than linear time over a list of events


def tables() -> Path:
    return builds.linux_source() / "tools/perf/pmu-events/arch"


def perf():
    def build(root):
        with tempfile.TemporaryDirectory() as objects:
            run("nice", "make", "-C", builds.linux_source() / "tools/perf", f"O={objects}", JOBS,
                *OPTIONS, f"{objects}/perf")
            shutil.copy(Path(objects, "perf"), root)

    return cached("perf-6.12-all-tables", [builds.linux_source().name, OPTIONS], build) / "perf"


def event_options(names):
    return [word for name in names for word in ("-e", name)]


def attributes(machine, cpuid, names):
    """What perf prints of each attribute that it tries, and fails, to open."""
    program = perf()
    for start in range(0, len(names), BATCH):
        done = subprocess.run(
            [program, "stat", "-vv", "-a", *event_options(names[start:start + BATCH]), "true"],
            env={"SYSFS_PATH": f"{machine}/sys", "PERF_CPUID": cpuid, "PATH": "/usr/bin:/bin"},
            capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stderr[-600:]
        yield from done.stderr.split("perf_event_attr:")[1:]


def encodings(machine, cpuid, names):
    """{(name, type): (config, config1, config2)}"""
    found = {}
    for text in attributes(machine, cpuid, names):
        name = re.search(r"^(?:\w+/)?([^\s/]+)/? event is not supported", text, re.M)
        fields = dict(re.findall(r"^  (?:\{ \w+, )?(type|config\d?)(?: \})? +(\w+)", text, re.M))
        if name:
            found[name[1], int(fields["type"])] = tuple(
                int(fields.get(word, "0"), 0) for word in ("config", "config1", "config2"))
    return found
