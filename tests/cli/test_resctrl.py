"""resctrl read from plain files under --sysroot."""

import json
import shutil

import pytest

from tests.support.product import pmustat, stat, write_tree

FEATURES = "llc_occupancy\nmbm_total_bytes\nmbm_total_bytes_config"


def tree(root, groups, event="llc_occupancy", features=FEATURES, caches=(0, 1, 2)):
    """GROUPS gives each group's reading in each domain. There is a CPU for each of CACHES."""
    files = {"info/L3_MON/mon_features": features, "info/L3_MON/num_rmids": 32}
    for group, domains in groups.items():
        for cache, reading in domains.items():
            files[f"{group}/mon_data/mon_L3_{cache:02}/{event}"] = reading
    write_tree(root / "sys/fs/resctrl", files)
    cpus = {"online": f"0-{len(caches) - 1}"}
    for cpu, cache in enumerate(caches):
        cpus.update({f"cpu{cpu}/cache/index0/level": 3, f"cpu{cpu}/cache/index0/id": cache,
                     f"cpu{cpu}/topology/physical_package_id": cpu // 2})
    write_tree(root / "sys/devices/system/cpu", cpus)
    return root / "sys/fs/resctrl"


def read(root, *arguments, event="llc_occupancy", command=("true",)):
    return stat("--sysroot", root, "-a", "-e", event, *arguments, "--", *command)


def results(rows):
    return [(row["count"], row["status"]) for row in rows]


def test_the_machine_is_its_control_groups_which_include_their_monitor_groups(tmp_path):
    tree(tmp_path, {".": {0: 1000, 1: 2000}, "mon_groups/a": {0: 400, 1: 0},
                    "gold": {0: 30, 1: 5}, "gold/mon_groups/b": {0: 30, 1: 1}}, caches=(0, 1))
    assert results(read(tmp_path)) == [(3035, "exact")]
    assert results(read(tmp_path, "--per-cache")) == [(1030, "exact"), (2005, "exact")]


def test_sparse_domains_add_up_by_socket(tmp_path):
    tree(tmp_path, {".": {0: 1, 8: 20, 109: 300}}, caches=(0, 8, 109))
    assert results(read(tmp_path, "--per-socket")) == [(21, "exact"), (300, "exact")]


def test_the_nodes_of_a_cache_are_read_in_its_place(tmp_path):
    resctrl = tree(tmp_path, {".": {0: 999, 1: 999}}, caches=(0, 1))
    write_tree(resctrl / "mon_data", {
        f"mon_L3_0{node // 2}/mon_sub_L3_0{node}/llc_occupancy": 10 ** node for node in range(4)})
    assert results(read(tmp_path, "--per-socket")) == [(1111, "exact")]
    shutil.rmtree(tmp_path / "sys/devices")
    assert [row["count"] for row in read(tmp_path, "--per-cache")] == [11, 1100]


def test_domains_without_known_cpus_still_get_a_row(tmp_path):
    tree(tmp_path, {".": {0: 1, 1: 20, 2: 300}})
    shutil.rmtree(tmp_path / "sys/devices")
    assert results(read(tmp_path)) == [(321, "exact")]
    assert [row["count"] for row in read(tmp_path, "--per-cache")] == [1, 20, 300]


@pytest.mark.parametrize("text, word", [
    ("Unavailable", "Unavailable"), ("Error", "Error"), ("Unassigned", "mbm_L3_assignments"),
    ("", "no number"), ("-5", "no number"), ("12 kB", "no number"), (2 ** 64, "no number")])
def test_anything_but_a_number_is_a_reason_and_never_zero(tmp_path, text, word):
    tree(tmp_path, {".": {0: " 1536320\r", 1: text}}, caches=(0, 1))
    rows = read(tmp_path, "--per-cache") + read(tmp_path)
    assert results(rows) == [(1536320, "exact"), (None, "not-counted"), (1536320, "partial")]
    assert word in rows[1]["reason"] and word in rows[2]["reason"]


@pytest.mark.parametrize("before, after, expected", [
    (688128, 688128, (0, "exact")), (688128, 700000, (11872, "exact")),
    (688128, 0, (0, "partial")), ("Unavailable", 688128, (0, "partial")),
    (688128, 688128 + 2 ** 50, (0, "partial")), ("Unassigned", 4096, (4096, "partial")),
    (688128, "Error", (None, "not-counted"))])
def test_bandwidth_is_a_difference_that_starts_again_after_a_fall_or_a_word(
        tmp_path, before, after, expected):
    resctrl = tree(tmp_path, {".": {0: before}}, "mbm_total_bytes", caches=(0,))
    command = ["sh", "-c", f'echo {after} >"$0.new"; mv "$0.new" "$0"',
               resctrl / "mon_data/mon_L3_00/mbm_total_bytes"]
    assert results(read(tmp_path, event="mbm_total_bytes", command=command)) == [expected]


def test_occupancy_is_not_added_up_over_time(tmp_path):
    tree(tmp_path, {".": {0: 4096}}, caches=(0,))
    rows = stat("--sysroot", tmp_path, "-a", "-e", "llc_occupancy", "-I", 10, "--interval-count", 3)
    assert results(rows) == [(4096, "exact")] * 3


@pytest.mark.parametrize("form", [[], ["-x,"], ["--csv"]])
def test_every_format_has_the_bytes(tmp_path, form):
    tree(tmp_path, {".": {0: 917}}, caches=(0,))
    text = pmustat("--sysroot", tmp_path, "-a", "-e", "llc_occupancy", *form, "true").stderr
    assert any("917" in line and "llc_occupancy" in line for line in text.splitlines())


def test_an_event_that_is_not_a_feature_is_unsupported(tmp_path):
    tree(tmp_path, {".": {0: 7}}, features="llc_occupancy\nmbm_local_bytes_config", caches=(0,))
    rows = read(tmp_path, event="llc_occupancy,mbm_local_bytes")
    assert results(rows) == [(7, "exact"), (None, "unsupported")]


def test_part_of_a_domain_is_refused(tmp_path):
    tree(tmp_path, {".": {0: 7}}, caches=(0, 0))
    done = pmustat("--sysroot", tmp_path, "-C", 1, "-e", "llc_occupancy", "true", status=125)
    assert "whole L3 domains" in done.stderr


def test_a_copy_is_never_changed(tmp_path):
    tree(tmp_path, {".": {0: 7}, "mon_groups/pmustat-1-0123456789abcdef-0": {0: 1}}, caches=(0,))
    before = sorted(tmp_path.rglob("*"))
    read(tmp_path)
    done = pmustat("--sysroot", tmp_path, "-e", "llc_occupancy", "true", status=125)
    assert "read it with -a" in done.stderr
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("folder, detail, remedy", [
    ("sys/fs", "no resctrl", "RDT"), ("sys/fs/resctrl", "not mounted", "mount -t resctrl"),
    ("sys/fs/resctrl/info/L3", "no L3 monitoring", "rdt=")])
def test_info_says_what_is_missing(tmp_path, folder, detail, remedy):
    (tmp_path / folder).mkdir(parents=True)
    checks = json.loads(pmustat("info", "--json", "--sysroot", tmp_path).stdout)["checks"]
    (check,) = [check for check in checks if check["name"] == "resctrl"]
    assert not check["ok"] and detail in check["detail"] and remedy in check["remedy"]


def energy_tree(root, groups):
    resctrl = tree(root, {".": {0: 0, 1: 0, 2: 0}})
    write_tree(resctrl, {"info/PERF_PKG_MON/mon_features": "core_energy\nactivity", **{
        f"{group}/mon_data/mon_PERF_PKG_0{package}/core_energy": joules
        for group, packages in groups.items() for package, joules in enumerate(packages)}})
    return resctrl


def test_energy_is_read_once_for_each_package(tmp_path):
    data = energy_tree(tmp_path, {".": ("54446119.644974", "7.0")}) / "mon_data"
    spend = (f"echo 54446121.144975 >{data}/mon_PERF_PKG_00/core_energy; "
             f"echo 7.25 >{data}/mon_PERF_PKG_01/core_energy")
    rows = read(tmp_path, "--per-socket", event="core_energy", command=("sh", "-c", spend))
    assert results(rows) == [(1_500_001, "exact"), (250_000, "exact")]
    assert {row["unit"] for row in rows} == {"Joules"}
    assert "whole packages" in pmustat("--sysroot", tmp_path, "-a", "--per-cache", "-e",
                                       "core_energy", "true", status=125).stderr


def test_a_new_group_does_not_bring_its_ids_earlier_energy(tmp_path):
    resctrl = energy_tree(tmp_path, {".": ("10.0", "0.0"), "../new": ("500.0", "0.0")})
    (resctrl / "mon_groups").mkdir()
    spend = (f"mv {resctrl}/../new {resctrl}/mon_groups; "
             f"echo 512.0 >{resctrl}/mon_data/mon_PERF_PKG_00/core_energy")
    rows = read(tmp_path, event="core_energy", command=("sh", "-c", spend))
    assert results(rows) == [(2_000_000, "partial")]
