"""One boot, with three sockets and ids to spare, for the steps of several modules."""

import pytest

from tests.lab.cache import run
from tests.resctrl import machine, test_bandwidth, test_cgroups, test_harmless, test_targets
from tests.support.product import BUILD, TOP


@pytest.fixture(scope="session")
def roomy(tmp_path_factory):
    region = tmp_path_factory.mktemp("region") / "region"
    run("gcc", f"-I{TOP}/include", machine.HERE / "region.c", BUILD / "lib/libpmustat.a",
        "-o", region)
    steps = {**test_targets.STEPS, **test_cgroups.STEPS, **test_harmless.STEPS,
             **test_bandwidth.STEPS}
    return machine.boot(steps, region, sockets=3, ids=16)
