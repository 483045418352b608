"""Programs that were built against the last release work with this library."""

import os
import subprocess
from xml.etree import ElementTree

import pytest

from tests.lab.cache import run
from tests.support.access import needs_counting
from tests.support.product import BUILD, TOP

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
