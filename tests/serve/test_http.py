"""The web server's manners and bounds."""

import contextlib
import gzip
import http.client
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.exporter import Scrape, serving
from tests.support.product import pmustat
from tests.support.waiting import eventually

REQUEST = b"GET /metrics HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n"
KEPT_ALIVE = b"GET /metrics HTTP/1.1\r\nHost: test\r\n\r\n"
DROPPED = "pmustat_exporter_dropped_connections_total"


@pytest.fixture
def exporter(top):
    """Its timeout never comes, so that whatever a test sees is not the timeout's doing."""
    with serving("-e", "page-faults", "-G", top, "--timeout", 3600) as running:
        yield running


def read_to_end(client):
    answer = b""
    with contextlib.suppress(ConnectionError):
        while more := client.recv(1 << 20):
            answer += more
    return answer


def exchange(exporter, request):
    with exporter.connect() as client:
        with contextlib.suppress(ConnectionError):
            client.sendall(request)
        return read_to_end(client)


def test_paths_and_methods(exporter):
    response, body = exporter.get("/metrics?collect=all")
    assert response.getheader("Content-Type") == "text/plain; version=0.0.4; charset=utf-8"
    assert int(response.getheader("Content-Length")) == len(body)
    assert exporter.get("/healthz")[1] == b"ok\n"
    assert b"/metrics" in exporter.get("/")[1]
    assert exporter.get("/other")[0].status == 404
    assert exporter.get("/metrics", "DELETE")[0].status == 501
    assert exchange(exporter, b"HEAD /metrics HTTP/1.0\r\n\r\n").endswith(b"\r\n\r\n")


def test_a_client_that_closes_its_sending_half_is_answered(exporter):
    with exporter.connect() as client:
        client.sendall(KEPT_ALIVE)
        client.shutdown(socket.SHUT_WR)
        assert DROPPED.encode() in read_to_end(client)


@pytest.mark.parametrize("codings, packed", [
    ("gzip", True), ("br, GZIP ;q=0.5", True), ("identity", False), ("gzip;q=0.0, br", False),
    ("gzipped,", False)])
def test_one_connection_carries_many_fresh_answers(exporter, top, fault, codings, packed):
    headers = {"Accept-Encoding": codings, "X-Pad": "x" * 7000}
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", exporter.port, 60)) as client:
        client.connect()
        client.auto_open = False
        for number in range(1, 8):
            fault(top, 10)
            client.request("GET", "/metrics", headers=headers)
            response = client.getresponse()
            assert response.getheader("Content-Encoding") == ("gzip" if packed else None)
            scrape = Scrape((gzip.decompress if packed else bytes)(response.read()).decode())
            assert scrape.value("pmustat_cgroup_page_faults_total", cgroup=top) == 10 * number


def test_requests_sent_together_are_all_answered(exporter):
    assert exchange(exporter, KEPT_ALIVE * 9 + REQUEST).count(b"HTTP/1.1 200") == 10


def test_a_hangup_does_not_stop_it(exporter):
    exporter.process.send_signal(signal.SIGHUP)
    assert [exporter.scrape().value("pmustat_exporter_scrapes_total") for _ in "ab"] == [0, 1]


@pytest.mark.parametrize("request_", [
    b"nonsense\r\n\r\n",
    b"GET /" + b"a" * 9000 + b" HTTP/1.1\r\n\r\n",
    b"GET /metrics HTTP/1.1\r\n" + b"X-Pad: 0123456789\r\n" * 1000 + b"\r\n",
    b"GET /metrics HTTP/1.1\r\nContent-Length: 1000000\r\n\r\n",
    b"GET /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n" + b"0" * 100000,
], ids=["nonsense", "long path", "many headers", "body", "endless chunk size"])
def test_a_bad_or_large_request_is_turned_away(exporter, request_):
    answer = exchange(exporter, request_)
    assert answer == b"" or answer.startswith(b"HTTP/1.1 4")
    assert exporter.get("/healthz")[0].status == 200


