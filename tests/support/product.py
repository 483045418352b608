"""Where the built product is, and how tests run it."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PMUSTAT_BUILD", TOP / "build"))
PMUSTAT = BUILD / "pmustat"


def workload(name):
    """The program built from tests/workloads/NAME.c."""
    return BUILD / "tests" / name


def pmustat(*arguments, status=0, timeout=60, program=PMUSTAT, **options):
    """Run the command, and check its exit status unless that is None."""
    done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True,
                          timeout=timeout, **options)
    assert status is None or done.returncode == status, (done.returncode, done.stderr)
    return done


def json_lines(text: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def stat(*arguments, **options):
    """The objects that `pmustat stat --json` reports."""
    return json_lines(pmustat("stat", "--json", *arguments, **options).stderr)


def write_tree(root, files):
    """Make a made-up system tree from {path: text}, ending each text with a newline."""
    for name, text in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    return Path(root)
