"""Running `pmustat compare` on workloads with known counts."""

import shlex

from tests.support.product import json_lines, pmustat, workload


def pages(count):
    """The text of a command that faults that many fresh pages."""
    return f"{shlex.quote(str(workload('touch')))} {count}"


def compare(*arguments, **options):
    return pmustat("compare", *arguments, **options)


def changes(*arguments, **options):
    """The objects of a comparison, with the ":u" that an ordinary user gets taken off."""
    rows = json_lines(compare("--json", *arguments, **options).stdout)
    return [{**row, "event": row["event"].removesuffix(":u")} for row in rows]
