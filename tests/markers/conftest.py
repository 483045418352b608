import pytest

from tests.markers.programs import HERE, build


@pytest.fixture(scope="session")
def marked(tmp_path_factory):
    return build(HERE / "marked.c", tmp_path_factory.mktemp("marked"), "-fopenmp")
