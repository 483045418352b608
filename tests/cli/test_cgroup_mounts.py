"""Finding the cgroup mount of a made-up machine."""

import pytest

from tests.support.product import json_lines, pmustat, write_tree

TMPFS = "30 1 0:30 / /sys/fs/cgroup rw - tmpfs tmpfs rw"
MEMORY = "31 30 0:31 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory"
PERF = "32 30 0:32 / /sys/fs/cgroup/perf rw shared:4 master:1 - cgroup cgroup rw,cpu,perf_event"
UNIFIED = "33 30 0:33 / /sys/fs/cgroup/unified rw shared:5 - cgroup2 cgroup2 rw,nsdelegate"
SUBTREE = r"34 1 0:33 /pods /mnt/my\040pods rw - cgroup2 none rw"
OUTSIDE = "35 1 0:33 /../.. /host/cgroup ro - cgroup2 cgroup2 rw"
LOOKALIKE = "36 1 0:36 / /mnt/cgroup2 rw - cgroup none rw,name=perf_event"


def finding(root, *mounts):
    write_tree(root, {"proc/self/mountinfo": "\n".join(mounts),
                      "sys/devices/system/cpu/online": "0"})
    [info] = json_lines(pmustat("info", "--json", "--sysroot", root).stdout)
    return next(check for check in info["checks"] if check["name"] == "cgroups")


@pytest.mark.parametrize("mounts, expected", [
    ((TMPFS, MEMORY, PERF, UNIFIED), "cgroup2 at /sys/fs/cgroup/unified"),
    ((TMPFS, MEMORY, PERF), "cgroup v1 (perf_event) at /sys/fs/cgroup/perf"),
    ((OUTSIDE, SUBTREE, UNIFIED), "cgroup2 at /sys/fs/cgroup/unified"),
    ((PERF, SUBTREE), "cgroup2 at /mnt/my pods"),
    (("", "junk - cgroup2 ", OUTSIDE), "cgroup2 at /host/cgroup"),
])
def test_the_best_mount_is_found(tmp_path, mounts, expected):
    check = finding(tmp_path, *mounts)
    assert (check["ok"], check["detail"]) == (True, expected)


def test_with_no_mount_the_remedy_is_given(tmp_path):
    check = finding(tmp_path, TMPFS, MEMORY, LOOKALIKE)
    assert not check["ok"] and "mount -t cgroup2" in check["remedy"]
