# shellcheck shell=dash
# What each step in the guest starts from: a fresh resctrl, no cgroups, and these functions.
R=/sys/fs/resctrl
C=/sys/fs/cgroup
FAKE=/sys/module/fake_rdt/parameters

# Wait for a command to succeed. Only a broken product should run out of tries.
await() {
	local tries=2000
	until "$@"; do
		tries=$((tries - 1))
		[ $tries -gt 0 ] || {
			echo "gave up waiting for: $*" >&2
			tail -n 40 out >&2
			exit 1
		}
		usleep 30000
	done
}

fake() {
	echo "$*" >/sys/kernel/debug/fake_rdt
}

has_threads() {
	[ "$(find "/proc/$1/task" -maxdepth 1 2>/dev/null | wc -l)" -gt "$2" ]
}

# spawn CGROUP THREADS [churn]: start a process there, and leave its id in $pid.
spawn() {
	local cgroup="$C/$1"
	shift
	mkdir -p "$cgroup"
	sh -c 'echo $$ >"$0/cgroup.procs"; exec crowd "$@"' "$cgroup" "$@" >ready &
	pid=$!
	started="$started $pid"
	await grep -qs "^$pid\$" ready
}

# Start pmustat with these arguments, reporting into ./out; its id is left in $watcher.
watch() {
	rm -f out
	pmustat --json -I 100 -o out "$@" &
	watcher=$!
	started="$started $watcher"
	await test -s out
}

interval() {
	tail -n 2 out | grep -o -m 1 '"interval": *[0-9.]*'
}

moved_on() {
	[ "$(interval)" != "$1" ]
}

# Wait for a whole report that was begun after this call, and give the place in ./out a name.
mark() {
	for _ in 1 2 3; do
		await moved_on "$(interval)"
	done
	echo "{\"mark\":\"$1\",\"lines\":$(wc -l <out)}"
}

has_line() {
	tail -n "+$1" out | grep -e "$2" | grep -q -e "${3:-.}"
}

# Wait for a new line of ./out that matches one pattern, or two.
expect() {
	await has_line "$(($(wc -l <out) + 1))" "$@"
}

stop() {
	kill -INT "$watcher"
	wait "$watcher" || true
	cat out
}

# note NAME TEXT: hand a fact to the test.
note() {
	local name=$1
	shift
	echo "{\"note\":\"$name\",\"text\":\"$(echo "$*" | xargs)\"}"
}

groups() {
	(cd $R && find . -path '*/mon_groups/*' -prune -print | sort)
}

# The control and monitor group of each thread of a process.
where() {
	cat "/proc/$1"/task/*/cpu_resctrl_groups | sed 's/pmustat-.*/pmustat/'
}

# A tracer on another CPU than its tracee makes every call wait for the host's scheduler.
trace() {
	taskset 1 strace "$@"
}

# Hold resctrl's lock until unlock.
lock() {
	exec 9<$R
	flock 9
}

unlock() {
	flock -u 9
	exec 9<&-
}

# mount_with COUNTERS ASSIGN_ON_MKDIR: with any counters, resctrl is in mbm_event mode.
mount_with() {
	[ ! -d $R/info ] || umount $R
	echo "$1" >$FAKE/counters
	echo "$2" >$FAKE/assign_on_mkdir
	mount -t resctrl -o debug resctrl $R
	# An id must be empty to be used again, so that every sum can be checked to the byte.
	echo 64 >$R/info/L3_MON/max_threshold_occupancy
}

no_cgroups() {
	find $C -mindepth 1 -depth -type d -exec rmdir {} + 2>/dev/null
}

clean_up() {
	for job in $started; do
		kill -KILL "$job" 2>/dev/null || true
	done
	wait
	await no_cgroups
	umount $R || true
}

started=
trap clean_up EXIT
cd "$(mktemp -d)" || exit
# The kernel gives cgroups their perf_event controller only once another is enabled.
echo +pids >$C/cgroup.subtree_control
fake reset
echo 1 >$FAKE/follow
echo 20 >$FAKE/limbo_ms
mount_with 0 1
