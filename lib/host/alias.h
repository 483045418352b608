/* SPDX-License-Identifier: MIT */
/* A named event on one PMU instance, from sysfs, a vendor table or libpfm4. */
#ifndef LIB_EVENTS_ALIAS_H
#define LIB_EVENTS_ALIAS_H

#include "host/pmu.h"

/* The strings need last only until the visitor returns. */
struct pms_alias {
	const char *name;
	struct pms_pmu *pmu; /* loaded */
	const char *terms;   /* as in sysfs: "event=0xc6,umask=1,frontend=0x13", or config= */
	const char *description, *long_description, *topic;
	const char *unit; /* or NULL */
	double scale;	  /* 0 means 1 */
	bool per_package, level, deprecated;
	uint64_t counter_mask; /* the general counters that can count it; 0 for any */
	uint64_t fixed_mask;   /* the fixed counters that can */
	uint32_t period;       /* that the vendor suggests for sampling, or 0 */
	bool fixed_only;       /* no general counter can */
};

/* A result other than 0 ends the walk. */
typedef int pms_alias_visitor(void *context, const struct pms_alias *alias);

/* Visit the event @name, in any letter case, if this PMU's sysfs directory has it. */
int pms_sysfs_alias(struct pms_pmu *pmu, const char *name, pms_alias_visitor *visit, void *context,
		    pmustat_error *error);

/* The names in its events directory, side files among them. */
int pms_sysfs_alias_names(struct pms_pmu *pmu, const struct pms_names **names);
bool pms_is_side_file(const char *name);

#endif
