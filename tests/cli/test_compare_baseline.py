"""compare's --save and --baseline.

The files in baselines/ were saved by earlier releases. Add one for each new version of the format,
and never change one.
"""

import json
import os
import resource
import statistics
import struct
import sys
from pathlib import Path

import pytest

from tests.support.access import needs_counting, needs_root
from tests.support.comparing import changes, compare, pages

pytestmark = needs_counting

SAMPLES = sorted(Path(__file__).with_name("baselines").glob("*.json"))
FAULTS = ("-e", "page-faults")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("baseline") / "saved.json"
    compare(*FAULTS, "-r", 10, "--save", path, pages(1000), pages(2000))
    return path


def edited(saved, tmp_path, edit):
    """A copy of the baseline, after edit(whole, the first command's page faults)."""
    content = json.loads(saved.read_text())
    edit(content, content["commands"][0]["series"][2])
    (tmp_path / "edited.json").write_text(json.dumps(content))
    return tmp_path / "edited.json"


def test_a_command_may_be_in_any_language(tmp_path):
    compare(*FAULTS, "-r", 2, "--save", tmp_path / "saved.json", "true größe")
    assert "größe" in compare("-r", 2, "--baseline", tmp_path / "saved.json", "true größe").stdout


def test_a_gate_does_not_guess_among_several_saved_commands(saved):
    done = compare("--baseline", saved, "--fail-above", "page-faults=1%", pages(500), status=125)
    assert "none of the 2 commands" in done.stderr and done.stdout == ""
    assert "was not saved" in compare("-r", 2, "--baseline", saved, pages(500)).stderr


@needs_root
def test_saving_keeps_the_owner(tmp_path):
    path = tmp_path / "theirs.json"
    path.touch(0o600)
    os.chown(path, 65534, 65533)
    compare(*FAULTS, "-r", 2, "--save", path, "true")
    now = path.stat()
    assert (now.st_uid, now.st_gid, now.st_mode & 0o777) == (65534, 65533, 0o600) and now.st_size


def test_commands_of_one_name_are_paired_in_order(tmp_path):
    arguments = *FAULTS, "-r", 3, "-n", "same", "-n", "same"
    compare(*arguments, "--save", tmp_path / "saved.json", pages(1000), pages(100))
    rows = changes(*arguments, "--baseline", tmp_path / "saved.json", pages(1000), pages(900))
    assert [row["change"] for row in rows] == pytest.approx([0, 800], abs=10)


def test_a_metric_must_have_the_saved_formula_and_modes(tmp_path):
    def gate(formula, status):
        return compare("-r", 3, "-M", f"m={formula}", "--baseline", saved, "--fail-above", "m=5%",
                       pages(1000), status=status).stderr

    saved = tmp_path / "saved.json"
    compare("-r", 3, "-M", "m=faults*10", "--save", saved, pages(1000))
    gate(" faults * 10", 0)
    assert "another formula" in gate("faults", 125)

    content = json.loads(saved.read_text())
    series = content["commands"][0]["series"][-1]
    mine = series.pop("definition")
    del series["digest"]
    saved.write_text(json.dumps(content))
    gate("faults*10", 0)
    series["definition"] = {"faults*10": "faults*10:u", "faults*10:u": "faults*10"}[mine]
    saved.write_text(json.dumps(content))
    assert "privileges" in gate("faults*10", 125)


def test_every_run_is_saved_with_the_machine(saved):
    content = json.loads(saved.read_text())
    assert (content["format"], content["version"]) == ("pmustat-baseline", 1)
    assert os.uname().release in content["machine"]
    assert [each["command"] for each in content["commands"]] == [pages(1000), pages(2000)]
    for command, least in zip(content["commands"], (1000, 2000)):
        assert [len(series["values"]) for series in command["series"]] == [10, 10, 10]
        assert all(least < value < least + 200 for value in command["series"][2]["values"])


def test_a_baseline_gives_the_events_and_trips_a_gate(saved, tmp_path):
    first = edited(saved, tmp_path, lambda whole, _: whole["commands"].pop())
    arguments = ("-r", 10, "--baseline", first, pages(1100))
    row, = changes(*arguments, "--fail-above", "page-faults=5%", status=1)
    assert abs(row["change"] - 100) <= 3 and row["verdict"] == "more"
    assert row["base-command"] == pages(1000)
    assert compare(*arguments).stderr == ""


