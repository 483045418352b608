"""A pytest plugin for builds that lack libraries: it skips the tests that need those."""

import os
import re

import pytest

# pmustat's own words for a feature that it lacks.
REFUSALS = re.compile("this build has no libarchive|was built without BPF|a build with libbpf|"
                      "required by .*libZy")
NEEDS_MORE = {"test_usable_from_cpp": "a C++ compiler for this C library"}
if os.environ["PMUSTAT_BUILD"].endswith("musl"):
    NEEDS_MORE |= {"test_tables_libpfm.py": "libpfm4",
                   "test_an_index_is_used_without_json_c": "glibc's LD_DEBUG"}
    NEEDS_MORE |= dict.fromkeys([
        "test_a_cgroup_has_only_what_ran_inside", "test_a_running_process_and_what_it_starts",
        "test_a_set_user_id_program_that_outlives_the_command_is_partial",
        "test_a_summary_has_last_names_and_each_process_once",
        "test_hooks_and_what_an_earlier_run_left_are_not_in_a_later_one",
        "test_repeats_load_the_program_once", "test_root_counts_a_set_user_id_program_in_full",
        "test_root_sees_a_running_process_in_each_interval",
        "test_top_folds_cgroups_below_each_parent"], "BPF")


def pytest_collection_modifyitems(items):
    for item in items:
        for name in NEEDS_MORE.keys() & {item.path.name, item.originalname}:
            item.add_marker(pytest.mark.skip(f"needs {NEEDS_MORE[name]}"))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if report.failed and (refusal := REFUSALS.search(str(call.excinfo.value))):
        report.outcome, report.longrepr = "skipped", (str(item.path), 0, refusal[0])
