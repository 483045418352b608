"""Driving the `service` workload, and counting it for exactly as long as a test wants."""

import contextlib
import subprocess
import tempfile
from pathlib import Path

from tests.support.product import PMUSTAT, json_lines, workload


class Service:
    def __init__(self, process):
        self.process = process
        self.pid = process.pid

    def tell(self, order):
        """Returns the number of waiting threads, when the order has been carried out."""
        self.process.stdin.write(order + "\n")
        self.process.stdin.flush()
        return int(self.process.stdout.readline())

    def end(self):
        self.process.stdin.close()
        self.process.wait()


@contextlib.contextmanager
def service(**options):
    with subprocess.Popen([workload("service")], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True, errors="surrogateescape", **options) as process:
        started = Service(process)
        started.tell("touch 1")
        yield started


@contextlib.contextmanager
def counting(*arguments, **options):
    """Count during the block. Afterwards the list that it yields holds the JSON objects."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "counts")
        with subprocess.Popen([PMUSTAT, "stat", "--json", "-o", output, *map(str, arguments),
                               "sh", "-c", "echo counting; read -r line || true"],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as process:
            assert process.stdout.readline() == b"counting\n"
            yield rows
        assert process.returncode == 0
        rows += json_lines(output.read_text())
