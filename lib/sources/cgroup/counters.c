// SPDX-License-Identifier: MIT
// Opening a plan's groups on one CPU, for the whole CPU or for one cgroup.
#include "sources/cgroup/counters.h"

int pms_cgroup_counters_list(struct pms_scope *scope, struct pms_cgroup_counters *counters)
{
	const pmustat_plan *plan = scope->plan;
	size_t parts = 0;

	for (size_t i = 0; i < plan->group_count; i++)
		parts += plan->group[i]->size;
	*counters = (struct pms_cgroup_counters){ .scope = scope };
	counters->counter = pms_arena_alloc(&scope->arena, parts, sizeof(*counters->counter));
	if (!counters->counter)
		return -ENOMEM;
	for (size_t i = 0; i < plan->group_count; i++)
		for (struct pms_part *part = plan->group[i]->leader; part;
		     part = part->next_in_group)
			if (pms_scope_wants(scope, part->event)) {
				counters->counter[counters->count] =
					(struct pms_cgroup_counter){ part,
								     .leader = counters->count };
				counters->count++;
			}
	for (size_t i = 0; i < plan->events.count; i++)
		counters->preemptions |= pms_cgroup_wants_preemptions(scope, i);
	return 0;
}

void pms_cgroup_refuse_preemptions(struct pms_scope *scope, enum pmustat_status status,
				   const char *reason)
{
	for (size_t i = 0; i < scope->plan->events.count; i++)
		if (pms_cgroup_wants_preemptions(scope, i))
			pms_scope_refuse(scope, scope->plan->events.event[i], status, reason);
}

bool pms_cgroup_counter_covers(const struct pms_cgroup_counter *counter, int cpu)
{
	const struct pms_pmu *pmu = counter->part->group->pmu;
	const struct pms_cpuset *cpus = pms_part_cpus(counter->part);

	/* A software event runs only where the hardware events of its group do. */
	if (!cpus && pmu)
		cpus = pmu->cpus;
	return !cpus || pms_cpuset_has(cpus, cpu);
}

int pms_cgroup_try_event(int directory_fd, int cpu)
{
	const struct pms_encoding dummy = { PERF_TYPE_SOFTWARE, .config = { PERF_COUNT_SW_DUMMY } };
	const struct pms_open how = { directory_fd, cpu, .group_fd = -1, .cgroup = true };
	int fd = pms_open_encoding(&dummy, &how);

	pms_close(fd);
	return fd < 0 ? fd : 0;
}

static void refuse(struct pms_cgroup_counters *counters, struct pms_cgroup_counter *counter,
		   const struct pms_open *how, int code)
{
	/* The kernel looks for the controller before it checks a user-mode event's privilege. */
	int any = code == -ENOENT && how->cgroup ? pms_cgroup_try_event(how->pid, how->cpu) : 0;

	counter->state = PMS_COUNTER_REFUSED;
	counter->status = pms_explain_refusal(counters->scope->host, counter->part, how,
					      any == -EACCES ? any : code, &counter->reason);
	if (any == -ENOENT)
		counter->reason = PMS_NO_CONTROLLER;
}

int pms_cgroup_counters_refuse_unopened(struct pms_cgroup_counters *counters)
{
	struct pms_scope *scope = counters->scope;
	struct pms_cgroup_counter *counter, *end = counters->counter + counters->count;
	bool *opened = pms_arena_alloc(&scope->arena, scope->plan->events.count, sizeof(*opened));

	if (!opened)
		return -ENOMEM;
	for (counter = counters->counter; counter < end; counter++)
		opened[counter->part->event->column] |= counter->state == PMS_COUNTER_ACCEPTED ||
							counter->state == PMS_COUNTER_BUILT_IN;
	for (counter = counters->counter; counter < end; counter++) {
		const struct pms_event *event = counter->part->event;

		if (opened[event->column])
			continue;
		if (counter->state == PMS_COUNTER_REFUSED)
			pms_scope_refuse(scope, event, counter->status, counter->reason);
		else if (pms_scope_wants(scope, event))
			pms_scope_refuse(scope, event, PMUSTAT_UNSUPPORTED,
					 "its PMU serves none of these CPUs");
	}
	return 0;
}

void pms_cgroup_counter_miss(const struct pms_cgroup_counter *counter, uint64_t time_ns,
			     pmustat_value *value)
{
	pmustat_value missed;

	pms_value_set(&missed, 0, time_ns, 0);
	if (time_ns)
		missed.reason = counter->reason;
	pms_value_merge(value, &missed);
}

/* The first opening decides whether a counter is refused, and in which group it runs. */
static int open_first(struct pms_cgroup_counters *counters, struct pms_group_opener *opener,
		      size_t index, size_t leader_index)
{
	struct pms_cgroup_counter *counter = &counters->counter[index], *leader;
	struct pms_part *part = counter->part;
	int fd;

	opener->strict = part->group->strict;
	fd = pms_group_add(opener, part);
	if (fd < 0) {
		if (!pms_is_exhaustion(fd))
			refuse(counters, counter, &opener->how, fd);
		return fd;
	}
	counter->state = PMS_COUNTER_ACCEPTED;
	counter->leader = opener->grouped && fd != opener->how.group_fd ? leader_index : index;
	leader = &counters->counter[counter->leader];
	counter->position = leader->members++;
	if (!leader->multiplexes && !pms_part_is_software(part) &&
	    !(leader->part->encoding.flags & PMS_PINNED)) {
		leader->multiplexes = true;
		counters->multiplexing_groups++;
	}
	return fd;
}

/* A group is whole or absent, so that each member's position always holds. */
static int open_again(const struct pms_cgroup_counters *counters, struct pms_group_opener *opener,
		      size_t index, int *fds)
{
	size_t leader = counters->counter[index].leader;
	int fd;

	if (leader != index && fds[leader] < 0)
		return -ENOENT;
	opener->strict = true;
	fd = pms_group_add(opener, counters->counter[index].part);
	if (fd < 0) {
		pms_group_close(&fds[leader], index - leader);
		opener->how.group_fd = -1;
	}
	return fd;
}

int pms_cgroup_counters_open(struct pms_cgroup_counters *counters, const struct pms_open *how,
			     int *fds)
{
	struct pms_group_opener opener = { .how = *how, .verdict = counters->scope->verdict };
	size_t leader = 0;
	int ret = 0;

	for (size_t i = 0; i < counters->count; i++)
		fds[i] = -1;
	for (size_t i = 0; i < counters->count && !ret; i++) {
		struct pms_cgroup_counter *counter = &counters->counter[i];
		const bool known = counter->state == PMS_COUNTER_ACCEPTED;
		int fd;

		if ((!known && counter->state != PMS_COUNTER_UNTRIED) ||
		    !pms_cgroup_counter_covers(counter, how->cpu))
			continue;
		if (counter->part->group != counters->counter[leader].part->group ||
		    (known && counter->leader == i))
			ret = pms_group_start(&opener);
		opener.grouped = counter->part->group->size > 1;
		fd = known ? open_again(counters, &opener, i, fds)
			   : open_first(counters, &opener, i, leader);
		if (fd >= 0) {
			fds[i] = fd;
			leader = counter->leader;
		} else if (pms_is_exhaustion(fd)) {
			ret = fd;
		}
	}
	if (!ret)
		ret = pms_group_start(&opener);
	if (ret < 0)
		pms_group_close(fds, counters->count);
	return ret;
}
