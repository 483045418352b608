"""-G with -r, while cgroups differ from run to run."""

import re

import pytest

from tests.cgroup.tools import visit
from tests.support.control import fifos, send
from tests.support.product import pmustat, stat, workload


def test_a_cgroup_that_one_run_had_counts_as_zero_in_the_others(top, tmp_path):
    script = f"""n=$(($(cat n 2>/dev/null || echo 0) + 1)); echo $n >n; mkdir {top.directory}/run$n
        sh -c "echo \\$\\$ >{top.directory}/run$n/cgroup.procs; exec {workload('touch')} 9000"
        rmdir {top.directory}/run$n"""
    parent, *children = stat("-G", top, "-r", 3, "-e", "page-faults", "sh", "-c", script,
                             cwd=tmp_path)
    assert sorted(child["cgroup"] for child in children) == [f"{top}/run{n}" for n in (1, 2, 3)]
    assert all(3000 <= child["count"] < 3100 and child["removed"] for child in children)
    assert 9000 <= parent["count"] < 9300 and parent["self"] <= 2


@pytest.mark.parametrize("ending", ["exit", "timeout", "pause"])
def test_a_run_has_its_own_counts_however_the_last_ended(method, top, home, tmp_path, ending):
    work = " ".join(map(str, visit(home, 2000, top))) + " >/dev/null"
    options, script = {
        "exit": ([], work),
        "timeout": (["--timeout", 1000], f"{work}; exec sleep 60"),
        "pause": ([fifos(tmp_path)], f"{work}; {send(tmp_path, 'disable')}; {work}"),
    }[ending]
    [row] = method.stat("-G", top, "-r", 3, *options, "-e", "page-faults", "sh", "-c", script)
    assert row["status"] == "exact" and 2000 <= row["count"] < 2100


def test_a_cgroup_that_a_run_removed_is_an_error_in_the_next(top):
    child = (top / "child").make()
    assert "no cgroup" in pmustat("-G", child, "-r", 3, "-e", "page-faults", "rmdir",
                                  child.directory, status=125).stderr


def test_a_parents_own_share_of_a_rare_event_is_its_true_mean(top, tmp_path):
    child, links = (top / "child").make(), "syscalls:sys_enter_symlinkat"
    script = f"""test -L a && exit
        echo $$ >{top.directory}/cgroup.procs; ln -s x a
        echo $$ >{child.directory}/cgroup.procs; ln -s x b; ln -s x c"""
    table = pmustat("-G", top, "-r", 5, "-e", links, "-M", f"k=1000*{links}", "sh", "-c", script,
                    cwd=tmp_path).stderr
    assert re.findall(r" (0\.\d0) +(\d+)\.00 ", table) == [
        ("0.60", "600"), ("0.20", "200"), ("0.40", "400")], table
