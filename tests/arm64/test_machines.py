"""Other Arm machines: with chained counters, with 64-bit ones, with no PMU and with two CPUs."""

import pytest

from tests.arm64.guests import counting_guest
from tests.arm64.reports import STAT, assert_exact_loop, failed_checks, rows
from tests.lab import builds, debian
from tests.lab.guest import EXACT_COUNTS

PMU = "armv8_pmuv3"
BIG = 2_500_000_000
LONG = f"{PMU}/inst_retired,long=1/u"
FOUR_LONG = ",".join(f"{PMU}/inst_retired,long=1,name=i{index}/u" for index in range(4))
CPU1 = "/sys/devices/system/cpu/cpu1/online"


@pytest.fixture(scope="module")
def chained():
    events = f"instructions:u,{LONG},cycles:u,{PMU}/cpu_cycles,long=1/u"
    return counting_guest().boot({
        "small": f"sysctl -qw kernel.randomize_va_space=0; {STAT} -e {events} loop 0000001000",
        "big": f"{STAT} -e {events} loop {BIG}",
        "self": f"sysctl -qw kernel.perf_user_access=1; self-count {LONG} 1000",
    }, qemu=builds.patched_qemu(), options=EXACT_COUNTS)


def test_five_billion_instructions_count_exactly_chained_or_not(chained):
    small, big = rows(chained["small"]), rows(chained["big"])
    assert len(big) == 4
    for row in big:
        assert_exact_loop(row, BIG)
    assert [b["count"] - s["count"] for s, b in zip(small, big)] == [2 * (BIG - 1000)] * 4


def test_chained_pair_in_a_region_is_read_by_the_kernel(chained):
    [row] = rows(chained["self"])
    assert row["status"] == "exact" and row["loop"] - row["read"] == pytest.approx(2000, abs=4)


@pytest.fixture(scope="module")
def wide():
    """PMUv3p5, whose PMMIR says 8 slots, 2 bus slots and bus width code 6."""
    return counting_guest().boot({
        "info": "pmustat info --json",
        "long": f"{STAT} -e {FOUR_LONG} loop 1000000",
        "self": f"sysctl -qw kernel.perf_user_access=1; self-count {LONG},instructions:u 1000",
    }, qemu=builds.patched_qemu(),
        options=[*EXACT_COUNTS, "-cpu", "max,pauth-impdef=on,x-pmmir=0x60208"])


def test_info_shows_the_capabilities(wide):
    [info] = rows(wide["info"])
    [caps] = [pmu["caps"] for pmu in info["pmus"] if pmu["name"] == PMU]
    assert (caps["slots"], caps["bus_slots"], caps["bus_width"]) == (8, 2, 32)


def test_long_events_need_no_pairs_on_wide_counters(wide):
    assert len(rows(wide["long"])) == 4
    for row in rows(wide["long"]):
        assert_exact_loop(row, 1_000_000)


def test_direct_read_of_a_wide_counter(wide):
    assert [row["loop"] - row["read"] for row in rows(wide["self"])] == [
        pytest.approx(2000, abs=4)] * 2


@pytest.fixture(scope="module")
def bare():
    return counting_guest().boot({
        "table": "pmustat loop 1000",
        "both": f"{STAT} -e cycles,page-faults loop 1000",
        "group": "pmustat stat --strict -e '{task-clock,cycles}' loop 1000",
        "info": "pmustat info --json",
    }, options=["-cpu", "cortex-a57,pmu=off"])


def test_without_a_pmu_software_events_count_and_one_line_says_why(bare):
    table = bare["table"].ok().stderr
    assert "page-faults" in table and len([line for line in table.splitlines()
                                           if "PMU" in line]) == 1, table
    cycles, faults = rows(bare["both"])
    assert (cycles["status"], cycles["count"]) == ("unsupported", None)
    assert faults["status"] == "exact" and faults["count"] > 0


def test_without_a_pmu_a_group_names_its_hardware_event(bare):
    assert bare["group"].status == 125 and "cycles" in bare["group"].stderr, bare["group"]


def test_info_notices_that_there_is_no_pmu(bare):
    assert any("PMU" in check["detail"] for check in failed_checks(bare["info"]))


@pytest.fixture(scope="module")
def two_cpus():
    """On Linux 6.1, so that the older kernel is covered too."""
    machine = f"{STAT} -a -e cycles,cpu-clock"
    # The sleep is the length of the gap, not a wait for anything: the write is synchronous.
    unplug = f"echo 0 >{CPU1}; sleep 0.5"
    return counting_guest().boot({
        "steady": f"{machine} -A true",
        "goes": f"{machine} -A sh -c '{unplug}'",
        "absent": f"{machine} -A true",
        "asked for": f"{STAT} -C 1 -e cycles true",
        "goes, total": f"echo 1 >{CPU1}; {machine} sh -c '{unplug}'",
        "returns": f"echo 1 >{CPU1}; {machine} -A sh -c '{unplug}; echo 1 >{CPU1}'",
        "task": f"{STAT} -e cycles,task-clock taskset 2 sh -c '{unplug}; loop 1000000'",
    }, kernel=debian.kernel("arm64", "6.1"), options=["-smp", 2])


def statuses(step):
    return sorted((str(row["cpu"]), row["status"]) for row in rows(step))


def test_each_online_cpu_has_a_row(two_cpus):
    assert statuses(two_cpus["steady"]) == [("0", "exact")] * 2 + [("1", "exact")] * 2
    assert statuses(two_cpus["absent"]) == [("0", "exact")] * 2


def test_offline_cpu_is_refused_by_name(two_cpus):
    step = two_cpus["asked for"]
    assert step.status == 125 and "online" in step.stderr, step


@pytest.mark.parametrize("step", ["goes", "returns"])
def test_cpu_that_goes_offline_keeps_its_counts_as_partial(two_cpus, step):
    assert statuses(two_cpus[step]) == [("0", "exact")] * 2 + [("1", "partial")] * 2
    assert all(row["count"] > 0 for row in rows(two_cpus[step]))


def test_total_with_a_cpu_gone_is_partial(two_cpus):
    assert [row["status"] for row in rows(two_cpus["goes, total"])] == ["partial"] * 2


def test_task_that_is_moved_off_a_dying_cpu_stays_exact(two_cpus):
    assert [row["status"] for row in rows(two_cpus["task"])] == ["exact"] * 2
