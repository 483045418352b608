import pytest

from tests.markers.programs import HERE, build, steering
from tests.support.product import stat


@pytest.fixture(scope="session")
def marked(tmp_path_factory):
    return build(HERE / "marked.c", tmp_path_factory.mktemp("marked"), "-fopenmp")


@pytest.fixture
def steered(marked, tmp_path_factory):
    """The page faults of a script's regions; see steering()."""
    return lambda script, *options: stat(
        "--regions", "-e", "page-faults", *options,
        *steering(marked, tmp_path_factory.mktemp("fifos"), script))
