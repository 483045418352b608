"""Machines whose sysfs gives less than today's kernels do."""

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
