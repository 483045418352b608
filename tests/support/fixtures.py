"""Fixtures for the suites that watch cgroups; a conftest.py imports the ones it needs."""

import pytest

from tests.support import cgroups


@pytest.fixture
def top():
    """A cgroup of the test's own."""
    if reason := cgroups.unavailable():
        pytest.skip(reason)
    with cgroups.scratch() as made:
        yield made
