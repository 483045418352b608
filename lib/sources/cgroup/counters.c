// SPDX-License-Identifier: MIT
// Opening a plan's groups on one CPU, for the whole CPU or for one cgroup.
#include "sources/cgroup/counters.h"

#include <sys/ioctl.h>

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
			if (pms_scope_wants(scope, part->event))
				counters->counter[counters->count++].part = part;
	return 0;
}

bool pms_cgroup_counter_runs_on(const struct pms_cgroup_counter *counter, int cpu)
{
	const struct pms_pmu *pmu = counter->part->group->pmu;
	const struct pms_cpuset *cpus = pms_part_cpus(counter->part);

	/* A software event runs only where the hardware events of its group do. */
	if (!cpus && pmu && counter->state != PMS_COUNTER_BUILT_IN)
		cpus = pmu->cpus;
	return counter->state != PMS_COUNTER_REFUSED && (!cpus || pms_cpuset_has(cpus, cpu));
}

void pms_close_all(int *fds, size_t count)
{
	while (count--) {
		pms_close(fds[count]);
		fds[count] = -1;
	}
}

int pms_cgroup_try_event(int directory_fd, int cpu)
{
	const struct pms_encoding dummy = { PERF_TYPE_SOFTWARE, .config = { PERF_COUNT_SW_DUMMY } };
	const struct pms_open how = { directory_fd, cpu, .group_fd = -1, .cgroup = true };
	int fd = pms_open_encoding(&dummy, &how);

	pms_close(fd);
	return fd < 0 ? fd : 0;
}

void pms_restart_group(int leader_fd)
{
	ioctl(leader_fd, PERF_EVENT_IOC_DISABLE, 0);
	ioctl(leader_fd, PERF_EVENT_IOC_ENABLE, 0);
}

static bool is_shortage(int code)
{
	return code == -EMFILE || code == -ENFILE || code == -ENOMEM;
}

static void refuse(struct pms_cgroup_counters *counters, struct pms_cgroup_counter *counter,
		   const struct pms_open *how, int code)
{
	struct pms_scope *scope = counters->scope;
	const char *reason;
	enum pmustat_status status =
		pms_explain_refusal(scope->host, counter->part, how, code, &reason);

	if (code == -ENOENT && how->cgroup && pms_cgroup_try_event(how->pid, how->cpu) == -ENOENT)
		reason = PMS_NO_CONTROLLER;
	counter->state = PMS_COUNTER_REFUSED;
	pms_scope_refuse(scope, counter->part->event, status, reason);
}

/* The leader that counter @index should join, or @index if it is its group's first. */
static size_t find_leader(const struct pms_cgroup_counters *counters, size_t index, const int *fds)
{
	const struct pms_group *group = counters->counter[index].part->group;

	for (size_t i = index; i-- && counters->counter[i].part->group == group;)
		if (fds[i] >= 0)
			return counters->counter[i].leader;
	return index;
}

static int try_first(struct pms_cgroup_counters *counters, size_t index, struct pms_open how,
		     const int *fds)
{
	struct pms_cgroup_counter *counter = &counters->counter[index], *leader;
	struct pms_part *part = counter->part;
	int fd;

	counter->leader = find_leader(counters, index, fds);
	how.group_fd = fds[counter->leader];
	fd = pms_open_part(counters->scope->host, part, &how);
	/* The kernel knows of constraints that the plan does not. */
	if (fd < 0 && how.group_fd >= 0 && !part->group->strict) {
		counter->leader = index;
		how.group_fd = -1;
		fd = pms_open_part(counters->scope->host, part, &how);
	}
	if (fd < 0) {
		if (!is_shortage(fd))
			refuse(counters, counter, &how, fd);
		return fd;
	}

	leader = &counters->counter[counter->leader];
	counter->state = PMS_COUNTER_ACCEPTED;
	counter->position = leader->members++;
	leader->multiplexes |=
		!pms_part_is_software(part) && !(leader->part->encoding.flags & PMS_PINNED);
	return fd;
}

/* A group is whole or absent, so that each member's position always holds. */
static int open_again(const struct pms_cgroup_counters *counters, size_t index, struct pms_open how,
		      int *fds)
{
	size_t leader = counters->counter[index].leader;
	int fd;

	how.group_fd = fds[leader];
	if (leader != index && how.group_fd < 0)
		return -ENOENT;
	fd = pms_open_encoding(&counters->counter[index].part->encoding, &how);
	for (size_t i = leader; fd < 0 && i < index; i++)
		if (counters->counter[i].leader == leader)
			pms_close_all(&fds[i], 1);
	return fd;
}

int pms_cgroup_counters_open(struct pms_cgroup_counters *counters, const struct pms_open *how,
			     int *fds)
{
	for (size_t i = 0; i < counters->count; i++)
		fds[i] = -1;
	for (size_t i = 0; i < counters->count; i++) {
		struct pms_cgroup_counter *counter = &counters->counter[i];
		int fd;

		if (counter->state == PMS_COUNTER_BUILT_IN ||
		    !pms_cgroup_counter_runs_on(counter, how->cpu))
			continue;
		fd = counter->state == PMS_COUNTER_UNTRIED ? try_first(counters, i, *how, fds)
							   : open_again(counters, i, *how, fds);
		if (is_shortage(fd)) {
			pms_close_all(fds, i);
			return fd;
		}
		fds[i] = fd < 0 ? -1 : fd;
	}
	for (size_t i = 0; i < counters->count; i++)
		if (fds[i] >= 0 && counters->counter[i].members > 1)
			pms_restart_group(fds[i]);
	return 0;
}
