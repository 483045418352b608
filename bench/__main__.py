"""Run benchmarks, and print each figure beside its rival and target.

With no names it runs all of them, but for the very long ones that set ONLY_BY_NAME.
"""

import argparse
import importlib
import pkgutil
import sys
import time
import traceback
from types import ModuleType

import bench
from bench.harness import HEADING

AREAS = [module.name for module in pkgutil.iter_modules(bench.__path__)
         if module.name not in ("__main__", "harness")]


def load(name: str) -> ModuleType:
    return importlib.import_module(f"bench.{name}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(AREAS))
    names = parser.parse_args().names or [
        name for name in AREAS if not getattr(load(name), "ONLY_BY_NAME", False)]
    for name in set(names) - set(AREAS):
        parser.error(f"there is no benchmark '{name}'; choose from: {', '.join(AREAS)}")

    verdicts, broken = [], 0
    print(HEADING)
    for name in names:
        print(f"\n{name}", flush=True)
        began = time.monotonic()
        try:
            for figure in load(name).run():
                print(figure, flush=True)
                verdicts.append(figure.met())
        except Exception:  # One broken benchmark should not cost the others' figures.
            traceback.print_exc()
            broken += 1
        print(f"  ({time.monotonic() - began:.0f} s)")
    print(f"\n{verdicts.count(True)} targets met, {verdicts.count(False)} missed"
          + (f"; {broken} benchmarks could not finish" if broken else ""))
    return 1 if broken else 0


sys.exit(main())
