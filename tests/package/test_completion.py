"""Pressing Tab in real shells, with the completions where `meson install` put them."""

import pexpect
import pytest

from tests.support.access import needs_counting
from tests.support.product import write_tree
from tests.support.tables import INTEL_CORE, pmu_files, write_tables

# Only events that can be opened are offered.
pytestmark = needs_counting

# Each gets a prompt to wait for, and `show`, which prints its arguments.
SHOW = "printf '<%s>' begin \"$@\" end"
START_UP = {
    ".bashrc": f". /usr/share/bash-completion/bash_completion; show() {{ {SHOW}; }}; PS1='ready '",
    ".zshrc": "fpath=($XDG_DATA_DIRS/zsh/site-functions $fpath); autoload compinit; compinit -uD\n"
              f"bindkey -e; show() {{ {SHOW}; }}; PS1='ready '",
    ".config/fish/config.fish": "function fish_prompt; echo -n 'ready '; end\n"
                                "function show; printf '<%s>' begin $argv end; end\n"
                                "set fish_autosuggestion_enabled 0",
    # Without this folder, fish starts to read every manual page in the background.
    ".local/share/fish/generated_completions/none": "",
}
MACHINE = pmu_files("cpu", 4, INTEL_CORE) | {
    "sys/devices/system/cpu/online": "0",
    "sys/bus/event_source/devices/cpu/events/mem-loads": "event=0xcd",
    "sys/bus/event_source/devices/tracepoint/type": "2",
    "sys/kernel/tracing/events/sched/sched_switch/id": "300",
    "sys/fs/cgroup/web.slice/a b;$(c)/cgroup.procs": "",
}
TABLES = {"mapfile.csv": "GenuineIntel-6-8F,v1,mine,core",
          "mine/all.json": [{"EventName": "L2.MISSES", "EventCode": "0x24"},
                            {"MetricName": "own_metric", "MetricExpr": "l2.misses * 2"}]}
VENDOR = "--sysroot machine --cpuid GenuineIntel-6-8F-4 --tables vendor"


@pytest.fixture(scope="module", params=["bash", "zsh", "fish"])
def press_tab(request, installed, tmp_path_factory):
    """Gives the last word of a line as the shell would pass it, once Tab has been pressed."""
    home = write_tree(tmp_path_factory.mktemp("home"), START_UP | {"some file.txt": ""})
    write_tree(home / "machine", MACHINE)
    write_tables(home / "vendor", TABLES)
    variables = {"HOME": str(home), "TERM": "vt100", "PATH": installed.environment["PATH"],
                 "XDG_DATA_DIRS": f"{installed.prefix}/share", "PMUSTAT_TABLES": "",
                 "LANG": "C.UTF-8"}
    with pexpect.spawn(request.param, env=variables, cwd=home, encoding="utf-8", timeout=60,
                       dimensions=(50, 300)) as shell:
        def press(line):
            shell.expect("ready ")
            shell.send(f"pmustat {line}\t\x01show \r")
            shell.expect("<begin><(.*)><end>")
            return shell.match[1].split("><")[-1]

        yield press


@pytest.mark.parametrize("line, word", [
    ("ser", "serve"),
    ("--no-inh", "--no-inherit"),
    ("stat --per-sock", "--per-socket"),
    ("serve --lis", "--listen"),
    ("-e page-fa", "page-faults"),
    ("stat -e PAGE-FA", "page-faults"),
    ("stat -a -I 100 -e task-clock,minor-f", "task-clock,minor-faults"),
    ("stat --event=major-f", "--event=major-faults"),
    ("stat -e page-faults:u,task-c", "page-faults:u,task-clock"),
    ("stat -e \\{task-clock,page-fa", "{task-clock,page-faults"),
    ("top -e context-sw", "context-switches"),
    ("list alignment-f", "alignment-faults"),
    ("--sysroot machine -e cpu/mem-l", "cpu/mem-loads/"),
    ("--sysroot machine -e dummy,sched:sched_sw", "dummy,sched:sched_switch"),
    (f"{VENDOR} -e l2.mi", "l2.misses"),
    (f"{VENDOR} -M own_m", "own_metric"),
    (f"list {VENDOR} --metrics own_m", "own_metric"),
    ("--sysroot machine -G we", "web.slice/"),
    ("--sysroot machine -G /web.slice/a", "/web.slice/a b;$(c)/"),
    ("imc set pow", "powerbus"),
    ("tables im", "import"),
    ("tables import some", "some file.txt"),
    ("stat -o some", "some file.txt"),
    ("stat --output=some", "--output=some file.txt"),
    ("info --sysroot mach", "machine/"),
    ("sha256s", "sha256sum"),
    ("stat -e page-faults:u -- sha256s", "sha256sum"),
    ("stat -r 3 cat some", "some file.txt"),
])
def test_tab_completes(press_tab, line, word):
    # zsh takes back the slash that it put after a folder.
    assert press_tab(line).rstrip("/") == word.rstrip("/")
