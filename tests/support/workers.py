"""Which tests stay together when several processes share the work."""

# These count on this kernel, some of them for the whole machine, so they run one after another.
ON_THIS_KERNEL = {"cgroup", "cli", "faults", "markers", "perf", "probes", "sanitize", "serve",
                  "top"}
# The files of each of these share a slow fixture.
KEPT_WHOLE = {"package", "resctrl", "tables", "x86"}
# The longest start first, so that no process is left to finish alone.
FIRST = ["host", "x86", "package", "resctrl", "lint/test_lint"]


def group(path):
    """The name of the group of a file of tests."""
    suite = path.parent.name
    if suite in ON_THIS_KERNEL and not path.stem.startswith("test_guest"):
        return "host"
    return suite if suite in KEPT_WHOLE else f"{suite}/{path.stem}"


def turn(path):
    return FIRST.index(group(path)) if group(path) in FIRST else len(FIRST)
