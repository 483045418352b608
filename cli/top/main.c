// SPDX-License-Identifier: MIT
/* pmustat top: its options, and the loop over keys, signals and the meter. */
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/process.h"
#include "common/stall.h"
#include "top/terminal.h"
#include "top/top.h"

enum {
	POLL_KEYS,
	POLL_SIGNALS,
	POLL_METER,
	POLL_COUNT
};

static const char help[] =
	"usage: pmustat top [-e EVENTS] [-M METRICS] [-G CGROUP]... [-I MS] [-b] [-n COUNT]\n"
	"\n"
	"Watch the cgroup tree live. Press ? for the keys.\n"
	"\n"
	"  -I, --interval MS        time between refreshes (default 1000)\n"
	"  -b, --batch              print each refresh as plain text, for a pipe or a file\n"
	"  -n, --iterations COUNT   stop after this many refreshes\n"
	"  -w, --workloads          list the workloads by name, in place of the tree\n"
	"  -i, --hide-idle          leave out the cgroups that neither run nor wait\n"
	"      --sort COLUMN        by its title, event or metric (default: the first)\n"
	"      --ascii              draw with ASCII only, whatever the locale\n" WHAT_HELP CPU_HELP
		CGROUP_HELP SYSTEM_HELP "\n"
	"By default it shows what the machine can count of CPU time, waits, throttling,\n"
	"preemptions, IPC, cache and branch misses, cache occupancy, memory bandwidth, switches\n"
	"and faults.\n";

static int list_workloads(void *top, int on)
{
	view_set_flat(&((struct top *)top)->cgroups, on, on);
	return 0;
}

#define OPTIONS_OF struct top
static const struct verb_option options[] = {
	{ "interval", 'I', NUMBER(interval_ms, 10, 3600000) },
	{ "batch", 'b', SETS(batch) },
	{ "iterations", 'n', NUMBER(refreshes_left, 1, UINT32_MAX) },
	{ "workloads", 'w', CALLS(no_argument, list_workloads, true) },
	{ "hide-idle", 'i', SETS(cgroups.hide_idle) },
	{ "sort", 0, TEXT(sort) },
	{ "ascii", 0, SETS(ascii) },
	{ "help", 'h', SETS(help) },
	SHARED(what),
	SHARED(where),
	SHARED(system),
	END_OF_OPTIONS,
};

/* Also where ncurses acts on a new size. */
static int take_keys(struct top *top)
{
	int kind, ret = 0;
	wint_t key;

	while (!ret && !top->done && (kind = get_wch(&key)) != ERR)
		ret = take_key(top, key, kind == KEY_CODE_YES);
	return ret;
}

/* Returns -errno, an exit status, or 0. */
static int loop(struct top *top, int signals, const sigset_t *while_waiting)
{
	bool stale = true;
	int ret = 0;

	while (!ret && !top->done) {
		struct pollfd fds[POLL_COUNT] = { { top->batch ? -1 : STDIN_FILENO, POLLIN, 0 },
						  { signals, POLLIN, 0 },
						  { pmustat_meter_fd(top->meter), POLLIN, 0 } };

		if (stale && !top->batch) {
			stall_guard_begin(STDOUT_FILENO);
			draw(top);
			stall_guard_end();
		}
		stale = poll_until(fds, POLL_COUNT, top->due_ns, while_waiting) < 0 ||
			fds[POLL_KEYS].revents;

		if (fds[POLL_KEYS].revents & (POLLHUP | POLLERR | POLLNVAL))
			return 128 + SIGHUP;
		if (fds[POLL_SIGNALS].revents && (ret = take_stop_signal(signals)))
			return 128 + ret;
		if (fds[POLL_METER].revents)
			ret = pmustat_meter_service(top->meter, &top->error);
		if (!ret && stale && !top->batch)
			ret = take_keys(top);
		if (!ret && clock_ns(CLOCK_MONOTONIC) >= top->due_ns) {
			ret = sample_refresh(top) ?: top->batch ? print_batch(top) : 0;
			stale = true;
		}
	}
	return ret;
}

static int show(struct top *top, int signals)
{
	sigset_t resize, while_waiting;
	int ret;

	/* A resize may arrive only during the wait, which it then ends: none is missed. */
	sigemptyset(&resize);
	sigaddset(&resize, SIGWINCH);
	sigprocmask(SIG_BLOCK, &resize, &while_waiting);
	if (!top->batch && terminal_open(top->ascii))
		return EXIT_OWN;
	ret = loop(top, signals, &while_waiting);
	terminal_close();
	return ret < 0 ? fail_with(&top->error, NULL) : ret;
}

static int run(struct top *top)
{
	int signals = prepare_process(), status;

	if (signals < 0)
		return EXIT_OWN;
	status = (top->batch ? 0 : terminal_check()) ?: sample_start(top) ?: show(top, signals);
	sample_stop(top);
	return status;
}

int main(int argc, char **argv)
{
	struct top top = { .interval_ms = 1000, .refreshes_left = UINT64_MAX };
	int status;

	reserve_stdio();
	status = parse_options("top", options, &top, argc, argv)
			 ?: refuse_operands("top", argc, argv);
	if (!status)
		status = top.help ? print_text(help) : run(&top);
	request_free(&top.request);
	return status;
}
