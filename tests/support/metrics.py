"""Running metrics on counts that a test chooses, through tests/unit/metrics/replay.c."""

from tests.support.product import BUILD, json_lines, pmustat

REPLAY = BUILD / "tests/unit/metrics/replay"


def replay(*arguments, counts=None, **options):
    """COUNTS maps an event's name to its count, or to (raw, enabled, running)."""
    pairs = [word for name, count in (counts or {}).items()
             for word in (name, str(count).strip("()").replace(" ", ""))]
    return pmustat(*arguments, "--", *pairs, program=REPLAY, **options)


def by_name(lines):
    """The metrics among JSON lines, by name, or on a hybrid machine by (name, PMU)."""
    return {(line["metric"], line["pmu"]) if line.get("pmu") else line["metric"]: line
            for line in lines if "metric" in line}


def replayed(*arguments, **options):
    return by_name(json_lines(replay("-j", *arguments, **options).stdout))
