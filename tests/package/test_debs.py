"""How the Debian packages divide the files, and what they declare."""

import re

from tests.lab.cache import run
from tests.support.product import TOP, pmustat, write_tree
from tests.support.tables import INTEL_CORE, plan, pmu_files

INDEX = re.search(r'PMUSTAT_SYSTEM_INDEX "/(.*)"',
                  (TOP / "include/pmustat/api/tables.h").read_text())[1]


def field(path, name):
    return run("dpkg-deb", "--field", path, name).strip()


def test_the_packages_have_the_products_version(debs, unpacked):
    assert set(debs) == {"pmustat", "libpmustat0", "libpmustat-dev", "pmustat-simulator",
                         "pmustat-tables", "python3-pmustat"}
    version = pmustat("--version", program=unpacked.prefix / "bin/pmustat").stdout.split()[1]
    assert {field(path, "Version") for path in debs.values()} == {version}


def test_the_python_module_loads_the_packaged_library(unpacked):
    folder = unpacked.prefix / "lib/python3/dist-packages"
    assert (folder / "pmustat/py.typed").exists()
    unpacked.run("python3", "-Bc", "import pmustat; pmustat.region('a')", cwd=folder)


def test_libraries_that_load_on_first_use_are_declared(debs):
    """dpkg finds only those that are linked."""
    loaded = {name for path in TOP.glob("lib/*/*.c")
              for name in re.findall(r'pms_lazy_load\("[^"]+",\s*"([^"]+)"', path.read_text())}
    assert loaded
    for path in debs["pmustat"], debs["libpmustat0"]:
        assert loaded <= set(re.split("[, ]+", f"{field(path, 'Depends')} "
                                               f"{field(path, 'Recommends')}"))


def test_the_index_and_the_simulator_have_packages_and_licences_of_their_own(debs, unpacked):
    for name, path in debs.items():
        licence = (unpacked.prefix / "share/doc" / name / "copyright").read_text()
        contents = run("dpkg-deb", "--contents", path)
        holds = (INDEX in contents, "bin/pmustat-simulator" in contents)
        assert holds == (name == "pmustat-tables", name == "pmustat-simulator")
        assert ("GPL-2" in licence, "MIT License" in licence) == (any(holds), not any(holds))
    assert field(debs["pmustat-simulator"], "Built-Using").startswith("valgrind (= ")
    assert field(debs["pmustat-tables"], "Built-Using").startswith("linux-6.12 (= ")


def test_the_delivered_simulator_counts(delivery):
    done = pmustat("--simulate", "--json", "true", program=delivery.prefix / "bin/pmustat")
    assert '"status":"simulated"' in done.stderr


def test_packaged_index_gives_vendor_names(unpacked, tmp_path):
    machine = write_tree(tmp_path, pmu_files("cpu", 4, INTEL_CORE)
                         | {"sys/devices/system/cpu/online": "0"})
    [event] = plan("--sysroot", machine, "--cpuid", "GenuineIntel-6-55-4", "--tables",
                   unpacked.prefix.parent / INDEX, "-e", "longest_lat_cache.miss",
                   program=unpacked.prefix / "bin/pmustat")
    # Intel's architectural event for last-level misses: event 2EH, unit mask 41H.
    assert event["config"] == 0x412e


def test_the_unit_is_installed_off_and_an_upgrade_restarts_it(debs):
    assert "./lib/systemd/system/pmustat.service" in run("dpkg-deb", "--contents", debs["pmustat"])
    script = run("dpkg-deb", "--info", debs["pmustat"], "postinst")
    assert "debian-installed 'pmustat.service'" in script and "_dh_action=restart" in script