def test_silent_clients_block_nobody_and_hold_a_bounded_number_of_descriptors(exporter):
    idle = exporter.scrape().value("process_open_fds")
    with contextlib.ExitStack() as stack:
        for _ in range(200):
            stack.enter_context(exporter.connect()).sendall(b"GET /metr")
        scrape = exporter.scrape()
        assert scrape.value("process_open_fds") == idle + 63
        assert scrape.value(DROPPED) == 201 - 64
    eventually(lambda: exporter.scrape().value("process_open_fds") == idle)


@pytest.mark.parametrize("before", [b"", KEPT_ALIVE], ids=["first request", "second"])
def test_a_client_that_trickles_is_closed_when_its_time_is_up(top, before):
    def refused():
        with contextlib.suppress(ConnectionError):
            client.send(b"a")
            return False
        return True

    with serving("-e", "page-faults", "-G", top, "--timeout", 1) as exporter:
        with exporter.connect() as client:
            client.sendall(before)
            eventually(refused)


def test_clients_that_do_not_read_block_nobody_and_hold_bounded_memory(top, fault):
    branch = (top / "/".join(["x" * 250] * 12)).make()
    for number in range(1000):
        (branch / str(number)).make()
    arguments = ["-e", "page-faults,cs,cpu-clock", "-G", top, "--timeout", 3600]
    with serving(*arguments) as exporter, contextlib.ExitStack() as stack:
        first = exporter.scrape()
        assert len(first.text) > 9e6, "more than the kernel's buffers take"
        for _ in range(30):
            client = stack.enter_context(exporter.connect())
            client.sendall(REQUEST)
            assert client.recv(12) == b"HTTP/1.1 200"
        fault(top, 10)
        scrape = eventually(lambda: (now := exporter.scrape()).value(
            "pmustat_cgroup_page_faults_total", cgroup=top) == 10 and now)
        grown = scrape.value("process_resident_memory_bytes") - first.value(
            "process_resident_memory_bytes")
        assert grown < 8 * len(first.text)


def test_scrapers_at_once_each_get_a_whole_answer(exporter):
    with ThreadPoolExecutor(16) as pool:
        for answer in pool.map(lambda _: exchange(exporter, REQUEST), range(200)):
            assert Scrape(answer.partition(b"\r\n\r\n")[2].decode()).value(DROPPED) == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_it_stops_cleanly_with_a_client_connected_and_frees_its_port(top, exporter, number):
    with exporter.connect():
        exporter.scrape()
        exporter.process.send_signal(number)
        assert exporter.process.wait(60) == 0
    with serving("-e", "page-faults", "-G", top, "--listen", exporter.port) as again:
        assert (again.host, again.port) == ("127.0.0.1", exporter.port)


def test_a_port_in_use_is_a_clear_error(exporter):
    done = pmustat("serve", "--listen", f"127.0.0.1:{exporter.port}", status=125)
    assert "already in use" in done.stderr and "--listen" in done.stderr


def test_default_and_wildcard_addresses(top):
    """In a network of its own, so that nothing else can hold the port or reach it."""
    isolated = ["unshare", "--net"]
    for listen, shown in ((None, "127.0.0.1:9768"), (":80", "[::]:80")):
        with serving("-e", "page-faults", "-G", top, listen=listen, through=isolated) as exporter:
            assert f"{exporter.host}:{exporter.port}" in (shown, shown.replace("[::]", "0.0.0.0"))


@pytest.mark.parametrize("arguments, complaint", [
    (["--listen", "127.0.0.1"], "ADDRESS:PORT"), (["--listen", "::1:80"], "[::1]:"),
    (["--listen", "127.0.0.1:65536"], "65535"), (["--listen", ""], "port"),
    (["--timeout", "0"], "--timeout"), (["sleep"], "only options"), (["-p", "1"], "-p"),
    (["--listen", "0", "-e", "no-such-event"], "no-such-event"),
    (["--listen", "0", "-G", "no-such-cgroup"], "no-such-cgroup"),
])
def test_bad_options_are_explained(arguments, complaint):
    assert complaint in pmustat("serve", *arguments, status=125).stderr
