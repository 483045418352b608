"""Slow downloads and builds, made once and kept outside the tree."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pmustat")
JOBS = f"-j{len(os.sched_getaffinity(0))}"


def run(*command: object, **options: Any) -> str:
    """Run a build step and return its output. A failure carries the end of what it printed."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", **options)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(words)} exited with {done.returncode}:\n"
                           f"{done.stdout[-4000:]}{done.stderr[-4000:]}")
    return str(done.stdout)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes away from PATH, which need not exist."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name: str, key: Sequence[object], build: Callable[[Path], object]) -> Path:
    """The directory that build(directory) fills, made once for each KEY. Treat it as read-only.

    A Path in KEY stands for that file's content, anything else for its repr(). The directory is
    renamed when complete, so a build that was cut short is never mistaken for a finished one,
    and nothing in it may record its own path.
    """
    digest = hashlib.sha256()
    for part in key:
        digest.update(part.read_bytes() if isinstance(part, Path) else repr(part).encode())
        digest.update(b"\0")
    final = CACHE / f"{name}-{digest.hexdigest()[:12]}"
    with locked(final):
        if not final.exists():
            partial = Path(f"{final}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            build(partial)
            partial.rename(final)
    return final
