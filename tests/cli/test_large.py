"""Reports on more events than anyone reads one by one."""

from tests.support.machines import ARM_FORMAT, machine, pmu
from tests.support.product import pmustat


def test_a_table_says_when_it_leaves_reasons_out(tmp_path):
    def table(count):
        system = machine(tmp_path, *(pmu(f"unit{n}x", 9000 + n, ARM_FORMAT, cpumask=0)
                                     for n in range(count)))
        events = ",".join(f"unit{n}x/event=1/" for n in range(count))
        return pmustat(*system, "-e", f"{events},duration_time", "true").stderr

    assert "more reasons" not in table(2)
    assert table(40).count("more reasons") == 1