def test_a_saved_command_is_compared_with_itself(saved):
    rows = changes("-r", 3, "--baseline", saved, pages(2000), pages(1000))
    assert [row["base-command"] for row in rows] == [pages(2000), pages(1000)]
    assert all(abs(row["change"]) < 10 for row in rows)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_kept_samples_are_read_and_their_machine_is_warned_of(sample):
    content = json.loads(sample.read_text())
    arguments = ("-r", 3, "--baseline", sample, pages(1500))
    rows = {row["event"]: row for row in changes(*arguments)}
    metric, = (each for each in content["commands"][0]["series"] if each["name"] == "per_k")
    assert list(rows) == ["page-faults", "task-clock", "cycles", "per_k"]
    assert rows["per_k"]["base-centre"] == pytest.approx(statistics.mean(metric["values"]))
    assert (rows["per_k"]["verdict"], rows["cycles"]["verdict"]) == ("more", None)
    done = compare("--markdown", *arguments)
    assert "different machine" in done.stderr
    assert content["machine"] in done.stderr and content["machine"] in done.stdout


@pytest.mark.parametrize("edit, reason", [
    (lambda whole, faults: faults.update(name="other"), "not among"),
    (lambda whole, faults: faults.update(name="page-faults:k"), "modifiers"),
    (lambda whole, faults: faults.update(unit="pages"), "unit"),
    (lambda whole, faults: faults.update(values=[1], reason="a note"), "fewer than two"),
    (lambda whole, faults: faults.update(status="denied", reason="no way"), "no way"),
])
def test_what_a_baseline_lacks_has_a_reason_and_fails_a_gate(saved, tmp_path, edit, reason):
    arguments = ("-r", 2, "--baseline", edited(saved, tmp_path, edit), pages(1000))
    row, = changes(*arguments)
    assert row["verdict"] is None and reason in row["reason"] and "baseline" in row["reason"]
    assert reason in compare(*arguments, "--fail-above", "page-faults=5%", status=125).stderr


def test_a_partial_count_cannot_pass_a_gate(saved, tmp_path):
    path = edited(saved, tmp_path, lambda whole, faults: faults.update(status="partial"))
    assert "partial" in compare("--baseline", path, "--fail-above", "page-faults=5%", pages(1),
                                status=125).stderr


@pytest.mark.parametrize("edit, message", [
    (lambda whole, faults: whole.update(version=3), "upgrade"),
    (lambda whole, faults: whole.pop("format"), "not a baseline"),
    (lambda whole, faults: whole.update(commands=[]), "at least one"),
    (lambda whole, faults: faults.update(status="fine"), "series[2].status"),
    (lambda whole, faults: faults.update(values=[1, "2"]), "commands[0].series[2].values"),
    (lambda whole, faults: faults.update(values=[1, 10**30]), "edited.json"),
    (lambda whole, faults: faults.update(values=[1, 1e308]), "values"),
    (lambda whole, faults: faults.update(values=[1, float("nan")]), "edited.json"),
])
def test_a_damaged_baseline_is_refused(saved, tmp_path, edit, message):
    path = edited(saved, tmp_path, edit)
    assert message in compare("--baseline", path, "true", status=125).stderr


def test_other_files_are_refused(saved, tmp_path):
    text, path = saved.read_text(), tmp_path / "other"
    for content, message in (("", "empty"), (text[:-9], "cut short"), ("{\n\n]", "other:3:"),
                             (text + text, "not JSON"), ("[]", "not a baseline")):
        path.write_text(content)
        assert message in compare("--baseline", path, "true", status=125).stderr
    for path in "/dev/zero", tmp_path, tmp_path / "missing":
        assert str(path) in compare("--baseline", path, "true", status=125).stderr


def test_an_editors_changes_and_new_keys_make_no_difference(saved, tmp_path):
    content = {"from-a-later-release": [{}] * 9000, **json.loads(saved.read_text())}
    path = tmp_path / "windows.json"
    path.write_text(json.dumps(content, indent="\t") + "\n\n", "utf-8-sig", newline="\r\n")
    clean, other = (changes("-r", 2, "--baseline", each, "true")[0] for each in (saved, path))
    assert clean["base-centre"] == other["base-centre"] > 1000


@pytest.mark.plain_build
def test_a_large_baseline_does_not_swell_peak_memory(saved, tmp_path):
    path = edited(saved, tmp_path, lambda whole, faults: (faults.update(values=[1050] * 1000000),
                                                          whole.update(events=[])))
    rows = {row["event"]: row for row in changes("-r", 3, "--baseline", path, pages(1000))}
    assert rows["peak-memory"]["change"] < 2e6


def test_saving_follows_a_link_and_may_replace_the_baseline_in_use(saved, tmp_path):
    path, link = edited(saved, tmp_path, lambda whole, faults: None), tmp_path / "link"
    link.symlink_to(path)
    path.chmod(0o640)
    row, = changes("-r", 3, "--baseline", link, "--save", link, pages(1100))
    assert row["verdict"] == "more" and link.is_symlink() and path.stat().st_mode & 0o777 == 0o640
    assert json.loads(path.read_text())["commands"][0]["command"] == pages(1100)


