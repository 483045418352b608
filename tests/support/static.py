"""The static file, and a machine that has nothing else."""

import functools
import shutil
from pathlib import Path

from tests.lab.cache import locked, run
from tests.support.product import TOP

SIZE_LIMIT = 10_000_000


@functools.cache
def static_file(*arch: str) -> Path:
    with locked(TOP / "build/static"):
        return Path(run(TOP / "dev", "static", *arch).strip())


def bare_machine(root, program):
    """The start of a command line that gives ROOT nothing but PROGRAM and the kernel's files."""
    for name in "dev", "proc", "sys":
        (root / name).mkdir()
    shutil.copy(program, root / "pmustat")
    return ["unshare", "--mount", "sh", "-ec", 'for name in dev proc sys; do '
            'mount --rbind /$name "$0/$name"; done; exec env -i "$@"', root]
