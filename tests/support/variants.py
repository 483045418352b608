"""Steps for a guest, with options for which its verifier sees other code of the BPF programs."""

from tests.support.product import json_lines

# A new match is exact only by BPF.
PATTERNS = """cd /sys/fs/cgroup; mkdir job0
    pmustat -o - --json -e page-faults --for-each-cgroup 'job[01]$' --max-cgroups 8 sh -c '
        mkdir -p other/job1/inner
        visit 500 other/job1/inner/cgroup.procs cgroup.procs
        rmdir other/job1/inner other/job1 other job0'"""
THREAD = """cd $(mktemp -d); mkfifo go done; (read -r line <go; exec store 100 >done) &
    pmustat -o - --json -e mem:0x10000000/8:w:u --per-program -t $! sh -c 'echo >go; cat done'"""


def check_variants(patterns, thread):
    assert [(row["cgroup"], row["count"], row["status"])
            for row in json_lines(patterns.ok().stdout)] == [("/job0", 0, "exact"),
                                                             ("/other/job1", 500, "exact")]
    assert [(row["program"], row["count"], row["status"])
            for row in json_lines(thread.ok().stdout)] == [("store", 100, "exact")]
