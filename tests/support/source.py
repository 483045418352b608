"""The source tree as someone else would get it."""

import tempfile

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
