"""The static file for arm64, and the container image."""

import json
import tarfile

import pytest

from tests.kubernetes import builds
from tests.lab.cache import locked, run
from tests.lab.guest import EXACT_COUNTS, Guest
from tests.support.access import needs_root
from tests.support.product import json_lines
from tests.support.static import SIZE_LIMIT, static_file


@pytest.fixture(scope="module")
def arm64():
    """In a guest with busybox, and no C library."""
    return Guest("arm64").add_program(static_file("arm64")).boot({
        "count": "pmustat stat --json -e instructions:u,inst_retired:u true",
        "tables": "pmustat info",
        "compare": "pmustat compare -r 3 -e instructions:u true 'seq 1000' >out; cat out",
        "cgroups": "grep -q cgroup2 /proc/mounts || mount -t cgroup2 none /sys/fs/cgroup; "
                   "pmustat info; pmustat top -b -n 1 -I 100",
        "serve": """ip link set lo up; pmustat serve >log &
                    until grep -q Serving log; do kill -0 $!; sleep 1; done
                    wget -qO- http://127.0.0.1:9768/metrics; kill $!""",
    }, options=[*EXACT_COUNTS, "-cpu", "neoverse-n1"])


def test_arm64_counts(arm64):
    generic, named = json_lines(arm64["count"].ok().stderr)
    assert generic["status"] == "exact" and generic["count"] == named["count"] > 0
    assert static_file("arm64").stat().st_size < SIZE_LIMIT


@pytest.mark.parametrize("step, text", [
    ("tables", "neoverse-n1"), ("compare", "seq 1000"), ("cgroups", "by BPF"),
    ("cgroups", "CGROUP"), ("serve", "pmustat_machine_instructions_total ")])
def test_arm64_has_every_part(arm64, step, text):
    assert text in arm64[step].ok().stdout


@needs_root
def test_the_image_is_the_static_file():
    with tarfile.open(builds.product_image()) as image:
        [manifest] = json.load(image.extractfile("manifest.json"))
        [layer] = manifest["Layers"]
        assert sum(member.size for member in image) < SIZE_LIMIT
        with tarfile.open(fileobj=image.extractfile(layer)) as files:
            [program] = [member for member in files if member.isfile()]
            assert files.extractfile(program).read() == static_file().read_bytes()


@needs_root
def test_the_image_finds_its_command():
    image = builds.product_image()
    with locked(builds.STORAGE):
        container = run(*builds.BUILDAH, "from", "-q", f"docker-archive:{image}").strip()
        try:
            usage = run(*builds.BUILDAH, "run", "--isolation", "chroot", container,
                        "pmustat", "serve", "--help")
        finally:
            run(*builds.BUILDAH, "rm", container)
    assert usage.startswith("usage: pmustat serve")
