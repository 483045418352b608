"""perf's own tests of stat and list, and what counts as passing them."""

import re

from tests.lab import builds


def folder():
    return builds.linux_source() / "tools/perf/tests/shell"


def passes_whole(status, output):
    return status == 0 and not re.search(r"\[(Skip|Fail)", output)


def passed_cases(status, output):
    """The cases that say so, and the script as a whole."""
    return {*re.findall(r"^(.*) \[Success\]$", output, re.MULTILINE), *["all"] * (status == 0)}


def ours_to_answer(calls):
    """Those of CALLS, which reached the real perf, that the link should have answered."""
    return [call for call in calls
            if re.match(r"(--no-pager )?(list|stat(?! record| report))\b", call)]
