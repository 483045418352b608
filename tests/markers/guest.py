"""Regions of known numbers of instructions, for the guests."""

from tests.lab import cross
from tests.lab.cache import run
from tests.markers.programs import HERE
from tests.support.product import TOP, json_lines

# What an empty region counts, with the code of marked.c between its markers. A software event among
# the hardware ones makes it largest.
MOST_OVERHEAD = 2000


def marked(arch):
    build = cross.build(arch)
    run(*cross.compiler(arch), "-O2", "-D_GNU_SOURCE", "-Wl,-z,now", f"-I{TOP}/include",
        HERE / "marked.c", build / "lib/libpmustat.a", "-o", build / "marked")
    return build / "marked"


def loops(events, how="repeat=10"):
    """The numbers have as many digits, so the regions differ only in the length of their loops."""
    return (f"pmustat --regions --json -e {events} marked {how} "
            "+warm loop=1 -warm +a loop=100000 -a +a loop=100000 -a +b loop=300000 -b "
            "+b loop=300000 -b")


def check_loops(step, event, slack):
    """Twenty calls of each region; SLACK is for each call."""
    rows = {row["region"]: row for row in json_lines(step.ok().stderr) if row["event"] == event}
    for name, iterations in ("a", 100_000), ("b", 300_000):
        assert (rows[name]["calls"], rows[name]["status"]) == (20, "exact"), rows[name]
        assert 0 < rows[name]["count"] / 20 - 2 * iterations < MOST_OVERHEAD + slack, rows[name]
    assert abs((rows["b"]["count"] - rows["a"]["count"]) / 20 - 400_000) <= slack, rows
