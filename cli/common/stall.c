// SPDX-License-Identifier: MIT
/* A timer interrupts the write: O_NONBLOCK would also affect the others that share the file. */
#include "common/stall.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/process.h"

/* Its default action is to do nothing, and no socket of ours raises it. */
#define TICK_SIGNAL SIGURG
#define TICK_NS (NS_PER_SECOND / 10)
#define TICKS_ALLOWED 20

static timer_t timer;
static bool has_timer, armed;
static volatile sig_atomic_t guarded_fd, ticks;

static void on_tick(int number)
{
	int saved = errno, unwritable;

	(void)number;
	if (is_asked_to_stop() && ++ticks == TICKS_ALLOWED) {
		unwritable = open("/", O_PATH | O_CLOEXEC);
		dup2(unwritable, guarded_fd);
		close(unwritable);
	}
	errno = saved;
}

static bool make_timer(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = TICK_SIGNAL };
	sigset_t tick;

	sigemptyset(&tick);
	sigaddset(&tick, TICK_SIGNAL);
	return !sigaction(TICK_SIGNAL, &(struct sigaction){ .sa_handler = on_tick }, NULL) &&
	       !sigprocmask(SIG_UNBLOCK, &tick, NULL) &&
	       !timer_create(CLOCK_MONOTONIC, &event, &timer);
}

static bool set_period(long period_ns)
{
	return !timer_settime(timer, 0, &(struct itimerspec){ { 0, period_ns }, { 0, period_ns } },
			      NULL);
}

void stall_guard_begin(int fd)
{
	guarded_fd = fd;
	ticks = 0;
	/* What can seek has no reader to wait for. */
	if (!are_signals_blocked() || lseek(fd, 0, SEEK_CUR) >= 0)
		return;
	has_timer = has_timer || make_timer();
	armed = has_timer && set_period(TICK_NS);
}

bool stall_guard_end(void)
{
	if (armed)
		set_period(0);
	armed = false;
	return ticks >= TICKS_ALLOWED;
}
