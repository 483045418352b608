"""The formats, and the file of -o."""

import csv
import io
import json
import os
import re
import subprocess

import pytest

from tests.support.access import needs_counting, needs_root
from tests.support.machines import machine, pmu
from tests.support.product import PMUSTAT, pmustat, stat
from tests.support.service import service

pytestmark = needs_counting


def perf(*arguments):
    return subprocess.run(["perf", "stat", *map(str, arguments)], capture_output=True, text=True,
                          check=True, env=os.environ | {"LC_ALL": "C"}).stderr


def shape(line):
    """A line's fields with each number reduced to its count of decimals."""
    fields = [field.strip() for field in line.split(",")]
    return [re.sub(r"\d+(\.\d+)?", lambda m: f"<{len(m[1] or '')}>", field)
            for field in fields[:-2]] + [len(fields)]


@needs_root
@pytest.mark.parametrize("mode", [[], ["-r", 2], ["-a", "-A"], ["-a", "--per-core"],
                                  ["-a", "--per-socket", "-I", 1000], ["-a", "--per-node"]])
def test_separated_columns_are_perfs(mode):
    arguments = ["-x,", "-e", "task-clock,page-faults", *mode, "sleep", 0.01]
    ours, perfs = pmustat(*arguments).stderr, perf(*arguments)
    assert sorted(map(str, map(shape, ours.splitlines()))) == sorted(
        map(str, map(shape, perfs.splitlines())))


def test_json_has_perfs_keys_and_ours():
    [row] = stat("-e", "page-faults:u", "true")
    assert row == {"event": "page-faults:u", "counter-value": f"{row['count']}.000000", "unit": "",
                   "event-runtime": row["enabled"], "pcnt-running": 100.0, "count": row["raw"],
                   "raw": row["count"], "enabled": row["event-runtime"], "status": "exact"}
    [clock] = stat("-e", "task-clock", "true")
    assert (clock["unit"], float(clock["counter-value"])) == ("msec", clock["count"] / 1e6)


def test_a_missing_number_is_never_zero():
    arguments = ["-e", "task-clock,software/config=999/", "true"]
    assert pmustat("-x;", *arguments).stderr.splitlines()[1].startswith("<not supported>;;")
    row = list(csv.DictReader(io.StringIO(pmustat("--csv", *arguments).stderr)))[1]
    assert (row["value"], row["count"], row["status"]) == ("", "", "unsupported") and row["reason"]


def test_csv_has_the_same_columns_in_every_mode():
    tables = [list(csv.reader(io.StringIO(pmustat("--csv", *mode, "true").stderr)))
              for mode in ([], ["-r", 2], ["-A"], ["-I", 1000], ["-M", "x=page\\-faults*2"])]
    usual = tables[0][0]
    assert [table[0] for table in tables] == [usual] * 3 + [usual + ["timestamp"], usual]
    assert "status" in usual and all(len(row) == len(table[0]) for table in tables for row in table)


def test_names_stay_text_in_every_format():
    name = '=a,"b"\x1b[1m\udcff'
    shown = '=a,"b"\\x1b[1m\\xff'
    with service() as target:
        target.tell(f"name {name}")
        arguments = ["-e", "page-faults", "--per-thread", "-p", target.pid, "true"]
        tail = f"-{target.pid}"
        assert stat(*arguments)[0]["thread"] == '=a,"b"\x1b[1m\\xff' + tail
        assert next(csv.reader(io.StringIO(pmustat("-x,", *arguments).stderr)))[0] == shown + tail
        [row] = csv.DictReader(io.StringIO(pmustat("--csv", *arguments).stderr))
        assert row["place"] == "'" + shown + tail
        assert shown + tail in pmustat(*arguments).stderr
    assert "\x1b" not in pmustat("true", "\x1b[2J").stderr


def test_numbers_are_the_same_in_a_german_locale(tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"], check=True)
    german = os.environ | {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE"}
    assert subprocess.check_output(["printf", "%.1f", "1"], env=german) == b"1,0"
    options = machine(tmp_path / "root", pmu("half", 1, {"event": "config:0-7"},
                                             {"faults": "event=2", "faults.scale": "0.5"}))
    arguments = [*options, "-e", "half/faults/,task-clock", "true"]
    row = json.loads(pmustat("-j", *arguments, env=german).stderr.splitlines()[0])
    assert float(row["counter-value"]) == row["count"] / 2
    row = next(csv.DictReader(io.StringIO(pmustat("--csv", *arguments, env=german).stderr)))
    assert float(row["value"]) == int(row["count"]) / 2


def test_output_file_and_append(tmp_path):
    output = tmp_path / "counts.csv"
    arguments = ["--csv", "-o", output, "-e", "task-clock"]
    assert pmustat(*arguments, "true").stderr == ""
    pmustat(*arguments, "--append", "true")
    with open(output) as file:
        assert [row["event"] for row in csv.DictReader(file)] == ["task-clock"] * 2
    before = output.read_text()
    pmustat(*arguments, "-e", "no-such-event", "true", status=125)
    pmustat(*arguments, "no-such-program", status=127)
    assert output.read_text() == before
    pmustat(*arguments, "true")
    assert len(output.read_text().splitlines()) == 2


def test_output_that_cannot_be_written_is_an_error(tmp_path):
    assert "No space left" in pmustat("-o", "/dev/full", "true", status=125).stderr
    assert pmustat("-o", tmp_path / "no" / "file", "echo", "ran", status=125).stdout == ""


def test_a_redirected_stream_keeps_what_it_holds(tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with open(log, "a") as file:
        subprocess.run([PMUSTAT, "-x,", "-e", "task-clock", "-o", "/dev/stdout", "echo", "ran"],
                       stdout=file, check=True)
    assert log.read_text().startswith("earlier\nran\n") and "task-clock" in log.read_text()
