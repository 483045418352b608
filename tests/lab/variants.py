"""Other builds of this tree, each in its own build-NAME directory."""

import functools
import os
import shutil
from pathlib import Path

from tests.lab.cache import locked, run
from tests.support.product import TOP


def configured(name: str, *options: str, **environment: str) -> Path:
    """A build directory that Meson has set up with these options and variables."""
    directory, recipe = TOP / f"build-{name}", repr((options, environment))
    stamp = directory / "recipe"
    with locked(TOP / "build" / directory.name):
        if not stamp.exists() or stamp.read_text() != recipe:
            shutil.rmtree(directory, ignore_errors=True)
            run("meson", "setup", "-Dwerror=true", *options, directory, TOP,
                env=os.environ | environment)
            stamp.write_text(recipe)
    return directory


def built(directory: Path) -> Path:
    """Bring the product and the test programs in a build directory up to date."""
    with locked(TOP / "build" / directory.name):
        run("ninja", "-C", directory, "all", "test-programs")
    return directory


@functools.cache
def sanitized() -> Path:
    """A clang build under ASan and UBSan, with the coverage hooks that libFuzzer needs."""
    return built(configured("sanitize", "-Db_sanitize=address,undefined", "-Db_lundef=false",
                            "-Doptimization=1", "-Dman=disabled", CC="clang", CXX="clang++",
                            CFLAGS="-fsanitize=fuzzer-no-link -fno-sanitize-recover=all"))
