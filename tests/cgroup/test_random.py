"""Seeded random births, deaths and work, against a plain record of what was done."""

import random

import pytest

from tests.cgroup.tools import fault


@pytest.mark.parametrize("rows", [5, 0])
def test_reports_agree_with_a_record(method, top, home, meter, rows):
    chance = random.Random(rows)
    reader = meter(method, "page-faults", top, rows=rows)
    live, done = {top.name: top}, []

    def identity(cgroup):
        return cgroup.directory.stat().st_ino

    for _ in range(250):
        cgroup = chance.choice(list(live.values()))
        action = chance.choices(["make", "remove", "work", "service", "read"], [8, 2, 2, 2, 2])[0]
        if action == "make" and (child := cgroup / chance.choice("abc")).name not in live:
            live[child.name] = child.make()
        elif action == "remove" and cgroup is not top:
            cgroup.remove()
            live = {name: each for name, each in live.items() if each.directory.exists()}
        elif action == "work":
            ancestry = {identity(each) for name, each in live.items()
                        if f"{cgroup}/".startswith(f"{name}/")}
            done.append((ancestry, fault(home, chance.randrange(1, 50), cgroup)))
        elif action == "service":
            reader.service()
        elif action == "read":
            report = reader.rows()
            assert {row.path: row.id for row in report if not row.removed} == {
                name: identity(each) for name, each in live.items()}
            assert report[0].status == "exact"
            assert sum(row.own for row in report) == report[0].count
            for row in report:
                expected = sum(faults for ancestry, faults in done if row.id in ancestry)
                assert row.count == expected if row.status == "exact" else row.count <= expected
                assert row.status == "exact" or rows or method.name != "bpf"
            done = []
