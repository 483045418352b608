/* SPDX-License-Identifier: MIT */
/* Keeping to a plan's limit on counters where each cgroup has events of its own. */
#ifndef LIB_SOURCES_CGROUP_NESTING_H
#define LIB_SOURCES_CGROUP_NESTING_H

#include "sources/cgroup/counters.h"
#include "sources/perf/turns.h"

struct pms_nesting {
	const struct pms_cgroup_counters *counters;
	struct pms_turns turns;
	unsigned int bands; /* of levels that count at the same time */
};

/* One cgroup. Its descriptors are by CPU: one for each counter, and then its clock. */
struct pms_nested {
	unsigned int band;
	unsigned int pass; /* that is enabled, or 0 */
	bool all_enabled;  /* as when they were opened */
	bool switched;	   /* some were disabled since the last read */
};

/* Whether the meter must give turns. The functions below are only for one that must. */
bool pms_nesting_is_needed(const struct pms_scope *scope);

int pms_nesting_open(struct pms_nesting *nesting, const struct pms_cgroup_counters *counters,
		     pmustat_error *error);

/* Take in a cgroup whose events have just been opened, below @level others that have them too. */
void pms_nesting_add(struct pms_nesting *nesting, struct pms_nested *cgroup, unsigned int level,
		     const int *fds);

/* Enable the cgroup's groups whose turn it is, and disable its others. */
void pms_nesting_switch(const struct pms_nesting *nesting, struct pms_nested *cgroup,
			const int *fds);

/* Whether the group of @leader has been disabled at times since the cgroup's last read. */
bool pms_nesting_switched(const struct pms_nesting *nesting, const struct pms_nested *cgroup,
			  const struct pms_cgroup_counter *leader);

#endif
