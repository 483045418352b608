"""Machines whose sysfs gives little, or ids that repeat."""

import pytest

from tests.support.product import stat, write_tree

CPU = "sys/devices/system/cpu/cpu"


def test_online_cpus_nodes_and_caches_without_their_usual_files(tmp_path):
    files = {f"{CPU}{cpu}/cache/index0/level": 3 for cpu in range(70)}
    files |= {f"{CPU}{cpu}/cache/index0/shared_cpu_list": "0-34" if cpu < 35 else "35-69"
              for cpu in range(70)}
    files |= {f"{CPU}1/online": 0, f"{CPU}2/online": 1,
              "sys/devices/system/node/node0/cpumap": "00,ffffffff,fffffff0",
              "sys/devices/system/node/node8/cpumap": "3f,00000000,0000000f"}
    root = write_tree(tmp_path, files)

    def sizes(split):
        rows = stat("--sysroot", root, "-a", f"--per-{split}", "-e", "duration_time", "true")
        return {row[split]: row["aggregate-number"] for row in rows}

    assert sizes("node") == {"N0": 60, "N8": 9}
    assert sizes("cache") == {"S0-D0-L3-ID0": 34, "S0-D0-L3-ID35": 35}


@pytest.mark.parametrize("package_ids, core_ids, cores", [
    ([0] * 4, [5, 9, 5, 9], ["S0-D0-C5", "S0-D0-C9"]),
    ([0] * 4, [0, 0, 0, 0], ["S0-D0-C0", "S0-D0-C1"]),  # as across Arm's clusters
    ([-1] * 4, [0, 0, 0, 0], ["S0-D0-C0", "S1-D0-C0"])])  # as on s390
@pytest.mark.parametrize("as_lists", [True, False])
def test_cores_and_packages_come_from_the_siblings(tmp_path, package_ids, core_ids, cores,
                                                   as_lists):
    files = {"sys/devices/system/cpu/online": "0-3"}
    for cpu in range(4):
        suffix, siblings = ("_list", ["0,2", "1,3"]) if as_lists else ("", ["05", "0a"])
        files |= {f"{CPU}{cpu}/topology/{name}": value for name, value in {
            "physical_package_id": package_ids[cpu], "core_id": core_ids[cpu],
            f"thread_siblings{suffix}": siblings[cpu % 2],
            f"core_siblings{suffix}": siblings[cpu % 2]}.items()}
    system = "--sysroot", write_tree(tmp_path, files)
    rows = stat(*system, "-a", "--per-core", "-e", "duration_time", "true")
    assert [(row["core"], row["aggregate-number"]) for row in rows] == [(core, 2) for core in cores]
    rows = stat(*system, "-M", "cores=#num_cores", "true")
    assert [row["value"] for row in rows if "metric" in row] == [2]
