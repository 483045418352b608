/* SPDX-License-Identifier: MIT */
/* Numbers that describe a machine. Formulas spell them with #, and each is an event too. */
#ifndef LIB_HOST_FACTS_H
#define LIB_HOST_FACTS_H

#include "host/host.h"

struct pms_fact {
	const char *name, *description;
	double (*read)(pmustat_host *host); /* -errno if the machine does not tell */
};

/* Ends with an entry that has no name. */
extern const struct pms_fact pms_facts[];

/* In any letter case. NULL if there is none. */
const struct pms_fact *pms_fact_find(const char *name);

/* These two return 1, 0 or a transient failure. */
int pms_smt_on(pmustat_host *host);

/* Whether the list @cpus, or NULL for all, holds every thread of each core that it touches. */
int pms_covers_whole_cores(pmustat_host *host, const char *cpus);

#endif
