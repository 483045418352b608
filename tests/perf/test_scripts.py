"""perf 6.12's own tests, run through the link on this kernel."""

import subprocess

import pytest

from tests.perf import scripts

NAMES = ["list.sh", "stat.sh", "stat+csv_output.sh", "stat+csv_summary.sh", "stat+json_output.sh",
         "stat+shadow_stat.sh", "stat+std_output.sh", "stat_all_metricgroups.sh",
         "stat_all_metrics.sh", "stat_all_pfm.sh", "stat_all_pmu.sh", "stat_bpf_counters.sh",
         "stat_bpf_counters_cgrp.sh", "stat_metrics_values.sh"]
# perf pins a map for --bpf-counters, which must not outlast the test.
PRIVATELY = ["unshare", "-m", "sh", "-c", 'mount -t bpf bpf /sys/fs/bpf; exec "$0"']


def run(name, env, cwd):
    done = subprocess.run([*PRIVATELY, scripts.folder() / name], env=env, cwd=cwd, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=900)
    return done.returncode, done.stdout


def test_no_script_is_left_out():
    assert {path.name for path in scripts.folder().glob("stat*.sh")} == set(NAMES[1:])


@pytest.mark.parametrize("name", NAMES)
def test_passes_every_case_that_perf_passes(link, tmp_path, name):
    ours = run(name, link.env, tmp_path)
    assert not scripts.ours_to_answer(link.reached())
    if not scripts.passes_whole(*ours):
        perfs = run(name, link.real_env, tmp_path)
        assert scripts.passed_cases(*perfs) <= scripts.passed_cases(*ours), ours[1][-3000:]
