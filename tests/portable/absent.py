"""A pytest plugin for builds that lack libraries: it skips the tests that need those."""

import os
import re

import pytest

# pmustat's own words for a feature that it lacks.
REFUSALS = re.compile("this build has no libarchive|was built without BPF|a build with libbpf")
NEEDS_MORE = {
    "test_tables_libpfm.py": "libpfm4",
    "test_usable_from_cpp": "a C++ compiler for this C library",
    "test_root_sees_a_running_process_in_each_interval": "BPF",
    "test_a_summary_has_last_names_and_each_process_once": "BPF",
    "test_top_folds_cgroups_below_each_parent": "BPF",
}
if os.environ["PMUSTAT_BUILD"].endswith("musl"):
    NEEDS_MORE["test_an_index_is_used_without_json_c"] = "glibc's LD_DEBUG"


def pytest_collection_modifyitems(items):
    for item in items:
        for name in NEEDS_MORE.keys() & {item.path.name, item.originalname}:
            item.add_marker(pytest.mark.skip(f"needs {NEEDS_MORE[name]}"))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if report.failed and (refusal := REFUSALS.search(str(call.excinfo.value))):
        report.outcome, report.longrepr = "skipped", (str(item.path), 0, refusal[0])
