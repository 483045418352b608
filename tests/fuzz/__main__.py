"""Fuzz for longer than the suite does, with a fresh seed and a corpus that is kept."""

import argparse
import sys

from tests.fuzz.runner import TARGETS, fuzz
from tests.lab.cache import CACHE

parser = argparse.ArgumentParser(prog="python3 -m tests.fuzz", description=__doc__)
parser.add_argument("seconds", type=int, metavar="SECONDS", help="for each target")
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(TARGETS))
arguments = parser.parse_args()
for name in set(arguments.names) - set(TARGETS):
    parser.error(f"there is no target '{name}'; choose from: {', '.join(TARGETS)}")

failed = False
for name in arguments.names or TARGETS:
    done = fuzz(name, CACHE / "corpus" / name, f"-max_total_time={arguments.seconds}")
    lines = [line for line in done.stderr.splitlines() if "\tNEW" not in line
             and "\tREDUCE" not in line]
    print(f"{name}:", "\n".join(lines if done.returncode else lines[-1:]), flush=True)
    failed |= done.returncode != 0
sys.exit(failed)
