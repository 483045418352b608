"""What `meson install` leaves, and what the packages hold, each work alone."""

import re

import pytest

from tests.support.access import IS_ROOT, needs_counting
from tests.support.product import TOP, pmustat, stat

EXAMPLES = sorted(path.stem for path in TOP.glob("examples/*.c"))
VERBS = [page.name.split(".")[0].split("-")[1] for page in sorted(TOP.glob("man/pmustat-*.scd"))]
# Some count the whole machine, which says why if the user may not.
A_COUNT = r"page-faults|switches|paranoid"


@needs_counting
def test_counts_a_command(delivery):
    [faults] = stat("-e", "page-faults", "sha256sum", "share/doc/pmustat/docs/install.md",
                    program=delivery.prefix / "bin/pmustat", cwd=delivery.prefix)
    assert faults["status"] == "exact" and faults["count"] > 0


@pytest.mark.parametrize("verb", VERBS)
def test_verb_runs_and_has_its_page(delivery, verb):
    usage = pmustat(verb, "--help", program=delivery.prefix / "bin/pmustat").stdout
    assert re.match(rf"usage: pmustat \[?{verb}", usage)
    assert list(delivery.prefix.glob(f"share/man/man1/pmustat-{verb}.1*"))


def test_manual_is_whole(delivery):
    pages = [path.relative_to(TOP) for path in [*TOP.glob("*.md"), *TOP.glob("docs/*.md")]]
    assert [page for page in pages
            if not (delivery.prefix / "share/doc/pmustat" / page).exists()] == []
    assert list(delivery.prefix.glob("share/man/man1/pmustat.1*"))
    assert list(delivery.prefix.glob("share/man/man3/libpmustat.3*"))
    for name in "pmustat_read", "PMUSTAT_BEGIN":
        assert next(delivery.prefix.glob(f"share/man/man3/{name}.3*")).exists()


def symbols(delivery, *arguments):
    lines = delivery.run("nm", "--defined-only", "--format=just-symbols", *arguments).split()
    return {line.split("@")[0] for line in lines} - {"PMUSTAT_0", "PMUSTAT_1"}


def test_both_libraries_export_the_headers_functions_and_no_more(delivery):
    text = delivery.run("gcc", "-E", f"-I{delivery.prefix}/include", "-",
                        input="#include <pmustat/pmustat.h>\n#include <pmustat/markers.h>")
    not_linked = set(re.findall(r"(?:static inline|typedef) [^(;]*\b(pmustat_\w+)\(", text))
    declared = set(re.findall(r"\b(pmustat_\w+)\(", text)) - not_linked | {"pmustat_markers_on"}
    assert "pmustat_open" in declared
    assert symbols(delivery, "--dynamic", delivery.libdir / "libpmustat.so") == declared
    assert symbols(delivery, "--extern-only", delivery.libdir / "libpmustat.a") == declared


def needed(delivery, program):
    names = re.findall(r"NEEDED +(\S+)", delivery.run("objdump", "-p", program))
    return {name for name in names if not name.startswith(("ld-", "ld64"))}


def test_command_and_library_need_no_more_than_glibc_2_34(delivery):
    """RHEL 9 and Amazon Linux 2023 have that."""
    for path in delivery.prefix / "bin/pmustat", delivery.libdir / "libpmustat.so":
        versions = re.findall(r"GLIBC_2\.(\d+)", delivery.run("objdump", "-T", path))
        assert max(map(int, versions)) <= 34


def test_command_and_library_link_only_libc(delivery):
    assert needed(delivery, delivery.prefix / "bin/pmustat") == {"libc.so.6"}
    assert needed(delivery, delivery.libdir / "libpmustat.so") == {"libc.so.6"}


@needs_counting
@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
@pytest.mark.parametrize("example", EXAMPLES)
def test_example_builds_through_pkg_config(delivery, example, static, tmp_path):
    flags = delivery.run("pkg-config", "--cflags", "--libs", *["--static"] * static, "pmustat")
    flags = ["-Wl,-Bstatic", *flags.split(), "-Wl,-Bdynamic"] if static else flags.split()
    delivery.run("cc", "-Wall", "-Werror", f"{delivery.prefix}/share/doc/pmustat/examples/"
                 f"{example}.c", *flags, "-o", tmp_path / example)
    assert ("libpmustat.so.0" in needed(delivery, tmp_path / example)) != static
    check_example(delivery, tmp_path / example)


@needs_counting
def test_markers_link_without_the_library(delivery, tmp_path):
    flags = delivery.run("pkg-config", "--cflags", "--libs", "pmustat-markers").split()
    delivery.run("cc", f"{delivery.prefix}/share/doc/pmustat/examples/markers.c", *flags, "-o",
                 tmp_path / "markers")
    assert "libpmustat.so.0" not in needed(delivery, tmp_path / "markers")
    check_example(delivery, tmp_path / "markers")


def check_example(delivery, program):
    command = [program]
    if program.name == "markers":
        command = [delivery.prefix / "bin/pmustat", "--regions", "--", program]
    done = pmustat(*command[1:], program=command[0], env=delivery.environment,
                   status=0 if IS_ROOT else None)
    assert re.search(A_COUNT, done.stdout + done.stderr)


def cmake(delivery, source, build):
    delivery.run("cmake", f"-DCMAKE_PREFIX_PATH={delivery.prefix}", "-S", source, "-B", build)
    delivery.run("cmake", "--build", build)


@needs_counting
def test_examples_build_from_cmake(delivery, tmp_path):
    cmake(delivery, delivery.prefix / "share/doc/pmustat/examples", tmp_path)
    for example in EXAMPLES:
        check_example(delivery, tmp_path / example)


def test_cxx_links_the_static_library_from_cmake(delivery, tmp_path):
    version = delivery.run("pkg-config", "--modversion", "pmustat").strip()
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.13)
        project(user CXX)
        find_package(pmustat 99 QUIET)
        if(pmustat_FOUND)
          message(FATAL_ERROR "a later version was asked for")
        endif()
        find_package(pmustat {version} EXACT REQUIRED)
        add_executable(user user.cc)
        target_link_libraries(user pmustat::static)""")
    (tmp_path / "user.cc").write_text("#include <pmustat/pmustat.h>\n#include <cstdio>\n"
                                      "int main() { std::puts(pmustat_version()); }")
    cmake(delivery, tmp_path, tmp_path / "build")
    assert delivery.run(tmp_path / "build/user").strip() == version
    assert "libpmustat.so.0" not in needed(delivery, tmp_path / "build/user")
