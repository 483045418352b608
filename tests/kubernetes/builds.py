"""What a cluster is made of, from Debian and conda-forge. Every stage is kept in the cache."""

import re
import shutil

from tests.lab.cache import CACHE, cached, locked, run
from tests.support.product import TOP

CONTAINERFILE = TOP / "packaging/fleet/Containerfile"
IMAGE = "pmustat:0.1.0"
BUSYBOX = "busybox:1"
STORAGE = CACHE / "kubernetes-images"
BUILDAH = ["buildah", "--root", STORAGE / "root", "--runroot", STORAGE / "run",
           "--storage-driver", "overlay"]
BOOTSTRAP = ["mmdebstrap", "--quiet", "--variant=minbase", "--dpkgopt=force-unsafe-io",
             "--dpkgopt=path-exclude=/usr/share/doc/*", "--dpkgopt=path-exclude=/usr/share/man/*"]
NODE_PACKAGES = ("systemd-sysv,udev,dbus,containerd,runc,containernetworking-plugins,iptables,"
                 "iproute2,openssh-server,busybox-static,apparmor,kmod,linux-image-cloud-amd64")


def programs():
    """A folder with etcd, kubectl, the kubelet and the control plane."""
    packages = ["kubernetes-server=1.34", "kubernetes-node=1.34", "kubernetes-client=1.34", "etcd"]
    return cached("kubernetes-programs", packages, lambda folder: run(
        "micromamba", "create", "-y", "-q", "-p", folder / "env", "--override-channels",
        "-c", "conda-forge", *packages)) / "env/bin"


def node_root():
    return cached("kubernetes-node", [NODE_PACKAGES], lambda folder: run(
        *BOOTSTRAP, f"--include={NODE_PACKAGES}", "bookworm", folder / "root")) / "root"


def _debian(packages):
    """A stand-in for debian:12-slim, and a repository of PACKAGES that it finds at /repo."""
    def build(folder):
        (folder / "repo").mkdir()
        run(*BOOTSTRAP, "--customize-hook=APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -qq -y -d "
            f"--no-install-recommends -o Dir::Cache::archives={folder}/repo install {packages}",
            "bookworm", folder / "root")
        (folder / "repo/Packages").write_text(run("dpkg-scanpackages", ".", cwd=folder / "repo"))
        shutil.rmtree(folder / "root/etc/apt/sources.list.d")
        (folder / "root/etc/apt/sources.list").write_text("deb [trusted=yes] file:/repo ./\n")

    return cached("kubernetes-debian", [packages], build)


def _commit(root, name, *settings):
    container = run(*BUILDAH, "from", "scratch").strip()
    run(*BUILDAH, "add", "-q", container, root, "/")
    run(*BUILDAH, "config", "--env", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", *settings, container)
    run(*BUILDAH, "commit", "-q", "--rm", container, name)


def _export(name, folder):
    run(*BUILDAH, "push", "-q", name, f"docker-archive:{folder}/image.tar:{name}")


def busybox_image():
    """For the workloads, and for the pods' sandboxes."""
    def build(folder):
        (folder / "root/bin").mkdir(parents=True)
        busybox = shutil.copy(node_root() / "bin/busybox", folder / "root/bin")
        run(busybox, "--install", folder / "root/bin")
        with locked(STORAGE):
            _commit(folder / "root", BUSYBOX, "--cmd", "/bin/sleep 999999")
            _export(BUSYBOX, folder)

    return cached("kubernetes-busybox", [NODE_PACKAGES], build) / "image.tar"


def product_image():
    """The Containerfile, unchanged, built with no network. The layers of packages are reused."""
    lines = re.findall(r"--no-install-recommends ([^&\n]*)",
                       CONTAINERFILE.read_text().replace("\\\n", " "))
    debian = _debian(" ".join(" ".join(lines).split()))
    sources = run("git", "ls-files", "--cached", "--others", "--exclude-standard", "meson*", "cli",
                  "core", "drivers", "include", "lib", "packaging/meson.build",
                  cwd=TOP).splitlines()

    def build(folder):
        with locked(STORAGE):
            if debian.name not in run(*BUILDAH, "images"):
                _commit(debian / "root", debian.name)
            run(*BUILDAH, "tag", debian.name, "debian:12-slim")
            run("unshare", "--net", *BUILDAH, "build", "--layers", "--isolation", "chroot",
                "--pull-never", "-v", f"{debian}/repo:/repo:ro", "-f", CONTAINERFILE, "-t", IMAGE,
                TOP)
            _export(IMAGE, folder)

    key = [CONTAINERFILE, *(TOP / name for name in sources if (TOP / name).is_file())]
    return cached("kubernetes-product", key, build) / "image.tar"
