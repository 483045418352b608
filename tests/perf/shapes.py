"""Random command lines for `perf stat`, and the shape of what it prints."""

import re

SOFTWARE = ["task-clock", "cpu-clock", "cs", "page-faults", "faults:u", "minor-faults:k",
            "migrations", "sched:sched_switch", "software/config=2,name=named/", "duration_time",
            "msr/tsc/", "{cs,minor-faults}", "{faults,major-faults}:u", "{task-clock,faults}",
            "sched:sched_sw*", "mem:0x1000:w", "cs/period=9/"]
FLAGS = ["-i", "-S", "--no-scale", "--scale", "--metric-no-group", "--metric-no-merge",
         "--metric-no-threshold", "--percore-show-thread", "--no-csv-summary", "--pre=true",
         "--post=true"]
SPLITS = ["-A", "--no-merge", "--per-core", "--per-socket", "--per-die", "--per-node",
          "--per-cache", "--per-cluster"]
COMMANDS = [["sleep", "0.02"], ["sh", "-c", "sleep 0.02; exit 3"],
            ["sh", "-c", "sleep 0.02; kill $$"]]
NUMBER = re.compile(r"(?<![\w.=-]) *\d+(?:\.(\d+))?(?![\w.])")
ADVICE = re.compile(r"WARNING: |The events in group|Some events weren.t counted|\t(echo|perf stat)|"
                    r"pmustat: |Events with CPUs not|  anon group|PID/TID switch")
# Each makes perf fail.
MISTAKES = ["-e nonesuch", "-e cs:z", "-M nonesuch", "--nonesuch", "-h", "-C x", "-C 1-0", "-C 0,0",
            "-p 4000000", "-p x", "-t 4000000", "-r -1", "-r x", "-I x", "--log-fd -1", "-x, -B",
            "--log-fd 99", "-o /nonesuch/file", "--control x", "--control fifo:/nonesuch", "-T",
            "--interval-clear", "--interval-count 2", "--timeout 1", "--table", "--per-program",
            "-a --for-each-cgroup nonesuch", "-e cs -a -G nonesuch", "--per-cache=L9", "-A",
            "--cputype nonesuch", "--filter x", "--metric-only -r 2", "--td-level x"]
# And these, for all that they look like mistakes, do not.
ODDITIES = ["-C 1999", "-C 0,1999", "-C 0,", "--td-level 2", "-I 0", "--timeout 0", "-D -2",
            "--interval-count 0", "--post false", "--control fd:99", "-a --per-socket -A", "--aggr",
            "-a --per-socket --per-core", "--no-verbose", "-d --no-detailed", "-n -d",
            "--topdown --no-topdown", "-B --no-big-num"]
NOT_COUNTED = "<not counted>"


def _events(rng, pool):
    chosen = rng.sample(pool, rng.randint(1, 4))
    return rng.choice([["-e", ",".join(chosen)], [word for one in chosen for word in ("-e", one)]])


def _target(rng, events, pid, cgroups):
    kind = rng.choice(["command", "command", "cpus", "cpus", "task", "cgroups"])
    if kind == "command":
        return []
    if kind == "task":
        return [rng.choice(["-p", "-t"]), pid, *rng.choice([[], ["--per-thread"]])]
    words = [*rng.choice([["-a"], ["-a"], ["-C", "0"]]), *rng.choice([[], [rng.choice(SPLITS)]])]
    # perf gives a cgroup no time of its own, and its groups follow the cgroup of their leader.
    if kind == "cpus" or re.search(r"duration_time|[{*]", " ".join(events)):
        return words
    if not events or rng.random() < 0.5:
        return [*words, "--for-each-cgroup", ",".join(rng.sample(cgroups, len(cgroups)))]
    count = len(re.findall(r",(?!name)|-e", " ".join(events)))
    return [*words, "-G", ",".join(rng.choices(cgroups, k=rng.choice([1, count])))]


