"""The library's ABI is the one on record in lib/libpmustat.abi."""

import subprocess

import pytest

from tests.support.product import TOP

RECORD = TOP / "lib/libpmustat.abi"


def abidiff(old, new):
    return subprocess.run(["abidiff", "--no-default-suppression", old, new], capture_output=True,
                          text=True)


def test_abi_is_as_recorded(present):
    done = abidiff(RECORD, present)
    if done.returncode != 0:
        pytest.fail(f"{done.stdout}{done.stderr}\nIf programs that are already built still work, "
                    "record the change with `./dev abi`. If not, it needs a new soname too.",
                    pytrace=False)


@pytest.mark.parametrize("before, after", [
    ("name='pmustat_value' size-in-bits='", "name='pmustat_value' size-in-bits='1"),
    ("name='PMUSTAT_SCALED' value='1'", "name='PMUSTAT_SCALED' value='9'"),
    ("_pmustat_open'", "_pmustat_gone'"),
], ids=["size", "constant", "function"])
def test_a_change_is_noticed(present, tmp_path, before, after):
    (tmp_path / "changed.abi").write_text(present.read_text().replace(before, after))
    changed = 4
    assert abidiff(tmp_path / "changed.abi", present).returncode & changed
