"""Each parser survives its seeds and a short run of mutations."""

import pytest

from tests.fuzz.runner import TARGETS, fuzz

# A number of runs, not a time, so that a faster machine tries the same inputs. Comparison hints
# are off because they feed addresses, which differ from run to run, into the mutations.
REPEATABLE = ("-seed=1", "-runs=4000", "-use_cmp=0", "-reload=0")


@pytest.mark.parametrize("name", TARGETS)
def test_survives(name, tmp_path):
    done = fuzz(name, tmp_path / "corpus", *REPEATABLE)
    assert done.returncode == 0 and "\nDone " in done.stderr, done.stderr[-6000:]
