// SPDX-License-Identifier: MIT
/* Looking up the events that are left in a compiled formula, as the plan will. */
#include <string.h>

#include "events/modifiers.h"
#include "metrics/compile.h"
#include "metrics/probe.h"

/* Give the node's event the metric's modifiers. Returns 0 or -errno. */
static int modify(struct pms_catalog *catalog, struct pms_node *node, const char *modifiers)
{
	const struct pms_probe *probe;
	int ret = pms_probe_event(catalog, node->event, NULL, &probe);
	const char *colon = strrchr(node->event, ':');
	bool needs_colon = !strchr(node->event, '/') && !(colon && pms_are_modifiers(colon + 1));

	if (ret < 0 || !probe->takes_modifiers)
		return ret;
	/* The letters would add up, so that cycles:k under :u would count both modes. */
	if (probe->has_modes && strpbrk(modifiers, "ukh")) {
		*node = (struct pms_node){
			.op = PMS_OP_MISSING,
			.reason = pms_reason(catalog->host,
					     "it counts %s, which cannot take :%s as well",
					     node->event, modifiers),
		};
		return 0;
	}
	node->event = pms_arena_printf(&catalog->arena, "%s%s%s", node->event,
				       needs_colon ? ":" : "", modifiers);
	return node->event ? 0 : -ENOMEM;
}

/*
 * Events that every kind of core counts give a result for each kind, unless they are set against
 * something that covers all kinds, such as task-clock: then only their sum makes sense.
 */
static int find_cores(struct pms_catalog *catalog, struct pms_compiled *compiled)
{
	const struct pms_expr *expr = &compiled->formula;
	bool any_core = false, no_core = false;

	for (size_t i = 0; i < expr->count; i++) {
		const struct pms_probe *probe;
		int ret;

		if (!expr->node[i].event)
			continue;
		ret = pms_probe_event(catalog, expr->node[i].event, NULL, &probe);
		if (ret < 0)
			return ret;
		any_core |= probe->any_core;
		no_core |= probe->no_core;
	}
	compiled->per_core |= any_core && !no_core;
	return 0;
}

/* Returns the node's status, or -errno. */
static int look_up(struct pms_catalog *catalog, const struct pms_compiled *compiled,
		   struct pms_pmu *core, struct pms_node *node)
{
	const struct pms_probe *probe;
	int ret;

	/* AMD's d_ratio() would give an idle target four shares of exactly 0. */
	if (compiled->definition->topdown_share && node->op == PMS_OP_RATIO)
		node->op = PMS_OP_DIVIDE;
	ret = node->event && compiled->modifiers ? modify(catalog, node, compiled->modifiers) : 0;
	if (ret < 0)
		return ret;
	if (!node->event)
		return node->op == PMS_OP_MISSING ? PMUSTAT_UNSUPPORTED : PMUSTAT_EXACT;
	ret = pms_probe_event(catalog, node->event, core, &probe);
	if (ret < 0)
		return ret;
	node->reason = probe->reason;
	if (!probe->exists)
		node->op = PMS_OP_MISSING;
	return probe->status;
}

int pms_resolve_inputs(struct pms_catalog *catalog, struct pms_compiled *compiled, bool hybrid)
{
	int ret = find_cores(catalog, compiled);
	struct pms_pmu *core = hybrid && compiled->per_core ? compiled->core : NULL;

	for (size_t i = 0; ret >= 0 && i < compiled->formula.count; i++) {
		struct pms_node *node = &compiled->formula.node[i];

		ret = look_up(catalog, compiled, core, node);
		compiled->incomplete |= node->op == PMS_OP_MISSING;
		if (node->op == PMS_OP_ASSUMED)
			compiled->assumption = node->reason;
		if (ret > 0 && pmustat_status_is_worse(ret, compiled->status)) {
			compiled->status = ret;
			compiled->reason = node->reason;
		}
	}
	/* A threshold that cannot be worked out takes nothing from the value. */
	for (size_t i = 0; ret >= 0 && i < compiled->threshold.count; i++)
		ret = look_up(catalog, compiled, core, &compiled->threshold.node[i]);
	return ret < 0 ? ret : 0;
}
