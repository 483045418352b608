"""Kubernetes on a loopback that leads nowhere else, with a Debian 12 guest as its one node."""

import contextlib
import ctypes
import json
import secrets
import subprocess
from pathlib import Path

from tests.kubernetes import builds
from tests.lab.cache import run
from tests.support.product import write_tree
from tests.support.waiting import eventually

CLONE_NEWNET = 0x40000000
HOST_IN_GUEST, GUEST = "10.0.2.2", "10.0.2.15"  # in QEMU's user network
PATIENCE = 600
NODE_FILES = {
    "etc/hostname": "node1",
    "etc/hosts": "127.0.0.1 localhost node1",
    "etc/resolv.conf": "",
    "etc/systemd/network/e.network": f"[Match]\nName=e*\n[Network]\nAddress={GUEST}/24",
    "etc/containerd/config.toml": f"""version = 2
        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "{builds.BUSYBOX}"
        cni.bin_dir = "/usr/lib/cni"
        [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
        runtime_type = "io.containerd.runc.v2"
        options = {{ SystemdCgroup = true }}""",
    "etc/cni/net.d/pods.conflist": json.dumps({"cniVersion": "0.4.0", "name": "pods", "plugins": [
        {"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.88.0.0/24",
                                 "routes": [{"dst": "0.0.0.0/0"}]}}]}),
    "etc/kubelet.json": json.dumps({
        "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
        "cgroupDriver": "systemd", "address": "127.0.0.1", "readOnlyPort": 10255,
        "makeIPTablesUtilChains": False, "runtimeRequestTimeout": "10m",
        "evictionHard": {"memory.available": "10Mi"}, "imageGCHighThresholdPercent": 100,
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock"}),
    "etc/systemd/system/kubelet.service": f"""[Service]
        ExecStart=/root/kubelet --config /etc/kubelet.json --kubeconfig /etc/kubelet.conf \\
            --node-ip {GUEST}
        Restart=always""",
}


class Cluster:
    def __init__(self, folder):
        self.folder, self.programs = folder, builds.programs()
        self.ssh = ["ssh", "-F", "/dev/null", "-i", folder / "ssh", "-p", 2222,
                    "-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null",
                    "-oControlPath=ssh.socket", "root@127.0.0.1"]

    def kubectl(self, *arguments, **options):
        return run(self.programs / "kubectl", "--kubeconfig", self.folder / "admin.conf",
                   "--cache-dir", self.folder / "cache", *arguments, **options)

    def get(self, *arguments):
        return json.loads(self.kubectl("get", "-o", "json", *arguments))

    def on_node(self, script, **options):
        return run(*self.ssh, script, cwd=self.folder, **options)

    def forward(self, port, target):
        """Make the node's TARGET, an address and port, reachable on the loopback."""
        run(*self.ssh, "-O", "forward", "-L", f"127.0.0.1:{port}:{target}", cwd=self.folder)

    def load(self, image):
        with open(image, "rb") as archive:
            self.on_node("ctr -n k8s.io images import -", stdin=archive)


def patiently(step):
    """Repeat a command until it succeeds."""
    errors = []

    def attempt():
        try:
            step()
        except RuntimeError as error:
            errors[:] = [error]
            return False
        return True

    eventually(attempt, lambda: errors, PATIENCE, pause=2)


@contextlib.contextmanager
def own_network():
    """Put this thread, and all that it starts, in a network with only a loopback."""
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as before:
        assert libc.unshare(CLONE_NEWNET) == 0, "a network namespace needs root"
        try:
            run("ip", "link", "set", "lo", "up")
            yield
        finally:
            libc.setns(before.fileno(), CLONE_NEWNET)


def _kubeconfig(folder, host, token):
    server = {"server": f"https://{host}:6443",
              "certificate-authority-data": run("base64", "-w0", folder / "api.crt")}
    return json.dumps({
        "apiVersion": "v1", "kind": "Config", "current-context": "test",
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]})


def _make_keys(folder):
    token = secrets.token_hex()
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "ssh")
    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "api.key", "-out",
        "api.crt", "-subj", "/CN=test", "-addext",
        f"subjectAltName=IP:127.0.0.1,IP:{HOST_IN_GUEST}", cwd=folder)
    write_tree(folder, {"tokens.csv": f"{token},admin,admin,system:masters",
                        "admin.conf": _kubeconfig(folder, "127.0.0.1", token),
                        "kubelet.conf": _kubeconfig(folder, HOST_IN_GUEST, token)})


