"""Lint some files or folders: python3 -m tests.lint PATH..., after ./dev build."""

import argparse
import sys
from pathlib import Path

from tests.lint.checks import commands, complaints, files_under

parser = argparse.ArgumentParser(prog="python3 -m tests.lint", description=__doc__)
parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
paths = parser.parse_args().paths
for path in paths:
    if not path.exists():
        parser.error(f"{path} does not exist")

checkers = commands(file for path in paths for file in files_under(path.resolve()))
problems = complaints(command for runs in checkers.values() for command in runs)
print(problems or "clean\n", end="")
sys.exit(1 if problems else 0)