def test_a_failure_leaves_the_earlier_file(tmp_path):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    path = tmp_path / "kept"
    path.write_text("earlier")
    compare("--save", path, "false", status=125)
    assert "cannot save" in compare("-r", 2, "--save", path, "true", status=125,
                                    preexec_fn=little_room).stderr
    assert path.read_text() == "earlier" and os.listdir(tmp_path) == ["kept"]


def test_a_bad_place_to_save_is_refused_before_any_run(tmp_path):
    for path in tmp_path, tmp_path / "missing" / "file":
        assert "cannot save" in compare("--save", path, "touch ran", status=125,
                                        cwd=tmp_path).stderr
    assert os.listdir(tmp_path) == []


def nested(path, inner="faults", scale="1calls", threshold="other > 1", other="3"):
    path.write_text(json.dumps([
        {"MetricName": "inner", "MetricExpr": inner}, {"MetricName": "other", "MetricExpr": other},
        {"MetricName": "outer", "MetricExpr": "inner * 2", "ScaleUnit": scale,
         "MetricThreshold": threshold}]))
    return "-r", 3, "--metric-file", path


def fnv_1a(data):
    digest = 0xcbf29ce484222325
    for byte in data:
        digest = (digest ^ byte) * 0x100000001b3 % 2**64
    return f"{digest:016x}"


def test_a_metric_must_have_the_saved_scale_and_inner_metrics(tmp_path):
    def gate(status, **changed):
        return compare(*nested(tmp_path / "new.json", **changed), "--baseline", saved,
                       "--fail-above", "outer=5%", pages(1000), status=status).stderr

    saved = tmp_path / "saved.json"
    compare(*nested(tmp_path / "old.json"), "-M", "outer", "--save", saved, pages(1000))
    gate(0, inner=" faults ", scale="1.0calls", threshold="outer > other", other="4")
    assert "a metric that it uses" in gate(125, inner="faults / 10")
    assert "ScaleUnit" in gate(125, scale="0.1calls")

    content = json.loads(saved.read_text())
    digest = content["commands"][0]["series"][-1].pop("digest")
    assert digest == fnv_1a(b"inner*2\0faults\0" + struct.pack("<d", 1))
    saved.write_text(json.dumps(content))
    gate(0)


@pytest.mark.parametrize("chosen", [(), ("-M", "outer"), ("-M", "outer,typed=faults+1")])
def test_a_baseline_asks_for_its_metric_file(tmp_path, chosen):
    saved, options = tmp_path / "saved.json", nested(tmp_path / "metrics.json", inner="2*faults")
    compare(*options, *chosen, "--save", saved, "true")
    said = compare("--baseline", saved, "true", status=125).stderr
    assert "saved with --metric-file" in said and "give that file again" in said
    compare(*options, "--baseline", saved, "true")
    compare("-r", 2, *FAULTS, "--baseline", saved, "true")


CALLS, EXITS = "syscalls:sys_enter_getppid", "syscalls:sys_enter_exit_group"


def calls(count):
    return f"{sys.executable} -c 'import os; [os.getppid() for _ in range({count})]'"


@needs_root
@pytest.mark.parametrize("formula, step", [
    (f"{CALLS} + {EXITS}", 1), (f"{CALLS} - 900 * {EXITS}", 1), (f"max({CALLS}, {EXITS})", 1),
    (f"{CALLS} + 100000", 1), (f"{CALLS} / {EXITS} / 4", 0.25), (f"{CALLS} * {CALLS}", 2001),
])
def test_a_steady_metric_trips_a_gate_whatever_its_form(tmp_path, formula, step):
    saved = tmp_path / "saved.json"
    compare("-r", 3, "-M", f"m={formula}", "--save", saved, calls(1000))
    content = json.loads(saved.read_text())
    series = content["commands"][0]["series"][-1]
    assert series["step"] == step
    gate = "-r", 3, "--baseline", saved, "--fail-above"
    compare(*gate, "m=0.1%", calls(1200), status=1)
    compare(*gate, "m=0", calls(1001))

    del series["digest"]
    series["step"] = series["values"][0]
    saved.write_text(json.dumps(content))
    compare(*gate, "m=0.1%", calls(1200), status=1)


def test_the_heading_gives_each_commands_runs(tmp_path):
    compare(*FAULTS, "-r", 4, "--save", tmp_path / "saved.json", pages(10))
    saved, new, *_ = compare(*FAULTS, "-r", 3, "--baseline", tmp_path / "saved.json",
                             pages(10)).stdout.splitlines()
    assert "(4 runs, saved " in saved and new.endswith("(3 runs, against 1)")
