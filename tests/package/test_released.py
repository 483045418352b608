"""Programs that were built against the last release, and its manual's commands, still work."""

import os
import re
import shlex
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from tests.docs import pages
from tests.lab.cache import run
from tests.support.access import needs_counting, needs_root
from tests.support.fixtures import top  # noqa: F401
from tests.support.product import BUILD, TOP, pmustat, workload

RELEASE = "7eed10d"

# Callers index arrays of these, or lend room for them without saying how much.
FIXED_SIZE = {"pmustat_value", "pmustat_error", "pmustat_outcome", "pmustat_metric_value"}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The release's source."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=TOP, capture_output=True)
    if archive.returncode:
        pytest.skip("the history does not reach back to the release")
    path = tmp_path_factory.mktemp("released")
    subprocess.run(["tar", "-x"], cwd=path, input=archive.stdout, check=True)
    return path


def symbols(abi):
    """Each function, with its version node in front."""
    return {symbol.get("name") for symbol in ElementTree.parse(abi).iter("elf-symbol")}


def layouts(abi):
    """For each struct, its size and the offsets of its members, in bits."""
    return {struct.get("name"): (int(struct.get("size-in-bits")),
                                 {member[0].get("name"): int(member.get("layout-offset-in-bits"))
                                  for member in struct.iter("data-member")})
            for struct in ElementTree.parse(abi).iter("class-decl") if struct.get("size-in-bits")}


def constants(abi):
    return {(one.get("name"), one.get("value"))
            for one in ElementTree.parse(abi).iter("enumerator")}


def test_the_released_node_has_the_released_functions_alone(released, present):
    assert {name for name in symbols(present) if name.startswith("PMUSTAT_0_")} == \
        symbols(released / "lib/libpmustat.abi")


def test_constants_keep_their_values(released, present):
    assert constants(released / "lib/libpmustat.abi") <= constants(present)


def test_structs_grow_only_past_their_released_size(released, present):
    """A released program may have left anything in the padding."""
    now = layouts(present)
    for name, (size, members) in layouts(released / "lib/libpmustat.abi").items():
        new_size, new_members = now[name]
        assert {key: at for key, at in new_members.items() if at < size} == members, name
        assert new_size == size or name not in FIXED_SIZE, name


@needs_counting
def test_the_released_library_tests_pass(released, tmp_path):
    run("gcc", "-O2", "-D_GNU_SOURCE", "-pthread", f"-I{released}/include",
        released / "tests/cli/library.c", f"-L{BUILD}/lib", "-lpmustat", "-lcmocka",
        "-o", tmp_path / "program")
    run(tmp_path / "program", env=os.environ | {"LD_LIBRARY_PATH": f"{BUILD}/lib"})


@needs_root
@pytest.mark.parametrize("example", ["count_code", "regions", "watch_cpus"])
def test_the_released_examples_run(released, example, tmp_path):
    run("gcc", "-O2", "-pthread", f"-I{released}/include", released / f"examples/{example}.c",
        f"-L{BUILD}/lib", "-lpmustat", "-o", tmp_path / "program")
    output = run(tmp_path / "program", env=os.environ | {"LD_LIBRARY_PATH": f"{BUILD}/lib"})
    assert re.search("page-faults|switches", output)


def manual(released):
    """The blocks of each of its pages."""
    return [[pages.Block(*parts) for parts in pages.FENCE.findall(page.read_text())]
            for page in [released / "README.md", *sorted(released.glob("docs/*.md"))]]


@needs_root
def test_the_released_manuals_scripts_run(released, tmp_path):
    blocks = [block for page in manual(released) for block in page]
    shutil.copy(released / "README.md", tmp_path)
    for block in (block for block in blocks if block.name):
        (tmp_path / block.name).write_text(block.text)
    scripts = [block.text for block in blocks if block.language == "sh"]
    assert len(scripts) == 4
    for script in scripts:
        run("sh", "-exc", script, cwd=tmp_path, stdin=subprocess.DEVNULL,
            env=os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}", "HOME": str(tmp_path)})


def shown_commands(released):
    """The arguments of each `$ pmustat` that the manual shows."""
    text = "".join(block.text for page in manual(released) for block in page).replace("\\\n", "")
    return [shlex.split(line, comments=True)
            for line in re.findall(r"^ *\$ (?:sudo )?pmustat (.*)", text, re.M)]


def test_the_released_manuals_commands_are_understood(released):
    """Most need hardware. Options and their values are checked in turn, up to the --help."""
    commands = shown_commands(released)
    assert len(commands) > 25
    for words in commands:
        end = next((at for at, word in enumerate(words) if word in ("--", "sleep")), len(words))
        assert pmustat(*words[:end], "--help").stdout.startswith("usage: "), words


@needs_root
def test_the_released_manuals_commands_that_need_no_pmu_run(released, top, tmp_path):  # noqa: F811
    (tmp_path / "pages").symlink_to(workload("touch"))
    commands = {" ".join(words[:3]): words for words in shown_commands(released)}
    for start, text in {"info": "paranoid", "compare -e page-faults": "./pages 1100",
                        "-G shop.slice -e": "context-switches"}.items():
        done = pmustat(*(word.replace("shop.slice", str(top)) for word in commands[start]),
                       cwd=tmp_path)
        assert text in done.stdout + done.stderr


@pytest.mark.parametrize("verb", "compare imc info list serve stat tables top".split())
def test_every_released_option_is_still_offered(released, verb):
    page = (released / f"man/pmustat-{verb}.1.scd").read_text()
    described = {option for line in re.findall(r"^\*-.*", page, re.M)
                 for option in pages.OPTION.findall(line)}
    assert described and described - {"-h", "--help"} <= pages.options(verb)
