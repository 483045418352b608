// SPDX-License-Identifier: MIT
/* The timer that ends each turn. */
#include "sources/perf/turns.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/files.h"

#define SECOND_NS UINT64_C(1000000000)
#define SHORTEST_NS (SECOND_NS / 250)
#define LONGEST_NS (SECOND_NS / 10)
/* Each pass gets about this many turns between two reads. */
#define ROUNDS 12
/* A turn is at least this many times as long as the CPU time that switching to it took. */
#define COST_FACTOR 50

bool pms_any_takes_turns(const struct pms_scope *scope)
{
	for (size_t i = 0; i < scope->plan->group_count; i++)
		if (pms_takes_turns(scope, scope->plan->group[i]))
			return true;
	return false;
}

int pms_turns_open(struct pms_turns *turns, struct pms_scope *scope, pmustat_error *error)
{
	int fd, ret = pms_scope_timer(scope, 0, &fd, error);
	uint64_t now_ns = pms_now_ns();

	*turns = (struct pms_turns){ scope,
				     fd,
				     0,
				     scope->plan->passes,
				     now_ns,
				     now_ns,
				     pms_clock_ns(CLOCK_THREAD_CPUTIME_ID) };
	pms_turns_wait(turns);
	return ret;
}

void pms_turns_close(struct pms_turns *turns)
{
	if (turns->scope)
		pms_close(turns->timer_fd);
}

bool pms_turns_advance(struct pms_turns *turns)
{
	if (!turns->scope || !pms_timer_expired(turns->timer_fd))
		return false;
	turns->number++;
	turns->began_cpu_ns = pms_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	return true;
}

/* The length is random, so that no periodic work meets the same pass every time. */
void pms_turns_rest(struct pms_turns *turns, uint64_t ns)
{
	uint64_t least_ns =
		(pms_clock_ns(CLOCK_THREAD_CPUTIME_ID) - turns->began_cpu_ns) * COST_FACTOR;

	ns = ns < least_ns ? least_ns : ns;
	pms_timer_set(turns->timer_fd, ns / 2 + ns / 1024 * (rand_r(&turns->seed) % 1024), 0);
}

void pms_turns_wait(struct pms_turns *turns)
{
	uint64_t interval_ns = turns->scope->interval_ns;
	uint64_t span_ns =
		interval_ns > SHORTEST_NS ? interval_ns : pms_now_ns() - turns->opened_ns;
	uint64_t ns = span_ns / ROUNDS / turns->round;

	pms_turns_rest(turns, ns < SHORTEST_NS ? SHORTEST_NS : ns > LONGEST_NS ? LONGEST_NS : ns);
}

void pms_turns_switch(const struct pms_turns *turns, const struct pms_group *group, int fd,
		      bool enable)
{
	bool has_turn = group->pass == 1 + turns->number % turns->scope->plan->passes;

	if (fd >= 0 && pms_takes_turns(turns->scope, group) && has_turn == enable)
		pms_set_enabled(fd, enable);
}

void pms_set_enabled(int fd, bool enabled)
{
	ioctl(fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}
