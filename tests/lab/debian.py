"""Debian's packages of any architecture, unpacked without touching the host's apt state."""

import datetime
import os
import re
import subprocess
import tempfile
from pathlib import Path

from tests.lab.cache import cached, run

OWN_RELEASE = "bookworm"
# Kernels that Debian 12 does not have.
KERNEL_RELEASES = {"5.10": "bullseye"}
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
KERNEL_FLAVOURS = {"amd64": "amd64", "arm64": "arm64", "ppc64el": "powerpc64le"}


def _mirrors(release: str) -> list[str]:
    """The host's Debian mirrors as "URI RELEASE main", whichever file layout declares them."""
    targets = run("apt-get", "indextargets", "--no-release-info", "--format",
                  "$(REPO_URI) $(RELEASE) $(COMPONENT)", "Created-By: Packages")
    suffixes = ("", "-updates", "-security") if release == OWN_RELEASE else ("",)
    endings = tuple(f" {OWN_RELEASE}{suffix} main" for suffix in suffixes)
    return sorted({line.replace(f" {OWN_RELEASE}", f" {release}")
                   for line in targets.splitlines() if line.endswith(endings)})


def _apt_options(arch: str, state: Path) -> list[str]:
    settings = {
        "APT::Architecture": arch, "APT::Architectures": arch, "APT::Install-Recommends": 0,
        "Acquire::Languages": "none", "Acquire::Retries": 5, "Debug::NoLocking": 1,
        "APT::Update::Error-Mode": "any", "Dir::State": state, "Dir::State::status": os.devnull,
        "Dir::Cache": state, "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": os.devnull,
    }
    return [f"-o{name}={value}" for name, value in settings.items()]


def _apt(arch: str, kind: str = "deb", release: str = OWN_RELEASE) -> list[str]:
    """Options that point apt at private lists. Mirrors drop old versions, so lists last a day."""
    sources = "".join(f"{kind} [signed-by={KEYRING}] {mirror}\n" for mirror in _mirrors(release))

    def update(state: Path) -> None:
        (state / "lists" / "partial").mkdir(parents=True)
        (state / "sources.list").write_text(sources)
        run("apt-get", *_apt_options(arch, state), "-qq", "update")

    return _apt_options(arch, cached(f"apt-{kind}-{arch}", [sources, datetime.date.today()],
                                     update))


def _unpack(apt: list[str], names: tuple[str, ...], dependencies: bool, root: Path,
            *only: str) -> None:
    with tempfile.TemporaryDirectory() as debs:
        if dependencies:
            run("apt-get", *apt, f"-oDir::Cache::archives={debs}", "-qq", "--download-only",
                "install", *names)
        else:
            run("apt-get", *apt, "-qq", "download", *names, cwd=debs)
        for deb in sorted(Path(debs).glob("*.deb")):
            with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", deb],
                                  stdout=subprocess.PIPE) as archive:
                run("tar", "-x", "-C", root, "--wildcards", *only, stdin=archive.stdout)
    # An absolute link would lead to the host's file of that name.
    for link in map(Path, run("find", root, "-type", "l", "-lname", "/*").splitlines()):
        target = os.path.relpath(f"{root}{link.readlink()}", link.parent)
        link.unlink()
        link.symlink_to(target)


def unpacked(arch: str, *names: str, dependencies: bool = False, only: str = "*") -> Path:
    """A directory with these packages' files, or just those that match the glob ONLY."""
    return cached(f"{names[0]}-{arch}", [names, dependencies, only],
                  lambda root: _unpack(_apt(arch), names, dependencies, root, only))


def kernel(arch: str, series: str = "6.12") -> Path:
    """The image of Debian's newest kernel in SERIES: "5.10", "6.1" or "6.12"."""
    return next(_kernel_files(arch, series).glob("boot/vmlinu*"))


def x86_pmu_modules(series: str) -> list[Path]:
    """That kernel's modules for RAPL, uncore PMUs and C-states."""
    return sorted(_kernel_files("amd64", series).glob("**/arch/x86/events/**/*.ko"))


def _kernel_files(arch: str, series: str) -> Path:
    modules = ["*/arch/x86/events/*"] if arch == "amd64" else []

    def fetch(root: Path) -> None:
        pattern = rf"linux-image-{re.escape(series)}\.[-0-9]+(\+deb12)?-{KERNEL_FLAVOURS[arch]}"
        apt = _apt(arch, release=KERNEL_RELEASES.get(series, OWN_RELEASE))
        names = run("apt-cache", *apt, "pkgnames", f"linux-image-{series}.").split()
        newest = max((name for name in names if re.fullmatch(pattern, name)),
                     key=lambda name: [int(number) for number in re.findall(r"\d+", name)])
        _unpack(apt, (newest,), False, root, "./boot/*", *modules)
        run("find", root, "-name", "*.ko.xz", "-exec", "unxz", "{}", "+")

    return cached(f"linux-{series}-{arch}", modules, fetch)


def source(name: str, directory: Path) -> Path:
    """Unpack a source package, with Debian's patches applied, under DIRECTORY."""
    run("apt-get", *_apt("amd64", "deb-src"), "-qq", "--only-source", "source", name, cwd=directory)
    return next(path for path in directory.glob(f"{name}-*") if path.is_dir())
