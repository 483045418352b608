"""What a cluster is made of, from Debian and conda-forge. Every stage is kept in the cache."""

import shutil

from tests.lab.cache import CACHE, cached, locked, run
from tests.support.product import TOP
from tests.support.static import static_file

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
    """The Containerfile, unchanged, around the static file."""
    program = static_file()

    def build(folder):
        with locked(STORAGE):
            run(*BUILDAH, "build", "--isolation", "chroot", "--pull-never", "-f", CONTAINERFILE,
                "-t", IMAGE, program.parent)
            _export(IMAGE, folder)

    return cached("kubernetes-product", [CONTAINERFILE, program], build) / "image.tar"
