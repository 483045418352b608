// SPDX-License-Identifier: MIT
/* The runner of children that stat and compare share. */
#include "common/runner.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/process.h"

#define GRACE_NS (2 * NS_PER_SECOND)
/* A shorter command is spared the cost of forking the listeners for group signals. */
#define LISTEN_AFTER_NS (10 * NS_PER_MS)
/* How long a command has to act on a SIGTERM that it may have got, before it is sent another. */
#define HOLD_NS NS_PER_SECOND

enum {
	POLL_SIGNALS,
	POLL_METER,
	POLL_CALLER,
	POLL_CONTROL,
	POLL_COUNT
};

int runner_open(struct runner *runner)
{
	runner->signal_fd = prepare_process();
	return runner->signal_fd < 0 ? EXIT_OWN : 0;
}

void runner_expect_many(struct runner *runner)
{
	pmustat_spawner_new(&runner->spawner, NULL);
}

static void close_first(struct runner *runner)
{
	pmustat_close(runner->first_meter);
	pmustat_command_free(runner->first_command);
	runner->first_meter = NULL;
	runner->first_command = NULL;
}

void runner_close(struct runner *runner)
{
	close_first(runner);
	pmustat_spawner_free(runner->spawner);
	group_signal_stop(&runner->group);
	deferred_close_finish(&runner->tracepoints);
}

int run_fork(struct run *run, char *const *argv, const int *stdio)
{
	struct pmustat_command_options options = {
		.size = sizeof(options),
		.argv = argv,
		.stdio = stdio,
		.prepare = restore_process,
		.adopt_orphans = !run->runner->side_by_side,
		.wait_children = run->runner->wait_children,
		.spawner = run->runner->spawner,
		.share_memory = !run->runner->needs_peak,
	};
	int ret = pmustat_command_new(&options, &run->command, &run->error);

	run->signal_predates = is_asked_to_stop();
	return ret;
}

/* resctrl's events hold a monitor id until the meter is closed. */
static bool counts_only_tasks(const pmustat_plan *plan)
{
	const struct pmustat_event_info *event;

	for (size_t i = 0; (event = pmustat_plan_event(plan, i)); i++)
		if (event->machine || event->level ||
		    (event->generic && (!strncmp(event->generic, "mbm_", 4) ||
					!strcmp(event->generic, "core_energy"))))
			return false;
	return true;
}

int run_open_meter(struct run *run, pmustat_plan *plan, struct pmustat_meter_options options)
{
	int ret;

	options.size = sizeof(options);
	options.command = run->command;
	run->only_command = options.target == PMUSTAT_TARGET_COMMAND && !options.split &&
			    counts_only_tasks(plan);
	/* Any other target might count the listeners' forks. */
	if (run->command && options.target != PMUSTAT_TARGET_COMMAND)
		group_signal_start(&run->runner->group);
	ret = pmustat_meter_open(plan, &options, &run->meter, &run->error);
	if (ret != -EBUSY || !run->runner->first_meter)
		return ret;
	/* It has probes in a file that has been overwritten since. */
	close_first(run->runner);
	return pmustat_meter_open(plan, &options, &run->meter, &run->error);
}

int run_exec(struct run *run)
{
	int ret = run->command ? pmustat_command_run(run->command, &run->error) : 0;

	run->exec_failed = ret < 0;
	if (run->command && !run->runner->group.started)
		run->listen_ns = clock_ns(CLOCK_MONOTONIC) + LISTEN_AFTER_NS;
	else
		wake_promptly();
	return ret;
}

static bool has_reached_command(const struct run *run, const struct signalfd_siginfo *info)
{
	if (run->signal_predates)
		return false;
	return is_from_keyboard(info) || (group_signal_received(&run->runner->group, info) &&
					  getpgid(pmustat_command_pid(run->command)) == getpgrp());
}

static void send_held_signal(struct run *run)
{
	if (run->held_until_ns)
		pmustat_command_kill(run->command, SIGTERM);
	run->held_until_ns = 0;
}

/* Before the listeners, nothing tells who else got it. A second copy matters only to a handler. */
static bool may_be_second_copy(const struct run *run, int number)
{
	int pid = pmustat_command_pid(run->command);

	return number == SIGTERM && !run->signal_predates && !run->runner->signal &&
	       !group_signal_has_listened(&run->runner->group) && getpgid(pid) == getpgrp() &&
	       is_handled_by(pid, number);
}

static void forward_signal(struct run *run, const struct signalfd_siginfo *info)
{
	int number = (int)info->ssi_signo;

	send_held_signal(run);
	if (run->runner->signal && run->runner->second_signal_kills) {
		number = SIGKILL;
	} else if (has_reached_command(run, info)) {
		number = 0;
	} else if (may_be_second_copy(run, number)) {
		run->held_until_ns = clock_ns(CLOCK_MONOTONIC) + HOLD_NS;
		number = 0;
	}
	/* 0 sends nothing, but ends a wait for its children. */
	pmustat_command_kill(run->command, number);
}

/* Returns 0 if this command or one beside it has ended, and otherwise as pmustat_command_wait(). */
static int reap(struct run *run)
{
	int ret = -EAGAIN;

	for (struct run *each = run; each && ret == -EAGAIN; each = each->beside) {
		ret = pmustat_command_wait(each->command, false, &each->outcome, &run->error);
		each->ended = !ret;
	}
	return ret;
}

