"""The library's manual pages keep up with its headers."""

import re

from tests.support.product import TOP

PROTOTYPE = re.compile(r"^(?!typedef|static)[a-z][\w *]*\b(pmustat_\w+)\([^;]*\);", re.M)


def prototypes(paths):
    return {found[1]: " ".join(found[0].split())
            for path in paths for found in PROTOTYPE.finditer(path.read_text())}


def test_every_call_has_a_page_with_its_prototype():
    assert prototypes(TOP.glob("man/*.3.scd")) == prototypes(TOP.glob("include/pmustat/api/*.h"))


def test_a_page_is_named_for_each_call_in_it():
    for page in TOP.glob("man/*.3.scd"):
        names = page.read_text().split("# NAME")[1].split("# SYNOPSIS")[0]
        assert set(prototypes([page])) <= set(re.findall(r"\w+", names)), page
