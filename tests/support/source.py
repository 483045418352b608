"""The source tree as someone else would get it."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.lab.cache import run
from tests.support.product import TOP


def clone(destination):
    """Clone, by URL, a repository of what git would commit here, edits included."""
    with tempfile.TemporaryDirectory() as scratch:
        def git(*arguments):
            run("git", "-c", "user.name=test", "-c", "user.email=test@example.org",
                "-c", "commit.gpgSign=false", *arguments, cwd=scratch)

        git("init")
        git(f"--work-tree={TOP}", "add", "--all")
        git("commit", "--no-verify", "--message=Snapshot")
        git("clone", f"file://{scratch}", destination)
    return destination


def packages(kind, folder):
    """Put in FOLDER the files that `./dev package KIND` makes in a clone, which is then deleted."""
    checkout = clone(folder / "checkout")
    made = subprocess.check_output(["./dev", "package", kind], cwd=checkout, text=True)
    kept = [Path(shutil.move(path, folder)) for path in made.splitlines()]
    shutil.rmtree(checkout)
    return kept