def command_line(rng, hardware, pid, cgroups):
    """Arguments for `perf stat`; the report goes to stderr, or to the file `report`."""
    events = rng.choice([[], *[_events(rng, SOFTWARE + hardware)] * 5])
    target = _target(rng, events, pid, cgroups)
    command = rng.choice(COMMANDS) if not target else COMMANDS[0]
    timing = rng.choice([[], [], ["-r", "2"], ["-r", "3", "--table"], ["-I", "60000"],
                         ["-I", "60000", "--summary"], ["--timeout", "60000"]])
    if "-r" in timing and command == COMMANDS[-1]:
        timing = []
    # With a timer, perf takes the end of --pre for the command's.
    flags = [flag for flag in FLAGS if flag != "--pre=true" or "60000" not in timing]
    return [*events, *target, *timing,
            *rng.choice([[], ["-x,"], ["-x", ";"], ["-j"], ["--no-big-num"]]),
            *rng.choice([[], [], ["-o", "report"], ["--append", "-o", "report"],
                         ["--log-fd", "2"]]),
            *rng.sample(flags, rng.choice([0, 0, 1, 2])), *rng.choice([[], ["--"]]), *command]


def odd_command_line(rng):
    """Arguments with one of MISTAKES or ODDITIES among plain ones."""
    odd = rng.choice(MISTAKES + ODDITIES).split()
    parts = [odd, rng.choice([[], _events(rng, SOFTWARE[:7])]), rng.choice([[], ["-i"], ["-S"]])]
    parts += [] if "-x," in odd else [rng.choice([[], ["-x,"], ["-j"]])]
    rng.shuffle(parts)
    return [word for part in parts for word in part] + rng.choice(COMMANDS[:2])


def _blank_number(match, aligned):
    text = "N" + ("." + "d" * len(match[1]) if match[1] else "")
    return text.rjust(len(match[0])) if aligned else " " * match[0].count(" ") + text


def shape(line, table):
    """LINE with its numbers blanked. A table keeps its alignment, and all keep their decimals."""
    if line.startswith("# started on"):
        return re.sub(r"\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}", "DATE", line)
    # How many digits these have depends on the spread, and no spread is left out.
    if re.search(r"\+- [\d.]+ seconds|\([+-][\d.]+\) #|# (Table of|Final)", line):
        line, table = re.sub(r"[\d.]+", "0", re.sub(r"[+-](?=\d)|#+$", "", line.strip())), False
    line = re.sub(r"  \( \+- *[\d.]+% \)", "", line)
    # perf gives a ratio that it could not work out as 0.
    line = re.sub(r'(?<="0.000000", "metric-unit" : ")(of all [^"]*|insn per cycle|GHz)', "(null)",
                  line)
    line = re.sub(r"[KMG]/sec", "/sec " if table else "/sec", line)
    if table:
        line = re.sub(r" # +\d+\.(\d+)(.*?) *$", r" # 0.\1\2", line)
    return NUMBER.sub(lambda match: _blank_number(match, table), line)


def _without_values(line, table):
    if table:
        return re.sub(rf"{NOT_COUNTED}|\bN(\.d+)?\b|#.*|\(.*", "", line).split()
    return re.sub(rf"{NOT_COUNTED}|\bN(\.d+)?\b|/sec|CPUs utilized|\(null\)", "", line)


def of(arguments, result, perfs):
    """The shape of RESULT, an exit status and a report, to compare with that of PERFS."""
    # A failure's words are prose, and no program reads them.
    if result[0] in (1, 129, 234, 255):
        return result[0], bool(result[1])
    table = not {"-x,", "-x;", "-x", "-j"} & set(arguments)
    lines = [shape(line, table) for line in result[1].splitlines() if not ADVICE.match(line)]
    # perf says this of a task or cgroup that did not run, which has exactly 0 of everything.
    if {"-p", "-t", "-G", "--for-each-cgroup"} & set(arguments) and NOT_COUNTED in perfs[1]:
        lines = [_without_values(line, table) for line in lines]
    return result[0], lines


def assert_same_shape(arguments, ours, perfs):
    assert of(arguments, ours, perfs) == of(arguments, perfs, perfs), (
        f"{' '.join(arguments)}\n{ours[1]}\n{perfs[1]}")
