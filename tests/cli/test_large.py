"""Reports on more events than anyone reads one by one."""

from tests.support.access import needs_root
from tests.support.machines import ARM_FORMAT, machine, pmu
from tests.support.product import json_lines, pmustat


@needs_root
def test_a_table_says_when_it_leaves_reasons_out(tmp_path):
    def table(count):
        system = machine(tmp_path, *(pmu(f"unit{n}x", 9000 + n, ARM_FORMAT, cpumask=0)
                                     for n in range(count)))
        events = ",".join(f"unit{n}x/event=1/" for n in range(count))
        return pmustat(*system, "-e", f"{events},duration_time", "true").stderr

    assert "more reasons" not in table(2)
    assert table(40).count("more reasons") == 1


def test_a_baseline_is_matched_by_name_in_any_order(tmp_path):
    def compare(numbers, *arguments):
        formulas = ",".join(f"m{n}={n}+0*duration_time" for n in numbers)
        return pmustat("compare", "-r", 2, "-M", formulas, *arguments, "true").stdout

    compare(range(1, 200), "--save", tmp_path / "saved")
    lines = json_lines(compare(range(200, 0, -1), "-j", "--baseline", tmp_path / "saved"))
    saved = {line["event"]: line["base-centre"] for line in lines}
    assert [saved[f"m{n}"] for n in range(1, 201)] == [*range(1, 200), None]
