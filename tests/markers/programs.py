"""Building marked programs, and reading what --regions says of them."""

import subprocess

from tests.support.control import fifos
from tests.support.product import BUILD, TOP, stat

HERE = TOP / "tests/markers"
SHARED = [f"-L{BUILD}/lib", "-lpmustat", f"-Wl,-rpath,{BUILD}/lib"]
STUB = [BUILD / "lib/regions/libpmustat-markers.a", f"-Wl,-rpath,{BUILD}/lib"]


def build(source, folder, *arguments, compiler=None, link=SHARED):
    program = folder / source.stem
    subprocess.run([compiler or ("g++" if source.suffix == ".cpp" else "gcc"), "-O2", "-Wall",
                    "-Wextra", "-Wshadow", "-Werror", "-D_GNU_SOURCE", "-pthread", "-Wl,-z,now",
                    f"-I{TOP}/include", source, "-o", program, *link, *arguments], check=True)
    return program


def regions(*arguments, **options):
    """The page faults of each region."""
    rows = stat("--regions", "-e", "page-faults", *arguments, **options)
    return {row["region"]: row for row in rows}


def brief(rows):
    return {path: (row["calls"], row["count"], row["status"]) for path, row in rows.items()}


def by_region(rows):
    return brief({row["region"]: row for row in rows})


def steering(marked, folder, script):
    """Arguments for a script whose steps may send commands to --control; ~ is a space in one."""
    return [fifos(folder), "sh", "-c", 'exec "$@" >"$0/commands" <"$0/acks"', folder, marked,
            "=ping", *(step.replace("~", " ") for step in script.split())]
