"""The occupancy core as trees grow, and watching cgroups on resctrl against the simple way.

The second part runs in the emulated guest, whose clock advances 1 ns for each instruction.
"""

from collections.abc import Iterator

from bench.harness import Figure, compile_c, interleave
from tests.lab.cache import run as run_program
from tests.lab.guest import EXACT_COUNTS
from tests.resctrl import machine
from tests.support.product import BUILD, TOP

CGROUPS, THREADS, SOCKETS = 200, 5000, 2
EVENTS = ["llc_occupancy", "mbm_total_bytes", "mbm_local_bytes"]
# A run of each length: their difference leaves out starting and stopping.
FEW, MANY, INTERVAL_MS = 2, 6, 1000

SCRIPT = f"""
    for cgroup in $(seq {CGROUPS}); do
        mkdir -p $C/top/$cgroup; echo $$ >$C/top/$cgroup/cgroup.procs
        crowd {THREADS // CGROUPS} >>ready &
        started="$started $!"
    done
    echo $$ >$C/cgroup.procs
    await eval '[ $(wc -l <ready) = {CGROUPS} ]'
    ulimit -n 4096

    ours="pmustat -x, -o out -G top -e {",".join(EVENTS)} -I {INTERVAL_MS} --interval-count N"
    simple="resctrl_simple $C/top {CGROUPS} {SOCKETS} {INTERVAL_MS} N {" ".join(EVENTS)}"
    compare() {{
        for way in ours simple; do
            for n in {FEW} {MANY}; do
                eval command=\\$$way
                command=$(echo "$command" | sed "s/ N/ $n/")
                trace -c -U calls -o calls $command >/dev/null; sleep 0.2
                echo $1 $way $n $(tail -n 1 calls) $(taskset 1 measure $command 2>/dev/null)
                sleep 0.2
            done
        done
    }}
    compare quiet
    (echo 0 >$C/top/1/cgroup.procs; while usleep 200000; do :; done) &
    started="$started $!"
    compare busy
"""


def core() -> Iterator[Figure]:
    program = compile_c("occupancy", *TOP.glob("core/*.c"))

    def trial(monitors: int) -> list[float]:
        return [float(word) for word in run_program(program, monitors).split()]

    small, large = ([min(column) for column in zip(*results)]
                    for results in interleave([lambda: trial(1000), lambda: trial(10000)], 7))
    yield Figure("leaf read, 10,000 monitors", large[0], "ns", "at 1,000", small[0], within=1.5)
    yield Figure("whole-tree report, for each of 10,000", large[1], "ns", "at 1,000", small[1],
                 within=1.5)
    yield Figure("hardware reads of each id in a report", large[2], "", at_most=1)


def guest() -> Iterator[Figure]:
    run_program("ninja", "-C", BUILD, "test-programs")
    programs = compile_c("resctrl_simple"), compile_c("measure", "-static")
    step = machine.boot({"bench": SCRIPT}, *programs, sockets=SOCKETS, ids=256,
                        options=["-m", 1024, *EXACT_COUNTS])
    runs = {(load, way, int(n)): (int(calls), int(cpu_us) / 1000)
            for load, way, n, calls, _, _, cpu_us, _
            in map(str.split, step["bench"].ok().stdout.splitlines())}

    def interval(load: str, way: str, column: int) -> float:
        return (runs[load, way, MANY][column] - runs[load, way, FEW][column]) / (MANY - FEW)

    for load, words in ("quiet", "quiet interval"), ("busy", "interval with forks"):
        name = f"{CGROUPS} cgroups, {words}"
        yield Figure(f"{name}: system calls", interval(load, "ours", 0), "", "the simple way",
                     interval(load, "simple", 0), times_less=5)
        yield Figure(f"{name}: guest CPU", interval(load, "ours", 1), "ms", "the simple way",
                     interval(load, "simple", 1))


def run() -> Iterator[Figure]:
    yield from core()
    yield from guest()
