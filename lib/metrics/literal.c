// SPDX-License-Identifier: MIT
/* What a literal stands for: a fact of the machine, of a PMU or of the target. */
#include "metrics/literal.h"

#include <pmustat/core/caps.h>
#include <strings.h>

static int capability(pmustat_host *host, const struct pms_pmu *core, enum pmustat_cap cap,
		      struct pms_node *result)
{
	const char *name = pmustat_cap_name(cap);
	struct pms_node node = { .op = PMS_OP_MISSING };
	uint64_t value = 0;
	int ret = core ? pms_pmu_cap(core, name, &value) : 0;

	if (pms_transient(ret))
		return ret;
	if (!core)
		node.reason = pms_reason(host, "this machine has no core PMU to report %s", name);
	else if (ret < 0)
		node.reason = pms_reason(host, "%s does not report %s (caps/%s is absent or 0)",
					 core->name, name, name);
	else if (!pmustat_cap_check(cap, value))
		node.reason = pms_reason(host, "%s reports %s as %llu, which no PMU can have",
					 core->name, name, (unsigned long long)value);
	else
		node = (struct pms_node){ .op = PMS_OP_NUMBER, .number = (double)value };
	*result = node;
	return 1;
}

int pms_literal(const struct pms_catalog *catalog, const struct pms_pmu *core, const char *name,
		struct pms_node *node)
{
	const struct pms_fact *fact = pms_fact_find(name);
	double number;

	for (enum pmustat_cap cap = 0; cap < PMUSTAT_CAP_COUNT; cap++)
		if (!strcasecmp(name, pmustat_cap_name(cap)))
			return capability(catalog->host, core, cap, node);
	if (!strcasecmp(name, "core_wide"))
		number = catalog->whole_cores;
	else if (!strcasecmp(name, "target_cpu"))
		number = catalog->on_cpus;
	else if (fact)
		number = fact->read(catalog->host);
	else
		return -ENOENT;
	*node = (struct pms_node){ .op = number < 0 ? PMS_OP_MISSING : PMS_OP_NUMBER,
				   .number = number };
	if (number >= 0)
		return 0;
	node->reason = pms_reason(catalog->host, "this machine does not report #%s", name);
	return pms_transient((int)number);
}
