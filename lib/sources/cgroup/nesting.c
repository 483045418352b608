// SPDX-License-Identifier: MIT
/*
 * While a task runs, the events of its cgroup and of each one above it all want counters. So the
 * levels of the tree are put in bands, each with as many as the limit has room for, and each band
 * has a turn for each pass. Cgroups of one level never run on one CPU at once.
 */
#include "sources/cgroup/nesting.h"

bool pms_nesting_is_needed(const struct pms_scope *scope)
{
	return scope->plan->copies && scope->plan->options.serviced && !scope->options.pass;
}

int pms_nesting_open(struct pms_nesting *nesting, const struct pms_cgroup_counters *counters,
		     pmustat_error *error)
{
	*nesting = (struct pms_nesting){ .counters = counters, .bands = 1 };
	return pms_turns_open(&nesting->turns, counters->scope, error);
}

static bool takes_turns(const struct pms_cgroup_counter *counter)
{
	return counter->multiplexes && counter->part->group->pmu && counter->part->group->pmu->core;
}

static bool is_enabled(const struct pms_nested *cgroup, const struct pms_group *group)
{
	return cgroup->all_enabled || (group->timed ? cgroup->pass == group->pass : cgroup->pass);
}

void pms_nesting_switch(const struct pms_nesting *nesting, struct pms_nested *cgroup,
			const int *fds)
{
	const struct pms_cgroup_counters *counters = nesting->counters;
	const unsigned int passes = counters->scope->plan->passes, turn = nesting->turns.number;
	const struct pms_nested before = *cgroup;

	cgroup->pass = turn / passes % nesting->bands == cgroup->band ? 1 + turn % passes : 0;
	cgroup->all_enabled = false;
	cgroup->switched |= !cgroup->pass;
	if (!before.all_enabled && before.pass == cgroup->pass)
		return;
	pms_for_each_cpu(cpu, &counters->scope->cpus) {
		for (size_t i = 0; i < counters->count; i++) {
			const struct pms_group *group = counters->counter[i].part->group;

			if (fds[i] >= 0 && takes_turns(&counters->counter[i]) &&
			    is_enabled(cgroup, group) != is_enabled(&before, group))
				pms_set_enabled(fds[i], is_enabled(cgroup, group));
		}
		fds += counters->count + 1;
	}
}

void pms_nesting_add(struct pms_nesting *nesting, struct pms_nested *cgroup, unsigned int level,
		     const int *fds)
{
	const pmustat_plan *plan = nesting->counters->scope->plan;

	*cgroup = (struct pms_nested){ .band = level / plan->copies, .all_enabled = true };
	if (nesting->bands <= cgroup->band)
		nesting->bands = cgroup->band + 1;
	nesting->turns.round = plan->passes * nesting->bands;
	pms_nesting_switch(nesting, cgroup, fds);
}

bool pms_nesting_switched(const struct pms_nesting *nesting, const struct pms_nested *cgroup,
			  const struct pms_cgroup_counter *leader)
{
	return nesting->counters && takes_turns(leader) &&
	       (cgroup->switched || leader->part->group->timed);
}
