"""ARC from the firmware's side and from Linux's: the two must agree."""

import pytest

from tests.firmware.images import run_on_models
from tests.lab import cross
from tests.lab.cache import JOBS, run
from tests.support.product import TOP, json_lines, pmustat, write_tree


@pytest.fixture(scope="module")
def chip(tmp_path_factory):
    """A system tree made from a modelled core's description, and its driver's index by name."""
    lines = [line.split() for line in
             run_on_models(TOP / "tests/firmware/describe_arc.c").splitlines()]
    files = {f"sys/bus/event_source/devices/arc_pct/{path}": text
             for kind, path, text in lines if kind == "file"}
    root = write_tree(tmp_path_factory.mktemp("arc"), files | {"sys/devices/system/cpu/online": 0})
    indexes = {name: int(index) for kind, name, index in lines if kind == "config"}
    assert {"never": 0, "ijmp": 4, "ijmptak": 5, "bdcstall": 10}.items() <= indexes.items()
    return root, indexes


def test_list_shows_every_discovered_name(chip):
    root, indexes = chip
    listed = json_lines(pmustat("list", "--json", "--sysroot", root).stdout)
    assert {event["name"] for event in listed if event["kind"] == "Kernel PMU event"} == {
        f"arc_pct/{name}/" for name in indexes}


@pytest.mark.parametrize("syntax", ["arc_pct/{}/", "{}"])
def test_the_plan_arrives_at_the_drivers_index(chip, syntax):
    root, indexes = chip
    done = pmustat("stat", "--plan", "--json", "--sysroot", root,
                   "-e", ",".join(map(syntax.format, indexes)))
    assert {line["event"]: (line["type"], int(line["config"], 16))
            for line in json_lines(done.stdout + done.stderr)} == {
        syntax.format(name): (4, index) for name, index in indexes.items()}


def test_the_minimal_library_builds_for_arc():
    directory = cross.configured("arc", "arc-linux-gnu", "arc", "little", None,
                                 "-Dauto_features=disabled", "-Doptimization=0")
    run("ninja", JOBS, "-C", directory)
    for product in (next(directory.glob("**/libpmustat.so")), directory / "pmustat"):
        described = run("readelf", "--file-header", "--dynamic", product)
        assert "ARCv2" in described
        needed = {line.split()[-1] for line in described.splitlines() if "(NEEDED)" in line}
        # The loader is part of libc, and gives a shared library its thread-local storage.
        assert needed - {"[ld-linux-arc.so.2]"} == {"[libc.so.6]"}
