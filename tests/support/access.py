"""What the user who runs the tests may count, and running as one who may count little."""

import os
from pathlib import Path

import pytest

IS_ROOT = os.geteuid() == 0
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
HAS_PMU = any((pmu / "cpus").exists() or pmu.name == "cpu"
              for pmu in Path("/sys/bus/event_source/devices").iterdir())

needs_root = pytest.mark.skipif(not IS_ROOT, reason="needs root")
needs_counting = pytest.mark.skipif(not IS_ROOT and PARANOID > 2,
                                    reason="needs root, or kernel.perf_event_paranoid at most 2")

# For subprocess: root becomes nobody, and anyone else is ordinary already.
AS_ORDINARY_USER = {"user": 65534, "group": 65534, "extra_groups": []} if IS_ROOT else {}
