"""The index of Linux 6.12's tables, made once."""

import pytest

from tests.lab import builds
from tests.support.product import pmustat


@pytest.fixture(scope="session")
def index(tmp_path_factory):
    path = tmp_path_factory.mktemp("index") / "tables.index"
    done = pmustat("tables", "import", builds.linux_source(), "-o", path, timeout=600)
    path.with_suffix(".summary").write_text(done.stdout)
    return path
