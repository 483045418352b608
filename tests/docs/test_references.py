"""Links lead somewhere, and the manual pages keep up with the command."""

import re

import pytest

from tests.docs import pages
from tests.support.product import TOP


def anchors(page):
    headings = re.findall(r"^#+ (.*)", pages.prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each link within the project, as its file and its anchor."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub("`.*?`", "", pages.prose(page))):
        name, _, anchor = target.partition("#")
        if ":" not in name:
            yield ((TOP / page).parent / name).resolve() if name else TOP / page, anchor


@pytest.mark.parametrize("page", pages.PAGES)
def test_links_resolve(page):
    assert [(path, anchor) for path, anchor in links(page)
            if not path.exists() or anchor and anchor not in anchors(path)] == []


def test_readme_leads_to_every_page():
    assert set(TOP.glob("docs/*.md")) - {path for path, _ in links("README.md")} == set()


def manual(name):
    return re.sub(r"[*\\]", "", (TOP / "man" / f"{name}.1.scd").read_text())


@pytest.mark.parametrize("verb", pages.verbs())
def test_manual_page_has_every_option(verb):
    assert f"pmustat-{verb}(1)" in manual("pmustat")
    # The options that all verbs share are described once, in pmustat(1).
    shared = manual("pmustat").split("# OPTIONS")[1].split("\n# ")[0]
    described = set(pages.OPTION.findall(manual(f"pmustat-{verb}") + shared))
    assert pages.options(verb) - described - {"-h", "--help"} == set()
