// SPDX-License-Identifier: MIT
// The status of cgroups that wait for a slot, and the kernel's figures that bear on it.
#include "sources/cgroup/slots.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "host/topology.h"

uint64_t pms_cgroup_descendants(const struct pms_cgroups *cgroups, const char *directory)
{
	static const char key[] = "nr_descendants ";
	char path[PATH_MAX], text[2048];

	if (snprintf(path, sizeof(path), "./%s/cgroup.stat", directory) >= PATH_MAX ||
	    pms_read_text(cgroups->mount_fd, path, text, sizeof(text)) < 0 ||
	    !pms_starts_with(text, key))
		return 0;
	return strtoull(text + strlen(key), NULL, 10);
}

uint64_t pms_cgroups_count(const struct pms_cgroups *cgroups)
{
	uint64_t count = 0;

	/* The tree has been read to check them. */
	if (cgroups->pattern_count)
		return cgroups->tree.count;
	for (size_t i = 0; i < cgroups->request_count; i++) {
		const struct pms_cgroup_request *request = &cgroups->request[i];

		if (request->top)
			count += 1 + (cgroups->levels > 1
					      ? pms_cgroup_descendants(cgroups, request->directory)
					      : 0);
	}
	return count;
}

static bool has_slot(const void *cgroups, uint32_t key)
{
	return ((const struct pms_cgroups *)cgroups)->slots[key] != PMUSTAT_SLOT_NONE;
}

void pms_cgroup_explain_slot(const struct pms_cgroups *cgroups, const struct pms_cgroup_node *node,
			     const char *why_no_slot, pmustat_value *value)
{
	const uint32_t key = node->cgroup.key;

	if (node->unseen)
		why_no_slot =
			cgroups->pattern_count
				? "it came and went too fast to be counted, or while --max-cgroups left it no row"
				: "it may have been made again and removed before it could be counted";
	if (!has_slot(cgroups, key))
		pms_value_miss(value,
			       pmustat_monitor_lender(&cgroups->tree, key, has_slot, cgroups) ==
					       PMUSTAT_MONITOR_NONE
				       ? PMUSTAT_NOT_COUNTED
				       : PMUSTAT_IN_ANCESTOR,
			       why_no_slot);
	else if (node->late)
		pms_value_miss(value, PMUSTAT_PARTIAL,
			       "the cgroup may have been in use before it got counts of its own");
	else if (node->hides)
		pms_value_degrade(value, PMUSTAT_EXACT, node->hides);
}

const char *pms_cgroups_missed_cpus(const struct pms_scope *scope)
{
	return !scope->options.cpus && pms_cpu_came_online(scope->host, &scope->cpus)
		       ? "a CPU has come online since the start; start again to count it"
		       : NULL;
}
