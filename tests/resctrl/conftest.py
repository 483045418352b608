"""One boot, with three sockets and ids to spare, for the steps of several modules."""

import pytest

from tests.lab.cache import run
from tests.resctrl import (machine, test_bandwidth, test_brief, test_cgroups, test_harmless,
                           test_targets)
from tests.support.product import BUILD, TOP


@pytest.fixture(scope="session")
def roomy(tmp_path_factory):
    region = tmp_path_factory.mktemp("region") / "region"
    run("gcc", f"-I{TOP}/include", machine.HERE / "region.c", BUILD / "lib/libpmustat.a",
        "-o", region)
    work = region.with_name("work")
    run("gcc", "-D_GNU_SOURCE", machine.HERE / "work.c", "-o", work)
    steps = {**test_targets.STEPS, **test_cgroups.STEPS, **test_harmless.STEPS,
             **test_bandwidth.STEPS, **test_brief.STEPS}
    return machine.boot(steps, region, work, sockets=3, ids=16)
