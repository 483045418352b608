"""The RPMs: made in a clone, which is then deleted, and installed below an empty root."""

import re

import pytest

from tests.lab.cache import run
from tests.package.conftest import Delivery
from tests.package.test_debs import (  # noqa: F401
    test_packaged_index_gives_vendor_names, test_the_delivered_simulator_counts)
from tests.package.test_delivery import (  # noqa: F401
    test_both_libraries_export_the_headers_functions_and_no_more, test_counts_a_command,
    test_example_builds_through_pkg_config, test_manual_is_whole, test_verb_runs_and_has_its_page)
from tests.support.access import needs_root
from tests.support.product import pmustat
from tests.support.source import packages

pytestmark = needs_root

# What RHEL 9 and Amazon Linux 2023 have. Their rpm is 4.16.
SYSTEM = re.compile(r"""
    /bin/(ba)?sh | /usr/bin/pkg-config | rtld\(GNU_HASH\) | python\(abi\)\ =\ 3\.9
    | (libc\.so\.6|ld-linux\S+)\((GLIBC_2\.([12]?\d|3[0-4])(\.\d+)?)?\)\(64bit\)
    | rpmlib\(\w+\)\ <=\ (3\.|4\.(\d|1[0-6])\b|5\.[24]).*""", re.X)


@pytest.fixture(scope="module")
def rpms(tmp_path_factory):
    return {path.name.rsplit("-", 2)[0]: path
            for path in packages("rpm", tmp_path_factory.mktemp("rpms"))}


@pytest.fixture(scope="module")
def delivery(rpms, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    run("rpm", "--root", root, "--install", "--nodeps", "--noscripts", *rpms.values())
    return Delivery(root / "usr", {"PKG_CONFIG_SYSROOT_DIR": str(root)})


@pytest.fixture(scope="module")
def unpacked(delivery):
    return delivery


def listed(option, *files):
    return set(run("rpm", "--query", "--package", option, *files).splitlines())


def test_they_need_only_each_other_and_what_rhel_9_has(rpms):
    assert set(rpms) == {"pmustat", "libpmustat", "libpmustat-devel", "python3-pmustat",
                         "pmustat-simulator", "pmustat-tables"}
    own = {line.split()[0] for line in listed("--provides", *rpms.values())}
    assert [line for line in listed("--requires", *rpms.values())
            if line.split()[0] not in own and not SYSTEM.fullmatch(line)] == []


def test_the_command_needs_no_library_and_keeps_its_tables(rpms, delivery):
    assert not any(".so" in line for line in listed("--requires", rpms["pmustat"]))
    assert "licences/README" in run("unzip", "-l", delivery.prefix / "bin/pmustat")
    version = pmustat("--version", program=delivery.prefix / "bin/pmustat").stdout.split()[1]
    assert listed("--queryformat=%{version}\n", *rpms.values()) == {version}


def test_the_python_module_loads_the_packaged_library(delivery):
    delivery.run("python3", "-Bc", "import pmustat; pmustat.region('a')",
                 cwd=delivery.prefix / "lib/python3.9/site-packages")
