"""This machine's Python in a guest, for those of perf's tests that drive perf from it."""

import subprocess
import sys
import zipfile
from pathlib import Path

from tests.lab.cache import cached

VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
LIST_MODULES = """
import argparse, csv, json, pathlib, subprocess, encodings.ascii, shutil, locale, sys
print(*filter(None, (getattr(module, "__file__", None) for module in sys.modules.values())))
"""


def _pack(root):
    files = subprocess.run([sys.executable, "-S", "-c", LIST_MODULES], check=True, text=True,
                           capture_output=True).stdout.split()
    library = Path(subprocess.__file__).parent
    with zipfile.PyZipFile(root / "modules.zip", "w") as archive:
        for path in map(Path, sorted(set(files))):
            if path.suffix == ".py":
                archive.writepy(path, str(path.parent.relative_to(library)).strip("."))


def add_python(files):
    """Add `python3 -S`, with the modules that LIST_MODULES needs, compiled."""
    archive = cached("guest-python", [sys.version, LIST_MODULES], _pack) / "modules.zip"
    files.add_program(Path(sys.executable).resolve(), Path("/"))
    files.add_file(f"/usr/lib/python{VERSION.replace('.', '')}.zip", archive)
    return f"env PYTHONHOME=/usr python{VERSION} -S"
