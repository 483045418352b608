"""Every source file passes the checkers for its language."""

import pytest

from tests.lint.checks import commands, complaints, files_under
from tests.support.product import TOP


@pytest.fixture(scope="module")
def runs():
    return commands(files_under(TOP))


@pytest.mark.parametrize("checker", commands([]))
def test_clean(runs, checker):
    assert runs[checker], "no file was found for it"
    if problems := complaints(runs[checker]):
        pytest.fail(problems, pytrace=False)
