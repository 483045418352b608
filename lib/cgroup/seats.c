// SPDX-License-Identifier: MIT
// The status of cgroups that wait for a slot, and the kernel's figures that bear on it.
#include "cgroup/seats.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "host/topology.h"

/* The number after @key on the first line of one of a cgroup2 cgroup's files. */
static int read_first(const struct pms_cgroups *cgroups, const char *directory, const char *file,
		      const char *key, uint64_t *value)
{
	char path[PATH_MAX], text[2048];

	if (snprintf(path, sizeof(path), "%s/%s", *directory ? directory : ".", file) >= PATH_MAX ||
	    pms_read_text(cgroups->mount_fd, path, text, sizeof(text)) < 0 ||
	    !pms_starts_with(text, key))
		return -ENODATA;
	*strchrnul(text, '\n') = '\0';
	return pms_parse_u64(text + strlen(key), value);
}

/* In this order, a task that has joined is seen by the first or has left its time in the second. */
bool pms_cgroup_has_run(const struct pms_cgroups *cgroups, const struct pms_cgroup_node *node)
{
	uint64_t populated, used_us;

	return read_first(cgroups, node->directory, "cgroup.events", "populated ", &populated) <
		       0 ||
	       populated ||
	       read_first(cgroups, node->directory, "cpu.stat", "usage_usec ", &used_us) < 0 ||
	       used_us;
}

uint64_t pms_cgroups_census(const struct pms_cgroups *cgroups)
{
	uint64_t count = 0;

	for (size_t i = 0; i < cgroups->request_count; i++) {
		uint64_t below = 0;

		if (!cgroups->request[i].top)
			continue;
		if (cgroups->levels > 1)
			read_first(cgroups, cgroups->request[i].directory, "cgroup.stat",
				   "nr_descendants ", &below);
		count += 1 + below;
	}
	return count;
}

void pms_cgroup_qualify(const struct pms_cgroups *cgroups, const struct pms_cgroup_node *node,
			const char *why_no_slot, pmustat_value *value)
{
	const struct pmustat_ledger ledger = { .tree = &cgroups->tree, .slots = cgroups->slots };
	uint32_t payer = pmustat_ledger_payer(&ledger, node->cgroup.key);

	if (payer == PMUSTAT_MONITOR_NONE)
		pms_value_miss(value, PMUSTAT_NOT_COUNTED, why_no_slot);
	else if (payer != node->cgroup.key)
		pms_value_miss(value, PMUSTAT_IN_ANCESTOR, why_no_slot);
	else if (node->late)
		pms_value_miss(value, PMUSTAT_PARTIAL,
			       "the cgroup was in use before it got counts of its own");
}

const char *pms_cgroups_missed_cpus(const struct pms_scope *scope)
{
	struct pms_cpuset online;

	if (scope->options.cpus || pms_read_online_cpus(scope->host, &online) < 0)
		return NULL;
	for (size_t i = 0; i < PMS_COUNT(online.word); i++)
		if (online.word[i] & ~scope->cpus.word[i])
			return "a CPU has come online since the start; start again to count it";
	return NULL;
}
