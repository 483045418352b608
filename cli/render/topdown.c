// SPDX-License-Identifier: MIT
/* Top-down level 1 as bars. */
#include "render/topdown.h"

#define BAR_WIDTH 40
/* Shares that add up to more than this cannot all be right. */
#define TOTAL_LIMIT 110
/* On AMD, the slots that the core's other thread took belong to none of the four. */
#define TOTAL_FLOOR 40

static const struct {
	const char *name, *verdict;
} kinds[TOPDOWN_SHARES] = {
	{ "frontend_bound", "the largest share is front-end stalls: look at code size and layout" },
	{ "bad_speculation", "the largest share is discarded work: look at mispredicted branches" },
	{ "retiring", "the largest share is useful work: to go faster, run fewer instructions" },
	{ "backend_bound", "the largest share is back-end stalls: look at cache misses and "
			   "long-latency operations" },
};

static bool find_share(const pmustat_plan *plan, const char *name, const char *pmu, size_t *index)
{
	const struct pmustat_metric_info *info;

	for (*index = 0; (info = pmustat_plan_metric(plan, *index)); ++*index)
		if (info->share && info->pmu == pmu && !strcmp(info->name, name))
			return true;
	return false;
}

static bool is_named_as_share(const char *name)
{
	for (int i = 0; i < TOPDOWN_SHARES; i++)
		if (!strcmp(name, kinds[i].name))
			return true;
	return false;
}

bool find_topdown(const pmustat_plan *plan, size_t metric, size_t shares[TOPDOWN_SHARES])
{
	const char *pmu = pmustat_plan_metric(plan, metric)->pmu;
	bool member = false;

	if (!is_named_as_share(pmustat_plan_metric(plan, metric)->name))
		return false;
	for (int i = 0; i < TOPDOWN_SHARES; i++) {
		if (!find_share(plan, kinds[i].name, pmu, &shares[i]))
			return false;
		member |= shares[i] == metric;
	}
	return member;
}

void out_bar(struct out *out, double percent)
{
	out_text(out, "  |");
	for (int i = 0; i < BAR_WIDTH; i++)
		out_char(out, (i + 0.5) * 100 / BAR_WIDTH <= percent ? '#' : ' ');
	out_char(out, '|');
}

const char *topdown_verdict(const struct pmustat_metric_value values[TOPDOWN_SHARES])
{
	bool implausible = false;
	double total = 0;
	int largest = 0;

	for (int i = 0; i < TOPDOWN_SHARES; i++) {
		if (values[i].absent || !pmustat_status_has_number(values[i].status))
			return NULL;
		implausible |= values[i].implausible;
		total += values[i].value;
		if (values[i].value > values[largest].value)
			largest = i;
	}
	if (implausible)
		return "no conclusion: a share is implausible";
	if (total > TOTAL_LIMIT || total < TOTAL_FLOOR)
		return "no conclusion: the shares do not add up to about 100%";
	return kinds[largest].verdict;
}
