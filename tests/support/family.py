"""Copies of the workload `family` that any user can run, some of which gain privileges."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.support.access import IS_ROOT
from tests.support.product import PMUSTAT, workload

STRANGER = 65533  # a user and group with no rights


@dataclass
class Programs:
    pmustat: Path
    plain: Path
    unreadable: Path
    set_id: list[Path]  # only root can make these


@contextlib.contextmanager
def programs() -> Iterator[Programs]:
    # /tmp is often mounted nosuid.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        def copy(name: str, mode: int) -> Path:
            path = Path(shutil.copy(workload("family"), Path(folder, name)))
            if mode & 0o6000:
                os.chown(path, STRANGER, STRANGER)
            path.chmod(mode)
            return path

        Path(folder).chmod(0o755)
        shutil.copy(f"{PMUSTAT}-compare", folder)
        yield Programs(Path(shutil.copy(PMUSTAT, folder)), copy("plain", 0o755),
                       copy("unreadable", 0o111),
                       [copy("set-uid", 0o4755), copy("set-gid", 0o2755)] if IS_ROOT else [])
