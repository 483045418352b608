"""Made-up pods: real cgroups, and the files that a kubelet would keep below a host's root."""

import hashlib
import uuid
from pathlib import Path

from tests.support.cgroups import Cgroup


def digest(text: str) -> str:
    """A container's id."""
    return hashlib.sha256(text.encode()).hexdigest()


class Pod:
    """Nothing exists until it is made. As on a node, the oldest container is the sandbox."""

    def __init__(self, top: Cgroup, host: Path, namespace: str, name: str,
                 systemd: bool = True) -> None:
        self.logs, self.namespace, self.name = host / "var/log", namespace, name
        self.systemd = systemd
        self.uid = str(uuid.UUID(digest(f"{namespace}/{name}")[:32]))
        self.cgroup = top / (f"kubepods.slice/kubepods-pod{self.uid.replace('-', '_')}.slice"
                             if systemd else f"kubepods/pod{self.uid}")
        self.folder = self.logs / "pods" / f"{namespace}_{name}_{self.uid}"

    def announce(self) -> "Pod":
        self.folder.mkdir(parents=True)
        (self.logs / "containers").mkdir(exist_ok=True)
        return self

    def id_of(self, container: str) -> str:
        return digest(self.uid + container)

    def cgroup_of(self, container: str) -> Cgroup:
        name = self.id_of(container)
        return self.cgroup / (f"cri-containerd-{name}.scope" if self.systemd else name)

    def link(self, container: str) -> Path:
        stem = f"{self.name}_{self.namespace}_{container}-{self.id_of(container)}"
        link = self.logs / "containers" / f"{stem[:251]}.log"
        link.symlink_to(self.folder / container / "0.log")
        return link

    def start(self, container: str) -> Cgroup:
        self.link(container)
        return self.cgroup_of(container).make()
