// SPDX-License-Identifier: MIT
/*
 * A task's group yields to every event that counts the whole CPU, unless it is pinned. So each has
 * a standby: a pinned copy, which children inherit too, and which is disabled until it is needed.
 * Only one of the two is enabled at a time, and their counts and running times are added.
 */
#include <linux/perf_event.h>
#include <sys/resource.h>

#include "sources/perf/perf.h"

/* A second breakpoint might take the register that a later event needs. */
static bool has_breakpoint(const struct pms_group *group)
{
	for (const struct pms_part *part = group->leader; part; part = part->next_in_group)
		if (part->encoding.type == PERF_TYPE_BREAKPOINT)
			return true;
	return false;
}

/* They are a precaution, and never use descriptors that the events themselves might need. */
bool pms_perf_affords_standbys(const struct pms_perf *perf, size_t tasks)
{
	const struct pms_scope *scope = perf->scope;
	size_t cpus = perf->by_cpu || perf->needs_cpu_clocks ? pms_cpuset_count(&scope->cpus) : 0;
	size_t parts = 0;
	struct rlimit limit;

	if (!perf->watches_tasks || scope->plan->options.pass_by_pass ||
	    getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return false;
	for (size_t i = 0; i < scope->plan->group_count; i++)
		parts += scope->plan->group[i]->size;
	return (uint64_t)tasks * (2 * parts * (perf->by_cpu ? cpus : 1) + cpus + 2) <=
	       limit.rlim_cur / 2;
}

void pms_perf_close_standby(struct pms_counter *counter, size_t count)
{
	while (count--)
		pms_group_close(&counter[count].standby.fd, 1);
}

int pms_perf_open_standby(const struct pms_perf *perf, const struct pms_site *site,
			  struct pms_counter *leader)
{
	struct pms_group_opener opener = pms_perf_opener(perf, site->tid, leader->cpu);
	size_t size = pms_perf_group_size(perf, site, leader);

	if (!pms_perf_may_starve(perf, leader->part->group) || has_breakpoint(leader->part->group))
		return 0;
	opener.grouped = opener.strict = true;
	opener.how.on_exec = false;
	for (size_t i = 0; i < size; i++) {
		struct pms_part part = *leader[i].part;
		int fd;

		if (leader[i].fd < 0)
			continue;
		part.encoding.flags |= PMS_PINNED;
		fd = pms_group_add(&opener, &part);
		if (fd < 0) {
			pms_perf_close_standby(leader, i);
			return pms_is_exhaustion(fd) ? fd : 0;
		}
		leader[i].standby.fd = fd;
	}
	return 0;
}

/*
 * A pinned event that found no counter cannot be read until it is enabled again. What it had
 * counted by then belongs to no known interval, and is dropped.
 */
bool pms_perf_collect_standby(const struct pms_perf *perf, struct pms_counter *counter)
{
	struct pms_standby *standby = &counter->standby;
	struct pms_reading last = standby->last;
	bool was_unreadable = standby->unreadable;

	standby->unreadable = pms_group_read(standby->fd, false, 1, perf->words) <= 0;
	if (standby->unreadable)
		return false;
	standby->last = pms_group_reading(perf->words, 0);
	if (!was_unreadable) {
		counter->base.raw += standby->last.raw - last.raw;
		counter->base.running_ns += standby->last.running_ns - last.running_ns;
	}
	return standby->last.running_ns != last.running_ns;
}
