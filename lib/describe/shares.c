// SPDX-License-Identifier: MIT
/*
 * Where other programs leave no room, a plan is made as if it could pin its groups. Those that stay
 * unpinned get less than that. On a CPU they take turns with the others' groups, and nothing tells
 * how many of those there are, so the share is measured. Which of our groups gets the least depends
 * on the moment at which they join the rotation, so each is promised only that.
 */
#include "describe/shares.h"

#include <time.h>

#include "host/topology.h"
#include "plan/fit.h"
#include "sources/group.h"

/* Over a hundred turns at the usual tick. */
#define MEASURE_NS 500000000

static bool is_crowded_out(const struct pms_group *group)
{
	return group->pmu && group->pmu->core && group->share &&
	       !(group->leader->encoding.flags & PMS_PINNED);
}

/* Fills @fds, which has room for the group. Returns its leader's descriptor, or -1. */
static int open_group(const struct pms_group *group, int pid, int cpu, int *fds)
{
	struct pms_group_opener opener = { .how = { .pid = pid, .cpu = cpu, .group_fd = -1 },
					   .grouped = true,
					   .strict = true };
	int leader_fd;

	for (struct pms_part *part = group->leader; part; part = part->next_in_group)
		*fds++ = part->pmu == group->pmu ? pms_group_add(&opener, part) : -1;
	leader_fd = opener.how.group_fd;
	return pms_group_start(&opener) < 0 ? -1 : leader_fd;
}

/* The least share among the groups of @pmu, which have been open for a while. */
static double least_share(const pmustat_plan *plan, const struct pms_pmu *pmu, const int *leader_fd)
{
	double least = 1;

	for (size_t i = 0; i < plan->group_count; i++) {
		uint64_t words[PMS_GROUP_WORDS(1)];
		struct pms_reading times;
		double share;

		if (plan->group[i]->pmu != pmu || leader_fd[i] < 0 ||
		    pms_group_read(leader_fd[i], false, 1, words) <= 0)
			continue;
		times = pms_group_reading(words, 0);
		share = (double)times.running_ns / (double)(times.enabled_ns ?: 1);
		least = share < least ? share : least;
	}
	return least;
}

static int measure(const pmustat_plan *plan, struct pms_arena *arena, double *share)
{
	int *leader_fd = pms_arena_alloc(arena, plan->group_count, sizeof(*leader_fd)), *fds;
	const struct pms_cpuset *online;
	size_t parts = 0, used = 0;

	for (size_t i = 0; i < plan->group_count; i++)
		parts += plan->group[i]->size;
	fds = pms_arena_alloc(arena, parts, sizeof(*fds));
	if (!leader_fd || !fds || pms_online_cpus(plan->host, &online, NULL) < 0)
		return -ENOMEM;
	for (size_t i = 0; i < plan->group_count; i++) {
		const struct pms_group *group = plan->group[i];

		leader_fd[i] = -1;
		if (!is_crowded_out(group))
			continue;
		leader_fd[i] = open_group(
			group, -1, pms_cpuset_next(group->pmu->cpus ?: online, -1), fds + used);
		used += group->size;
	}
	nanosleep(&(struct timespec){ .tv_nsec = MEASURE_NS }, NULL);
	for (size_t i = 0; i < plan->group_count; i++) {
		const struct pms_group *group = plan->group[i];

		if (!is_crowded_out(group))
			continue;
		share[i] = leader_fd[i] < 0 ? 0 : least_share(plan, group->pmu, leader_fd);
		/* It was measured without its timer, which takes away the other passes' turns. */
		if (group->timed)
			share[i] *= group->share;
	}
	pms_group_close(fds, used);
	return 0;
}

/* A task's group that is not pinned gets only the counters that the others leave. */
static bool runs_on_a_task(const struct pms_group *group)
{
	struct pms_encoding encoding[PMUSTAT_COUNTERS_MAX];
	size_t count = 0;

	for (struct pms_part *part = group->leader; part && count < PMS_COUNT(encoding);
	     part = part->next_in_group)
		if (part->pmu == group->pmu && !pms_cannot_open(part))
			encoding[count++] = part->encoding;
	return pms_trial_runs(group->pmu, encoding, count, false);
}

double *pms_expected_shares(const pmustat_plan *plan, struct pms_arena *arena)
{
	double *share = pms_arena_alloc(arena, plan->group_count + 1, sizeof(*share));
	bool of_cpus = plan->target == PMS_FOR_ANY;

	for (size_t i = 0; share && i < plan->group_count; i++) {
		const struct pms_group *group = plan->group[i];

		if (!plan->pinned_trials || of_cpus || !is_crowded_out(group) ||
		    runs_on_a_task(group))
			share[i] = group->share;
	}
	return share && plan->pinned_trials && of_cpus && measure(plan, arena, share) < 0 ? NULL
											  : share;
}
