"""The shell examples in the manual.

A block opened with ```sh runs, in a folder that holds README.md and each block of its page that is
opened with a file name, as in ```json paging.json. It runs as root, and must work without a PMU. A
```console block is for all other commands, which are only checked to use options that exist.
"""

import os
import re
import shutil
import subprocess

import pytest

from tests.docs import pages
from tests.support.access import needs_root
from tests.support.product import BUILD, TOP

RUNNABLE = [page for page in pages.PAGES if any(b.language == "sh" for b in pages.blocks(page))]


@needs_root
@pytest.mark.parametrize("page", RUNNABLE)
def test_sh_blocks_run(page, tmp_path):
    shutil.copy(TOP / "README.md", tmp_path)
    for block in pages.blocks(page):
        if block.name:
            (tmp_path / block.name).write_text(block.text)
    environment = os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}", "HOME": str(tmp_path)}
    for script in (block.text for block in pages.blocks(page) if block.language == "sh"):
        assert not re.search(r"\bsudo\b|\./dev\b", script), "this belongs in a console block"
        done = subprocess.run(["sh", "-exc", script], cwd=tmp_path, env=environment, timeout=120,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


def unknown_options(line):
    """The options that a command line gives to pmustat, and that its verb lacks."""
    call = re.search(r"(?:\bpmustat|\./dev run(?: --)?) (.*)", re.sub("'.*?'|\".*?\"", "''", line))
    if not call:
        return set()
    own = re.split(r"(?:^| )(?:--|[#|;&]+)(?: |$)", call[1])[0]
    verb = own.split(" ")[0] if own.split(" ")[0] in pages.verbs() else "stat"
    return set(pages.OPTION.findall(own)) - pages.options(verb) - {"--help", "--version"}


def test_an_unknown_option_is_noticed():
    assert unknown_options("sudo pmustat list --json --nonsense | sort -u") == {"--nonsense"}
    assert unknown_options("pmustat -Z -e cycles -- ls -l") == {"-Z"}


@pytest.mark.parametrize("page", pages.PAGES)
def test_commands_that_are_only_shown_use_real_options(page):
    lines = [line for block in pages.blocks(page)
             for line in re.findall(r"^ *\$ (.*)", block.text.replace("\\\n", ""), re.M)]
    assert [line for line in lines if unknown_options(line)] == []
