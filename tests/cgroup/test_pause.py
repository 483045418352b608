"""A pause leaves out what happens in it, and loses no row."""

from tests.cgroup.tools import fault


def test_a_pause_is_left_out_and_removed_cgroups_keep_their_rows(method, top, home, meter):
    first, second = (top / "first").make(), (top / "second").make()
    reader = meter(method, "page-faults", top)
    early = [fault(home, 100, first), fault(home, 50, second)]
    first.remove()
    reader.pause(True)
    fault(home, 300, second)
    second.remove()
    reader.pause(False)
    late = fault(home, 20, top)
    rows = reader.read()
    assert {path: (row.status, row.count, row.own, row.removed) for path, row in rows.items()} == {
        top.name: ("exact", sum(early) + late, late, False),
        first.name: ("exact", early[0], early[0], True),
        second.name: ("exact", early[1], early[1], True)}
    assert list(reader.read()) == [top.name]
