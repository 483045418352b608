"""Each cgroup's energy. The test kernel has none, so energy.c presents another counter as that."""

import json

import pytest

from tests.lab.cache import run
from tests.resctrl import machine

STEPS = {"cgroups": """
    echo core_energy >/tmp/package_features
    spawn top/a 1; a=$pid
    spawn top/b 1; b=$pid
    LD_PRELOAD=/usr/bin/energy.so pmustat --json -G top -e core_energy -o /tmp/energy sh -c "
        for order in '$a 0 3 10' '$a 1 3 1' '$b 1 3 5'; do
            echo charge \\$order >/sys/kernel/debug/fake_rdt
        done"
    cat /tmp/energy
""", "one_id": """
    for name in $(seq 14); do mkdir $R/mon_groups/$name; done
    echo 'echo charge $$ 0 3 $1 >/sys/kernel/debug/fake_rdt' >work
    LD_PRELOAD=/usr/bin/energy.so pmustat compare -r 3 -e core_energy \\
        --fail-above core_energy=1% 'sh work 10' 'sh work 20'
"""}


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    library = tmp_path_factory.mktemp("energy") / "energy.so"
    run("gcc", "-shared", "-fPIC", machine.HERE / "energy.c", "-o", library)
    return machine.boot(STEPS, library, sockets=2, ids=16)


def test_one_free_id_serves_every_run_of_a_gate(steps):
    assert steps["one_id"].status == 1, steps["one_id"]


def test_a_cgroup_has_its_groups_energy_on_every_package(steps):
    step = steps["cgroups"].ok()
    rows = [json.loads(line) for line in step.stdout.splitlines() if '"core_energy"' in line]
    assert {row["cgroup"]: (row["count"], row["status"]) for row in rows} == {
        cgroup: (units * 64 * 10**6, "exact")
        for cgroup, units in (("/top", 16), ("/top/a", 11), ("/top/b", 5))}