/* Returns 0 if the run is over, -EAGAIN if it is not, or another -errno. */
static int take_signals(struct run *run)
{
	struct signalfd_siginfo info[8];
	size_t count = read_signals(run->runner->signal_fd, info, sizeof(info) / sizeof(*info));

	for (size_t i = 0; i < count; i++) {
		for (struct run *each = run; each && each->command; each = each->beside)
			forward_signal(each, &info[i]);
		run->runner->signal = (int)info[i].ssi_signo;
	}
	if (!run->command)
		return run->runner->signal ? 0 : -EAGAIN;
	return reap(run);
}

static int poll_run(struct run *run, struct pollfd *fds, uint64_t deadline_ns)
{
	if (run->listen_ns && clock_ns(CLOCK_MONOTONIC) >= run->listen_ns) {
		/* The records of a burst of forks must be taken before they fill their ring. */
		wake_promptly();
		group_signal_start(&run->runner->group);
		run->listen_ns = 0;
	}
	deadline_ns = earlier(deadline_ns, run->listen_ns ?: NEVER);
	for (struct run *each = run; each; each = each->beside) {
		if (each->held_until_ns && clock_ns(CLOCK_MONOTONIC) >= each->held_until_ns)
			send_held_signal(each);
		deadline_ns = earlier(deadline_ns, each->held_until_ns ?: NEVER);
	}
	if (poll_until(fds, POLL_COUNT, deadline_ns, NULL) >= 0 || errno == EINTR)
		return 0;
	run->error = (pmustat_error){ .code = -errno, .offset = -1 };
	snprintf(run->error.message, sizeof(run->error.message), "cannot wait: %s",
		 strerror(errno));
	return run->error.code;
}

enum run_event run_wait(struct run *run, uint64_t deadline_ns, const struct pollfd *also)
{
	int meter_fd = run->meter ? pmustat_meter_fd(run->meter) : -1;

	/* The SIGCHLD may be gone: one stands for several, and a wait that failed took it. */
	if (run->command && (run->runner->side_by_side || run->error.code) && !reap(run))
		return RUN_ENDED;
	while (run->command || !pmustat_meter_target_exited(run->meter)) {
		struct pollfd fds[POLL_COUNT] = {
			[POLL_SIGNALS] = { run->runner->signal_fd, POLLIN, 0 },
			[POLL_METER] = { meter_fd, POLLIN, 0 },
			[POLL_CALLER] = also ? *also : (struct pollfd){ .fd = -1 },
			[POLL_CONTROL] = run->control ? *run->control : (struct pollfd){ .fd = -1 },
		};
		int ret;

		if (poll_run(run, fds, deadline_ns) < 0)
			return RUN_FAILED;
		ret = fds[POLL_SIGNALS].revents ? take_signals(run) : -EAGAIN;
		if (ret != -EAGAIN)
			return ret ? RUN_FAILED : RUN_ENDED;
		if (fds[POLL_METER].revents && pmustat_meter_service(run->meter, &run->error) < 0)
			return RUN_FAILED;
		if (clock_ns(CLOCK_MONOTONIC) >= deadline_ns)
			return RUN_DEADLINE;
		if (fds[POLL_CONTROL].revents)
			return RUN_CONTROL;
		if (fds[POLL_CALLER].revents)
			return RUN_READY;
	}
	return RUN_ENDED;
}

int run_terminate(struct run *run, void (*send)(pmustat_command *command, int signal))
{
	enum run_event event = RUN_ENDED;

	run->control = NULL;
	run->only_command = false;
	run->held_until_ns = 0;
	send(run->command, SIGTERM);
	if (pmustat_command_wait(run->command, false, &run->outcome, NULL))
		event = run_wait(run, clock_ns(CLOCK_MONOTONIC) + GRACE_NS, NULL);
	if (event == RUN_FAILED)
		return run->error.code;
	send(run->command, SIGKILL);
	return pmustat_command_wait(run->command, true, &run->outcome, &run->error);
}

int run_report_error(const struct run *run)
{
	fail_with(&run->error, NULL);
	return !run->exec_failed ? EXIT_OWN : run->error.code == -ENOENT ? 127 : 126;
}

static bool has_room_for_two_meters(const pmustat_meter *meter)
{
	size_t on_each_cpu = pmustat_plan_event_count(pmustat_meter_plan(meter)) + 2;
	struct rlimit limit;

	return !getrlimit(RLIMIT_NOFILE, &limit) &&
	       on_each_cpu * sysconf(_SC_NPROCESSORS_CONF) < limit.rlim_cur / 8;
}

void run_keep_if_first(struct run *run)
{
	struct runner *runner = run->runner;

	if (!run->only_command || runner->first_meter || pmustat_command_shortfall(run->command) ||
	    !has_room_for_two_meters(run->meter))
		return;
	runner->first_meter = run->meter;
	runner->first_command = run->command;
	run->meter = NULL;
	run->command = NULL;
}

void run_close(struct run *run)
{
	pmustat_close(run->meter);
	pmustat_command_free(run->command);
}
