"""The product as it is delivered: built from a clone, which is then deleted."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from tests.lab.cache import run
from tests.support.product import BUILD
from tests.support.source import clone, packages


@dataclass
class Delivery:
    prefix: Path
    # What programs need to be told, because the files are not where they would normally be.
    variables: dict = field(default_factory=dict)

    @property
    def libdir(self):
        [library] = self.prefix.glob("lib*/**/libpmustat.so")
        return library.parent

    @property
    def environment(self):
        return os.environ | self.variables | {
            "PATH": f"{self.prefix}/bin:/usr/bin:/bin", "LD_LIBRARY_PATH": str(self.libdir),
            "PKG_CONFIG_LIBDIR": str(self.libdir / "pkgconfig")}

    def run(self, *command, **options):
        return run(*command, env=self.environment, **options)


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """After `meson install`. The packages are gcc's work, so this is clang's, and unoptimised."""
    scratch = tmp_path_factory.mktemp("installed")
    checkout = clone(scratch / "checkout")
    run("meson", "setup", f"--prefix={scratch}/prefix", "--buildtype=plain", "--werror",
        "build", cwd=checkout, env=os.environ | {"CC": "clang"})
    run("meson", "install", "-C", "build", cwd=checkout)
    shutil.rmtree(checkout)
    return Delivery(scratch / "prefix")


@pytest.fixture(scope="session")
def debs(tmp_path_factory):
    """The files that `./dev package deb` makes, by package name."""
    return {path.name.split("_")[0]: path
            for path in packages("deb", tmp_path_factory.mktemp("debs"))}


@pytest.fixture(scope="session")
def unpacked(debs, tmp_path_factory):
    root = tmp_path_factory.mktemp("unpacked")
    for path in debs.values():
        run("dpkg-deb", "--extract", path, root)
    return Delivery(root / "usr", {"PKG_CONFIG_SYSROOT_DIR": str(root)})


@pytest.fixture(scope="session", params=["installed", "unpacked"])
def delivery(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def present(tmp_path_factory):
    """A description of the built library's ABI."""
    path = tmp_path_factory.mktemp("abi") / "present.abi"
    run(Path(__file__).with_name("describe-abi.sh"), BUILD / "lib/libpmustat.so", path)
    return path
