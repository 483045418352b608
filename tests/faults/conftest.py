"""The injector, built once, and a sweep for each kind of fault."""

import functools
import subprocess

import pytest

from tests.faults import injection
from tests.support.product import TOP


@pytest.fixture(scope="session")
def injector(tmp_path_factory):
    library = tmp_path_factory.mktemp("injector") / "inject.so"
    subprocess.run(["gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", TOP / "tests/faults/inject.c",
                    "-o", library], check=True)
    return library


@pytest.fixture(params=["memory", "drought", "call"])
def sweep(request, injector):
    return functools.partial(injection.sweep, injector, request.param)
