"""From a pod's name to the process that is hurting it, on the screen and in a batch."""

import os
import re
import socket
import subprocess

import pytest

from tests.support.hosts import Pod, digest
from tests.support.product import PMUSTAT, pmustat

RED_OR_YELLOW = r"\x1b\[3[13]m(\x1b\[\d+m)*"


@pytest.fixture
def pods(top, tmp_path):
    cart, encode = (Pod(top, tmp_path, *names).announce()
                    for names in (("shop", "cart-7d9f"), ("batch", "encode")))
    for pod, container in ((cart, "api"), (cart, "redis"), (encode, "ffmpeg")):
        if not pod.cgroup.directory.exists():
            pod.cgroup_of("sandbox").make()
        pod.start(container)
    (top / f"docker-{digest('loose')}.scope").make()
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/hostname").write_text("node-7\n")
    return cart, encode


@pytest.fixture
def options(top, tmp_path, pods):
    return ["-G", top, "--host-root", tmp_path]


@pytest.fixture
def hog(pods, spin):
    """ffmpeg and api share a CPU."""
    spin(pods[0].cgroup_of("api"))
    return spin(pods[1].cgroup_of("ffmpeg"))


def rows(screen):
    return re.findall(r"^(\S+) +\d+\.\d ", screen, re.MULTILINE)


def test_the_header_and_the_names(terminal, options):
    terminal.start(*options, size=(200, 24))
    screen = terminal.until("─ api ")
    assert re.match(r"pmustat top  node-7  \d\d:\d\d:\d\d  load (\d+\.\d\d ){3}on "
                    rf"{os.cpu_count()} CPU", screen)
    assert f"docker-{digest('loose')[:12]}.scope " in screen
    assert re.search(r"^CGROUP {1,40}▼CPU%", screen, re.MULTILINE)


def test_from_the_victim_to_the_process_that_hurts_it(terminal, options, hog):
    terminal.start(*options, size=(80, 24))
    terminal.until("─ api ")
    terminal.press("w", "i")
    terminal.until(lambda screen: sorted(rows(screen)) == ["batch/encode/ffmpeg",
                                                           "shop/cart-7d9f/api"])
    terminal.until("4 workloads, 2 idle hidden")
    terminal.press("/", "api", "Enter")
    terminal.until(rf"{RED_OR_YELLOW}Waits \d+% for a CPU; busiest neighbour: batch/encode/ffmpeg",
                   styled=True)
    terminal.press("Escape")
    terminal.until(lambda screen: "filter:" not in screen)
    terminal.press("/", "ffmpeg", "Enter", "Enter")
    terminal.until(rf"^ *{hog.pid} +(?!0\.0)\d+\.\d .* R sh -c while")
    terminal.press("Escape")
    terminal.until("workload")


def test_the_filter_takes_what_kubectl_prints(terminal, options, pods):
    cart = pods[0]
    both = ["shop/cart-7d9f/api", "shop/cart-7d9f/redis"]
    terminal.start(*options, "-w")
    for wanted, found in ((cart.uid, both), (cart.id_of("api")[:13], both[:1]),
                          (f"containerd://{cart.id_of('redis')}", both[1:]),
                          ("pod/cart-7d9f", both), ("SHOP/cart", both)):
        terminal.until("4 workloads")
        terminal.press("/", wanted)
        terminal.until(lambda screen: rows(screen) == found and wanted in screen)
        terminal.press("C-u", "Enter")


def test_histories_share_a_scale(top, terminal, spin):
    spin((top / "a").make())
    crowd = (top / "b").make()
    for _ in range(3):
        spin(crowd)
    terminal.start("-G", top)
    assert re.search(r"─ a .*[▁-▄]$", terminal.until(r"─ a .*[▁-█]{8}$"), re.MULTILINE)


def test_the_processes_of_a_removed_cgroup_give_way_to_the_tree(top, terminal):
    leaf = (top / "leaf").make()
    terminal.start("-G", top)
    terminal.until_listed("leaf")
    terminal.press("Down", "Enter")
    terminal.until("No process is in this cgroup")
    for width, height in ((8, 1), (20, 5), (80, 24)):
        terminal.resize(width, height)
        terminal.press("End", "?", "x")
    leaf.remove()
    terminal.until("(?s)1 cgroup .*has been removed")


def test_a_batch_is_plain_text_with_the_diagnosis(options, hog):
    text = pmustat("top", *options, "-bwi", "-n", 2, "-I", 300, "--sort", "wait%").stdout
    first, last, rest = text.split("\n\n")
    assert first.startswith("pmustat top  node-7  ") and not rest and "\x1b" not in text
    assert sorted(rows(last)) == ["batch/encode/ffmpeg", "shop/cart-7d9f/api"]
    waits = [float(wait) for wait in re.findall(r"^\S+ +\d+\.\d +(\S+)", last, re.MULTILINE)]
    assert waits == sorted(waits, reverse=True)
    assert re.search(r"^shop/cart-7d9f/api: Waits .* batch/encode/ffmpeg", last, re.MULTILINE)


def test_a_batch_ends_with_its_reader(top):
    with subprocess.Popen([PMUSTAT, "top", "-b", "-G", str(top), "-I", "10"], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert socket.gethostname() in process.stdout.readline()
        process.stdout.close()
        assert process.wait(60) == 125


def test_n_ends_the_screen_too(top, terminal):
    terminal.start("-G", top, "-n", 2)
    terminal.assert_restored(0)


def test_an_unknown_column_is_refused_with_the_known_ones(top):
    assert "cpu_wait" in pmustat("top", "-bn1", "-G", top, "--sort", "nope", status=125).stderr
