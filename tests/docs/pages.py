"""Reading the manual's Markdown, and the command's own help."""

import functools
import re
from typing import NamedTuple

from tests.support.product import TOP, pmustat

PAGES = sorted(str(path.relative_to(TOP)) for path in [*TOP.glob("*.md"), *TOP.glob("docs/*.md")])
FENCE = re.compile(r"^ *```(\w*) *(\S*)\n(.*?)^ *```$", re.M | re.S)
OPTION = re.compile(r"(?<![\w-])(?:--[a-z][a-z-]*|-[a-zA-Z])(?![\w-])")


class Block(NamedTuple):
    language: str
    name: str
    text: str


def blocks(page):
    return [Block(*parts) for parts in FENCE.findall((TOP / page).read_text())]


def prose(page):
    return FENCE.sub("", (TOP / page).read_text())


@functools.cache
def verbs():
    return sorted(set(re.findall(r"^(?:usage:)? +pmustat \[?([a-z]+)", pmustat("--help").stdout,
                                 re.M)))


@functools.cache
def options(verb):
    """Those in `pmustat VERB --help`, leaving out what it quotes of other commands."""
    return set(OPTION.findall(re.sub("`.*?`", "", pmustat(verb, "--help").stdout)))