def _make_disk(cluster):
    folder, root = cluster.folder, cluster.folder / "root"
    run("cp", "-a", builds.node_root(), root)
    run("cp", cluster.programs / "kubelet", root / "root")
    write_tree(root, {**NODE_FILES, "root/.ssh/authorized_keys": (folder / "ssh.pub").read_text(),
                      "etc/kubelet.conf": (folder / "kubelet.conf").read_text()})
    run("rm", "-rf", root / "etc/apt")
    run("systemctl", "--root", root, "enable", "systemd-networkd")
    run("systemctl", "--root", root, "mask", "apt-daily.timer", "apt-daily-upgrade.timer",
        "e2scrub_reap.service")
    run("mke2fs", "-q", "-t", "ext4", "-d", root, folder / "disk", "4G")
    run("rm", "-r", root)


def _start_node(cluster, start):
    boot = builds.node_root() / "boot"
    _make_disk(cluster)
    start("qemu-system-x86_64", "-accel", "tcg,thread=multi", "-cpu", "max", "-smp", 2, "-m", "3G",
          "-display", "none", "-serial", "file:console.log", "-kernel", *boot.glob("vmlinuz-*"),
          "-initrd", *boot.glob("initrd.img-*"), "-append",
          "root=/dev/vda rw console=ttyS0 mitigations=off quiet", "-device", "virtio-rng-pci",
          "-drive", "file=disk,format=raw,if=virtio,cache=unsafe",
          "-nic", "user,model=virtio,ipv6=off,hostfwd=tcp:127.0.0.1:2222-:22")


def _start_control_plane(cluster, start):
    etcd = "http://127.0.0.1:2379"
    client = "--kubeconfig admin.conf --secure-port 0 --leader-elect=false".split()
    start(cluster.programs / "etcd", "--data-dir", "etcd", "--listen-client-urls", etcd,
          "--advertise-client-urls", etcd, "--listen-peer-urls", "http://127.0.0.1:2380")
    start(cluster.programs / "kube-apiserver", *f"""
          --etcd-servers {etcd} --bind-address 127.0.0.1 --advertise-address {HOST_IN_GUEST}
          --endpoint-reconciler-type none --tls-cert-file api.crt --tls-private-key-file api.key
          --token-auth-file tokens.csv --authorization-mode RBAC --allow-privileged
          --service-account-key-file api.key --service-account-signing-key-file api.key
          --service-account-issuer test --service-cluster-ip-range 10.96.0.0/24""".split())
    patiently(lambda: cluster.kubectl("get", "--raw", "/readyz"))
    start(cluster.programs / "kube-scheduler", *client)
    start(cluster.programs / "kube-controller-manager", *client, *"""
          --service-account-private-key-file api.key --root-ca-file api.crt
          --controllers daemonset,serviceaccount,root-ca-cert-publisher,nodelifecycle
          --node-monitor-grace-period 10m""".split())


@contextlib.contextmanager
def running(folder):
    """A cluster whose node has joined, with the image of busybox. Logs are left in FOLDER."""
    def start(program, *arguments):
        with open(folder / f"{Path(program).name}.log", "w") as log:
            process = subprocess.Popen([program, *map(str, arguments)], cwd=folder, stdout=log,
                                       stderr=log, stdin=subprocess.DEVNULL)
        stack.enter_context(process)
        stack.callback(process.kill)

    cluster, busybox = Cluster(folder), builds.busybox_image()
    with own_network(), contextlib.ExitStack() as stack:
        stack.callback((folder / "disk").unlink, missing_ok=True)
        _make_keys(folder)
        _start_node(cluster, start)
        _start_control_plane(cluster, start)
        patiently(lambda: run(*cluster.ssh, "-oConnectTimeout=20", "ctr version", cwd=folder))
        start(*cluster.ssh, "-M", "-N")
        cluster.load(busybox)
        cluster.on_node("systemctl start kubelet")
        patiently(lambda: cluster.kubectl("wait", "--for=condition=Ready", "node/node1"))
        yield cluster
