"""Running `pmustat serve` on a free loopback port, and reading what it serves."""

import contextlib
import http.client
import re
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from typing import IO, Any, NamedTuple

from tests.support.product import PMUSTAT

SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


class Sample(NamedTuple):
    name: str
    labels: dict[str, str]
    value: float


class Scrape:
    def __init__(self, text: str) -> None:
        self.text = text
        self.samples = []
        for line in text.split("\n"):
            if line and not line.startswith("#"):
                match = SAMPLE.fullmatch(line)
                assert match, line
                labels = {key: re.sub(r"\\(.)", r"\1", value)
                          for key, value in LABEL.findall(match[2] or "")}
                self.samples.append(Sample(match[1], labels, float(match[3])))

    def select(self, name: str, **labels: object) -> list[Sample]:
        return [sample for sample in self.samples if sample.name == name
                and all(sample.labels.get(key) == str(value) for key, value in labels.items())]

    def value(self, name: str, **labels: object) -> float:
        """Of the one sample that matches."""
        found = self.select(name, **labels)
        assert len(found) == 1, (name, labels, self.text[:4000])
        return found[0].value


class Exporter:
    def __init__(self, process: "subprocess.Popen[str]", errors: IO[str]) -> None:
        self.process, self._errors = process, errors
        assert process.stdout
        match = re.fullmatch(r"Serving https?://(.*):(\d+)/metrics\n", process.stdout.readline())
        assert match, self.log()
        self.host, self.port = match[1], int(match[2])

    def log(self) -> str:
        with open(f"/proc/self/fd/{self._errors.fileno()}") as errors:
            return errors.read()

    def connect(self) -> socket.socket:
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def get(self, path: str, method: str = "GET") -> tuple[http.client.HTTPResponse, bytes]:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 60)) as client:
            client.request(method, path)
            response = client.getresponse()
            return response, response.read()

    def scrape(self) -> Scrape:
        response, body = self.get("/metrics")
        assert response.status == 200, body
        return Scrape(body.decode())


@contextlib.contextmanager
def serving(*arguments: object, through: Sequence[object] = (), program: object = PMUSTAT,
            listen: str | None = "127.0.0.1:0", **options: Any) -> Iterator[Exporter]:
    """An exporter that must stop cleanly. THROUGH is a command that executes it."""
    command = [*through, program, "serve", *(["--listen", listen] if listen else []), *arguments]
    with tempfile.TemporaryFile("w+") as errors, subprocess.Popen(
            list(map(str, command)), stdout=subprocess.PIPE, stderr=errors, text=True,
            **options) as process:
        try:
            exporter = Exporter(process, errors)
            yield exporter
            process.terminate()
            assert process.wait(60) == 0, exporter.log()
        finally:
            process.kill()
