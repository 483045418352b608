// SPDX-License-Identifier: MIT
/*
 * Opening a starved group afresh, on a CPU or on the calling thread. Its counts so far are kept.
 *
 * A thread's group yields to every event of the whole CPU, so it comes back pinned. A CPU's group
 * yields only to pinned ones, so its members come back one by one, to share what is left.
 */
#include <sys/syscall.h>
#include <unistd.h>

#include "plan/demand.h"
#include "sources/perf/perf.h"

#define LARGEST_GROUP PMUSTAT_COUNTERS_MAX

/* How many members, from the leader on, cannot count without one another. */
static size_t inseparable(const struct pms_counter *leader, size_t size)
{
	size_t count = 1;

	if (leader->part->group->strict)
		return size;
	while (count < size && pms_needs_slots(leader[count].part))
		count++;
	return count;
}

/* Open the first @joined members as a group, and the rest alone. Returns whether all opened. */
static bool open_members(const struct pms_perf *perf, const struct pms_site *site,
			 const struct pms_counter *leader, size_t size, size_t joined, bool pinned,
			 int *fds)
{
	struct pms_group_opener opener = pms_perf_opener(perf, site->tid, leader->cpu);
	bool opened = true;

	opener.strict = true;
	for (size_t i = 0; i < size; i++) {
		struct pms_part part = *leader[i].part;

		fds[i] = -1;
		part.encoding.flags |= pinned ? PMS_PINNED : 0;
		opener.grouped = i < joined;
		if (opened && leader[i].fd >= 0)
			opened = (fds[i] = pms_group_add(&opener, &part)) >= 0;
		if (opened && i + 1 == joined)
			opened = !pms_group_start(&opener);
	}
	return opened;
}

/*
 * A pinned group that has no counters reads as 0 bytes. The group that is read here is thrown away:
 * on x86, the page of an event that was read before it was mapped is off by the counter's range.
 */
static bool runs_if_pinned(const struct pms_perf *perf, const struct pms_site *site,
			   const struct pms_counter *leader, size_t size)
{
	int fds[LARGEST_GROUP] = { -1 };
	bool runs = open_members(perf, site, leader, size, size, true, fds) &&
		    pms_group_read(*fds, true, size, perf->words) > 0;

	pms_group_close(fds, size);
	return runs;
}

static bool replace(struct pms_perf *perf, const struct pms_site *site, struct pms_counter *leader,
		    size_t size, size_t joined, bool pinned)
{
	struct pms_reading so_far[LARGEST_GROUP];
	int fds[LARGEST_GROUP];

	/* The new events start before the old ones end, so no time goes unaccounted. */
	if (!open_members(perf, site, leader, size, joined, pinned, fds) ||
	    pms_perf_sample(perf, leader, so_far) != leader->members) {
		pms_group_close(fds, size);
		return false;
	}
	leader->members = 0;
	for (size_t i = size; i--;) {
		if (leader[i].fd < 0)
			continue;
		if (leader[i].fd == perf->scope->first_fd) {
			perf->scope->first_fd = fds[i];
			perf->scope->first_id = pms_event_id(fds[i]);
		}
		close(leader[i].fd);
		leader[i].fd = fds[i];
		leader[i].base = so_far[i];
		leader[i].regrouped = true;
		leader[i].leads = !i || i >= joined;
		leader[i < joined ? 0 : i].members++;
	}
	return true;
}

bool pms_perf_may_regroup(const struct pms_perf *perf, const struct pms_counter *leader)
{
	return leader->leads && leader->group_read && !leader->regrouped &&
	       (leader->members > 1 || !perf->on_cpus) &&
	       pms_perf_may_starve(perf, leader->part->group);
}

void pms_perf_regroup(struct pms_perf *perf, const struct pms_site *site,
		      struct pms_counter *leader)
{
	size_t size = pms_perf_group_size(perf, site, leader), joined = inseparable(leader, size);
	/* The kernel gives pinned groups no turns, so all of them must fit at once. */
	bool pin = !perf->on_cpus && (perf->scope->plan->passes == 1 || perf->scope->options.pass);

	/* Another thread would open the events on itself. */
	if (size > LARGEST_GROUP || (!perf->on_cpus && syscall(SYS_gettid) != perf->own_tid))
		return;
	pin = pin && runs_if_pinned(perf, site, leader, size);
	if ((pin || joined < size) && replace(perf, site, leader, size, pin ? size : joined, pin) &&
	    perf->self)
		pms_perf_map_pages(perf->self);
}

/* A read has the times already, except for a thread that also runs on another kind of core. */
static bool check_starving(const struct pms_perf *perf, const struct pms_site *site,
			   struct pms_counter *leader, const struct pms_reading *delta)
{
	if (delta && !leader->confined)
		return pms_perf_check_starving(perf, leader, &leader->last);
	return (!delta || delta->running_ns < delta->enabled_ns) &&
	       pms_perf_read_and_check(perf, site, leader);
}

void pms_perf_regroup_starved(struct pms_perf *perf, const struct pms_site *site, bool just_read)
{
	struct pms_counter *counter = &perf->counter[site->first];

	for (size_t i = 0; i < site->count; i++)
		if (pms_perf_may_regroup(perf, &counter[i]) &&
		    check_starving(perf, site, &counter[i], just_read ? &perf->delta[i] : NULL) &&
		    counter[i].starving)
			pms_perf_regroup(perf, site, &counter[i]);
}
